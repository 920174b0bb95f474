//! Turns one turn of a conversation into the texts of its memories.

use super::exchange::Side;
use super::redact::Redactor;
use super::{classify, exchange, narration, small_talk};
use crate::conversation::Markup;
use crate::text::measure::{clip, width};
use crate::text::split::{Code, split};
use crate::text::words::{content_words, terms};

/// A longer question or answer is split.
const PART_CHARACTERS: usize = 500;
/// How much of a long question is repeated in front of each part of its answer.
const QUESTION_WIDTH: usize = 200;
/// A follow-up is filed as the start of the question before it, then this, then its own words.
pub const THEN: &str = " → ";
const EARLIER_WIDTH: usize = 150;
/// A turn up to this wide may merge with its neighbour, until together they are `MERGED_WIDTH` wide.
const SHORT_TURN_WIDTH: usize = 160;
const MERGED_WIDTH: usize = 360;
/// Pastes are mostly logs and files, whose start says what they are.
const MAX_PASTE_BYTES: usize = 8_000;
/// Of a question or an answer. The rest is not recorded.
const MAX_MESSAGE_BYTES: usize = 400_000;

/// What was said in a turn, or what has been added to it since it was last recorded.
pub struct Said<'a> {
    pub question: &'a str,
    /// The assistant's texts, in order.
    pub answers: &'a [String],
    /// It was typed while the turn before was still running, so the answer is to both.
    pub is_interjection: bool,
    /// The question has been recorded already.
    pub is_continuation: bool,
    /// No long gap or compaction lies between this turn and the previous memory.
    pub may_merge: bool,
}

#[derive(Debug, PartialEq)]
pub struct Chunk {
    pub content: String,
    pub importance: f64,
}

#[derive(Debug, Default, PartialEq)]
pub struct Chunks {
    /// The new content of the previous memory, if this turn joins it.
    pub merged: Option<Chunk>,
    pub added: Vec<Chunk>,
}

/// `previous` is the content of the conversation's latest memory.
pub fn chunk(said: &Said, previous: Option<&str>, markup: &Markup, redactor: &Redactor) -> Chunks {
    let Some((question, answer)) = recordable(said, markup, redactor) else { return Chunks::default() };
    let is_short = width(&question) + width(&answer) <= SHORT_TURN_WIDTH;
    let is_follow_up = small_talk::is_follow_up(&question);
    // "Go on" can earn a short answer that matters; "thanks" cannot.
    let is_chatter =
        small_talk::is_small_talk(&question) && if is_follow_up { content_words(&answer) < 2 } else { is_short };
    if question.is_empty() || is_chatter || (said.is_continuation && answer.is_empty()) {
        return Chunks::default();
    }

    let importance = classify::importance_of_exchange(&question, !answer.is_empty());
    let to_chunk = |content| Chunk { content, importance };
    let leans_on_previous = is_follow_up || said.is_interjection;
    if let Some(previous) = previous.filter(|_| is_short && said.may_merge) {
        let addition = match said.is_continuation {
            true => exchange::line(Side::Claude, &answer),
            false => exchange::write(&question, &answer),
        };
        if format!("{previous}\n").contains(&format!("{addition}\n")) {
            return Chunks::default();
        }
        let is_related = leans_on_previous || said.is_continuation || shares_subject(&question, previous);
        if is_related && width(previous) + width(&addition) <= MERGED_WIDTH {
            return Chunks { merged: Some(to_chunk(format!("{previous}\n{addition}"))), added: Vec::new() };
        }
    }

    let answers_previous = said.is_continuation && previous == Some(&exchange::write(&question, ""));
    let question = match previous.filter(|_| leans_on_previous).and_then(exchange::question) {
        Some(earlier) => {
            format!("{}{THEN}{question}", clip(earlier.split(THEN).next().unwrap_or(earlier), EARLIER_WIDTH))
        }
        None => question,
    };
    let mut chunks = contents(&question, &answer, said.is_continuation && !answers_previous).into_iter().map(to_chunk);
    Chunks { merged: answers_previous.then(|| chunks.next()).flatten(), added: chunks.collect() }
}

