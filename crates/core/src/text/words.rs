//! The terms of the word index: stemmed English, Chinese characters and pairs, and whole identifiers.
//!
//! Stored memories are unindexed by computing their terms again, so a change here needs a migration that reindexes.

use std::collections::HashSet;
use std::sync::LazyLock;

use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfkc_quick};

use super::measure::is_cjk;

/// These join words into an identifier, a path or a version. The index must treat them as letters.
const JOINERS: &str = "_-./:+#";
/// Longer runs are hashes or encoded data, of which the start is enough.
const MAX_TERM_BYTES: usize = 80;

static STOP_WORDS: LazyLock<HashSet<&str>> = LazyLock::new(|| {
    "a about again all also am an and any are aren as at be because been being both but by can could couldn d did didn \
     do does doesn doing don each for from had has have having he her here hers him his how i if in into is isn it its \
     just let ll m may me might my no nor not now of on or our ours please re s shall she should so some such t than \
     that the their them then there these they this those to too us ve very was wasn we were what when where which \
     while who whom why will with won would you your yours \
     什么 怎么 么样 为什 如何 哪些 哪个 哪里 哪儿 我们 你们 他们 咱们 这个 那个 这些 那些 这样 那样 一下 一个 一些 \
     可以 是否 来着 帮我 请问 还是 就是 还有 没有"
        .split_whitespace()
        .collect()
});
/// They say nothing alone, but change what a sentence means. The "t" is that of "don't".
const TELLING_STOP_WORDS: [&str; 7] = ["no", "nor", "not", "t", "because", "why", "how"];
const STOP_CHARACTERS: &str = "的了吗呢吧啊呀嘛么是在和与或就都也还把被给我你他她它们这那哪啥个些之而且请";

/// Each distinct term of `text`, in order of appearance.
pub fn terms(text: &str) -> Vec<String> {
    let text: String =
        if is_nfkc_quick(text.chars()) == IsNormalized::Yes { text.to_owned() } else { text.nfkc().collect() };
    let mut terms = Vec::new();
    for run in text.split(|letter| !is_cjk(letter)).filter(|run| !run.is_empty()) {
        push_characters_and_pairs(run, &mut terms);
    }
    let stemmer = Stemmer::create(Algorithm::English);
    for token in text.split(|letter: char| is_cjk(letter) || !(letter.is_alphanumeric() || JOINERS.contains(letter))) {
        push_token(token, &stemmer, &mut terms);
    }
    let mut seen = HashSet::with_capacity(terms.len());
    let mut is_first = Vec::from_iter(terms.iter().map(|term| seen.insert(term.as_str()))).into_iter();
    terms.retain(|_| is_first.next() == Some(true));
    terms
}

/// Whether a term is exact by nature: a path, a name from code, a hash or an error code.
pub fn is_identifier(term: &str) -> bool {
    let has = |test: fn(&u8) -> bool| term.as_bytes().iter().any(test);
    let is_quantity = term.starts_with(|letter: char| letter.is_ascii_digit()) && term.len() < 7;
    term.len() >= 5
        && has(u8::is_ascii_alphabetic)
        && !is_quantity
        && (has(u8::is_ascii_digit) || term.contains(['_', '.', '/', ':']))
}

/// The terms that any text about the same thing holds: no compounds, and no pairs that straddle a particle.
pub fn essential_terms(text: &str) -> Vec<String> {
    let all = terms(text);
    let is_essential = |term: &&String| match term.starts_with(is_cjk) {
        true => term.chars().all(|letter| all.contains(&letter.to_string())),
        false => !term.trim_end_matches(['+', '#']).contains(|letter| JOINERS.contains(letter)),
    };
    all.iter().filter(is_essential).cloned().collect()
}

