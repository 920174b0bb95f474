//! Whether an instruction recurs across conversations. Seen once, "ask me when unsure" reads like a part of the task.

use std::collections::HashSet;

use jiff::Timestamp;

use super::fitted::Adapter;
use super::relation::Pair;
use crate::vector::{Vector, dot};

const MIN_COSINE: f32 = 0.55;
/// Clauses that are so close say the same, unless they clash.
const CLOSE_COSINE: f32 = 0.65;
const MAX_COMPARED: usize = 5;
/// For the sum of the chances, one from each conversation. A chore recurs too, but each time with little chance.
const EVIDENCE: f32 = 0.9;
/// However often a chore is said, it stays one.
const MIN_BEST_CHANCE: f32 = 0.5;

/// A clause of a prompt that may say how to work.
#[derive(Debug, Clone)]
pub struct SaidClause {
    pub text: String,
    /// That it is a rule.
    pub chance: f32,
    /// Empty without the encoder.
    pub vector: Vector,
    pub conversation: String,
    pub at: Timestamp,
}

/// Those of `others` that say the same as `clause`, at most one from each other conversation.
pub fn repeats<'a>(clause: &SaidClause, others: &[&'a SaidClause], adapter: Adapter) -> Vec<&'a SaidClause> {
    let cosine = |other: &SaidClause| if other.text == clause.text { 1.0 } else { dot(&clause.vector, &other.vector) };
    let mut near: Vec<(f32, &SaidClause)> = others.iter().map(|other| (cosine(other), *other)).collect();
    near.retain(|(cosine, other)| *cosine >= MIN_COSINE && other.conversation != clause.conversation);
    near.sort_by(|one, other| other.0.total_cmp(&one.0));

    let (mut conversations, mut compared) = (HashSet::new(), 0);
    let mut is_repeat = |other: &&SaidClause| {
        let mut says_the_same = || {
            compared += 1;
            if compared > MAX_COMPARED {
                return false;
            }
            let pair = Pair::new(&other.text, &clause.text);
            if cosine(other) >= CLOSE_COSINE {
                !pair.differ_in_a_name() && !pair.may_clash(Some(cosine(other)), adapter)
            } else {
                pair.may_say_the_same(adapter)
            }
        };
        !conversations.contains(&other.conversation)
            && (other.text == clause.text || says_the_same())
            && conversations.insert(other.conversation.clone())
    };
    near.into_iter().map(|(_, other)| other).filter(|other| is_repeat(other)).collect()
}

/// `said` has one clause from each conversation.
pub fn is_a_rule(said: &[&SaidClause]) -> bool {
    let chances = || said.iter().map(|clause| clause.chance);
    // The very same words in two conversations mostly are one task that was sent again.
    let recurs = said.len() > 2 || matches!(said, [one, other] if one.text != other.text);
    recurs && chances().sum::<f32>() >= EVIDENCE && chances().any(|chance| chance >= MIN_BEST_CHANCE)
}
