//! Finds a note's *echoes*: the sentences of other memories that say what it says. A note that is taken back must not
//! go on being told through them, and one that is erased must not stay in them.
//!
//! It goes by words. A vector would also find a sentence with another value, and erasing that would lose text.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use unicode_normalization::UnicodeNormalization;

use crate::capture::clauses::clauses;
use crate::capture::exchange::{self, Side};
use crate::capture::own_words::in_line;
use crate::capture::small_talk::is_small_talk;
use crate::memory::{Kind, Memory};
use crate::text::claim::Claim;
use crate::text::measure::is_cjk;
use crate::text::words::{content_words, holds_all, terms};

/// It stands where a sentence was taken out.
pub const GAP: &str = "[…]";
/// Of a repeated question that is cut short in the middle of the claim.
const MIN_BYTES_OF_START: usize = 12;

/// These frame a claim, and whoever repeats it leaves them out.
const MANNERS: &str = "(?i)^(?:no|nope|不对|不)[,，]|\\b(?:always|ever|actually|please|from now on|going forward|here|got it|must|should|\
    (?:we|i)(?:'ve| have)? (?:decided|agreed)(?: that| to)?)\\b|以后|以後|今后|一律|永远|务必|必须|都";
/// What follows these is only a contrast, and does not negate the claim before it.
const CONTRASTS: [&str; 5] = [", not ", " rather than ", " instead of ", "，不是", "而不是"];
const DIRECTIONS: [&str; 8] = ["before", "after", "than", "over", "from", "前", "后", "比"];

/// The claims of one note.
pub struct Echoes {
    claims: Vec<Sentence>,
    /// What the note says now, which is no echo of what it said.
    kept: Vec<Sentence>,
    is_answers_only: bool,
}

struct Sentence {
    /// Without its manner.
    claim: Claim,
    terms: Vec<String>,
    /// Its flags and operators, which the wording leaves out.
    signs: Vec<String>,
    size: usize,
    is_cut_short: bool,
}

/// How much a text must have of a claim.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Likeness {
    /// More than half of its words. A summary of the conversation in which it was said puts it in its own way.
    Retold,
    /// Its subject and its number and little else, as in "The service port is 8443", or all of a very short claim.
    Reworded,
    AllWords,
    Verbatim,
}

