//! Ranking without the gate.

use claude_mem_agents::markup;
use claude_mem_core::memory::{Memory, Scope};
use claude_mem_core::recall::query::essence;
use claude_mem_core::recall::rank::{Ranked, Ranker};
use claude_mem_store::{Result, SearchFilter};
use serde::Serialize;

use super::Recall;

/// A filtered search ranks so many of the latest memories that it allows, and of the best matches overall.
const FILTERED_CANDIDATES: u32 = 1000;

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

impl Recall<'_> {
    pub fn search(&self, scope: &Scope, text: &str, limit: usize) -> Result<Vec<Found>> {
        self.search_within(scope, text, limit, &SearchFilter::default(), true)
    }

    /// Nothing is sent to a team server.
    pub(crate) fn search_locally(&self, scope: &Scope, text: &str, limit: usize) -> Result<Vec<Found>> {
        self.search_within(scope, text, limit, &SearchFilter::default(), false)
    }

    pub(crate) fn search_within(
        &self,
        scope: &Scope,
        text: &str,
        limit: usize,
        filter: &SearchFilter,
        with_team: bool,
    ) -> Result<Vec<Found>> {
        let (now, is_filtered) = (self.clock.local_now(), *filter != SearchFilter::default());
        let (query, mut pool) = self.gather(
            scope,
            essence(text, markup()),
            with_team.then_some(text),
            if is_filtered { FILTERED_CANDIDATES as usize } else { limit },
            &now,
        )?;
        if is_filtered {
            let visible = self.store.scope_filter(scope)?;
            self.add_candidates(
                &visible,
                self.store.memories().keys_matching(&visible, filter, FILTERED_CANDIDATES)?,
                &mut pool.candidates,
            )?;
            pool.candidates.retain(|candidate| filter.allows(&candidate.memory));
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
