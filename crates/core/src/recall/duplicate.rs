//! Finds rewordings among ranked candidates, so that one fact takes one slot. Nothing stored is merged.
//!
//! Similarity only proposes a duplicate, and what the two texts claim can refuse it.

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::collections::HashMap;

use super::rank::{self, Ranked};
use crate::memory::{Memory, Status};
use crate::text::claim::Claim;
use crate::vector::dot;

/// Chains of rewordings are followed, so these can be higher than the cosine of the two that differ most.
const NOTES_COSINE: f32 = 0.62;
const EXCERPTS_COSINE: f32 = 0.75;
/// Needed where the two are alike by construction: turns of one conversation, or one frame with a word swapped.
const NEAR_COPY_COSINE: f32 = 0.9;
const DEMOTION: f32 = 0.5;
/// A weaker candidate would not be shown, and is unlikely to reword one that is.
const CONTENDER_SHARE: f32 = 0.25;
const MAX_COMPARED: usize = 100;

/// Marks each rewording with the best candidate that says the same, and moves it down.
pub fn demote(ranked: &mut [Ranked]) {
    demote_parts(ranked);
    let floor = ranked.first().map_or(0.0, |best| best.score.total * CONTENDER_SHARE);
    let count = ranked.iter().take(MAX_COMPARED).take_while(|other| other.score.total >= floor).count();
    // A note stands for the exchange that it came from, and a confirmed one for a proposal.
    let authority = |memory: &Memory| (memory.kind.is_note(), memory.status == Status::Active);
    ranked[..count].sort_by_key(|ranked| Reverse(authority(&ranked.candidate.memory)));
    let contenders: Vec<Contender> =
        ranked[..count].iter().map(|ranked| Contender { ranked: ranked.clone(), claim: OnceCell::new() }).collect();
    for first in 0..contenders.len() {
        let mut frontier = Vec::from_iter(ranked[first].original.is_none().then_some(first));
        while let Some(member) = frontier.pop() {
            for (other, contender) in contenders.iter().enumerate().skip(first + 1) {
                if ranked[other].original.is_none()
                    && contender.rewords(&contenders[member])
                    && contender.claim().agrees(contenders[first].claim())
                    && !are_in_dispute(&ranked[first].candidate.memory, &ranked[other].candidate.memory)
                {
                    // What stands for a better match takes its place.
                    let rise = (ranked[other].score.total / ranked[first].score.total.max(f32::EPSILON)).max(1.0);
                    ranked[first].score.duplicate *= rise;
                    ranked[first].score.total *= rise;
                    ranked[other].original = Some(ranked[first].candidate);
                    ranked[other].score.duplicate = DEMOTION;
                    ranked[other].score.total *= DEMOTION;
                    frontier.push(other);
                }
            }
        }
    }
    rank::sort(ranked);
}

/// A turn takes one place, which its best part has.
pub fn demote_parts(ranked: &mut [Ranked]) {
    let mut best = HashMap::new();
    for part in ranked.iter_mut() {
        let first = rank::turn(&part.candidate.memory)
            .map_or(part.candidate, |turn| *best.entry(turn).or_insert(part.candidate));
        if first.key != part.candidate.key {
            (part.original, part.score.duplicate, part.score.total) =
                (Some(first), DEMOTION, part.score.total * DEMOTION);
        }
    }
    rank::sort(ranked);
}

fn are_in_dispute(one: &Memory, other: &Memory) -> bool {
    one.disputed_by.contains(&other.id) || other.disputed_by.contains(&one.id)
}

struct Contender<'a> {
    ranked: Ranked<'a>,
    /// Read only for the few pairs whose vectors are close.
    claim: OnceCell<Claim>,
}

impl Contender<'_> {
    fn claim(&self) -> &Claim {
        self.claim.get_or_init(|| Claim::of(&self.ranked.candidate.memory.content))
    }

    fn rewords(&self, other: &Self) -> bool {
        let Some((own_vector, other_vector)) = self.ranked.nearest.zip(other.ranked.nearest) else {
            return self.claim().wording == other.claim().wording;
        };
        let needed = match [self, other].map(|contender| contender.ranked.candidate) {
            [one, two] if one.memory.kind.is_note() && two.memory.kind.is_note() => NOTES_COSINE,
            [one, two] if one.memory.conversation.is_some() && one.memory.conversation == two.memory.conversation => {
                NEAR_COPY_COSINE
            }
            _ => EXCERPTS_COSINE,
        };
        let cosine = dot(own_vector, other_vector);
        cosine >= NEAR_COPY_COSINE || (cosine >= needed && !self.claim().swaps_words(other.claim()))
    }
}
