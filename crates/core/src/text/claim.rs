//! What a sentence asserts. Vectors barely see a changed number, a changed name or a "not".

use unicode_normalization::UnicodeNormalization;

use super::cues::plain;
use super::measure::is_cjk;
use super::words::{single_terms, wording};

const NEGATIONS: &[&str] = &["not", "no", "never", "cannot", "without", "avoid", "stop", "forbidden", "banned"];
const CHINESE_NEGATIONS: [char; 5] = ['不', '别', '没', '禁', '勿'];

/// Ways to put one thing, each with what stands for them. The longer of two that start alike comes first.
const MANNERS: [(&str, &str); 9] = [
    (
        " do not need to | don't need to | do not have to | don't have to | does not need to | doesn't need to | does not have to | doesn't have to | need not ",
        " needn't ",
    ),
    (" not always | don't always | doesn't always | do not always | does not always ", " notalways "),
    ("不一定要|不一定|不是必须|不必须|不必|不需要|无需|不都", "毋须"),
    (" may not | can not | cannot | can't | mustn't | shouldn't | don't | doesn't | never ", " not "),
    (" has to | have to | need to | needs to | must | should | always | please | do | does | ever ", " "),
    (" a | an | the | we | our | you ", " "),
    ("不允许|不可以|不要|不许|不准|不得|不能|禁止|严禁|别", "不"),
    ("必须|一定要|一律|统一|务必|千万|绝对|永远|我们|请|都|要|的|了", ""),
    ("使用|采用", "用"),
];

/// The [`wording`] of a text without its manner, so that "Never do it" is "You must not do it".
fn gist(text: &str) -> String {
    let mut text = format!(" {} ", plain(text).replace([',', ';'], " , ").trim_end_matches(['.', '!']));
    for (manners, plainly) in MANNERS {
        text = manners.split('|').fold(text, |text, manner| text.replace(manner, plainly));
    }
    wording(&text)
}

/// Whether the two say the same for certain. In code, case and every sign count.
pub fn is_same(one: &str, other: &str) -> bool {
    let code = |text: &str| -> Vec<String> {
        let text: String = text.nfkc().collect();
        let words = text.split(|letter: char| letter.is_whitespace() || is_cjk(letter) || "`\"“”。、".contains(letter));
        let words = words.map(|word| word.trim_end_matches(['.', ',', ';', ':']));
        words
            .map(|word| word.trim_end_matches(|mark| mark == '!' && word.len() > 1))
            .filter(|word| is_code(word))
            .map(str::to_owned)
            .collect()
    };
    let quoted = |text: &str| text.split('`').skip(1).step_by(2).map(str::to_owned).collect::<Vec<_>>();
    let is_quoted_alike =
        quoted(one).iter().all(|code| other.contains(code)) && quoted(other).iter().all(|code| one.contains(code));
    gist(one) == gist(other) && code(one) == code(other) && is_quoted_alike
}

/// A flag, an operator, a path or a name, as against a word that is only capitalised or has a hyphen.
fn is_code(word: &str) -> bool {
    let has_inner_capital = word.chars().skip(1).any(char::is_uppercase) && word.chars().any(char::is_lowercase);
    word.starts_with('-') && word.len() > 1
        || has_inner_capital
        || word.contains(|letter: char| letter.is_ascii_punctuation() && !"-',()".contains(letter))
}

pub struct Claim {
    pub wording: String,
    pub words: Vec<String>,
    /// Numbers and names.
    pub specifics: Vec<String>,
    pub is_negated: bool,
}

impl Claim {
    pub fn of(content: &str) -> Self {
        let lower = plain(content);
        let mut plain_words = lower.split(|letter: char| !letter.is_ascii_alphabetic() && letter != '\'');
        let is_negated = plain_words.any(|word| word.ends_with("n't") || NEGATIONS.contains(&word))
            || content.contains(CHINESE_NEGATIONS);
        let sentences = content.split(['.', '!', '?', ':', '\n']);
        let words = sentences.flat_map(|sentence| {
            sentence
                .split(|letter: char| !letter.is_alphanumeric() && letter != '_')
                .filter(|word| !word.is_empty())
                .enumerate()
        });
        let tokens = words
            .flat_map(|(at, word)| word.split(is_cjk).enumerate().map(move |(part, token)| (at + part == 0, token)));
        // The capital that opens a sentence makes no name.
        let is_specific = |(is_opening, token): &(bool, &str)| {
            let marked =
                token.chars().skip(usize::from(*is_opening)).any(|letter| letter.is_uppercase() || letter == '_');
            (marked && token.len() > 1) || token.contains(|letter: char| letter.is_ascii_digit())
        };
        let specifics = tokens.filter(is_specific).map(|(_, token)| token.to_lowercase()).collect();

        Self { wording: wording(content), words: single_terms(&lower), specifics, is_negated }
    }

    pub fn agrees(&self, other: &Self) -> bool {
        self.is_negated == other.is_negated
            && (self.is_no_more_specific_than(other) || other.is_no_more_specific_than(self))
    }

    /// "Postgres" is "PostgreSQL", but 30 is not 300.
    fn is_no_more_specific_than(&self, other: &Self) -> bool {
        let abbreviates = |short: &str, long: &str| {
            short.len() >= 5 && long.starts_with(short) && !long.contains(|letter: char| letter.is_ascii_digit())
        };
        self.specifics.iter().all(|own| {
            other.specifics.iter().any(|theirs| own == theirs || abbreviates(own, theirs) || abbreviates(theirs, own))
        })
    }

    /// One frame with other words in it, as in "indent with tabs" and "indent with spaces".
    pub fn swaps_words(&self, other: &Self) -> bool {
        // A Chinese word is about two characters.
        let halves_missing = |from: &Self, other: &Self| -> usize {
            let missing = from.words.iter().filter(|word| !other.words.contains(word));
            missing.map(|word| if word.starts_with(is_cjk) { 1 } else { 2 }).sum()
        };
        let in_place = self.words.iter().zip(&other.words).filter(|(own, theirs)| own == theirs).count();
        let is_parallel = self.words.len() == other.words.len() && 2 * in_place >= self.words.len();
        let missing = [halves_missing(self, other), halves_missing(other, self)];
        missing.iter().all(|halves| *halves > 0 && (is_parallel || *halves <= 2))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_gist_ignores_manner_but_not_substance() {
        assert_eq!(gist("Never force-push to main."), gist("Please, you must not force push to main"));
        assert_eq!(gist("禁止使用全局变量"), gist("不要用全局变量。"));
        for (one, other) in
            [("Use mocks", "Do not use mocks"), ("Tests may use it", "Tests must use it"), ("Use plan A", "Use plan B")]
        {
            assert_ne!(gist(one), gist(other));
        }
    }

    #[test]
    fn only_manner_may_differ_in_what_is_the_same() {
        for (one, other) in [("Never force-push.", "do not force push!"), ("禁止用 `any`。", "不要用 any")] {
            assert!(is_same(one, other), "{one}");
        }
        for (one, other) in [
            ("You don't need to rebase before merging", "Never rebase before merging"),
            ("Don't always squash", "Don't squash"),
            ("The job doesn't always run", "The job doesn't run"),
            ("Filter on state != done", "Filter on state = done"),
            ("Delete with git branch -D", "Delete with git branch -d"),
            ("Read `HOME`", "Read `home`"),
            ("Call it userId", "Call it userID"),
            ("禁止写注释", "不一定要写注释"),
        ] {
            assert!(!is_same(one, other), "{one}");
        }
    }
}