impl Sentence {
    fn new(text: &str) -> Self {
        static MANNER: LazyLock<Regex> = LazyLock::new(|| Regex::new(MANNERS).expect("the tests compile it"));
        static THOUSANDS: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"(\d),(\d{3})").expect("the tests compile it"));
        let text = THOUSANDS.replace_all(text, "$1$2");
        let bare = MANNER.replace_all(&text, " ").replace("Never ", "not ").replace("never ", "not ");
        let numbers = text.split(|letter: char| !letter.is_ascii_digit()).filter(|run| !run.is_empty());
        let words = text.split(|letter: char| letter.is_whitespace() || is_cjk(letter) || "`，。".contains(letter));
        let is_sign = |word: &&str| {
            word.len() > 1 && word.starts_with('-')
                || !word.is_empty() && word.chars().all(|letter| "!=<>".contains(letter))
        };
        Self {
            claim: Claim::of(&bare),
            terms: terms(&bare).into_iter().chain(numbers.map(str::to_owned)).collect(),
            signs: words.map(|word| word.trim_end_matches(['.', ','])).filter(is_sign).map(str::to_owned).collect(),
            size: content_words(&bare),
            is_cut_short: text.ends_with('…'),
        }
    }

    fn likeness_in(&self, other: &Self) -> Option<Likeness> {
        let (own, theirs) = (&self.claim, &other.claim);
        let held = own.words.iter().filter(|word| other.terms.contains(word)).count();
        let (has_all, agrees) = (held == own.words.len(), own.is_negated == theirs.is_negated);
        let is_contained = has_all && self.size >= 2 && theirs.wording.contains(&own.wording);
        let is_begun = || {
            let mut starts = own.wording.char_indices().map(|(end, _)| &own.wording[..end]);
            starts.any(|start| start.len() >= MIN_BYTES_OF_START && theirs.wording.ends_with(start))
        };
        let has_gist = own.specifics.iter().all(|name| theirs.specifics.contains(name) || other.terms.contains(name))
            && own.words.first().is_some_and(|subject| other.terms.contains(subject))
            && held >= 2
            && 2 * held >= own.words.len();
        Some(match () {
            () if other.is_cut_short && is_begun() => Likeness::Verbatim,
            () if own.wording.is_empty() || self.signs.iter().any(|sign| !other.signs.contains(sign)) => return None,
            () if own.wording == theirs.wording || is_contained && (agrees || self.size >= 4) => Likeness::Verbatim,
            () if !agrees || other.size > 4 * self.size + 6 || self.is_turned_round_in(other) => return None,
            () if has_all && self.size >= 3 => Likeness::AllWords,
            () if has_gist && (has_all || self.number().is_some()) && other.size <= self.size + 1 => Likeness::Reworded,
            () if 2 * held > own.words.len() => Likeness::Retold,
            () => return None,
        })
    }

    /// "A before B" and "A, not B" have the same words as their opposites.
    fn is_turned_round_in(&self, other: &Self) -> bool {
        let places = self.claim.words.iter().filter_map(|word| other.claim.words.iter().position(|own| own == word));
        let has_direction = self.claim.is_negated || DIRECTIONS.iter().any(|word| self.claim.wording.contains(word));
        has_direction && !places.is_sorted()
    }

    /// One that is too long to be said by chance.
    fn number(&self) -> Option<&String> {
        self.claim.words.iter().find(|word| word.bytes().filter(u8::is_ascii_digit).count() >= 3)
    }
}

impl Echoes {
    pub fn of(note: &Memory) -> Self {
        let texts = note.quote.iter().chain([&note.content]);
        Self { claims: texts.flat_map(|text| claims_in(text)).collect(), kept: Vec::new(), is_answers_only: false }
    }

    /// Only what `new_text` no longer says.
    pub fn apart_from(mut self, new_text: &str) -> Self {
        self.kept = claims_in(new_text);

        let is_kept = |claim: &Sentence| {
            let is_verbatim = |kept| claim.likeness_in(kept) == Some(Likeness::Verbatim);
            self.kept.iter().any(is_verbatim)
        };
        self.claims = std::mem::take(&mut self.claims).into_iter().filter(|claim| !is_kept(claim)).collect();
        self
    }

    /// Not in what the user wrote.
    pub fn in_answers_only(self) -> Self {
        Self { is_answers_only: true, ..self }
    }

    /// For the word index: an echo holds all the terms of one of these lists.
    pub fn searches(&self) -> Vec<Vec<String>> {
        // With a unit or a comma, the number is another term.
        let searches = |own: &Sentence| {
            let others = own.claim.words.iter().filter(|word| Some(*word) != own.number());
            [others.cloned().collect(), Vec::from_iter(own.number().cloned())]
        };
        self.claims.iter().flat_map(searches).filter(|terms| !terms.is_empty()).collect()
    }

    /// Ranges of `memory.content`. `is_akin` says that it is of a conversation in which the note was said.
    pub fn find(&self, memory: &Memory, is_akin: bool) -> Vec<Range<usize>> {
        pieces(memory, |side, text| {
            let needed = match (memory.kind, side) {
                (Kind::Summary, _) if is_akin => Likeness::Retold,
                (Kind::Summary | Kind::Fix | Kind::Work, _) | (Kind::Exchange, Some(Side::Claude)) => {
                    Likeness::Reworded
                }
                _ if self.is_answers_only => return false,
                (Kind::Exchange, _) => Likeness::AllWords,
                _ => Likeness::Verbatim,
            };
            let head = CONTRASTS.iter().find_map(|contrast| Some(text.split_once(contrast)?.0));
            let readings: Vec<Sentence> = head.into_iter().chain([text]).map(Sentence::new).collect();
            let best = |claims: &[Sentence]| {
                claims.iter().flat_map(|claim| readings.iter().filter_map(|reading| claim.likeness_in(reading))).max()
            };
            best(&self.claims)
                .is_some_and(|found| found >= needed && (found == Likeness::Verbatim || Some(found) > best(&self.kept)))
        })
    }
}

