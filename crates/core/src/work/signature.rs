//! Knows an error's line again, in spite of other paths, line numbers, ids and times.
//!
//! The store indexes fixes by these hashes, so a change here needs a migration that reindexes.

use crate::id::{self, Digest};
use crate::text::cues::is_among;
use crate::text::measure::is_cjk;

/// These say who reports an error, and people leave them out when they quote it.
const LABELS: &str = "e err error fatal npm pnpm yarn uncaught sh bash zsh ld cc1 redacted failed";
/// A line of only these says that something failed, but not what.
const GENERIC: &str = "a an the of to in on at by for with due and or not no is was were be been has have had this that it \
    some all more one see above below previous other than during after errors errno fail fails failing failure failures exit \
    exited exiting status code non-zero returned command process script task job step run running build compile compiling \
    compilation test tests suite suites result files file check checks lint passed ignored measured filtered out skipped \
    warning warnings emitted found total could cannot can't unable aborting terminated make recipe target lifecycle \
    elifecycle collect2 timed timeout killed signal segmentation fault core dumped permission denied such directory \
    assert assertion assertionerror false true none left right expected received exception unknown unexpected occurred \
    something went wrong internal server mismatched types e0308 syntaxerror invalid syntax traceback most recent call last \
    collection collecting interrupted problem problems lib bin rerun pass thread main panicked explicit panic called \
    option::unwrap result::unwrap value \
    错 误 失 败 执 行 命 令 构 建 测 试 编 译 异 常 出 发 生 未 知 了 运";
/// These lines name the project or a target, but sum up errors that stand elsewhere.
const SUMMARIES: [&str; 16] = [
    "could not compile",
    "to rerun pass",
    "complete log of this run",
    "for more information about",
    "make: ***",
    "]: ***",
    "command failed",
    "lifecycle script",
    "failed to push some refs",
    "could not read from remote",
    "automatic merge failed",
    "error collecting",
    "error at setup",
    "full diff",
    "error while importing",
    "usage:",
];
/// A number after one of these is a place or a count.
const BEFORE_INCIDENTAL: [&str; 14] = [
    "line", "col", "column", "position", "offset", "pid", "process", "attempt", "after", "in", "row", "id", "sh", "第",
];
const MAX_WORDS: usize = 24;
/// Of a line that its tool has cut to the width of the terminal.
const MAX_WORDS_IF_CUT: usize = 4;

/// `None` for a line that says too little to tell one error from another.
pub fn of(line: &str) -> Option<Digest> {
    let words = words(line);
    let lower = line.to_lowercase();
    (is_specific(&words) && !SUMMARIES.iter().any(|summary| lower.contains(summary))).then(|| hash(&words))
}

/// Those of each stretch of a line, since people type their own words around an error that they paste.
pub fn of_stretches(line: &str) -> Vec<Digest> {
    let is_opening = |letter: char| "`\"“'".contains(letter);
    let breaks = line.char_indices().filter(|(at, letter)| {
        let before = &line[..*at];
        before.ends_with(": ")
            || before.ends_with(' ') && (is_opening(*letter) || letter.is_ascii_uppercase())
            || before.ends_with(|last: char| !last.is_ascii()) && letter.is_ascii()
    });
    let of_start = |start: usize| {
        let words = words(&line[start..]);
        (2..=words.len()).filter(|end| is_specific(&words[..*end])).map(|end| hash(&words[..end])).collect::<Vec<_>>()
    };
    [0].into_iter().chain(breaks.map(|(at, _)| at).take(8)).flat_map(of_start).collect()
}

fn hash(words: &[String]) -> Digest {
    id::digest(&[&words.join(" ")])
}

fn is_specific(words: &[String]) -> bool {
    words.len() >= 2 && words.iter().any(|word| word.contains(char::is_alphabetic) && !is_among(word, GENERIC))
}

/// Whether the word is a label such as `error:`, `error[E0432]:` or `KeyError:`, with which a message starts.
pub(super) fn is_label(word: &str) -> bool {
    let name = word.split([':', '[']).next().unwrap_or_default();
    word.ends_with(':')
        && (["error", "fatal", "panic"].iter().any(|label| name.eq_ignore_ascii_case(label))
            || name.ends_with("Error")
            || name.ends_with("Exception"))
}

fn words(line: &str) -> Vec<String> {
    // A panic is known by its message and, only if that says nothing, by its test.
    if let Some((_, message)) = line.split_once(" panicked at ").and_then(|(_, rest)| rest.split_once(" - ")) {
        let mut own = words(message);
        own.retain(|word| word.parse::<u8>().is_err());
        if is_specific(&own) && !message.starts_with("assertion") {
            return own;
        }
    }
    // Braces hold the values or the fields of the moment.
    let mut depth = 0u32;
    let is_outside_braces = |letter: &char| {
        depth = match letter {
            '{' => depth + 1,
            '}' => depth.saturating_sub(1),
            _ => depth,
        };
        depth == 0
    };
    let spaced: String = line
        .chars()
        .filter(is_outside_braces)
        .flat_map(|letter| {
            let gap = (is_cjk(letter) || "，。：（）？！".contains(letter)).then_some(' ');
            [gap, Some(letter), gap].into_iter().flatten()
        })
        .collect();
    let all: Vec<&str> = spaced.split_whitespace().collect();
    let start = all.iter().position(|word| is_label(word) || *word == "error").unwrap_or(0);
    let (lower, mut words) = (line.to_lowercase(), Vec::<String>::new());
    for (at, word) in all.iter().enumerate().skip(start) {
        let before = at.checked_sub(1).map_or(String::new(), |before| bare(all[before]).to_lowercase());
        let is_origin = ["from", "in", "at"].contains(&before.as_str()) && bare(word).starts_with('/')
            || word.ends_with(".py") && all.get(at + 1) == Some(&"-");
        // What git says of a push holds for any branch.
        let is_branch =
            before == "->" || all.get(at + 1) == Some(&"->") || before == "branch" && all.get(at + 1) == Some(&"has");
        if is_origin || is_branch || word.starts_with("(/") || is_location(word) && !word.contains("::") {
            continue;
        }
        for part in word.split(['(', ')', '[', ']', '{', '}', ',', '=']).filter(|part| !bare(part).is_empty()) {
            words.extend(lasting(&bare(part).to_lowercase(), &before, &lower));
        }
    }
    words.retain(|word| !is_among(word, LABELS));
    words.truncate(if line.ends_with("...") { MAX_WORDS_IF_CUT } else { MAX_WORDS });
    words
}

