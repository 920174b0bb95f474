//! What a new session is given: the standing rules, where work stands, and where the last conversation stopped.

use std::cmp::Reverse;
use std::collections::HashSet;

use super::block::{Block, Draft, Entry, Layout, Section};
use super::passage::Passage;
use super::staleness::Staleness;
use crate::capture::exchange;
use crate::memory::{Kind, Memory, Provenance};
use crate::notes::instruction::is_rule;
use crate::notes::standing::is_own_words;
use crate::text::measure::{clip, one_line, width};

const MAX_PROGRESS: usize = 5;
/// Of each side of the last exchange.
const LAST_WORDS_WIDTH: usize = 110;
/// Once this many notes have not fitted, the block is full.
const MAX_MISSES: usize = 20;
/// More of the user's unconfirmed words than fit in any budget.
const MAX_SAID: usize = 100;
/// A confirmed rule that the user seems to have changed needs the newer words beside it, even in a full brief.
const SLACK_FOR_DISPUTES: usize = 300;

/// A list that is cut short would pass for the whole.
const SLACK_FOR_OPEN_WORK: usize = 700;

pub struct Brief {
    pub block: Block,
    /// The ids of the memories that it shows in full. The others can still be recalled by match.
    pub whole: Vec<String>,
    /// The notes that did not fit.
    pub left_out: Vec<Memory>,
}

/// Where the work stands.
#[derive(Default)]
pub struct Handover {
    /// Each in full, and with only what is left.
    pub open: Vec<(Entry, Entry)>,
    /// Where a conversation broke off with no list.
    pub last_exchange: Option<Memory>,
    pub elsewhere: Vec<Entry>,
}

pub struct Sources<'a> {
    /// Those that may be told in a brief. It takes the rules and the progress.
    pub notes: &'a [Memory],

    pub branch: Option<&'a str>,
    /// The ids that the model has already seen.
    pub in_context: &'a HashSet<String>,
}

pub fn compose<E>(
    sources: &Sources,
    handover: Handover,
    staleness: &dyn Fn(&Memory) -> Result<Staleness, E>,
    layout: Layout,
) -> Result<Brief, E> {
    let (mut said, mut confirmed): (Vec<&Memory>, Vec<&Memory>) =
        sources.notes.iter().filter(|note| is_rule(note)).partition(|note| is_own_words(note));
    confirmed.sort_by(|left, right| {
        let by_weight = right.importance.total_cmp(&left.importance).then(right.updated_at.cmp(&left.updated_at));
        left.kind.cmp(&right.kind).then(by_weight)
    });
    confirmed.extend(current_progress(sources));
    said.sort_by_key(|note| {
        (!note.disputed_by.is_empty(), Provenance::of(note) != Provenance::REPEATED, Reverse(note.updated_at))
    });
    [&mut confirmed, &mut said]
        .into_iter()
        .for_each(|notes| notes.retain(|note| !sources.in_context.contains(&note.id)));

    let mut draft = Draft::of_brief(layout, confirmed.len() + said.len());
    let entry = |note: &Memory| Ok(Entry::of_note(note, staleness(note)?.exists()));
    let entries = |notes: Vec<&Memory>| -> Result<Vec<Entry>, E> {
        notes.into_iter().filter(|note| !sources.in_context.contains(&note.id)).map(entry).collect()
    };
    let (mut misses, mut questioned) = (0, Vec::new());
    for note in &confirmed {
        // What disputes a rule belongs beside it, whatever its kind.
        let staleness = staleness(note)?;
        let mut together = entries(staleness.confirmed_newer().collect())?;
        together.push(Entry::of_note(note, staleness.is_more_than_a_proposal()));
        if draft.add_all(together, 0) {
            questioned.push((&note.id, staleness));
        } else {
            misses += 1;
        }
        if misses == MAX_MISSES {
            break;
        }
    }
    // What is not confirmed comes after that, so that it pushes no confirmed note out.
    for (id, staleness) in questioned.iter().filter(|(_, staleness)| staleness.exists()) {
        draft.mark_outdated(id);
        if !draft.add_all(entries(staleness.newer.iter().map(|newer| &newer.memory).collect())?, SLACK_FOR_DISPUTES) {
            draft.remove(id);
        }
    }
    for note in said.iter().take(MAX_SAID) {
        let staleness = staleness(note)?;
        draft.add_all(entries(staleness.newer.iter().map(|newer| &newer.memory).chain([*note]).collect())?, 0);
    }
    handover.add_to(&mut draft, staleness, sources.in_context)?;
    let left_out = confirmed.into_iter().chain(said).filter(|note| !draft.shows(&note.id)).cloned().collect();
    Ok(Brief { whole: draft.shown_whole(), block: draft.finish(), left_out })
}

