//! Orders candidates by meaning and words, with what surrounds them in their conversation, and then, within bounds,
//! by age and importance.

use std::collections::HashMap;

use jiff::Timestamp;
use serde::Serialize;

use super::passage::{Passage, passages, vector_places};
use super::pool::{Candidate, Corpus, PRIOR_MEMORIES, Pool};
use super::query::{Query, Term};
use crate::capture::exchange;
use crate::memory::{Key, Kind, Memory, ORDINARY_IMPORTANCE, Provenance};
use crate::settings::AgingSettings;
use crate::text::cues::is_question;
use crate::text::words::{is_identifier, terms};
use crate::vector::{self, Vector, dot, minus, unit};

/// Matching every word of the query is worth this many standard deviations of meaning.
const WORDS_WEIGHT: f32 = 6.0;
const IDENTIFIER_WEIGHT: f32 = 2.0;
const SYNONYM_WEIGHT: f32 = 0.7;
const TAG_WEIGHT: f32 = 2.0;
/// BM25's k1 and b. Memories are short, so a term counts once and length matters little.
const SATURATION: f32 = 1.2;
const LENGTH_EFFECT: f32 = 0.25;
const MAX_RELATIVE_LENGTH: f32 = 4.0;

const PRIOR_VARIANCE: f32 = 0.006;

/// What a turn inherits from the turn that many places away.  Two places away is the same speaker.
const NEIGHBOURS: [(i64, f32); 4] = [(-1, 0.1), (1, 0.1), (-2, 0.25), (2, 0.15)];
/// What a line inherits besides, if the one before it asks something.
const REPLY_WEIGHT: f32 = 0.35;
const CONVERSATION_WEIGHT: f32 = 0.75;
/// A question's words are often spread over the parts of a turn, or over a few lines of a dialogue.
const WIDER_WORDS_WEIGHT: f32 = 6.5;
/// A line of a dialogue counts for its length to this power, since a short one mostly only reacts.
const LENGTH_POWER: f32 = 0.16;
/// For a part that holds only the prompt.
const UNANSWERED_FACTOR: f32 = 0.9;
/// For a file in play, and again for the branch.
const NEARNESS_BONUS: f32 = 0.04;
const FETCH_BONUS: f32 = 0.04;
const MAX_FETCHES: u32 = 3;
const WRONG_FACTOR: f32 = 0.8;
/// A memory that stands alone has no neighbours, and must not lose to chatter for that.
const STANDALONE_WEIGHT: f32 = 1.25;
const PERIOD_BONUS: f32 = 8.0;
const PERIOD_FACTOR: f32 = 0.4;
/// "Today" and "this week" are as often a deadline as a question about the past.
const PRESENT_PERIOD_WEIGHT: f32 = 0.4;
const SPEAKER_FACTOR: f32 = 1.35;
/// The most that age takes off, and that importance adds or takes off.
const AGE_EFFECT: f32 = 0.15;
const IMPORTANCE_EFFECT: f32 = 0.1;

/// `total = (max(0, meaning + words) + context + time) × speaker × age × importance × substance × nearness × feedback × duplicate`
#[derive(Debug, Clone, Copy, Default, Serialize)]
pub struct Score {
    pub total: f32,
    /// How many standard deviations nearer to the query it is than an ordinary memory of this store.
    pub meaning: f32,
    pub words: f32,
    pub context: f32,
    pub time: f32,
    pub speaker: f32,
    pub age: f32,
    pub importance: f32,
    pub substance: f32,
    pub nearness: f32,
    pub feedback: f32,
    pub duplicate: f32,
}

impl Score {
    /// What the memory earns by its own text.
    pub fn own(&self) -> f32 {
        (self.meaning + self.words).max(0.0)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Via {
    Text,
    Synonym,
    Tag,
}

#[derive(Debug, Clone, Copy)]
pub struct TermMatch {
    /// Which of the query's terms.
    pub term: usize,
    pub via: Via,
}

#[derive(Debug, Clone)]
pub struct Ranked<'a> {
    pub candidate: &'a Candidate,
    pub score: Score,
    pub matches: Vec<TermMatch>,
    /// The share of the query's terms that it holds, the rare ones counting more.
    pub coverage: f32,
    /// The same, with the rest of its turn or the lines around it.
    pub wider_coverage: f32,
    /// The vector of its passage that is nearest to the query.
    pub nearest: Option<&'a Vector>,
    /// The better candidate that says the same.
    pub original: Option<&'a Candidate>,
}

pub struct Ranker<'a> {
    query: &'a Query,
    corpus: &'a Corpus,
    term_weights: Vec<f32>,
    meaning: Option<Meaning>,
}

