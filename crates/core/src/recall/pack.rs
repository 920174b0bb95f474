//! Gives each ranked candidate its verdict, and fits those that pass into the block.

use std::collections::{HashMap, HashSet};

use serde::Serialize;

use super::block::{Block, Draft, Entry, Section};
use super::excerpt;
use super::gate::Judgement;
use super::passage::EXCERPT_WIDTH;
use super::pool::Candidate;
use super::rank::{Ranked, Ranker};
use super::staleness::Staleness;
use crate::capture::exchange::{self, Side};
use crate::memory::{Key, Memory};
use crate::text::cues::is_question;

pub const MAX_MEMORIES: usize = 8;
const MAX_EXCERPTS: usize = 3;
/// The last leaves room for pointers.
const EXCERPT_WIDTHS: [usize; MAX_EXCERPTS] = [EXCERPT_WIDTH, EXCERPT_WIDTH, 280];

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
    /// It is only a question of the user's own.
    Unanswered,
    /// All that it says was taken back.
    Retracted,
}

pub struct Packer<'a, E> {
    pub ranker: &'a Ranker<'a>,
    /// What the model has seen.
    pub context: &'a HashSet<Key>,
    /// Asked only of what is about to be shown, since it may look at the repository.
    pub staleness: &'a dyn Fn(&Memory) -> Result<Staleness, E>,
    /// The parts of the turn with which an exchange's thread ended, which may be its own. Any other memory stands alone.
    pub outcome: &'a dyn Fn(&Candidate) -> Result<Vec<Candidate>, E>,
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
                None => self.add(ranked.candidate, judgement.is_pointer, &mut draft)?,
            };
            told.extend((verdict == Verdict::Shown).then(|| (fact(ranked), id)));
            verdicts.push(verdict);
        }
        // A note that was passed over may have come in later, beside one that it disputes.
        let shown = ranked.iter().zip(&mut verdicts).filter(|(ranked, _)| draft.shows(&ranked.candidate.memory.id));
        shown.for_each(|(_, verdict)| *verdict = Verdict::Shown);
        Ok((draft.finish(), verdicts))
    }

    fn add(&self, candidate: &Candidate, is_pointer: bool, draft: &mut Draft) -> Result<Verdict, E> {
        let is_pointer = is_pointer && draft.has_tools();
        if is_full(draft) || !(is_pointer || candidate.memory.kind.is_note()) && draft.excerpts() >= MAX_EXCERPTS {
            return Ok(Verdict::TooMany);
        }
        let stored = (self.outcome)(candidate)?;
        let is_later = stored.iter().all(|part| part.key != candidate.key);
        if is_later && stored.iter().any(|part| self.context.contains(&part.key)) {
            return Ok(Verdict::AlreadyInContext);
        }
        if let Some(shown) = stored.iter().find(|part| draft.shows(&part.memory.id)) {
            return Ok(Verdict::Duplicate(shown.memory.id.clone()));
        }
        let (mut parts, mut staleness) = (Vec::new(), Staleness::default());
        for part in stored {
            let own = (self.staleness)(&part.memory)?;
            parts.extend(own.tellable(&part.memory).map(|memory| Candidate { memory, ..part }));
            staleness.is_stale |= own.exists();
            staleness.newer.extend(own.newer);
        }
        let Some(shown) = parts.iter().find(|part| part.key == candidate.key).or(parts.last()).map(|part| &part.memory)
        else {
            return Ok(Verdict::Retracted);
        };
        if parts.iter().all(|part| is_bare_question(&part.memory)) {
            return Ok(Verdict::Unanswered);
        }
        // The older never comes alone.
        if !self.add_newer(&staleness, draft)? {
            return Ok(if is_full(draft) { Verdict::TooMany } else { Verdict::OverBudget });
        }
        let subject = exchange::question(&candidate.memory.content).filter(|_| is_later);
        let (section, passage) = match is_pointer {
            true => (Section::Pointers, Some(excerpt::pointer(self.ranker, &parts, subject))),
            false => (
                Section::of(shown),
                excerpt::of_turn(self.ranker, &parts, subject, EXCERPT_WIDTHS[draft.excerpts().min(MAX_EXCERPTS - 1)]),
            ),
        };
        let Some(passage) = passage else { return Ok(Verdict::Retracted) };
        if let Some(same) = draft.saying(&passage) {
            return Ok(Verdict::Duplicate(same.id.clone()));
        }
        Ok(match () {
            () if is_full(draft) => Verdict::TooMany,
            () if !draft.add(Entry {
                section,
                memory: shown.clone(),
                passage,
                may_be_outdated: staleness.exists(),
            }) =>
            {
                Verdict::OverBudget
            }
            () if is_later => Verdict::Continued(shown.id.clone()),
            () => Verdict::Shown,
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

fn is_bare_question(memory: &Memory) -> bool {
    matches!(&exchange::sides(&memory.content)[..], [(Side::User, asked)] if is_question(memory.content[asked.clone()].trim_end()))
}

fn is_full(draft: &Draft) -> bool {
    draft.memories().count() == MAX_MEMORIES
}