/// The question and the answer as they may be stored. Redaction comes first: a secret that is cut is not recognised.
fn recordable(said: &Said, markup: &Markup, redactor: &Redactor) -> Option<(String, String)> {
    let bounded = |text: &str| text[..text.floor_char_boundary(MAX_MESSAGE_BYTES)].trim().replace("\r\n", "\n");
    let spoken = markup.without_injected(said.question);
    let question = bounded(&markup.with_pastes_cut(&redactor.message(&spoken)?, MAX_PASTE_BYTES));

    let substance = |(at, text): (usize, &String)| match at + 1 == said.answers.len() {
        true if narration::is_all(text) => String::new(),
        true => text.trim().to_owned(),
        false => narration::without(text),
    };
    let answer =
        said.answers.iter().enumerate().map(substance).filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n\n");
    let answer = redactor.answer(&markup.without_injected(&answer), &spoken);
    Some((question, answer.map(|answer| bounded(&answer)).unwrap_or_default()))
}

/// Short turns on different subjects stay apart: merged, each would blur the other's vector.
fn shares_subject(question: &str, previous: &str) -> bool {
    let earlier = terms(&exchange::unlabelled(previous));
    let is_shared = |term: &String| term.chars().count() > 1 && earlier.contains(term);
    content_words(question) <= 1 || terms(question).iter().any(is_shared)
}

fn contents(question: &str, answer: &str, is_question_recorded: bool) -> Vec<String> {
    let parts = |text| -> Vec<&str> {
        let ranges = split(text, PART_CHARACTERS, |text| text.chars().count(), Code::KeepWhole);
        ranges.into_iter().map(|range| &text[range]).collect()
    };
    let (question_parts, answer_parts) = (parts(question), parts(answer));
    let short_question = clip(question, QUESTION_WIDTH);
    let mut answers = answer_parts.into_iter();
    let mut contents = match question_parts[..] {
        _ if is_question_recorded => Vec::new(),
        [whole] => vec![exchange::write(whole, answers.next().unwrap_or_default())],
        _ => question_parts.iter().map(|part| exchange::write(part, "")).collect(),
    };
    contents.extend(answers.map(|part| exchange::write(&short_question, part)));
    contents
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chunks(question: &str, answers: &[&str], previous: Option<&str>) -> Chunks {
        let answers: Vec<String> = answers.iter().map(|text| text.to_string()).collect();
        let said =
            Said { question, answers: &answers, is_interjection: false, is_continuation: false, may_merge: true };
        chunk(&said, previous, &Markup::sample(), &Redactor::new(&Default::default()).unwrap())
    }

    fn added(question: &str, answers: &[&str], previous: Option<&str>) -> Vec<String> {
        let chunks = chunks(question, answers, previous);
        assert_eq!(chunks.merged, None);
        chunks.added.into_iter().map(|chunk| chunk.content).collect()
    }

    #[test]
    fn a_question_and_its_answer_are_one_memory_without_narration() {
        assert_eq!(
            added("Which port?", &["Let me look.", "It is 9090."], None),
            ["User: Which port?\nClaude: It is 9090."]
        );
    }

    #[test]
    fn each_part_of_a_long_answer_keeps_its_question() {
        let parts = added("怎么部署？", &[&"先构建镜像，再推送到仓库。".repeat(100)], None);
        assert_eq!(parts.len(), 3);
        assert!(parts.iter().all(|part| part.starts_with("User: 怎么部署？\nClaude: 先") && part.ends_with('。')));
    }

    #[test]
    fn greetings_are_dropped() {
        assert!(added("你好", &["你好！有什么可以帮你的？"], None).is_empty());
        assert!(added("thanks!", &["You're welcome."], Some("User: a\nClaude: b")).is_empty());
        assert!(added("ok", &["OK"], Some("User: a\nClaude: b")).is_empty());
    }

    #[test]
    fn short_neighbours_merge_only_on_one_subject() {
        let previous = Some("User: Move the port to 9090.\nClaude: Done.");
        let merged = chunks("Why that port?", &["8000 was taken."], previous).merged.unwrap();
        assert_eq!(
            merged.content,
            "User: Move the port to 9090.\nClaude: Done.\nUser: Why that port?\nClaude: 8000 was taken."
        );
        assert_eq!(added("We deploy on Fridays.", &["Noted."], previous).len(), 1);
    }

    #[test]
    fn a_follow_up_is_filed_under_the_question_before_it() {
        let parts = added(
            "go on",
            &[&"Then the cache is warmed. ".repeat(10)],
            Some("User: How do we deploy? → 继续\nClaude: Build."),
        );
        assert!(parts[0].starts_with("User: How do we deploy? → go on\nClaude: Then"), "{parts:?}");
    }
}
