//! Tells apart the passages that share a vector. Words mostly do that, but not for a question in the other language,
//! for which one telling sentence is also too faint in the shared vector to pass the gate.

use super::passage::{passages, text_of, vector_places};
use super::pool::{Candidate, Pool};
use super::query::Query;
use super::rank::Ranker;
use crate::text::measure::is_chinese;
use crate::text::words::terms;
use crate::vector::Vector;

/// The share of the query's words that is enough to single out a passage.
const TELLING_WEIGHT: f32 = 0.05;

/// If the nearest vector is of the other language, and words cannot choose among its passages, each of them gets a vector
/// of its own. The user is waiting, so no other is embedded. Within one language, the gates are fitted on shared vectors.
pub fn refine(query: &Query, pool: &mut Pool, embed: impl FnOnce(&[String]) -> Option<Vec<Vector>>) {
    let ranker = Ranker::new(query, &pool.corpus, pool.query_vector.as_ref());
    let Some(meaning) = ranker.meaning() else { return };
    let judged = pool.candidates.iter().enumerate().flat_map(|(at, Candidate { vectors, .. })| {
        vectors.iter().enumerate().map(move |(place, vector)| (meaning.deviations(vector), at, place))
    });
    let Some((_, at, nearest)) = judged.max_by(|one, other| one.0.total_cmp(&other.0)) else { return };
    let Candidate { memory, vectors, .. } = &mut pool.candidates[at];
    if is_chinese(&query.text) == is_chinese(&memory.content) {
        return;
    }
    let passages = passages(memory);
    let places = vector_places(&passages, vectors.len());
    let run = places.partition_point(|place| *place < nearest)..places.partition_point(|place| *place <= nearest);

    let held = Vec::from_iter(passages[run.clone()].iter().map(|passage| terms(&passage.text())));
    let telling = ranker
        .weighted_terms()
        .filter(|(term, _)| (1..held.len()).contains(&held.iter().filter(|held| term.is_among(held)).count()));
    if run.len() > 1
        && telling.map(|(_, weight)| weight).sum::<f32>() < TELLING_WEIGHT
        && let Some(each) = places.iter().map(|place| vectors.get(*place).cloned()).collect()
        && let Some(own) = embed(&Vec::from_iter(passages[run.clone()].chunks(1).map(text_of)))
    {
        *vectors = each;
        vectors.splice(run, own);
    }
}
