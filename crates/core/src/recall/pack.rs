//! Gives each ranked candidate its verdict, and fits those that pass into the block.

use std::collections::{HashMap, HashSet};

use serde::Serialize;

use super::block::{Block, Draft, Entry, Section};
use super::gate::Judgement;
use super::pool::Candidate;
use super::rank::{Ranked, Ranker};
use super::staleness::Staleness;
use crate::memory::{Key, Memory};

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
    /// All that it says was taken back.
    Retracted,
}

pub struct Packer<'a, E> {
    pub ranker: &'a Ranker<'a>,
    /// What the model has seen.
    pub context: &'a HashSet<Key>,
    /// Asked only of what is about to be shown, since it may look at the repository.
    pub staleness: &'a dyn Fn(&Memory) -> Result<Staleness, E>,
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
                None => self.add(ranked.candidate, &mut draft)?,
            };
            told.extend((verdict == Verdict::Shown).then(|| (fact(ranked), id)));
            verdicts.push(verdict);
        }
        // A note that was passed over may have come in later, beside one that it disputes.
        let shown = ranked.iter().zip(&mut verdicts).filter(|(ranked, _)| draft.shows(&ranked.candidate.memory.id));
        shown.for_each(|(_, verdict)| *verdict = Verdict::Shown);
        Ok((draft.finish(), verdicts))
    }

    fn add(&self, candidate: &Candidate, draft: &mut Draft) -> Result<Verdict, E> {
        let memory = &candidate.memory;

        let excerpts = draft.memories().filter(|shown| !shown.kind.is_note()).count();
        if is_full(draft) || (!memory.kind.is_note() && excerpts == MAX_EXCERPTS) {
            return Ok(Verdict::TooMany);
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
            () if self.ranker.excerpt(candidate).is_some_and(|passage| draft.add(entry(passage))) => Verdict::Shown,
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

fn is_full(draft: &Draft) -> bool {
    draft.memories().count() == MAX_MEMORIES
}
