//! Gathers the candidates for a query, by words, by meaning and by time.

use std::collections::HashSet;

use claude_mem_core::memory::{Key, Scope, StoredMemory};
use claude_mem_core::recall::pool::{Corpus, Pool};
use claude_mem_core::recall::query::Query;
use claude_mem_core::recall::rank::{Meaning, Ranker};
use claude_mem_core::sketch;
use claude_mem_store::{Result, ScopeFilter};
use jiff::ZonedDateTime;

use super::Recall;
use super::filter::Outlet;

const BY_WORDS: usize = 80;
const BY_MEANING: usize = 80;
const BY_TIME: u32 = 60;
/// The files of so many of a conversation's latest memories are in play.
const PARTS_IN_PLAY: u32 = 60;
const SAMPLE: usize = 192;
/// The turns around this many of the best candidates become candidates too.
const WITH_NEIGHBOURS: usize = 16;
const WITH_NEIGHBOURS_IN_SEARCH: usize = 48;
const NEIGHBOUR_REACH: i64 = 2;

impl Recall<'_> {
    /// `at_least` raises the number of candidates from each side. With the `prompt` that `text` came from, the team's
    /// documents are searched too, where the user has chosen that.
    pub(super) fn gather(
        &self,
        (scope, visible): (&Scope, &ScopeFilter),
        text: String,
        prompt: Option<&str>,
        session: Option<&str>,
        at_least: usize,
        now: &ZonedDateTime,
    ) -> Result<(Query, Pool)> {
        self.store.read(|| {
            let team = prompt
                .map(|prompt| self.team_documents.project_to_search(scope).map(|found| found.zip(Some(prompt))))
                .transpose()?
                .flatten();
            let has_work = (visible.size() > 0 || team.is_some()) && !text.trim().is_empty();
            let use_vectors = has_work && self.embedding.has_comparable_vectors()?;
            // The store's work on the words hides behind the encoder's, which takes longer.
            let (embedding, mut pool) = (use_vectors.then(|| self.embedder.query(&text)), Pool::default());
            let mut query = Query::new(text, &self.settings.recall.synonyms, now);
            query.situation.branch = self.branch.map(str::to_owned);
            if let Some(session) = session {
                query.situation.has_earlier_prompt = self.store.log().has_recent_prompt(session)?;
                query.situation.files = self.store.conversations().edited_in(visible, session, PARTS_IN_PLAY)?;
            }
            if has_work {
                self.gather_by_words(visible, &query, at_least.max(BY_WORDS), &mut pool)?;
            }
            if let Some(embedding) = embedding {
                pool.corpus.sample = self.store.vectors().sample(visible, SAMPLE)?;
                pool.query_vector = embedding.wait();
            }
            let start = |(project, prompt)| {
                self.team_documents.start_search(project, prompt, &query, pool.query_vector.as_ref())
            };
            let remote = team.filter(|_| has_work).map(start).transpose()?.flatten();

            let ranker = Ranker::new(&query, &pool.corpus, pool.query_vector.as_ref());
            if let Some(meaning) = ranker.meaning() {
                self.add_candidates(
                    visible,
                    self.nearest(visible, meaning, at_least.max(BY_MEANING))?,
                    &mut pool.candidates,
                )?;
                let mut neighbours = Vec::new();
                for best in ranker
                    .rank(&pool.candidates, &self.settings.aging, now.timestamp())
                    .iter()
                    .take(if at_least > 0 { WITH_NEIGHBOURS_IN_SEARCH } else { WITH_NEIGHBOURS })
                {
                    neighbours.extend(self.store.memories().neighbours(best.candidate, NEIGHBOUR_REACH)?);
                }
                self.add_candidates(visible, neighbours, &mut pool.candidates)?;
            }
            if let Some(remote) = remote {
                self.team_documents.finish_search(remote, scope, &query, &mut pool);
            }
            Ok((query, pool))
        })
    }

    /// The sketches make a shortlist, and the vectors choose from it.
    fn nearest(&self, visible: &ScopeFilter, meaning: &Meaning, limit: usize) -> Result<Vec<Key>> {
        let mut shortlist =
            self.store.vectors().nearest(visible, meaning, limit.max(sketch::shortlist(visible.size())))?;
        shortlist.sort_unstable();
        shortlist.dedup();
        let vectors = self.store.vectors().of_each(&shortlist)?;
        let closeness = |key| {
            vectors.get(&key).into_iter().flatten().map(|vector| meaning.deviations(vector)).fold(f32::MIN, f32::max)
        };
        let mut judged: Vec<(f32, Key)> = shortlist.into_iter().map(|key| (closeness(key), key)).collect();
        judged.sort_unstable_by(|left, right| right.0.total_cmp(&left.0).then(right.1.cmp(&left.1)));
        Ok(judged.into_iter().take(limit).map(|(_, key)| key).collect())
    }

    fn gather_by_words(&self, visible: &ScopeFilter, query: &Query, limit: usize, pool: &mut Pool) -> Result<()> {
        let hits = self.store.words().hits(visible, &query.terms)?;
        pool.corpus = Corpus {
            feedback: self.store.feedback().all(visible)?,
            size: visible.size(),
            mean_term_count: visible.mean_term_count(),
            hits,
            ..Corpus::default()
        };
        let mut keys = Ranker::new(query, &pool.corpus, None).best_by_words(limit);
        // A date without a year means the latest such day on which something was said.
        for period in &query.periods {
            let said = self.store.memories().said_in(visible, *period, BY_TIME)?;
            if !said.is_empty() || pool.corpus.period.is_none() {
                pool.corpus.period = Some(*period);
            }
            if !said.is_empty() {
                keys.extend(said);
                break;
            }
        }
        self.add_candidates(visible, keys, &mut pool.candidates)
    }

    pub(super) fn add_candidates(
        &self,
        visible: &ScopeFilter,
        mut keys: Vec<Key>,
        candidates: &mut Vec<StoredMemory>,
    ) -> Result<()> {
        let mut known: HashSet<Key> = candidates.iter().map(|candidate| candidate.key).collect();
        keys.retain(|key| known.insert(*key));
        let (stored, mut vectors) =
            (self.store.memories().get_each(visible, &keys)?, self.store.vectors().of_each(&keys)?);
        for mut candidate in stored.into_iter().filter(|stored| self.may_tell(&stored.memory, Outlet::Search)) {
            candidate.vectors = vectors.remove(&candidate.key).unwrap_or_default();
            candidates.push(candidate);
        }
        Ok(())
    }
}
