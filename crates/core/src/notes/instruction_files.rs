//! The files that an agent reads by itself, such as CLAUDE.md: whether they already say a note, and our section in one.

use std::collections::HashMap;

use crate::capture::own_words::in_line;
use crate::text::claim::Claim;
use crate::text::measure::one_line;
use crate::text::words::single_terms;

const START: &str = "<!-- claude-mem: rules -->";
const END: &str = "<!-- claude-mem: end -->";
const HEADING: &str = "## Rules";
/// These stress a rule, and do not change it.
const STRESS: &str = "always never ever must important remember don't avoid 必须 一律 不要 禁止 别 务必 永远";

/// The sentences of some instruction files.
#[derive(Default)]
pub struct Instructions {
    sentences: Vec<Claim>,
    by_first_word: HashMap<String, Vec<usize>>,
}

impl Instructions {
    pub fn new(files: &[String]) -> Self {
        let mut all = Self::default();
        for sentence in files.iter().flat_map(|file| file.split(['\n', '\r'])).flat_map(in_line) {
            let claim = unstressed(
                sentence.trim_start_matches(|letter: char| letter.is_ascii_digit() || "-*.) ".contains(letter)),
            );
            if let Some(first) = claim.words.first() {
                all.by_first_word.entry(first.clone()).or_default().push(all.sentences.len());
                all.sentences.push(claim);
            }
        }
        all
    }

    pub fn is_empty(&self) -> bool {
        self.sentences.is_empty()
    }

    /// Each of its sentences must be there with the same words in the same order, since a note that is wrongly taken
    /// for known is lost.
    pub fn say(&self, note: &str) -> bool {
        let is_there = |sentence: &str| {
            let own = unstressed(sentence);
            let places = own.words.first().and_then(|first| self.by_first_word.get(first));
            let is_same =
                |at: &usize| self.sentences[*at].words == own.words && self.sentences[*at].is_negated == own.is_negated;
            places.is_some_and(|places| places.iter().any(is_same))
        };
        !self.is_empty()
            && in_line(&one_line(note))
                .into_iter()
                .filter(|sentence| !unstressed(sentence).words.is_empty())
                .map(is_there)
                .reduce(|one, other| one && other)
                .unwrap_or(false)
    }
}

fn unstressed(sentence: &str) -> Claim {
    static STRESS_TERMS: std::sync::LazyLock<Vec<String>> = std::sync::LazyLock::new(|| single_terms(STRESS));
    let mut claim = Claim::of(sentence.trim_start_matches("no, "));
    claim.words.retain(|word| !STRESS_TERMS.contains(word));
    claim
}

#[derive(Debug, thiserror::Error, PartialEq, Eq)]
#[error("its lines `{START}` and `{END}` are not one pair in that order; mend them or remove them")]
pub struct BrokenSection;

/// `file` with those `rules` in our section that it does not say yet, and how many that is. What is in the section
/// stays, since a teammate may have put it there. The lines of `outdated` leave it.
pub fn with_rules(file: &str, rules: &[&str], outdated: &[&str]) -> Result<(String, usize), BrokenSection> {
    let newline = if file.contains("\r\n") { "\r\n" } else { "\n" };
    let places = |mark| file.match_indices(mark).map(|(at, _)| at).collect::<Vec<_>>();
    let (before, section, after) = match (&places(START)[..], &places(END)[..]) {
        ([start], [end]) if start < end => {
            (file[..*start].to_owned(), file[*start..*end].to_owned(), file[*end..].to_owned())
        }
        ([], []) => {
            let gap =
                if file.trim_start_matches('\u{feff}').is_empty() { 0 } else { 2 - usize::from(file.ends_with('\n')) };
            (file.to_owned() + &newline.repeat(gap), [START, HEADING, "", ""].join(newline), format!("{END}{newline}"))
        }
        _ => return Err(BrokenSection),
    };
    let is_outdated = |line: &&str| outdated.iter().any(|old| bullet(old) == line.trim_end());
    let mut section: String = section.split_inclusive('\n').filter(|line| !is_outdated(line)).collect();
    let known = Instructions::new(&[before.clone(), section.clone(), after.clone()]);
    let mut added = 0;
    for line in rules.iter().filter(|rule| !known.say(rule)).map(|rule| bullet(rule) + newline) {
        if !section.contains(&line) {
            section += &line;
            added += 1;
        }
    }
    let is_new_and_empty = added == 0 && !file.contains(START);
    Ok((if is_new_and_empty { file.to_owned() } else { before + &section + &after }, added))
}

/// A note must not end the section or hide what follows. An agent reads in the file that a bare `@path` names.
fn bullet(rule: &str) -> String {
    let (mut line, mut is_in_code) = ("-".to_owned(), false);
    for word in one_line(rule).replace("<!--", "&lt;!--").split(' ') {
        line += &if word.starts_with('@') && !is_in_code && !word.contains('`') {
            format!(" `{word}`")
        } else {
            format!(" {word}")
        };
        is_in_code ^= word.matches('`').count() % 2 == 1;
    }
    line
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_says_a_note_only_in_the_same_words() {
        let file = Instructions::new(&[
            "# Rules\r\n- **Always** use `pnpm`, not npm. Don't force-push.\r\n1. 提交前必须先跑测试。".into(),
        ]);
        for note in ["use pnpm not npm", "Never force push.", "提交前先跑测试"] {
            assert!(file.say(note), "{note}");
        }
        for note in
            ["Use npm, not pnpm.", "Force-push.", "Never force-push. Sign commits.", "提交前不要先跑测试", "It is."]
        {
            assert!(!file.say(note), "{note}");
        }
    }

    #[test]
    fn writing_rules_keeps_the_rest_of_the_file_and_adds_nothing_twice() {
        let (file, added) =
            with_rules("\u{feff}# Ours\r\nSign commits.", &["Use pnpm.", "Sign commits.", "Read @a.md <!--"], &[])
                .unwrap();
        let section =
            |lines: &str| format!("\u{feff}# Ours\r\nSign commits.\r\n\r\n{START}\r\n## Rules\r\n\r\n{lines}{END}\r\n");
        assert_eq!((&file, added), (&section("- Use pnpm.\r\n- Read `@a.md` &lt;!--\r\n"), 2));
        let again = with_rules(&file, &["Use bun.", "Read @a.md <!--"], &["Use pnpm."]).unwrap();
        assert_eq!(again, (section("- Read `@a.md` &lt;!--\r\n- Use bun.\r\n"), 1));
        assert_eq!(with_rules(&file.replace(END, ""), &[], &[]), Err(BrokenSection));
    }
}
