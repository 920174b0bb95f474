//! Gives each ranked candidate its verdict, and fits those that pass into the block.

use std::collections::{HashMap, HashSet};

use serde::Serialize;

use super::block::{Block, Draft, Entry, Section};
use super::gate::Judgement;
use super::pool::Candidate;
use super::rank::{Ranked, Ranker};
use super::staleness::Staleness;
use crate::capture::exchange;
use crate::memory::{Key, Memory, Provenance};

pub const MAX_MEMORIES: usize = 8;
const MAX_EXCERPTS: usize = 3;

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case", tag = "verdict", content = "of")]
pub enum Verdict {
    Shown,
    /// The gate found it unlikely to bear on the prompt.
    NotRelevant,
    AlreadyInContext,
    /// It rewords the memory with this id.
    Duplicate(String),
    TooMany,
    OverBudget,
    /// Its problem ended in the later memory with this id, which comes instead.
    Continued(String),
    /// All that it says was taken back.
    Retracted,
}

pub struct Packer<'a, E> {
    pub ranker: &'a Ranker<'a>,
    /// What the model has seen.
    pub context: &'a HashSet<Key>,
    /// Asked only of what is about to be shown, since it may look at the repository.
    pub staleness: &'a dyn Fn(&Memory) -> Result<Staleness, E>,
    /// The memories of the turn with which an exchange's thread ended, if that is a later one.
    pub ending: &'a dyn Fn(&Candidate) -> Result<Vec<Candidate>, E>,
}

impl<E> Packer<'_, E> {
    /// `judgements` run parallel to `ranked`, and so do the verdicts.
    pub fn pack(
        &self,
        ranked: &[Ranked],
        judgements: &[Judgement],
        mut draft: Draft,
    ) -> Result<(Block, Vec<Verdict>), E> {
        let fact = |ranked: &Ranked| ranked.original.unwrap_or(ranked.candidate).key;
        let is_seen = |ranked: &Ranked| self.context.contains(&ranked.candidate.key);
        // For each fact, the id of the wording that the model has or is about to get.
        let seen = ranked.iter().filter(|ranked| is_seen(ranked));
        let mut told: HashMap<_, _> = seen.map(|ranked| (fact(ranked), &ranked.candidate.memory.id)).collect();

        let mut verdicts = Vec::new();
        for (ranked, judgement) in ranked.iter().zip(judgements) {
            let id = &ranked.candidate.memory.id;
            let verdict = match told.get(&fact(ranked)) {
                _ if is_seen(ranked) => {
                    // The brief gave the rule, but not the proposal that disputes it.
                    if judgement.passes && !ranked.candidate.memory.disputed_by.is_empty() {
                        self.add_newer(&(self.staleness)(&ranked.candidate.memory)?, &mut draft)?;
                    }
                    Verdict::AlreadyInContext
                }
                _ if draft.shows(id) => Verdict::Shown,
                Some(id) => Verdict::Duplicate(id.to_string()),
                None if !judgement.passes => Verdict::NotRelevant,
                None => self.add_outcome(ranked.candidate, &mut draft)?,
            };
            told.extend((verdict == Verdict::Shown).then(|| (fact(ranked), id)));
            verdicts.push(verdict);
        }
        // A note that was passed over may have come in later, beside one that it disputes.
        let shown = ranked.iter().zip(&mut verdicts).filter(|(ranked, _)| draft.shows(&ranked.candidate.memory.id));
        shown.for_each(|(_, verdict)| *verdict = Verdict::Shown);
        Ok((draft.finish(), verdicts))
    }

    fn add_outcome(&self, candidate: &Candidate, draft: &mut Draft) -> Result<Verdict, E> {
        if has_no_room(&candidate.memory, draft) {
            return Ok(Verdict::TooMany);
        }
        let ending = (self.ending)(candidate)?;
        let Some(outcome) = ending.last() else { return self.add(candidate, None, draft) };
        if self.context.contains(&outcome.key) {
            return Ok(Verdict::AlreadyInContext);
        }
        Ok(match self.add(outcome, exchange::question(&candidate.memory.content), draft)? {
            Verdict::Shown => Verdict::Continued(outcome.memory.id.clone()),
            other => other,
        })
    }

    /// `subject` is the question with which its thread began.
    fn add(&self, candidate: &Candidate, subject: Option<&str>, draft: &mut Draft) -> Result<Verdict, E> {
        let memory = &candidate.memory;

        if let Some(shown) = draft.memories().find(|shown| is_same_turn(shown, memory)) {
            return Ok(Verdict::Duplicate(shown.id.clone()));
        }
        let staleness = (self.staleness)(memory)?;
        let Some(memory) = staleness.tellable(memory) else { return Ok(Verdict::Retracted) };
        let candidate = &Candidate { memory, ..candidate.clone() };
        let memory = &candidate.memory;
        // The older never comes alone.
        if !self.add_newer(&staleness, draft)? {
            return Ok(if is_full(draft) { Verdict::TooMany } else { Verdict::OverBudget });
        }
        let section = Section::of(memory);
        let entry = |passage| Entry { section, memory: memory.clone(), passage, may_be_outdated: staleness.exists() };
        Ok(match () {
            () if is_full(draft) => Verdict::TooMany,
            () if self.ranker.excerpt(candidate).is_some_and(|passage| draft.add(entry(passage.under(subject)))) => {
                Verdict::Shown
            }
            () => Verdict::OverBudget,
        })
    }

    /// Whether the model now has one of the newer notes, if there are any.
    fn add_newer(&self, staleness: &Staleness, draft: &mut Draft) -> Result<bool, E> {
        for newer in staleness.newer.iter().filter(|newer| !self.context.contains(&newer.key)) {
            if !draft.shows(&newer.memory.id) && !is_full(draft) {
                draft.add(Entry::of_note(&newer.memory, (self.staleness)(&newer.memory)?.exists()));
            }
        }
        let is_told = |newer: &Candidate| self.context.contains(&newer.key) || draft.shows(&newer.memory.id);
        Ok(staleness.newer.is_empty() || staleness.newer.iter().any(is_told))
    }
}

fn has_no_room(memory: &Memory, draft: &Draft) -> bool {
    is_full(draft)
        || !memory.kind.is_note() && draft.memories().filter(|shown| !shown.kind.is_note()).count() >= MAX_EXCERPTS
}

/// Other imports give one time to all the lines of a conversation.
fn is_same_turn(one: &Memory, other: &Memory) -> bool {
    let is_recorded = |memory| matches!(Provenance::of(memory), Provenance::Conversation(_));
    is_recorded(one)
        && is_recorded(other)
        && one.conversation.is_some()
        && (&one.conversation, one.created_at) == (&other.conversation, other.created_at)
}

fn is_full(draft: &Draft) -> bool {
    draft.memories().count() == MAX_MEMORIES
}
