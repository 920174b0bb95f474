//! Finds rewordings among ranked candidates, so that one fact takes one slot. Nothing stored is merged.

use std::collections::BTreeSet;

use super::rank::{self, Ranked};
use crate::text::words::wording;
use crate::vector::dot;

/// Chains of rewordings are followed, so this can be higher than the cosine of the two that differ most.
const REWORDING_COSINE: f32 = 0.72;
/// The parts of one answer share their question and resemble each other, so excerpts must be nearer still.
const REPEATED_EXCERPT_COSINE: f32 = 0.9;
const DEMOTION: f32 = 0.5;
const MAX_COMPARED: usize = 200;
const NEGATIONS: &[&str] = &["not", "no", "never", "cannot", "without", "avoid", "stop", "forbidden", "banned"];
const CHINESE_NEGATIONS: &[&str] = &["不", "别", "没", "禁", "勿"];

/// Marks each rewording with the best candidate that says the same, and moves it down.
pub fn demote(ranked: &mut [Ranked]) {
    let floor = ranked.first().map_or(0.0, |best| best.score.total * DEMOTION);
    let contenders = ranked.iter().take(MAX_COMPARED).take_while(|other| other.score.total >= floor);
    let claims: Vec<Claim> = contenders.map(Claim::of).collect();
    for first in 0..claims.len() {
        let mut frontier = Vec::from_iter(ranked[first].original.is_none().then_some(first));
        while let Some(member) = frontier.pop() {
            for other in first + 1..claims.len() {
                if ranked[other].original.is_none()
                    && claims[other].rewords(&claims[member])
                    && claims[other].agrees(&claims[first])
                {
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

struct Claim<'a> {
    wording: String,
    vector: Option<&'a [f32]>,
    numbers: BTreeSet<&'a str>,
    is_negated: bool,
    is_note: bool,
}

impl<'a> Claim<'a> {
    fn of(ranked: &Ranked<'a>) -> Self {
        let text = ranked.candidate.memory.content.as_str();
        let lower = text.to_lowercase().replace('’', "'");
        let mut words = lower.split(|letter: char| !letter.is_ascii_alphabetic() && letter != '\'');
        Self {
            is_note: ranked.candidate.memory.kind.is_note(),
            wording: wording(text),
            vector: ranked.nearest.map(Vec::as_slice),
            numbers: text.split(|letter: char| !letter.is_ascii_digit()).filter(|digits| !digits.is_empty()).collect(),
            is_negated: words.any(|word| word.ends_with("n't") || NEGATIONS.contains(&word))
                || CHINESE_NEGATIONS.iter().any(|negation| text.contains(negation)),
        }
    }

    fn rewords(&self, other: &Self) -> bool {
        let needed = if self.is_note && other.is_note { REWORDING_COSINE } else { REPEATED_EXCERPT_COSINE };
        self.wording == other.wording
            || self.vector.zip(other.vector).is_some_and(|(own, other)| dot(own, other) >= needed)
    }

    /// Vectors barely see a changed number or a "not", and those are what make two memories differ.
    fn agrees(&self, other: &Self) -> bool {
        self.is_negated == other.is_negated
            && (self.numbers.is_subset(&other.numbers) || other.numbers.is_subset(&self.numbers))
    }
}