/// Whether `held`, the terms of some text, has every content word of `subject`. Chinese words are not marked, so there
/// each character must be held together with one of its neighbours.
pub fn holds_all(held: &[String], subject: &str) -> bool {
    let wanted = essential_terms(subject);
    let is_pair = |term: &&String| term.starts_with(is_cjk) && term.chars().count() == 2;
    wanted.iter().filter(|term| !is_pair(term)).all(|term| {
        let mut pairs = wanted.iter().filter(is_pair).filter(|pair| pair.contains(term.as_str())).peekable();
        held.contains(term) && (pairs.peek().is_none() || pairs.any(|pair| held.contains(pair)))
    })
}

/// Whether `text` has the names in `subject` that the index takes for stop words, as in "plan A" and "the US office".
pub fn holds_small_names(text: &str, subject: &str) -> bool {
    let is_apart = |letter: char| !letter.is_ascii_alphanumeric();
    let is_name = |word: &&str| {
        word.starts_with(char::is_uppercase)
            && STOP_WORDS.contains(word.to_lowercase().as_str())
            && !["I", "The", "My", "Our"].contains(word)
    };
    subject.split(is_apart).filter(is_name).all(|name| text.split(is_apart).any(|word| word == name))
}

/// The [`essential_terms`] without Chinese pairs.
pub fn single_terms(text: &str) -> Vec<String> {
    // Script by script, so that the terms stay in the order of the text.
    let letters: Vec<char> = text.chars().collect();
    let runs = letters.chunk_by(|one, next| is_cjk(*one) == is_cjk(*next));
    let (all, mut seen) = (runs.flat_map(|run| essential_terms(&String::from_iter(run))), HashSet::new());
    all.filter(|term| (!term.starts_with(is_cjk) || term.chars().count() == 1) && seen.insert(term.clone())).collect()
}

/// Roughly how many words that carry meaning `text` has.
pub fn content_words(text: &str) -> usize {
    let terms = terms(text);
    let characters = terms.iter().filter(|term| term.chars().count() == 1 && term.starts_with(is_cjk)).count();
    characters.div_ceil(2) + terms.iter().filter(|term| !term.starts_with(is_cjk)).count()
}

/// `text` without case, width, punctuation or spacing, for telling a restatement from a new statement.
pub fn wording(text: &str) -> String {
    let letters: Vec<char> = text.nfkc().flat_map(char::to_lowercase).collect();
    let is_digit = |at: usize| letters.get(at).is_some_and(char::is_ascii_digit);
    let matters = |at: usize| match letters[at] {
        // "1.5" is not "15", and "-1" is not "1".
        '.' | '-' | ':' | ',' => is_digit(at + 1),
        letter => letter.is_alphanumeric() || "+#<>=/*%$~^&|".contains(letter) || letter > '\u{ffff}',
    };
    (0..letters.len()).filter(|at| matters(*at)).map(|at| letters[at]).collect()
}

/// `text` without punctuation, Markdown, emoji and most English stop words. Names from code stay whole.
pub fn condensed(text: &str) -> String {
    let words =
        text.split(|letter: char| !(letter.is_alphanumeric() || JOINERS.contains(letter) || "'’".contains(letter)));
    let is_telling = |part: &str| !STOP_WORDS.contains(part) || TELLING_STOP_WORDS.contains(&part);
    // A trailing + or # belongs to the name: C++, C#.
    let trimmed = words.map(|word| {
        word.trim_start_matches(|letter: char| !letter.is_alphanumeric())
            .trim_end_matches(['_', '-', '.', '/', ':', '\'', '’'])
    });
    let kept = trimmed.filter(|word| !word.is_empty() && word.to_lowercase().split(['\'', '’']).any(is_telling));
    Vec::from_iter(kept).join(" ")
}

