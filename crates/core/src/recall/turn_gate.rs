//! The gate for turns of coding conversations, which is fitted on real ones. Nearly every prompt of a project is somewhat
//! like an earlier turn, so a task needs much more evidence than a question about the past.

use super::fitted::Fitted;
use super::pool::Pool;
use super::query::Query;
use super::rank::Ranked;
use crate::memory::{Kind, Memory, Provenance};
use crate::text::cues::is_question;
use crate::text::measure::is_chinese;
use crate::text::phrasing::phrasing;
use crate::vector::dot;

const CROWD: usize = 10;

/// The inputs of both logistic models.
pub const EVIDENCE: [&str; 18] = [
    "similarity",
    "similarity of the closest",
    "similarity of the next best",
    "deviations of meaning",
    "share of words in the turn",
    "rarity of the words matched",
    "share of words that the store lacks",
    "how stock the words are",
    "size of the store",
    "prompt is about the user's affairs",
    "length of a task",
    "opens its conversation",
    "age beside the latest",
    "turn edited a file in play",
    "same language",
    "share of words in the turn, in one language",
    "share of words that the store lacks, in one language",
    "Chinese",
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Prompt {
    Task,
    QuestionAboutThePast,
}

/// How much is shown, and from which chance on.
pub struct Allowance {
    pub for_pointers: f32,
    pub for_excerpts: f32,
    pub excerpts: usize,
    pub turns: usize,
    /// Of the best turn's score, which each other needs.
    pub share: f32,
}

impl Prompt {
    pub fn of(fitted: &Fitted, text: &str) -> Self {
        if fitted.question_probe.log_odds(&phrasing(text)) > 0.0 { Self::QuestionAboutThePast } else { Self::Task }
    }

    pub fn allowance(self) -> Allowance {
        match self {
            Self::Task => Allowance { for_pointers: 0.25, for_excerpts: 0.5, excerpts: 1, turns: 4, share: 0.7 },
            Self::QuestionAboutThePast => {
                Allowance { for_pointers: 0.3, for_excerpts: 0.3, excerpts: 3, turns: 5, share: 0.5 }
            }
        }
    }

    pub fn chance(self, fitted: &Fitted, evidence: &[f32]) -> f32 {
        if self == Self::Task { &fitted.task_gate } else { &fitted.question_gate }.chance(evidence)
    }
}

/// Chats with programs and on claude.ai are short and on any subject, as notes are.
pub fn judges(memory: &Memory) -> bool {
    match Provenance::of(memory) {
        Provenance::Conversation(agent) => {
            memory.kind != Kind::Document && !["api", "claude.ai", "chatgpt", "sqlite"].contains(&agent)
        }
        source => source == Provenance::DECIDED || source.is_report(),
    }
}

/// The real histories have few questions in the other language, or of a nearly empty store. The gate for notes has seen many.
pub fn is_unfamiliar(query: &Query, turns: &[&Ranked]) -> bool {
    let is_other_language = |best: &&Ranked| is_chinese(&query.text) != is_chinese(&best.candidate.memory.content);
    is_question(&query.text) && (turns.len() < CROWD || turns.first().is_some_and(is_other_language))
}

/// `turns` has the best first, each once. `None` where the prompt or the best has no vector.
pub fn evidence(
    prompt: Prompt,
    about_user: f32,
    query: &Query,
    pool: &Pool,
    turns: &[&Ranked],
) -> Option<[f32; EVIDENCE.len()]> {
    let (vector, leader, corpus) = (pool.query_vector.as_ref()?, *turns.first()?, &pool.corpus);
    let similarities: Vec<f32> = turns.iter().filter_map(|turn| Some(dot(vector, turn.nearest?))).collect();
    let rarities: Vec<f32> = corpus.hits.iter().map(|hits| corpus.rarity(hits.frequency)).collect();
    let weighted = |value: &dyn Fn(f32) -> f32| {
        let sum: f32 =
            corpus.hits.iter().zip(&rarities).map(|(hits, rarity)| rarity * value(hits.frequency as f32)).sum();
        sum / rarities.iter().sum::<f32>().max(f32::EPSILON)
    };
    let (memory, latest) = (&leader.candidate.memory, turns.iter().map(|turn| turn.candidate.memory.created_at).max()?);
    let same_language = f32::from(is_chinese(&query.text) == is_chinese(&memory.content));
    let lacking = weighted(&|frequency| f32::from(frequency == 0.0));
    Some([
        dot(vector, leader.nearest?),
        similarities.iter().copied().fold(0.0, f32::max),
        similarities.iter().skip(1).take(CROWD).sum::<f32>() / CROWD as f32,
        leader.score.meaning,
        leader.wider_coverage,
        leader.matches.iter().map(|found| rarities[found.term]).sum::<f32>().ln_1p(),
        lacking,
        weighted(&|frequency| frequency / (corpus.size + CROWD) as f32),
        // The fit saw no larger stores, and must not be carried past them.
        (corpus.size.min(1500) as f32).ln_1p(),
        about_user,
        // The labelled questions stand in no conversation, and those who wrote them made the unanswerable ones shorter.
        if prompt == Prompt::Task { (query.terms.len() as f32).ln_1p() } else { 0.0 },
        f32::from(prompt == Prompt::Task && !query.situation.has_earlier_prompt),
        (latest.duration_since(memory.created_at).as_secs_f32() / 86_400.0).min(90.0).ln_1p(),
        f32::from(prompt == Prompt::Task && query.situation.has_in_play(memory)),
        same_language,
        // Across languages, words that do not match say nothing.
        same_language * leader.wider_coverage,
        same_language * lacking,
        f32::from(is_chinese(&query.text)),
    ])
}