/// A sentence of one word, such as "Ever.", claims nothing beside others.
fn claims_in(text: &str) -> Vec<Sentence> {
    let mut claims: Vec<Sentence> = text.lines().flat_map(in_line).map(Sentence::new).collect();
    if claims.len() > 1 {
        claims.retain(|claim| claim.size >= 2);
    }
    claims
}

/// What [`may_echo`] looks at.
pub fn folded(text: &str) -> String {
    text.nfkc().flat_map(char::to_lowercase).collect()
}

/// A first look, which is many times quicker than [`Echoes::find`].
pub fn may_echo(note: &Memory, folded_text: &str) -> bool {
    let is_alike = |sentence: &str| {
        let words = sentence.split(|letter: char| !letter.is_ascii_alphanumeric());
        let starts = words.filter_map(|word| word.get(..4)).map(|start| folded_text.contains(&start.to_lowercase()));
        let characters = sentence.chars().filter(|letter| is_cjk(*letter)).map(|letter| folded_text.contains(letter));
        let (held, all) =
            starts.chain(characters).fold((0, 0), |(held, all), is_held| (held + usize::from(is_held), all + 1));
        3 * held >= all
    };
    note.quote.iter().chain([&note.content]).flat_map(|text| text.lines().flat_map(in_line)).any(is_alike)
}

/// The ranges of `memory.content` that hold every content word of `subject`.
pub fn naming(memory: &Memory, subject: &str) -> Vec<Range<usize>> {
    pieces(memory, |_, text| holds_all(&terms(text), subject))
}

/// Of each sentence the clauses that are wanted or, if no clause is by itself, the whole.
fn pieces(memory: &Memory, is_wanted: impl Fn(Option<Side>, &str) -> bool) -> Vec<Range<usize>> {
    let (content, mut found) = (&memory.content, Vec::new());
    for (side, said) in sides_or_whole(content) {
        for sentence in content[said].lines().flat_map(in_line) {
            let (start, mut parts) = (sentence.as_ptr().addr() - content.as_ptr().addr(), clauses(sentence));
            let count = parts.len();
            parts.retain(|part| count > 1 && is_wanted(side, &sentence[part.clone()]));
            if parts.len() == count.max(1) || parts.is_empty() && is_wanted(side, sentence) {
                found.push(start..start + sentence.len());
            } else {
                found.extend(parts.into_iter().map(|part| start + part.start..start + part.end));
            }
        }
    }
    found
}

fn sides_or_whole(content: &str) -> Vec<(Option<Side>, Range<usize>)> {
    let sides: Vec<_> = exchange::sides(content).into_iter().map(|(side, range)| (Some(side), range)).collect();
    if sides.is_empty() { vec![(None, 0..content.len())] } else { sides }
}

