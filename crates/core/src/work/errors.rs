//! Picks the few lines that say why a command failed.

use super::signature::{self, is_label, is_location};
use crate::id::Digest;

const MAX_LINES: usize = 3;
/// Of each end of a longer output.
const MAX_SEARCHED_BYTES: usize = 50_000;
/// Far above what is stored, so that redaction sees a secret whole.
const MAX_LINE_BYTES: usize = 4000;
/// A detail stands within so many lines of its error.
const DETAIL_REACH: usize = 12;
/// Each costs a few hundred hashes.
const MAX_PASTED_LINES: usize = 8;
const PREFIXES: [&str; 4] = ["npm error", "npm ERR!", "E   ", "remote:"];
const PLAIN_SIGNS: [&str; 9] = [
    " error ",
    "ERROR",
    "panicked at",
    "undefined reference",
    "multiple definition",
    "CONFLICT (",
    "rejected]",
    "ERR_",
    "错误",
];
const FAINT_SIGNS: &str = "error|fail|cannot |can't |could not|couldn't|unable to|not found|no such|denied|refused|missing|\
    invalid|unknown|unrecognized|not set|no rule to|already in use|失败|无法|找不到|异常|未找到|报错";
/// Advice, stack frames, and lines of source code.
const ASIDES: [&str; 15] = [
    "warning",
    "npm warn",
    "npm WARN",
    "hint:",
    "note:",
    "help:",
    "= ",
    "at ",
    "File \"",
    "raise ",
    "throw ",
    ">",
    "|",
    "$ ",
    "Exit code ",
];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Strength {
    /// It only names a test that failed.
    Test,
    Faint,
    Plain,
}

/// Each is one error, and the first is the likeliest cause. No line of the user's source code is among them.
pub fn telling_lines(output: &str) -> Vec<String> {
    let lines = lines(output);
    let found = specific_errors(&lines);
    let best = found.iter().map(|(strength, _)| *strength).max();
    let mut chosen: Vec<String> = Vec::new();
    for (_, line) in found.into_iter().filter(|(strength, _)| Some(*strength) == best) {
        if chosen.len() < MAX_LINES && chosen.iter().all(|other| signature::of(other) != signature::of(&line)) {
            chosen.push(line);
        }
    }
    if chosen.is_empty() {
        let mut said = lines.iter().filter(|line| !line.is_empty() && !is_aside(line));
        let first_sign = said.clone().find(|line| strength(line).is_some());
        // A short message is all about the failure. A long one may be a file that the command printed first.
        let whole = said.clone().next().filter(|_| said.by_ref().count() <= MAX_LINES);
        chosen.extend(first_sign.or(whole).cloned());
    }
    chosen
}

/// Whether the output plainly reports an error, for a command whose own status a pipe has hidden.
pub fn reports_one(output: &str) -> bool {
    specific_errors(&lines(output)).iter().any(|(strength, _)| *strength != Strength::Faint)
}

/// The signatures of the errors that a prompt may hold, those of the plainest lines first.
pub fn pasted_in(prompt: &str) -> Vec<Digest> {
    let mut found = specific_errors(&lines(prompt));
    found.sort_by_key(|(strength, _)| std::cmp::Reverse(*strength));
    found.iter().take(MAX_PASTED_LINES).flat_map(|(_, line)| signature::of_stretches(line)).collect()
}

fn lines(output: &str) -> Vec<String> {
    let head = output.floor_char_boundary(MAX_SEARCHED_BYTES);
    let tail = output.ceil_char_boundary(output.len().saturating_sub(MAX_SEARCHED_BYTES)).max(head);
    let whole_lines = if tail > head { output[tail..].split_once('\n').map_or("", |(_, rest)| rest) } else { "" };
    let start = if tail > head { output[..head].rsplit_once('\n').map_or("", |(start, _)| start) } else { output };
    let plain = |line: &str| anstream::adapter::strip_str(line).to_string().trim().to_owned();
    start.lines().chain(whole_lines.lines()).filter(|line| line.len() <= MAX_LINE_BYTES).map(plain).collect()
}