impl Handover {
    pub fn add_to<E>(
        self,
        draft: &mut Draft,
        staleness: &dyn Fn(&Memory) -> Result<Staleness, E>,
        in_context: &HashSet<String>,
    ) -> Result<(), E> {
        for (at, (full, short)) in self.open.into_iter().enumerate() {
            if !draft.add(full) {
                draft.add_all(vec![short], if at == 0 { SLACK_FOR_OPEN_WORK } else { 0 });
            }
        }
        if let Some(last) = &self.last_exchange
            && let last_staleness = staleness(last)?
            && let Some(last) = &last_staleness.tellable(last)
        {
            let newer = last_staleness.newer.iter().filter(|newer| !in_context.contains(&newer.memory.id));
            let mut together: Vec<Entry> = newer
                .map(|newer| Ok(Entry::of_note(&newer.memory, staleness(&newer.memory)?.exists())))
                .collect::<Result<_, E>>()?;
            together.push(Entry {
                section: Section::LastConversation,
                passage: last_words(last),
                ..Entry::of_note(last, last_staleness.exists())
            });
            draft.add_all(together, 0);
        }
        for entry in self.elsewhere {
            draft.add(entry);
        }
        Ok(())
    }
}

/// The latest note of each topic. One made on another branch counts only if there is no other.
fn current_progress<'a>(sources: &Sources<'a>) -> Vec<&'a Memory> {
    let mut notes: Vec<&Memory> = sources.notes.iter().rev().filter(|note| note.kind == Kind::Progress).collect();
    let is_elsewhere = |note: &Memory| note.branch.is_some() && note.branch.as_deref() != sources.branch;
    notes.sort_by_key(|note| (is_elsewhere(note), Reverse(note.updated_at)));
    let mut topics = HashSet::new();
    notes.into_iter().filter(|note| topics.insert(&note.topic)).take(MAX_PROGRESS).collect()
}

fn last_words(memory: &Memory) -> Passage {
    let mut sides: Vec<_> = exchange::sides(&memory.content)
        .into_iter()
        .map(|(side, range)| (Some(side), &memory.content[range]))
        .collect();
    if sides.is_empty() {
        sides.push((None, &memory.content));
    }
    let last_question = sides.iter().rposition(|(side, _)| *side == Some(exchange::Side::User)).unwrap_or(0);
    let is_whole = sides.len() <= 2
        && last_question == 0
        && sides.iter().all(|(_, text)| width(&one_line(text)) <= LAST_WORDS_WIDTH);
    let pieces =
        sides[last_question..].iter().take(2).map(|(side, text)| (*side, clip(text, LAST_WORDS_WIDTH))).collect();
    Passage { pieces, is_whole }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::memory::sample;
    use crate::text::measure::tokens;

    fn brief(notes: &[Memory], budget: usize) -> Block {
        let sources = Sources { notes, branch: Some("main"), in_context: &HashSet::new() };
        compose(
            &sources,
            Handover::default(),
            &|_| Ok::<_, ()>(Staleness::default()),
            Layout { budget, zone: jiff::tz::TimeZone::UTC, has_tools: true },
        )
        .unwrap()
        .block
    }

    #[test]
    fn an_overflowing_brief_stays_in_budget_and_counts_the_rest() {
        let notes: Vec<Memory> =
            (0..5000).map(|at| sample(Kind::Constraint, &format!("🚫 规则 {at}：不要改 legacy"))).collect();
        for budget in [100, 800, 1500] {
            let block = brief(&notes, budget);
            assert!(tokens(&block.text) <= budget && block.text.encode_utf16().count() < 10_000);
            assert!(block.text.contains(&format!("另有 {} 条", 5000 - block.memories.len())), "{}", block.text);
        }
    }

    #[test]
    fn only_the_latest_progress_of_this_branch_is_shown() {
        let mut notes = ["old", "new", "elsewhere"].map(|content| sample(Kind::Progress, content));
        notes[2].branch = Some("experiment".into());
        assert_eq!(brief(&notes, 800).memories, [notes[1].clone()]);
    }
}
