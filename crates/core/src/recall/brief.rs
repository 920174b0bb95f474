//! What a new session is given: the standing rules, where work stands, and where the last conversation stopped.

use std::collections::HashSet;

use super::block::{Block, Draft, Entry, Layout, Section};
use super::passage::Passage;
use super::staleness::Staleness;
use crate::capture::exchange;
use crate::memory::{Kind, Memory};
use crate::text::measure::{clip, one_line, width};

/// The kinds of note that the brief draws on.
pub const KINDS: [Kind; 3] = [Kind::Constraint, Kind::Preference, Kind::Progress];
const MAX_PROGRESS: usize = 5;
/// Of each side of the last exchange.
const LAST_WORDS_WIDTH: usize = 110;
/// Once this many notes have not fitted, the block is full.
const MAX_MISSES: usize = 20;

pub struct Brief {
    pub block: Block,
    /// The ids of the memories that it shows in full. The others can still be recalled by match.
    pub whole: Vec<String>,
    /// The notes that did not fit.
    pub left_out: Vec<Memory>,
}

pub struct Sources<'a> {
    /// Active notes of the [`KINDS`].
    pub notes: &'a [Memory],
    pub last_exchange: Option<&'a Memory>,
    pub branch: Option<&'a str>,
    /// The ids that the model has already seen.
    pub in_context: &'a HashSet<String>,
}

pub fn compose<E>(
    sources: &Sources,
    staleness: &dyn Fn(&Memory) -> Result<Staleness, E>,
    layout: Layout,
) -> Result<Brief, E> {
    let by_weight = |kind| {
        let mut notes: Vec<&Memory> = sources.notes.iter().filter(|note| note.kind == kind).collect();
        notes.sort_by(|left, right| {
            right.importance.total_cmp(&left.importance).then(right.updated_at.cmp(&left.updated_at))
        });
        notes
    };
    let mut notes = [by_weight(Kind::Constraint), by_weight(Kind::Preference), current_progress(sources)].concat();
    notes.retain(|note| !sources.in_context.contains(&note.id));

    let (mut draft, mut whole, mut misses) = (Draft::new(layout, notes.len()), Vec::new(), 0);
    let mut stale = Vec::new();
    for memory in notes.iter().copied().chain(sources.last_exchange) {
        let staleness = staleness(memory)?;
        let mut entry = Entry::of_note(memory, staleness.is_more_than_a_proposal());
        if !memory.kind.is_note() {
            (entry.section, entry.passage) = (Section::LastConversation, last_words(memory));
        }
        let is_whole = entry.passage.is_whole;
        if draft.add(entry) {
            whole.extend(is_whole.then(|| memory.id.clone()));
            stale.push((&memory.id, staleness));
        } else {
            misses += 1;
        }
        if misses == MAX_MISSES {
            break;
        }
    }
    // What disputes a rule belongs beside it, whatever its kind.
    for newer in stale.iter().flat_map(|(_, staleness)| staleness.confirmed_newer()) {
        if misses == 0 && !draft.shows(&newer.id) && !sources.in_context.contains(&newer.id) {
            draft.add(Entry::of_note(newer, staleness(newer)?.is_more_than_a_proposal()));
        }
    }
    // These come last, so that no proposal pushes an active note out.
    draft.mark_outdated(
        &stale.iter().filter(|(_, staleness)| staleness.exists()).map(|(id, _)| *id).collect::<Vec<_>>(),
    );
    let left_out = notes.into_iter().filter(|note| !draft.shows(&note.id)).cloned().collect();
    Ok(Brief { block: draft.finish(), whole, left_out })
}

/// The latest note of each topic. One made on another branch counts only if there is no other.
fn current_progress<'a>(sources: &Sources<'a>) -> Vec<&'a Memory> {
    let mut notes: Vec<&Memory> = sources.notes.iter().rev().filter(|note| note.kind == Kind::Progress).collect();
    let is_elsewhere = |note: &Memory| note.branch.is_some() && note.branch.as_deref() != sources.branch;
    notes.sort_by_key(|note| (is_elsewhere(note), std::cmp::Reverse(note.updated_at)));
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
        let sources = Sources { notes, last_exchange: None, branch: Some("main"), in_context: &HashSet::new() };
        compose(
            &sources,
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
