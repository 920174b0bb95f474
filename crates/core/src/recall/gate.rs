//! Decides whether to say anything. Ranking always has a winner, but a wrong memory is worse than none.
//!
//! No threshold on similarity can do this: the model finds everything somewhat alike, and the best chance match gets
//! better as a store grows. So a small logistic model weighs the leading memory's evidence together with what sort of
//! prompt it is.

use serde::Serialize;

use super::fitted::Fitted;
use super::pool::Pool;
use super::query::Query;
use super::rank::Ranked;
use super::turn_gate::{self, Prompt};
use crate::memory::{Kind, Status};
use crate::notes::standing::is_guess;
use crate::text::measure::is_chinese;
use crate::text::phrasing::phrasing;
use crate::text::words::is_identifier;
use crate::vector::dot;

/// The gate opens at this estimated chance that a shown memory bears on the prompt.
pub const THRESHOLD: f32 = 0.32;

/// For a note that was only guessed, and for any note where a coding task is like no earlier turn.
const STRICT_THRESHOLD: f32 = 0.65;
/// For a need of a program's user, such as an allergy, which does more harm when it is missed than when it is idle.
const NEED_THRESHOLD: f32 = 0.2;
/// Once it is open, the leader's nearest rivals are shown too, since any of them may be the one.
const RIVALS: usize = 3;
const RIVAL_SHARE: f32 = 0.6;
/// Further memories must be nearly as good as the leader, and convincing on their own.
const PEER_SHARE: f32 = 0.8;
const PEER_CHANCE: f32 = 0.8;
/// The share of the query's words that stands in for the model where there is no vector.
const WORDS_ONLY_COVERAGE: f32 = 0.4;
/// A path or an error code that is in more memories than this no longer singles any out.
const RARE_IDENTIFIER: usize = 3;
const MAX_TERMS_OF_A_NAMING: usize = 12;
const CROWD: usize = 10;

/// The inputs of the logistic model.
pub const EVIDENCE: [&str; 9] = [
    "prompt is about the user's affairs",
    "prompt is a chore or general",
    "memory has substance",
    "similarity",
    "similarity of the next best",
    "share of words matched",
    "length of the prompt",
    "store is nearly empty",
    "same language",
];

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case", tag = "by", content = "value")]
pub enum Reason {
    /// The model's estimate for the leading memory.
    Chance(f32),
    /// The same where another chance is needed, which comes second.
    ChanceAgainst(f32, f32),
    /// The leader was convincing, and this is its score as a share of the leader's.
    BesideLeader(f32),
    /// The leader was not convincing.
    NoLeader,
    /// There is no vector to judge by; this share of the query's words matched.
    Words(f32),
    Identifier,
    /// The prompt asks about a time and nothing else.
    Time,
    /// The block has the fix for the pasted error, or the conversations of the time.
    AnsweredOtherwise,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Judgement {
    pub passes: bool,
    /// It is worth only a line that points to it.
    pub is_pointer: bool,
    pub reason: Reason,
}

impl Judgement {
    pub fn new(passes: bool, reason: Reason) -> Self {
        Self { passes, is_pointer: false, reason }
    }
}

pub struct Gate<'a> {
    fitted: &'a Fitted,
    query: &'a Query,
    pool: &'a Pool,
    ranked: &'a [Ranked<'a>],
    /// The prompt probe's log odds.
    about_user: Option<f32>,
    pub prompt: Prompt,
}

/// What the prompt probe reads.
pub fn probe_inputs(text: &str, vector: &[f32]) -> Vec<f32> {
    [vector, &phrasing(text)].concat()
}