/// The query seen from the middle of the store. What all of its memories have in common tells none of them apart.
pub struct Meaning {
    pub centre: Vector,
    pub direction: Vector,
    centre_squared: f32,
    centre_along: f32,
    spread: f32,
    usual: f32,
}

impl Meaning {
    pub fn new(query: &[f32], sample: &[Vector]) -> Self {
        let count = sample.len() + PRIOR_MEMORIES;
        let centre = vector::mean(sample, count);
        let direction = unit(minus(query, &centre));
        let (centre_squared, centre_along) = (dot(&centre, &centre), dot(&centre, &direction));
        let mut meaning = Self { direction, centre, centre_squared, centre_along, spread: 1.0, usual: 0.0 };
        let cosines: Vec<f32> = sample.iter().map(|vector| meaning.deviations(vector)).collect();
        meaning.usual = cosines.iter().sum::<f32>() / count as f32;
        let squares: f32 = cosines.iter().map(|cosine| (cosine - meaning.usual).powi(2)).sum();
        meaning.spread = ((squares + PRIOR_MEMORIES as f32 * PRIOR_VARIANCE) / count as f32).sqrt();
        meaning
    }

    pub fn deviations(&self, vector: &[f32]) -> f32 {
        // The cosine of the vector's offset from the centre, without making that offset.
        let squared_length = dot(vector, vector) - 2.0 * dot(vector, &self.centre) + self.centre_squared;
        let cosine = (dot(&self.direction, vector) - self.centre_along) / squared_length.max(f32::EPSILON).sqrt();
        (cosine - self.usual) / self.spread
    }
}

impl<'a> Ranker<'a> {
    pub fn new(query: &'a Query, corpus: &'a Corpus, query_vector: Option<&Vector>) -> Self {
        let weights = query.terms.iter().zip(&corpus.hits).map(|(term, hits)| {
            corpus.rarity(hits.frequency) * if is_identifier(&term.text) { IDENTIFIER_WEIGHT } else { 1.0 }
        });
        let total = weights.clone().sum::<f32>().max(f32::EPSILON);
        let meaning = query_vector.map(|vector| Meaning::new(vector, &corpus.sample));
        Self { query, corpus, term_weights: weights.map(|weight| weight / total).collect(), meaning }
    }

    pub fn of(query: &'a Query, pool: &'a Pool) -> Self {
        Self::new(query, &pool.corpus, pool.query_vector.as_ref())
    }

    pub fn meaning(&self) -> Option<&Meaning> {
        self.meaning.as_ref()
    }

    /// The keys that the words alone favour, so that a store need load no others.
    pub fn best_by_words(&self, limit: usize) -> Vec<Key> {
        let mut sums: HashMap<Key, f32> = HashMap::new();
        for (hits, weight) in self.corpus.hits.iter().zip(&self.term_weights) {
            let only_synonym = hits.by_synonym.iter().filter(|key| hits.exact.binary_search(key).is_err());
            for (key, share) in
                hits.exact.iter().map(|key| (key, 1.0)).chain(only_synonym.map(|key| (key, SYNONYM_WEIGHT)))
            {
                *sums.entry(*key).or_default() += weight * share;
            }
        }
        let mut best: Vec<(Key, f32)> = sums.into_iter().collect();
        best.sort_unstable_by(|left, right| right.1.total_cmp(&left.1).then(right.0.cmp(&left.0)));
        best.into_iter().take(limit).map(|(key, _)| key).collect()
    }

