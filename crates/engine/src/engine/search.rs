//! Ranking without the gate.

use claude_mem_core::memory::{Memory, Scope};
use claude_mem_core::recall::query::essence;
use claude_mem_core::recall::rank::{Ranked, Ranker};
use jiff::ZonedDateTime;
use serde::Serialize;

use super::Engine;
use crate::Result;
use crate::store::Narrowing;

/// A narrowed search ranks so many of the latest memories that it allows, and of the best matches overall.
const NARROWED_CANDIDATES: u32 = 1000;

/// A result of a search.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Found {
    /// What was found.
    #[serde(flatten)]
    pub memory: Memory,
    /// Higher is better. Only the scores of one search can be compared.
    pub score: f32,
    /// The part of it that answers the query.
    #[serde(skip)]
    pub excerpt: String,
}

impl Engine {
    pub fn search(&self, scope: &Scope, text: &str, limit: usize) -> Result<Vec<Found>> {
        self.search_within(scope, text, limit, &Narrowing::default(), true)
    }

    /// Nothing is sent to a team server.
    pub(super) fn search_here(&self, scope: &Scope, text: &str, limit: usize) -> Result<Vec<Found>> {
        self.search_within(scope, text, limit, &Narrowing::default(), false)
    }

    pub(super) fn search_within(
        &self,
        scope: &Scope,
        text: &str,
        limit: usize,
        narrowing: &Narrowing,
        with_team: bool,
    ) -> Result<Vec<Found>> {
        let (now, is_narrowed) = (ZonedDateTime::now(), *narrowing != Narrowing::default());
        let (query, mut pool) = self.gather(
            scope,
            essence(text),
            with_team.then_some(text),
            if is_narrowed { NARROWED_CANDIDATES as usize } else { limit },
            &now,
        )?;
        if is_narrowed {
            let view = self.store.view(scope)?;
            self.add_candidates(
                &view,
                self.store.narrowed(&view, narrowing, NARROWED_CANDIDATES)?,
                &mut pool.candidates,
            )?;
            pool.candidates.retain(|candidate| narrowing.allows(&candidate.memory));
        }
        let ranker = Ranker::of(&query, &pool);
        let found = |ranked: &Ranked| Found {
            memory: ranked.candidate.memory.clone(),
            score: ranked.score.total,
            excerpt: ranker.excerpt(ranked.candidate).map(|passage| passage.text()).unwrap_or_default(),
        };
        Ok(self.order(&ranker, &pool, &now).iter().take(limit).map(found).collect())
    }
}