fn push_characters_and_pairs(run: &str, terms: &mut Vec<String>) {
    let letters: Vec<char> = run.chars().collect();
    let is_stop = |letter: &char| STOP_CHARACTERS.contains(*letter);
    let pairs: Vec<String> = letters.windows(2).map(String::from_iter).collect();
    let is_stop_pair = |at: usize| pairs.get(at).is_some_and(|pair| STOP_WORDS.contains(pair.as_str()));
    for (at, letter) in letters.iter().enumerate() {
        if !is_stop(letter) && !is_stop_pair(at) && !at.checked_sub(1).is_some_and(is_stop_pair) {
            terms.push(letter.to_string());
        }
        if at < pairs.len() && !is_stop_pair(at) && !letters[at..at + 2].iter().all(is_stop) {
            terms.push(pairs[at].clone());
        }
    }
}

fn push_token(token: &str, stemmer: &Stemmer, terms: &mut Vec<String>) {
    let is_joiner = |letter| JOINERS.contains(letter);
    // A trailing + or # belongs to the name: C++, C#.
    let token = token.trim_start_matches(is_joiner).trim_end_matches(['_', '-', '.', '/', ':']);
    let mut push = |term: &str| terms.push(term[..term.floor_char_boundary(MAX_TERM_BYTES)].to_lowercase());
    if token.contains(is_joiner) {
        push(token);
        // A file is also known by its name alone, and without a line number.
        token.split(['/', ':']).filter(|piece| piece.contains(is_joiner) && *piece != token).for_each(&mut push);
    }
    for word in token.split(is_joiner).filter(|word| !word.is_empty()) {
        let humps = camel_humps(word);
        for part in humps.iter().chain((humps.len() > 1).then_some(&word)) {
            let part = part.to_lowercase();
            if !STOP_WORDS.contains(part.as_str()) && part.len() <= MAX_TERM_BYTES {
                push(&stemmer.stem(&part));
            }
        }
    }
}

fn camel_humps(word: &str) -> Vec<&str> {
    let is_hump =
        |at: &usize| word.as_bytes()[at - 1].is_ascii_lowercase() && word.as_bytes()[*at].is_ascii_uppercase();
    let mut start = 0;
    let ends = (1..word.len()).filter(is_hump).chain([word.len()]);
    ends.map(|end| &word[std::mem::replace(&mut start, end)..end]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_condensed_text_keeps_names_negations_and_chinese() {
        let text =
            "## ✅ **The fix**\n- I'll move it to `src/cart.ts`, and we don't use C++.\n| 不要用缓存，改用队列。 |";
        assert_eq!(condensed(text), "fix move src/cart.ts don't use C++ 不要用缓存 改用队列");
    }

    #[test]
    fn english_is_stemmed_and_chinese_is_paired() {
        assert_eq!(terms("The uploads were retried"), ["upload", "retri"]);
        assert_eq!(terms("改用ＪＷＴ令牌"), ["改", "改用", "用", "令", "令牌", "牌", "jwt"]);
    }

    #[test]
    fn identifiers_are_kept_whole_and_in_parts() {
        assert_eq!(terms("src/user_id.rs:12."), ["src/user_id.rs:12", "user_id.rs", "src", "user", "id", "rs", "12"]);
        assert_eq!(terms("maxRetry C++"), ["max", "retri", "maxretri", "c++", "c"]);
    }

    #[test]
    fn a_subject_is_held_word_by_word() {
        let held = terms("Orion 项目的报价在单独的文件里");
        assert!(holds_all(&held, "orion 项目报价") && !holds_all(&held, "报价单") && !holds_all(&held, "Vega 报价"));
        assert!(holds_small_names("选A方案", "The plan A") && !holds_small_names("Plan B is a fallback", "plan A"));
    }

    #[test]
    fn wording_ignores_form_but_not_meaning() {
        assert_eq!(wording("Never force-push."), wording("never force push"));
        for (one, other) in [("wait 1.5 s", "wait 15 s"), ("use C++", "use C"), ("n < 3", "n > 3")] {
            assert_ne!(wording(one), wording(other));
        }
    }
}
