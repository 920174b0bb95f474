//! Gives each ranked candidate its verdict, and fits those that pass into the block.

use std::collections::HashMap;

use jiff::tz::TimeZone;
use serde::Serialize;

use super::block::{Block, Draft, Section};
use super::gate::Judgement;
use super::rank::{Ranked, Ranker};

const MAX_MEMORIES: usize = 8;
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
}

/// `judgements` and `in_context` run parallel to `ranked`, and so do the verdicts.
pub fn pack(
    ranker: &Ranker,
    ranked: &[Ranked],
    judgements: &[Judgement],
    in_context: &[bool],
    budget: usize,
    zone: &TimeZone,
) -> (Block, Vec<Verdict>) {
    let fact = |ranked: &Ranked| ranked.original.unwrap_or(ranked.candidate).key;
    // For each fact, the id of the wording that the model has or is about to get.
    let seen = ranked.iter().zip(in_context).filter(|(_, in_context)| **in_context);
    let mut told: HashMap<_, _> = seen.map(|(ranked, _)| (fact(ranked), &ranked.candidate.memory.id)).collect();

    let (mut draft, mut verdicts, mut shown, mut excerpts) = (Draft::new(budget, zone, 0), Vec::new(), 0, 0);
    for ((ranked, judgement), in_context) in ranked.iter().zip(judgements).zip(in_context) {
        let memory = &ranked.candidate.memory;
        let is_excerpt = !memory.kind.is_note();
        let mut add = |passage| draft.add(Section::Of(memory.kind), memory, passage);
        let verdict = match told.get(&fact(ranked)) {
            _ if *in_context => Verdict::AlreadyInContext,
            Some(id) => Verdict::Duplicate(id.to_string()),
            None if !judgement.passes => Verdict::NotRelevant,
            None if shown == MAX_MEMORIES || (is_excerpt && excerpts == MAX_EXCERPTS) => Verdict::TooMany,
            None if ranker.excerpt(ranked.candidate).is_some_and(&mut add) => Verdict::Shown,
            None => Verdict::OverBudget,
        };
        if verdict == Verdict::Shown {
            (shown, excerpts) = (shown + 1, excerpts + usize::from(is_excerpt));
            told.insert(fact(ranked), &memory.id);
        }
        verdicts.push(verdict);
    }
    (draft.finish(), verdicts)
}
