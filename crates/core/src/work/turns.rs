//! Puts the stored pieces of conversations together into turns again.

use jiff::Timestamp;

use super::record::Work;
use crate::capture::chunk::THEN;
use crate::capture::exchange::{self, Side};
use crate::capture::small_talk::is_small_talk;
use crate::memory::{Kind, Memory, Provenance};
use crate::text::cues::has_any;
use crate::text::words::content_words;

const GOODBYES: &str = "for today|for tonight|for the day|for now|call it a day|see you|good night|goodnight|bye|signing off|\
    stop here|wrap up|tomorrow|到这|到這|先这样|先這樣|收工|下班|明天|晚安|再见";
const MAX_GOODBYE_WORDS: usize = 7;

#[derive(Debug, Clone)]
pub struct StoredTurn<'a> {
    /// In their order. There is at least one.
    pub memories: Vec<&'a Memory>,
    /// Without the earlier question that a follow-up is filed under.
    pub question: String,
    pub answer: String,
    pub work: Work,
}

impl StoredTurn<'_> {
    pub fn first(&self) -> &Memory {
        self.memories[0]
    }

    pub fn at(&self) -> Timestamp {
        self.first().created_at
    }

    pub fn paths(&self) -> Vec<&String> {
        distinct(self.memories.iter().flat_map(|memory| &memory.paths))
    }

    pub fn has_changes(&self) -> bool {
        !self.paths().is_empty() || !self.work.commits.is_empty()
    }

    pub fn is_goodbye(&self) -> bool {
        !self.has_changes() && content_words(&self.question) <= MAX_GOODBYE_WORDS && has_any(&self.question, GOODBYES)
    }

    /// A text that `is_alone` in its memory is a part of a long question, and never the repeat before an answer.
    fn take_in(&mut self, side: Side, text: &str, is_alone: bool) {
        match side {
            Side::User if self.answer.is_empty() && (is_alone || !self.question.contains(opening(text))) => {
                append(&mut self.question, own_part(text))
            }
            Side::User => {}
            Side::Claude => append(&mut self.answer, text),
        }
    }
}

/// `memories` are in the order of storing. Notes, summaries and the user's decisions are passed over.
pub fn of<'a>(memories: impl IntoIterator<Item = &'a Memory>) -> Vec<StoredTurn<'a>> {
    let mut turns: Vec<StoredTurn> = Vec::new();
    let new = |memory| StoredTurn {
        memories: vec![memory],
        question: String::new(),
        answer: String::new(),
        work: Work::default(),
    };
    let is_part = |memory: &&Memory| {
        matches!(memory.kind, Kind::Exchange | Kind::Work) && Provenance::of(memory) != Provenance::DECIDED
    };
    let mut memories: Vec<&Memory> = memories.into_iter().filter(is_part).collect();
    memories.sort_by_key(|memory| memory.created_at);
    for memory in memories {
        let sides = exchange::sides(&memory.content);
        let is_same = |turn: &StoredTurn| {
            let asks_the_same = || {
                turn.answer.is_empty()
                    || exchange::question(&memory.content).is_none_or(|text| turn.question.contains(opening(text)))
            };
            turn.first().conversation == memory.conversation
                && (turn.at()..=turn.first().updated_at).contains(&memory.created_at)
                && asks_the_same()
        };
        match turns.last_mut() {
            Some(turn) if is_same(turn) => turn.memories.push(memory),
            _ => turns.push(new(memory)),
        }
        for (at, (side, range)) in sides.iter().enumerate() {
            // Short turns share a memory.
            turns.extend((at > 0 && *side == Side::User).then(|| new(memory)));
            turns
                .last_mut()
                .into_iter()
                .for_each(|turn| turn.take_in(*side, memory.content[range.clone()].trim(), sides.len() == 1));
        }
        match turns.last_mut() {
            Some(turn) if memory.kind == Kind::Work => turn.work = Work::read(&memory.content),
            Some(turn) if sides.is_empty() => append(&mut turn.answer, &memory.content),
            _ => {}
        }
    }
    turns
}

/// What the user typed in a turn that is filed under an earlier question.
pub fn own_part(question: &str) -> &str {
    question.rsplit_once(THEN).filter(|(_, own)| is_small_talk(own)).map_or(question, |(_, own)| own)
}

/// Later parts of an answer repeat the question on one line and cut short, so only its first word is sure to be the same.
fn opening(question: &str) -> &str {
    let word = own_part(question).split_whitespace().next().unwrap_or_default().trim_end_matches('…');
    &word[..word.floor_char_boundary(24)]
}

fn append(text: &mut String, more: &str) {
    text.extend([if text.is_empty() { "" } else { "\n" }, more]);
}

pub fn distinct<T: Ord + Copy>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut seen = std::collections::BTreeSet::new();
    items.into_iter().filter(|item| seen.insert(*item)).collect()
}

/// One conversation, with a turn for each hour. A third text is the turn's record of work.
#[cfg(test)]
pub(super) fn sample(turns: &[(&str, &str, &str)]) -> Vec<Memory> {
    let mut memories = Vec::new();
    for (hour, (question, answer, work)) in (0..).zip(turns) {
        let work = (!work.is_empty()).then(|| crate::memory::sample(Kind::Work, work));
        for mut memory in
            [crate::memory::sample(Kind::Exchange, &exchange::write(question, answer))].into_iter().chain(work)
        {
            memory.created_at += jiff::SignedDuration::from_hours(hour);
            (memory.updated_at, memory.conversation) = (memory.created_at, Some("a".into()));
            memories.push(memory);
        }
    }
    memories
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_are_joined_and_merged_turns_come_apart() {
        let texts = [
            "User: How?\nClaude: First.",
            "User: How?\nClaude: Second.",
            "User: Port?\nClaude: 80.\nUser: Why?\nClaude: Habit.",
        ];
        let memories = texts.map(|text| crate::memory::sample(Kind::Exchange, text));
        let said: Vec<String> = of(&memories).iter().map(|turn| format!("{} {}", turn.question, turn.answer)).collect();
        assert_eq!(said, ["How? First.\nSecond.", "Port? 80.", "Why? Habit."]);
    }
}
