//! Ranking without the gate.

use claude_mem_agents::markup;
use claude_mem_core::memory::StoredMemory;
use claude_mem_core::memory::{Memory, Scope};
use claude_mem_core::recall::query::essence;
use claude_mem_core::recall::rank::{Ranked, Ranker};
use claude_mem_core::recall::refine::refine;
use claude_mem_core::vector::dot;
use claude_mem_store::{Result, SearchFilter};
use schemars::JsonSchema;
use serde::Serialize;

use super::Recall;

/// A filtered search ranks so many of the latest memories that it allows, and of the best matches overall.
const FILTERED_CANDIDATES: u32 = 1000;
const NEAR_COSINE: f32 = 0.25;

/// A result of a search.
#[derive(Debug, Clone, Serialize, JsonSchema)]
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
    /// It shares a word with the query, or is near it in meaning. Otherwise it is only the least unrelated.
    #[serde(skip)]
    pub(crate) is_related: bool,
}

/// Where a search looks. Each takes in the one before.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reach {
    Project,
    Team,
    AllProjects,
}

/// Who gets the results decides what is left out of their text.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reader {
    /// A program, which may hand them to a model as they are. No echo of an archived note is left in them.
    Program,
    /// The MCP tools, which mark an echo of a replaced note.
    Tool,
    /// They see what is stored.
    User,
}

impl Recall<'_> {
    pub fn search(&self, scope: &Scope, text: &str, limit: usize) -> Result<Vec<Found>> {
        self.search_within(scope, text, limit, &SearchFilter::default(), Reach::Team, Reader::Program)
    }

    pub fn search_all_projects(&self, scope: &Scope, text: &str, limit: usize) -> Result<Vec<Found>> {
        self.search_within(scope, text, limit, &SearchFilter::default(), Reach::AllProjects, Reader::Program)
    }

    /// Nothing is sent to a team server.
    pub(crate) fn search_locally(&self, scope: &Scope, text: &str, limit: usize) -> Result<Vec<Found>> {
        self.search_within(scope, text, limit, &SearchFilter::default(), Reach::Project, Reader::Program)
    }

    pub(crate) fn search_within(
        &self,
        scope: &Scope,
        text: &str,
        limit: usize,
        filter: &SearchFilter,
        reach: Reach,
        reader: Reader,
    ) -> Result<Vec<Found>> {
        let (now, is_filtered) = (self.clock.local_now(), *filter != SearchFilter::default());
        let visible = if reach == Reach::AllProjects {
            self.store.across_projects(scope)?
        } else {
            self.store.scope_filter(scope)?
        };
        let (query, mut pool) = self.gather(
            (scope, &visible),
            essence(text, markup()),
            (reach != Reach::Project).then_some(text),
            None,
            if is_filtered { FILTERED_CANDIDATES as usize } else { limit },
            &now,
        )?;
        if is_filtered {
            self.add_candidates(
                &visible,
                self.store.memories().keys_matching(&visible, filter, FILTERED_CANDIDATES)?,
                &mut pool.candidates,
            )?;
            pool.candidates.retain(|candidate| filter.allows(&candidate.memory));
        }
        refine(&query, &mut pool, self.embedder.at_once());
        let ranker = Ranker::of(&query, &pool);
        let mut ranked = self.order(&ranker, &pool, &now);
        if is_filtered && text.trim_matches([' ', '*']).is_empty() {
            ranked.sort_by_key(|ranked| std::cmp::Reverse((ranked.candidate.memory.created_at, ranked.candidate.key)));
        }
        let (echoes, mut found) = (self.echo_check(&visible), Vec::new());
        for Ranked { candidate, score, matches, nearest, .. } in ranked {
            if found.len() == limit {
                break;
            }
            let mut staleness =
                if reader == Reader::User { Default::default() } else { echoes.of(&candidate.memory)? };
            if reader == Reader::Program {
                staleness.retracted.append(&mut staleness.replaced);
            }
            if let Some(memory) = staleness.tellable(&candidate.memory) {
                let told = StoredMemory { memory, ..candidate.clone() };
                let excerpt = ranker.excerpt(&told).map(|passage| passage.text()).unwrap_or_default();
                let is_near =
                    nearest.zip(pool.query_vector.as_ref()).is_some_and(|(own, asked)| dot(own, asked) >= NEAR_COSINE);
                found.push(Found {
                    memory: told.memory,
                    score: score.total,
                    excerpt,
                    is_related: is_near || !matches.is_empty(),
                });
            }
        }
        Ok(found)
    }
}