    /// The best first.
    pub fn rank<'c>(&self, candidates: &'c [Candidate], aging: &AgingSettings, now: Timestamp) -> Vec<Ranked<'c>> {
        let mut ranked: Vec<Ranked> = candidates.iter().map(|candidate| self.on_its_own(candidate)).collect();
        add_context(&mut ranked);
        self.add_wider_words(&mut ranked);
        let is_present =
            self.corpus.period.is_some_and(|period| period.until > now) && !self.query.asks_only_for_a_time;
        let period_weight = if is_present { PRESENT_PERIOD_WEIGHT } else { 1.0 };
        let mut named_speakers = HashMap::new();
        for Ranked { candidate, score, .. } in &mut ranked {
            let memory = &candidate.memory;
            let relevance = score.own() + score.context;
            let closeness = self.corpus.period.map_or(0.0, |period| period.closeness(memory.created_at));
            score.time = period_weight * closeness * (PERIOD_BONUS + PERIOD_FACTOR * relevance);
            let is_named = memory
                .speaker
                .as_ref()
                .is_some_and(|name| *named_speakers.entry(name).or_insert_with(|| self.names(name)));
            score.speaker = if is_named { SPEAKER_FACTOR } else { 1.0 };
            score.age = 1.0 - AGE_EFFECT * (1.0 - freshness(memory, aging, now));
            score.importance = 1.0 + 2.0 * IMPORTANCE_EFFECT * (memory.importance - ORDINARY_IMPORTANCE) as f32;
            score.substance = self.substance(candidate);
            let situation = &self.query.situation;
            score.nearness = 1.0
                + NEARNESS_BONUS
                    * (f32::from(situation.has_in_play(memory)) + f32::from(situation.shares_branch_with(memory)));
            let feedback = self.corpus.feedback.get(&candidate.key).copied().unwrap_or_default();
            score.feedback = if feedback.was_wrong {
                WRONG_FACTOR
            } else {
                1.0 + FETCH_BONUS * feedback.fetches.min(MAX_FETCHES) as f32
            };
            let factors = [score.speaker, score.age, score.importance, score.substance, score.nearness, score.feedback];
            score.total = (relevance + score.time) * factors.iter().product::<f32>();
        }
        sort(&mut ranked);
        ranked
    }

    fn substance(&self, candidate: &Candidate) -> f32 {
        let content = &candidate.memory.content;
        match (turn(&candidate.memory), place(candidate)) {
            (Some(_), _) if content.starts_with("User: ") && exchange::last_answer(content).is_none() => {
                UNANSWERED_FACTOR
            }
            (None, Some(_)) if candidate.memory.kind == Kind::Exchange => {
                (candidate.term_count as f32 / self.corpus.mean_term_count.max(1.0)).clamp(0.2, 3.0).powf(LENGTH_POWER)
            }
            _ => 1.0,
        }
    }

    fn add_wider_words(&self, ranked: &mut [Ranked]) {
        let bits: Vec<u128> =
            ranked.iter().map(|ranked| ranked.matches.iter().fold(0, |bits, found| bits | 1 << found.term)).collect();
        let (mut of_turns, mut of_lines) = (HashMap::new(), HashMap::new());
        for (Ranked { candidate, .. }, bits) in ranked.iter().zip(&bits) {
            *of_turns.entry(turn(&candidate.memory)).or_insert(0) |= bits;
            of_lines.insert(place(candidate), *bits);
        }
        for (ranked, own) in ranked.iter_mut().zip(bits) {
            let held = match (turn(&ranked.candidate.memory), place(ranked.candidate)) {
                (Some(turn), _) => of_turns[&Some(turn)],
                (None, Some((conversation, at))) => NEIGHBOURS
                    .iter()
                    .filter_map(|(step, _)| of_lines.get(&Some((conversation, at + step))))
                    .fold(own, |all, bits| all | bits),
                (None, None) => own,
            };
            ranked.wider_coverage = self
                .term_weights
                .iter()
                .enumerate()
                .filter(|(at, _)| held >> at & 1 == 1)
                .map(|(_, weight)| weight)
                .sum();

            if place(ranked.candidate).is_some() {
                ranked.score.context += WIDER_WORDS_WEIGHT * ranked.wider_coverage;
            }
        }
    }

    /// The weights add up to 1.
    pub fn weighted_terms(&self) -> impl Iterator<Item = (&Term, f32)> {
        self.query.terms.iter().zip(self.term_weights.iter().copied())
    }

    /// The deviations of each of its `passages` that has a vector.
    pub fn closeness(&self, candidate: &Candidate, passages: &[Passage]) -> Vec<f32> {
        let places = vector_places(passages, candidate.vectors.len());
        places.into_iter().map_while(|at| Some(self.meaning.as_ref()?.deviations(candidate.vectors.get(at)?))).collect()
    }

    /// The passage of a memory that answers the query.
    pub fn excerpt(&self, candidate: &Candidate) -> Option<Passage> {
        let passages = passages(&candidate.memory);
        let closeness = self.closeness(candidate, &passages);
        let merit = |(at, passage): &(usize, Passage)| {
            let held = terms(&passage.text());
            let matched = self.weighted_terms().filter(|(term, _)| term.is_among(&held));
            closeness.get(*at).copied().unwrap_or_default()
                + WORDS_WEIGHT * matched.map(|(_, weight)| weight).sum::<f32>()
        };
        let judged = passages.into_iter().enumerate().map(|passage| (merit(&passage), passage.1));
        judged.rev().max_by(|left, right| left.0.total_cmp(&right.0)).map(|(_, passage)| passage)
    }

    fn on_its_own<'c>(&self, candidate: &'c Candidate) -> Ranked<'c> {
        let named_tags = candidate.memory.tags.iter().filter(|tag| self.names(tag));
        let tag_terms: Vec<String> = named_tags.flat_map(|tag| terms(tag)).collect();
        let relative_length =
            (candidate.term_count as f32 / self.corpus.mean_term_count.max(1.0)).min(MAX_RELATIVE_LENGTH);
        let brevity = (1.0 + SATURATION) / (1.0 + SATURATION * (1.0 - LENGTH_EFFECT + LENGTH_EFFECT * relative_length));

        let (mut matches, mut coverage, mut words) = (Vec::new(), 0.0, 0.0);
        for (term, (hits, weight)) in self.corpus.hits.iter().zip(&self.term_weights).enumerate() {
            let (via, share) = match () {
                () if tag_terms.contains(&self.query.terms[term].text) => (Via::Tag, TAG_WEIGHT),
                () if hits.exact.binary_search(&candidate.key).is_ok() => (Via::Text, 1.0),
                () if hits.by_synonym.binary_search(&candidate.key).is_ok() => (Via::Synonym, SYNONYM_WEIGHT),
                () => continue,
            };
            matches.push(TermMatch { term, via });
            coverage += weight * share.min(1.0);
            words += WORDS_WEIGHT * weight * share * if via == Via::Tag { brevity.max(1.0) } else { brevity };
        }
        let nearest = self.meaning.as_ref().and_then(|meaning| {
            let judged = candidate.vectors.iter().map(|vector| (meaning.deviations(vector), vector));
            judged.max_by(|left, right| left.0.total_cmp(&right.0))
        });
        let score =
            Score { meaning: nearest.map_or(0.0, |(meaning, _)| meaning), words, duplicate: 1.0, ..Score::default() };
        Ranked {
            candidate,
            score,
            matches,
            coverage,
            wider_coverage: coverage,
            nearest: nearest.map(|(_, vector)| vector),
            original: None,
        }
    }

    /// Whether the query holds every term of `label`.
    fn names(&self, label: &str) -> bool {
        let label = terms(label);
        !label.is_empty() && label.iter().all(|part| self.query.terms.iter().any(|term| term.text == *part))
    }
}