/// `content` with a [`GAP`] for each of `ranges`, which may overlap. `None` if no more than an "OK" is left.
pub fn without(content: &str, ranges: &[Range<usize>]) -> Option<String> {
    let (mut ranges, mut rest, mut end) = (ranges.to_vec(), String::new(), None);
    ranges.sort_by_key(|range| range.start);
    for range in ranges {
        if end.is_none_or(|end| range.start > end) {
            rest = rest + &content[end.unwrap_or(0)..range.start] + GAP;
        }
        end = end.max(Some(range.end));
    }
    rest += &content[end.unwrap_or(0)..];
    let says_something = |(_, said): (_, Range<usize>)| {
        let text = rest[said].replace(GAP, "");
        content_words(&text) >= 2 && !is_small_talk(&text)
    };
    sides_or_whole(&rest).into_iter().any(says_something).then_some(rest)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::memory::sample;

    fn rest(note: &str, question: &str, answer: &str) -> Option<String> {
        let (note, turn) = (sample(Kind::Fact, note), sample(Kind::Exchange, &exchange::write(question, answer)));
        let found = Echoes::of(&note).find(&turn, false);
        assert!(found.is_empty() || may_echo(&note, &folded(&turn.content)));
        without(&turn.content, &found)
    }

    #[test]
    fn only_the_sentence_or_the_clause_goes() {
        for (note, question, answer, expected) in [
            (
                "We use UTC.",
                "Design the export. Remember that we use UTC.",
                "A nightly file.",
                "User: Design the export. […]\nClaude: A nightly file.",
            ),
            ("We use UTC", "Design the export, and remember that we use UTC", "", "User: Design the export, and […]"),
            (
                "The service listens on 8443",
                "Write the probe.",
                "The service port is 8443. I wrote it.",
                "User: Write the probe.\nClaude: […] I wrote it.",
            ),
            ("周五不发版", "排一下计划", "周四上线。因为我们周五不发版。", "User: 排一下计划\nClaude: 周四上线。[…]"),
            ("The vault code is kept in Oslo", "Fix the login. The vault code is k…", "", "User: Fix the login. […]"),
        ] {
            assert_eq!(rest(note, question, answer).as_deref(), Some(expected));
        }
        assert_eq!(rest("We use UTC.", "Remember that we use UTC.", "Noted."), None);
    }

    #[test]
    fn an_answer_may_leave_out_the_frame_and_add_a_little() {
        for (note, answer) in [
            ("we decided the API uses port 9090", "OK, the API uses port 9090 now."),
            ("no, we use pnpm here", "Right, we use pnpm here."),
            ("以后提交信息都用英文写。", "好的，提交信息都用英文写。"),
            ("以后都用 yarn 装依赖", "好的，我会用 yarn 安装依赖。"),
            ("The service listens on 8443", "The service listens on 8443, not 8080."),
            ("The worker timeout is 7351 seconds", "The worker timeout is 7351s."),
            ("The worker timeout is 7351 seconds", "The worker timeout is 7,351 seconds."),
            ("Always use tabs for indentation", "Got it, I'll use tabs for indentation."),
            ("Never commit to main", "Got it, I won't commit to main."),
        ] {
            let left = rest(note, "Check the setup.", answer).unwrap();
            assert!(left.contains(GAP) && content_words(&left.replace("Right", "")) <= 6, "{left}");
        }
    }

    #[test]
    fn another_value_another_subject_and_the_opposite_stay() {
        for (note, answer) in [
            ("The service listens on 8443", "The service listens on 9443."),
            ("The service listens on 8443", "The proxy listens on 8443."),
            ("The service listens on 8443", "The service handled 8443 orders yesterday."),
            ("Retry when status != 0", "Retry when status = 0."),
            ("Delete with git branch -D", "Delete with git branch -d."),
            ("Use pnpm.", "Don't use pnpm."),
            ("Use pnpm.", "It failed because pnpm is old."),
            ("Use pnpm, not npm.", "Use npm, not pnpm."),
            ("提交信息用英文写", "提交信息用中文写。"),
        ] {
            assert_eq!(rest(note, "Check the setup.", answer), Some(exchange::write("Check the setup.", answer)));
        }
    }

    #[test]
    fn an_edit_takes_back_only_what_it_no_longer_says() {
        let turn = sample(Kind::Exchange, &exchange::write("Deploy on Tuesdays. Ask the Orion desk.", ""));
        let found = |new_text| {
            let echoes =
                Echoes::of(&sample(Kind::Fact, "Deploy on Tuesdays. Ask the Orion desk.")).apart_from(new_text);
            echoes.find(&turn, false).into_iter().map(|range| &turn.content[range]).collect::<Vec<_>>()
        };
        assert_eq!(found("Deploy on Tuesdays after ten."), ["Ask the Orion desk."]);
        assert!(found("deploy on tuesdays. ask the Orion desk!").is_empty());
    }
}