fn bare(word: &str) -> &str {
    word.trim_matches(|letter: char| !letter.is_alphanumeric() && !"/_@&".contains(letter))
}

/// As `src/a.ts(3,7):`, `a.c:12:5:` or `a.c:(.text+0x17):`.
pub(super) fn is_location(word: &str) -> bool {
    let is_place = |rest: &str| rest.starts_with(|next: char| next.is_ascii_digit()) || rest.starts_with("(.");
    let has_ending = |file: &str| {
        file.rsplit_once('.').is_some_and(|(_, ending)| ending.len() <= 6 && ending.starts_with(char::is_alphabetic))
    };
    !word.contains("://")
        && word.match_indices([':', '(']).any(|(at, _)| has_ending(&word[..at]) && is_place(&word[at + 1..]))
}

/// What a recurrence would repeat of a word.
fn lasting(word: &str, before: &str, line: &str) -> Option<String> {
    let (name, rest) = word.split_once("::").unwrap_or((word, ""));
    let is_path = name.starts_with(['/', '~']) || name.contains('\\') || name.contains('/') && name.contains('.');
    let word = match () {
        // A test is known by its name, whatever its file.
        () if !rest.is_empty() && name.contains('.') => rest,
        () if before == "thread" => word.rsplit("::").next().unwrap_or(word),
        () if is_path => word.rsplit(['/', '\\']).next().unwrap_or(word),
        () => word,
    };
    let word = word.rsplit_once('@').filter(|(name, _)| !name.is_empty()).map_or(word, |(name, _)| name);
    let digits = word.bytes().filter(u8::is_ascii_digit).count();
    if digits == 0 {
        return Some(word.to_owned()).filter(|word| !word.is_empty());
    }
    let letters = word.trim_end_matches(|letter: char| letter.is_ascii_digit());
    let is_code =
        (1..=5).contains(&letters.len()) && digits <= 5 && !letters.contains(|letter: char| letter.is_ascii_digit());
    let is_name = word.starts_with(char::is_alphabetic) && digits <= 2 && !word.starts_with("tmp");
    let is_value =
        word.len() <= 3 && digits == word.len() && !BEFORE_INCIDENTAL.contains(&before) && !line.contains("assert");
    match word.rsplit_once(':') {
        // The port says which service is down.
        Some((_, port)) if line.contains("refused") && port.len() >= 4 => Some(port.to_owned()),
        _ => (is_code || is_name || is_value).then(|| word.to_owned()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn places_ids_and_times_do_not_count() {
        for (one, other) in [
            (
                "src/a.ts(3,7): error TS2307: Cannot find module 'zod'",
                "lib/b.ts:41:2 - error TS2307: Cannot find module 'zod'",
            ),
            ("a.c:(.text+0x17): undefined reference to `sqrt'", "b.c:(.text+0x5): undefined reference to `sqrt'"),
            ("fatal: Unable to create '/a/.git/index.lock'", r"fatal: Unable to create 'C:\b\.git\index.lock'"),
            (
                "2026-01-02T10:00:01Z ERROR job 9f3a77c1 lost its lease after 30s",
                "09:15:00 ERROR job 0b11e2d4 lost its lease after 4s",
            ),
            ("错误：第 3 行找不到配置项 region", "错误：第 41 行找不到配置项 region"),
        ] {
            assert!(of(one).is_some() && of(one) == of(other), "{:?} {:?}", words(one), words(other));
        }
    }

    #[test]
    fn names_codes_and_services_do() {
        for (one, other) in [
            ("Error: Cannot find module 'zod'", "Error: Cannot find module 'yup'"),
            ("Error: the registry answered 401", "Error: the registry answered 503"),
            ("Error: connect ECONNREFUSED 127.0.0.1:5432", "Error: connect ECONNREFUSED 127.0.0.1:6379"),
        ] {
            assert_ne!(of(one), of(other), "{one}");
        }
    }

    #[test]
    fn a_generic_failure_has_none() {
        for line in [
            "Exit code 1",
            "make: *** [Makefile:3: app] Error 1",
            "2 failed, 7 passed in 0.3s",
            "Build failed",
            "构建失败",
        ] {
            assert_eq!(of(line), None, "{line}");
        }
    }

    #[test]
    fn an_error_is_found_amid_typed_words() {
        let wanted = of("Error: Cannot find module 'zod'").unwrap();
        for line in ["again: Cannot find module 'zod' - any idea?", "又报错了Error: Cannot find module 'zod'怎么办"]
        {
            assert!(of_stretches(line).contains(&wanted), "{line}");
        }
    }
}
