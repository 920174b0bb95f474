//! What of a memory is searched. A long one is cut into passages that are embedded apart, or a few together, so that a
//! fact in its middle can be found, in either language, and shown as the excerpt.

use std::ops::Range;

use crate::capture::chunk::THEN;
use crate::capture::exchange::{self, Side};
use crate::memory::{Kind, Memory, Provenance};
use crate::text::measure::{clip, width};
use crate::text::split::{Code, split};
use crate::text::words;

/// About 400 Latin or 150 Chinese characters.
pub const EXCERPT_WIDTH: usize = 420;
/// How much of the question stands in front of a passage of its answer.
const QUESTION_WIDTH: usize = 120;
/// A note is whole sentences that were stored on purpose, so it is cut later than other kinds.
const WHOLE_NOTE_WIDTH: usize = 800;
/// So many passages of an exchange share a vector, so that the question in front is embedded only once.
const MAX_RUN: usize = 3;
/// Later passages are found by their words alone.
const MAX_EMBEDDED: usize = 64;
/// More labels than this would drown a short note.
const MAX_EMBEDDED_TAGS: usize = 3;
const LABEL_WIDTH: usize = 40;

/// A stretch of a memory, with who said each piece if it is an exchange.
#[derive(Debug, Clone, PartialEq)]
pub struct Passage {
    pub pieces: Vec<(Option<Side>, String)>,
    pub is_whole: bool,
}

impl Passage {
    /// With the question that began its thread in front of its own, unless it has that already.
    pub fn under(mut self, subject: Option<&str>) -> Self {
        if let (Some(subject), Some((Some(Side::User), own))) = (subject, self.pieces.first_mut())
            && !own.contains(THEN)
        {
            *own = format!("{}{THEN}{}", clip(subject, QUESTION_WIDTH), clip(own, QUESTION_WIDTH / 2));
        }
        self
    }

    /// Who said it, leaving aside the question in front.
    fn side(&self) -> Option<Side> {
        self.pieces.last()?.0
    }

    pub fn text(&self) -> String {
        self.pieces.iter().map(|(_, text)| text.as_str()).collect::<Vec<_>>().join("\n")
    }
}

pub fn passages(memory: &Memory) -> Vec<Passage> {
    let content = memory.content.as_str();
    let mut spans: Vec<(Option<Side>, Range<usize>)> =
        exchange::sides(content).into_iter().map(|(side, range)| (Some(side), range)).collect();
    if spans.is_empty() {
        spans.push((None, 0..content.len()));
    }
    let spans: Vec<(Option<Side>, &str)> =
        spans.into_iter().map(|(side, range)| (side, content[range].trim())).collect();
    let limit = if memory.kind.is_note() { WHOLE_NOTE_WIDTH } else { EXCERPT_WIDTH };
    if spans.iter().map(|(_, text)| width(text)).sum::<usize>() <= limit {
        let pieces = spans.into_iter().map(|(side, text)| (side, text.to_owned())).collect();
        return vec![Passage { pieces, is_whole: true }];
    }

    let (mut found, mut question) = (Vec::new(), None);
    for (at, (side, text)) in spans.iter().copied().enumerate() {
        if side == Some(Side::User) {
            question = Some((side, clip(text, QUESTION_WIDTH)));
            let is_answered = spans.get(at + 1).is_some_and(|(next, _)| *next == Some(Side::Claude));
            if is_answered && width(text) <= QUESTION_WIDTH {
                continue; // It stands whole in front of each passage of its answer.
            }
        }
        let lead = question.clone().filter(|_| side == Some(Side::Claude));
        let room = EXCERPT_WIDTH - lead.as_ref().map_or(0, |(_, lead)| width(lead));
        for part in split(text, room, width, Code::Cut) {
            let pieces = lead.iter().cloned().chain([(side, text[part].to_owned())]).collect();
            found.push(Passage { pieces, is_whole: false });
        }
    }
    found
}

/// A title or a record of work serves the history and the hand-over. A search finds its words, but it answers no prompt.
pub fn is_bookkeeping(memory: &Memory) -> bool {
    memory.kind == Kind::Work || Provenance::of(memory) == Provenance::TITLE
}