impl<'a> Gate<'a> {
    /// `ranked` has the best first.
    pub fn new(fitted: &'a Fitted, query: &'a Query, pool: &'a Pool, ranked: &'a [Ranked<'a>]) -> Self {
        let about_user =
            pool.query_vector.as_ref().map(|vector| fitted.prompt_probe.log_odds(&probe_inputs(&query.text, vector)));
        Self { fitted, query, pool, ranked, about_user, prompt: Prompt::of(fitted, &query.text) }
    }

    /// One judgement for each ranked candidate. `may_lead` is false for the turns of the running conversation, which
    /// resemble its next prompt whatever that asks.
    pub fn judge(&self, may_lead: &[bool]) -> Vec<Judgement> {
        let (turns, mut leader) = (self.turns(may_lead), None::<(f32, bool)>);
        let turn_chance = self.evidence_of_turns(&turns).map(|evidence| self.prompt.chance(self.fitted, &evidence));
        let best_turn = turns.first().map_or(0.0, |best| best.score.total);
        let mut place = 0;
        let judge = |(ranked, may_lead): (&Ranked, &bool)| {
            let by_rule = self.by_rule(ranked);
            if self.about_user.is_none() || ranked.nearest.is_none() || self.query.asks_only_for_a_time {
                return by_rule;
            }
            let memory = &ranked.candidate.memory;
            if (memory.user.is_some(), memory.kind, memory.status) == (true, Kind::Constraint, Status::Active)
                && ranked.score.total >= RIVAL_SHARE * self.ranked[0].score.total
                && let Some(chance) = self.chance(ranked).filter(|chance| (NEED_THRESHOLD..THRESHOLD).contains(chance))
            {
                return Judgement::new(true, Reason::ChanceAgainst(chance, NEED_THRESHOLD));
            }
            if let Some(chance) = turn_chance.filter(|_| turn_gate::judges(&ranked.candidate.memory)) {
                let by_model = self.among_turns(ranked, &turns, chance);
                if !by_model.passes
                    && turn_gate::is_unfamiliar(self.query, &turns)
                    && ranked.candidate.key == turns[0].candidate.key
                    && let Some(chance) = self.chance(ranked).filter(|chance| *chance >= THRESHOLD)
                {
                    return Judgement::new(true, Reason::Chance(chance));
                }
                // A long prompt names much that it is not about.
                let is_named = by_rule.reason == Reason::Identifier && self.query.terms.len() <= MAX_TERMS_OF_A_NAMING;
                return if is_named && !by_model.passes { by_rule } else { by_model };
            } else if ranked.score.total < RIVAL_SHARE * best_turn && by_rule.reason != Reason::Identifier {
                return Judgement::new(false, Reason::BesideLeader(ranked.score.total / best_turn));
            }
            let chance = || self.chance(ranked).unwrap_or_default();
            place += usize::from(*may_lead);
            let is_held_back = is_guess(&ranked.candidate.memory)
                || turn_chance.is_some_and(|chance| chance < self.prompt.allowance().for_pointers);
            if is_held_back && self.prompt == Prompt::Task && !turns.is_empty() && by_rule.reason != Reason::Identifier
            {
                let chance = chance();
                return Judgement::new(chance >= STRICT_THRESHOLD, Reason::ChanceAgainst(chance, STRICT_THRESHOLD));
            }
            let by_model = match leader {
                None => {
                    let chance = chance();
                    leader = may_lead.then_some((ranked.score.total, chance >= THRESHOLD));
                    Judgement::new(chance >= THRESHOLD, Reason::Chance(chance))
                }
                Some((_, false)) => Judgement::new(false, Reason::NoLeader),
                Some((best, true)) => {
                    let share = ranked.score.total / best.max(f32::EPSILON);
                    let passes =
                        (place <= RIVALS && share >= RIVAL_SHARE) || (share >= PEER_SHARE && chance() >= PEER_CHANCE);
                    Judgement::new(passes, Reason::BesideLeader(share))
                }
            };
            if by_rule.reason == Reason::Identifier && !by_model.passes { by_rule } else { by_model }
        };
        self.ranked.iter().zip(may_lead).map(judge).collect()
    }

    /// The turns of coding conversations that may lead, each once.
    pub fn turns(&self, may_lead: &[bool]) -> Vec<&'a Ranked<'a>> {
        let is_turn = |ranked: &Ranked| {
            ranked.original.is_none() && ranked.nearest.is_some() && turn_gate::judges(&ranked.candidate.memory)
        };
        self.ranked
            .iter()
            .zip(may_lead)
            .filter(|(ranked, may_lead)| **may_lead && is_turn(ranked))
            .map(|(ranked, _)| ranked)
            .collect()
    }

    pub fn evidence_of_turns(&self, turns: &[&Ranked]) -> Option<[f32; turn_gate::EVIDENCE.len()]> {
        turn_gate::evidence(self.prompt, self.about_user?, self.query, self.pool, turns)
    }

    fn among_turns(&self, ranked: &Ranked, turns: &[&Ranked], chance: f32) -> Judgement {
        let (allowance, key) = (self.prompt.allowance(), ranked.original.unwrap_or(ranked.candidate).key);
        let place = turns.iter().position(|turn| turn.candidate.key == key).unwrap_or(usize::MAX);
        let (is_open, share) =
            (chance >= allowance.for_pointers, ranked.score.total / turns[0].score.total.max(f32::EPSILON));
        let reason = match () {
            () if place == 0 => Reason::ChanceAgainst(chance, allowance.for_pointers),
            () if is_open => Reason::BesideLeader(share),
            () => Reason::NoLeader,
        };
        let is_pointer = place >= allowance.excerpts || chance < allowance.for_excerpts;
        Judgement { passes: is_open && place < allowance.turns && share >= allowance.share, is_pointer, reason }
    }

    /// In the order of [`EVIDENCE`]. `None` where the prompt or the memory has no vector.
    pub fn evidence(&self, ranked: &Ranked) -> Option<[f32; EVIDENCE.len()]> {
        let (prompt, memory) = (self.pool.query_vector.as_ref()?, ranked.nearest?);
        let about_user = self.about_user?;
        let others = self.ranked.iter().filter(|other| other.candidate.key != ranked.candidate.key).take(CROWD);
        let crowd: f32 = others.filter_map(|other| Some(dot(prompt, other.nearest?))).sum();
        Some([
            about_user,
            about_user.min(0.0),
            self.fitted.memory_probe.log_odds(memory),
            dot(prompt, memory),
            crowd / CROWD as f32,
            ranked.coverage,
            (self.query.terms.len() as f32).ln_1p(),
            1.0 / (1.0 + self.pool.corpus.size as f32),
            f32::from(is_chinese(&self.query.text) == is_chinese(&ranked.candidate.memory.content)),
        ])
    }

    fn chance(&self, ranked: &Ranked) -> Option<f32> {
        Some(self.fitted.gate.chance(&self.evidence(ranked)?))
    }

    fn by_rule(&self, ranked: &Ranked) -> Judgement {
        let corpus = &self.pool.corpus;
        let is_rare_identifier =
            |term: usize| is_identifier(&self.query.terms[term].text) && corpus.hits[term].frequency <= RARE_IDENTIFIER;
        if self.query.asks_only_for_a_time {
            let passes = corpus
                .period
                .is_some_and(|period| (period.from..period.until).contains(&ranked.candidate.memory.created_at));
            Judgement::new(passes, Reason::Time)
        } else if ranked.matches.iter().any(|found| is_rare_identifier(found.term)) {
            Judgement::new(true, Reason::Identifier)
        } else {
            Judgement::new(ranked.coverage >= WORDS_ONLY_COVERAGE, Reason::Words(ranked.coverage))
        }
    }
}