fn specific_errors(lines: &[String]) -> Vec<(Strength, String)> {
    let mut found: Vec<(Strength, String)> = Vec::new();
    let mut has_npm_error = false;
    for (at, line) in lines.iter().enumerate() {
        let is_npm = line.starts_with("npm e") || line.starts_with("npm E");
        // npm words one error over many lines, and opens with its fields.
        let is_field = ["code ", "syscall ", "path ", "errno ", "command ", "workspace ", "location "]
            .iter()
            .any(|field| unprefixed(line).starts_with(field));
        let Some(strength) = strength(line).filter(|_| !(is_npm && (has_npm_error || is_field))) else { continue };
        let following = &lines[at + 1..lines.len().min(at + 1 + DETAIL_REACH)];
        let line = with_detail(line, following);
        if signature::of(&line).is_some() {
            has_npm_error |= is_npm;
            found.push((strength, line));
        }
    }
    // A test's name says more than a stray word of its log.
    if found.iter().any(|(strength, _)| *strength == Strength::Test) {
        found.retain(|(strength, _)| *strength != Strength::Faint);
    }
    found
}

fn unprefixed(line: &str) -> &str {
    PREFIXES.iter().find_map(|prefix| line.strip_prefix(prefix)).unwrap_or(line).trim()
}

fn is_aside(line: &str) -> bool {
    let is_numbered_source =
        line.trim_start_matches(|letter: char| letter.is_ascii_digit() || letter == ' ').starts_with('|');
    is_numbered_source
        || ASIDES.iter().any(|start| unprefixed(line).starts_with(start))
        || [": warning:", ": note:", "Warning:", " PASSED"].iter().any(|sign| line.contains(sign))
        || line.ends_with(['{', ';']) && !line.split(' ').any(is_label)
        || line.ends_with("... ok")
        || line.starts_with(['✓', '✔'])
}

fn strength(line: &str) -> Option<Strength> {
    let has_faint_sign = || {
        let lower = line.to_lowercase();
        FAINT_SIGNS.split('|').any(|sign| lower.contains(sign))
    };
    let is_test =
        ["FAILED ", "FAIL ", "--- FAIL", "not ok ", "✕ ", "✖ ", "● "].iter().any(|start| line.starts_with(start))
            || line.starts_with("ERROR ") && line.contains(".py") && !line.contains(" - ");
    let is_plain = || {
        line.split(' ').any(is_label)
            || line.starts_with("error ")
            || PLAIN_SIGNS.iter().any(|sign| line.contains(sign))
            || line.starts_with("npm ERR!")
            // The rest of pytest's lines go into the values.
            || line.starts_with("E   ") && has_faint_sign()
    };
    match () {
        () if is_aside(line) => None,
        () if is_test => Some(Strength::Test),
        () if is_plain() => Some(Strength::Plain),
        // Linters give only a place and a complaint.
        () => (has_faint_sign()
            || line
                .split_once(": ")
                .is_some_and(|(place, rest)| !place.contains(' ') && !rest.starts_with("in ") && is_location(place)))
        .then_some(Strength::Faint),
    }
}

/// Some errors say what they are about only on a later line.
fn with_detail(line: &str, following: &[String]) -> String {
    let mut rest = following.iter().map(|line| unprefixed(line));
    let detail = if line.starts_with("error")
        && !line.contains('`')
        && following.first().is_some_and(|next| next.starts_with("-->"))
    {
        rest.take_while(|line| !line.is_empty()).find_map(|line| Some(line.strip_prefix('|')?.rsplit_once("^ ")?.1))
    } else if line.contains("ERESOLVE") {
        rest.find(|line| line.starts_with("Found: "))
    } else if line.contains("panicked at") && line.ends_with(':') {
        rest.next()
    } else {
        None
    };
    detail.map_or_else(|| line.to_owned(), |detail| format!("{line} - {detail}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cause_is_kept_and_the_source_and_the_summary_are_not() {
        let output = "Exit code 101\nwarning: unused import\n\u{1b}[31merror[E0308]\u{1b}[0m: mismatched types\n --> src/a.rs:5:9\n  |\n\
            5 |     secret_source()\n  |     ^^^^ expected `u32`, found `usize`\n\nerror: could not compile `shop` (lib)";
        assert_eq!(telling_lines(output), ["error[E0308]: mismatched types - expected `u32`, found `usize`"]);
    }

    #[test]
    fn a_bare_assertion_is_known_by_its_test() {
        let output = "E       assert 5 == 15\nFAILED tests/test_cart.py::test_total - assert 5 == 15\n1 failed in 0.2s";
        assert_eq!(telling_lines(output), ["FAILED tests/test_cart.py::test_total - assert 5 == 15"]);
    }

    #[test]
    fn a_file_that_a_failing_command_printed_is_no_error() {
        assert!(telling_lines("Exit code 1\nalpha\nbeta\ngamma\ndelta").is_empty());
        assert_eq!(telling_lines("Exit code 1\nPlease set REGION first"), ["Please set REGION first"]);
    }
}