/// The texts whose vectors stand for the memory, in the order of its passages.
pub fn texts_to_embed(memory: &Memory) -> Vec<String> {
    if is_bookkeeping(memory) {
        return Vec::new();
    }
    let labels =
        memory.speaker.iter().chain(memory.tags.iter().take(MAX_EMBEDDED_TAGS)).map(|label| clip(label, LABEL_WIDTH));
    let lead: String = labels.map(|label| label + ": ").collect();
    let passages = passages(memory);
    runs(&passages).map(|run| format!("{lead}{}", text_of(run))).collect()
}

/// A long exchange is condensed, since its Markdown and stop words would be a third of an import's tokens.
pub(super) fn text_of(run: &[Passage]) -> String {
    match run {
        [only] if only.is_whole || only.side().is_none() => only.text(),
        _ => {
            let pieces = run[0].pieces.iter().chain(run[1..].iter().filter_map(|passage| passage.pieces.last()));
            words::condensed(&Vec::from_iter(pieces.map(|(_, text)| text.as_str())).join("\n"))
        }
    }
}

/// The passages that share a vector: neighbours that one side of an exchange said.
fn runs(passages: &[Passage]) -> impl Iterator<Item = &[Passage]> {
    let embedded = &passages[..passages.len().min(MAX_EMBEDDED)];
    let sides = embedded.chunk_by(|one, next| one.side().is_some() && one.side() == next.side());
    sides.flat_map(|side| side.chunks(side.len().div_ceil(side.len().div_ceil(MAX_RUN))))
}

/// For each of a memory's passages, which of its `count` vectors stands for it. Older stores have one for each passage.
pub fn vector_places(passages: &[Passage], count: usize) -> Vec<usize> {
    if count == passages.len().min(MAX_EMBEDDED) {
        return (0..count).collect();
    }
    runs(passages).enumerate().flat_map(|(place, run)| std::iter::repeat_n(place, run.len())).collect()
}

/// What the word index holds for the memory.
pub fn index_terms(memory: &Memory) -> Vec<String> {
    let labels = memory.speaker.iter().chain(&memory.topic).chain(&memory.tags).chain(&memory.paths);
    words::terms(&labels.fold(exchange::unlabelled(&memory.content), |text, label| text + "\n" + label))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::memory::sample;

    #[test]
    fn every_passage_fits_an_excerpt_and_keeps_the_question() {
        let memory = sample(Kind::Exchange, &exchange::write("怎么部署？", &"先构建镜像，再推送到仓库。".repeat(35)));
        let passages = passages(&memory);
        assert_eq!(passages.len(), 4);
        assert!(
            passages
                .iter()
                .all(|passage| passage.pieces[0].1 == "怎么部署？" && width(&passage.text()) <= EXCERPT_WIDTH + 2)
        );
    }

    #[test]
    fn the_passages_of_an_answer_share_a_vector_and_those_of_a_document_do_not() {
        let (question, answer) = ("Why is the build slow? ".repeat(7), "The **cache** is not warmed. ".repeat(17));
        let memory = sample(Kind::Exchange, &exchange::write(&question, &answer));
        let (texts, passages) = (texts_to_embed(&memory), passages(&memory));
        assert_eq!(texts[0], ["Why build slow"; 7].join(" "));
        assert!(texts[1].starts_with("Why build slow") && texts[1].matches("cache not warmed").count() == 17);
        assert_eq!(vector_places(&passages, texts.len()), [0, 1, 1]);
        assert_eq!(vector_places(&passages, passages.len()), [0, 1, 2], "as an older version stored them");

        let texts = texts_to_embed(&sample(Kind::Document, &answer));
        assert!(texts.len() == 2 && texts[1].starts_with("The **cache**"));
    }

    #[test]
    fn a_short_memory_is_its_own_passage() {
        let memory = sample(Kind::Exchange, &exchange::write("Which port?", "9090."));
        assert_eq!(texts_to_embed(&memory), ["Which port?\n9090."]);
        assert_eq!(index_terms(&memory), ["port", "9090"]);
    }
}
