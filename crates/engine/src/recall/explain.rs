//! Answers "why did it not remember?" from the trace of a real recall.

use claude_mem_core::memory::{Memory, Scope, Status};
use claude_mem_core::recall::gate::Judgement;
use claude_mem_core::recall::pack::Verdict;
use claude_mem_core::recall::rank::{Ranked, Score, Via};
use jiff::Timestamp;
use serde::Serialize;

use super::filter::Outlet;
use super::{Recall, Trace};
use crate::lookup;

/// Every shown memory is explained, and the best this many in any case.
const BEST: usize = 5;

#[derive(Debug, Serialize)]
pub struct Explanation {
    /// The part of the prompt that was searched for; empty for small talk.
    pub query: String,
    pub terms: Vec<String>,
    /// The time that it names: from, until.
    pub period: Option<[Timestamp; 2]>,
    pub memories_in_scope: usize,
    pub used_vectors: bool,
    pub candidates: Vec<Explained>,
    /// The block.
    pub text: String,
}

#[derive(Debug, Serialize)]
pub struct Explained {
    pub memory: Memory,
    #[serde(flatten)]
    pub standing: Standing,
}

/// How far a memory got.
#[derive(Debug, Serialize)]
#[serde(rename_all = "snake_case", tag = "stage")]
pub enum Standing {
    OtherProject,
    OtherRole,
    Archived,
    /// A proposal that has lapsed, or any under the strict setting.
    Withheld,
    /// Neither its words nor its vector put it among the candidates.
    NotACandidate {
        has_vector: bool,
    },
    Ranked {
        rank: usize,
        has_vector: bool,
        matched: Vec<(String, Via)>,
        score: Score,
        gate: Judgement,
        #[serde(flatten)]
        verdict: Verdict,
        /// The project's latest conversation has it in context, so it would not be given there again.
        is_in_latest_conversation: bool,
    },
}

impl Recall<'_> {
    /// With `session`, as if the prompt were the next one of that conversation.
    pub fn explain(
        &self,
        scope: &Scope,
        prompt: &str,
        id: Option<&str>,
        session: Option<&str>,
    ) -> lookup::Result<Explanation> {
        let leaning =
            session.map(|session| self.sessions.question_behind(scope, session, prompt)).transpose()?.flatten();
        let latest = self
            .store
            .log()
            .latest(scope, None, 1)?
            .pop()
            .map(|entry| entry.conversation)
            .filter(|_| session.is_none());
        let in_latest = latest.map(|latest| self.store.sessions().context(&latest)).transpose()?.unwrap_or_default();
        self.trace(scope, leaning.as_deref().unwrap_or(prompt), session, |trace| {
            let explained = |(at, ranked): (usize, &Ranked)| {
                let matched =
                    ranked.matches.iter().map(|found| (trace.query.terms[found.term].text.clone(), found.via));
                let standing = Standing::Ranked {
                    rank: at + 1,
                    has_vector: !ranked.candidate.vectors.is_empty(),
                    matched: matched.collect(),
                    score: ranked.score,
                    gate: trace.judgements[at],
                    verdict: trace.verdicts[at].clone(),
                    is_in_latest_conversation: in_latest.contains(&ranked.candidate.key),
                };
                Explained { memory: ranked.candidate.memory.clone(), standing }
            };
            let is_wanted = |(at, ranked): &(usize, &Ranked)| match id {
                Some(id) => ranked.candidate.memory.id == id,
                None => *at < BEST || trace.verdicts[*at] == Verdict::Shown,
            };
            let mut candidates: Vec<Explained> =
                trace.ranked.iter().enumerate().filter(is_wanted).map(explained).collect();
            if let Some(id) = id.filter(|_| candidates.is_empty()) {
                candidates.push(self.explain_absence(scope, id)?);
            }
            Ok(explanation(trace, candidates, self.store.scope_filter(scope)?.size()))
        })?
    }

    fn explain_absence(&self, scope: &Scope, id: &str) -> lookup::Result<Explained> {
        let memory = self.lookup.find_anywhere(scope, id)?.ok_or_else(|| lookup::Error::NoSuchMemory(id.to_owned()))?;
        let standing = match self.store.memories().find(&self.store.scope_filter(scope)?, id)? {
            None if memory.role.is_some() && memory.role != scope.role => Standing::OtherRole,
            None => Standing::OtherProject,
            Some(_) if memory.status == Status::Archived => Standing::Archived,
            Some(_) if !self.may_tell(&memory, Outlet::Search) => Standing::Withheld,
            Some(stored) => Standing::NotACandidate { has_vector: !self.store.vectors().of(stored.key)?.is_empty() },
        };
        Ok(Explained { memory, standing })
    }
}

fn explanation(trace: Trace, candidates: Vec<Explained>, memories_in_scope: usize) -> Explanation {
    Explanation {
        query: trace.query.text.clone(),
        terms: trace.query.terms.iter().map(|term| term.text.clone()).collect(),
        period: trace.pool.corpus.period.map(|period| [period.from, period.until]),
        memories_in_scope,
        used_vectors: trace.pool.query_vector.is_some(),
        candidates,
        text: trace.block.text,
    }
}