/// Of two equally good matches, the newer comes first.
pub fn sort(ranked: &mut [Ranked]) {
    ranked.sort_by(|left, right| {
        let newness = |ranked: &Ranked| (ranked.candidate.memory.updated_at, ranked.candidate.key);
        let by_score =
            right.score.total.total_cmp(&left.score.total).then(right.score.meaning.total_cmp(&left.score.meaning));
        by_score.then(newness(right).cmp(&newness(left)))
    });
}

/// The conversation and place of a turn. A note stands alone, wherever it was said.
pub fn place(candidate: &Candidate) -> Option<(&str, i64)> {
    candidate.memory.conversation.as_deref().zip(candidate.position).filter(|_| !candidate.memory.kind.is_note())
}

/// What the parts of one recorded turn have in common. Other imports give one time to all the lines of a conversation.
pub fn turn(memory: &Memory) -> Option<(&str, Timestamp)> {
    let is_recorded = matches!(Provenance::of(memory), Provenance::Conversation(_)) && !memory.kind.is_note();
    Some((memory.conversation.as_deref().filter(|_| is_recorded)?, memory.created_at))
}

fn add_context(ranked: &mut [Ranked]) {
    let (mut turns, mut questions, mut best) = (HashMap::new(), HashMap::new(), HashMap::<&str, f32>::new());
    for Ranked { candidate, score, .. } in ranked.iter() {
        if let Some((conversation, position)) = place(candidate) {
            turns.insert((conversation, position), score.own());
            if turn(&candidate.memory).is_none() && is_question(candidate.memory.content.trim_end()) {
                questions.insert((conversation, position + 1), score.own());
            }
            best.entry(conversation).and_modify(|best| *best = best.max(score.own())).or_insert(score.own());
        }
    }
    for Ranked { candidate, score, .. } in ranked {
        score.context = place(candidate).map_or(STANDALONE_WEIGHT * score.own(), |(conversation, position)| {
            let inherited = NEIGHBOURS
                .iter()
                .filter_map(|(step, share)| Some(share * turns.get(&(conversation, position + step))?));
            inherited.sum::<f32>()
                + REPLY_WEIGHT * questions.get(&(conversation, position)).unwrap_or(&0.0)
                + CONVERSATION_WEIGHT * best[conversation]
        });
    }
}

fn freshness(memory: &Memory, aging: &AgingSettings, now: Timestamp) -> f32 {
    let days = now.duration_since(memory.updated_at).as_secs_f32().max(0.0) / 86_400.0;
    (-days / aging.days(memory.kind) as f32).exp()
}
