//! The read path: candidates from words and vectors, then rank, gate and pack.

use std::collections::HashSet;

use claude_mem_core::capture::prompt::is_small_talk;
use claude_mem_core::memory::{Memory, Scope, Status};
use claude_mem_core::recall::block::{Block, Draft};
use claude_mem_core::recall::brief::{self, Brief, Sources};
use claude_mem_core::recall::duplicate;
use claude_mem_core::recall::fitted::Fitted;
use claude_mem_core::recall::gate::{Gate, Judgement};
use claude_mem_core::recall::pack::{Packer, Verdict};
use claude_mem_core::recall::pool::{Candidate, Corpus, Key, Pool};
use claude_mem_core::recall::query::{Query, essence};
use claude_mem_core::recall::rank::{self, Meaning, Ranked, Ranker};
use claude_mem_core::sketch;
use jiff::ZonedDateTime;

use super::Engine;
use super::doubts::BLOCK_PATIENCE;
use crate::Result;
use crate::store::{Filter, View};

const BY_WORDS: usize = 80;
const BY_MEANING: usize = 80;
const BY_TIME: u32 = 60;
const SAMPLE: usize = 192;
/// The turns around this many of the best candidates become candidates too.
const WITH_NEIGHBOURS: usize = 16;
const NEIGHBOUR_REACH: i64 = 2;

/// One recall, with the reasons for its result. `ranked`, `judgements` and `verdicts` run parallel.
pub(super) struct Trace<'a> {
    pub query: &'a Query,
    pub pool: &'a Pool,
    pub ranked: &'a [Ranked<'a>],
    pub judgements: Vec<Judgement>,
    pub verdicts: Vec<Verdict>,
    pub block: Block,
}

impl Engine {
    /// What `prompt` would be given at the start of a conversation.
    pub fn recall(&self, scope: &Scope, prompt: &str) -> Result<Block> {
        let block = self.trace(scope, prompt, None, |trace| Ok(trace.block))?;
        let may_be_tidied = |memory: &Memory| memory.importance < self.settings.tidy.below_importance.0;
        if block.memories.iter().any(may_be_tidied) {
            let _reading_must_go_on = self.store.write(|| self.store.mark_used(&block.memories, super::now()));
        }
        Ok(block)
    }

    /// What a new session would be given.
    pub fn brief(&self, scope: &Scope, branch: Option<&str>) -> Result<Block> {
        Ok(self.brief_for(scope, branch, None, &HashSet::new())?.block)
    }

    pub(super) fn brief_for(
        &self,
        scope: &Scope,
        branch: Option<&str>,
        session: Option<&str>,
        seen: &HashSet<Key>,
    ) -> Result<Brief> {
        let view = self.store.view(scope)?;
        let filter = Filter { kinds: brief::KINDS.to_vec(), statuses: vec![Status::Active], limit: None };
        let mut stored = self.store.list(&view, &filter)?;
        stored.retain(|note| note.memory.is_injectable());
        let in_context =
            stored.iter().filter(|note| seen.contains(&note.key)).map(|note| note.memory.id.clone()).collect();
        let notes: Vec<Memory> = stored.into_iter().map(|stored| stored.memory).collect();
        // A conversation that is taken up again knows where it stopped.
        let last = if seen.is_empty() { self.store.last_exchange(&view, session)? } else { None };
        let sources = Sources {
            notes: &notes,
            last_exchange: last.as_ref().map(|last| &last.memory),
            branch,
            in_context: &in_context,
        };
        brief::compose(&sources, &self.doubter(&view, BLOCK_PATIENCE), self.layout(self.settings.brief.tokens))
    }

    pub(super) fn trace<T>(
        &self,
        scope: &Scope,
        prompt: &str,
        session: Option<&str>,
        finish: impl FnOnce(Trace) -> Result<T>,
    ) -> Result<T> {
        let mut context = HashSet::new();
        if let Some(session) = session {
            context.extend(self.store.context(session)?.into_iter().chain(self.documents_in_context(scope, session)?));
        }
        self.trace_in_context(scope, prompt, session, &context, true, finish)
    }

    /// `context` is what the model of the conversation `session` has in front of it.
    pub(super) fn trace_in_context<T>(
        &self,
        scope: &Scope,
        prompt: &str,
        session: Option<&str>,
        context: &HashSet<Key>,
        with_team: bool,
        finish: impl FnOnce(Trace) -> Result<T>,
    ) -> Result<T> {
        let now = ZonedDateTime::now();
        let text = if is_small_talk(prompt) { String::new() } else { essence(prompt) };
        let (query, mut pool) = self.gather(scope, text, with_team.then_some(prompt), 0, &now)?;
        pool.candidates.retain(|candidate| candidate.memory.is_injectable());
        let ranker = Ranker::of(&query, &pool);
        let ranked = self.order(&ranker, &pool, &now);

        let is_own_turn = |ranked: &Ranked| {
            rank::place(ranked.candidate).is_some_and(|(conversation, _)| Some(conversation) == session)
        };
        let may_lead: Vec<bool> =
            ranked.iter().map(|ranked| !(context.contains(&ranked.candidate.key) && is_own_turn(ranked))).collect();
        let judgements = Gate::new(Fitted::shipped(), &query, &pool, &ranked).judge(&may_lead);
        let view = self.store.view(scope)?;
        let packer = Packer { ranker: &ranker, context, doubt: &self.doubter(&view, BLOCK_PATIENCE) };
        let (block, verdicts) =
            packer.pack(&ranked, &judgements, Draft::new(self.layout(self.settings.recall.tokens), 0))?;
        finish(Trace { query: &query, pool: &pool, ranked: &ranked, judgements, verdicts, block })
    }

    pub(super) fn order<'a>(&self, ranker: &Ranker, pool: &'a Pool, now: &ZonedDateTime) -> Vec<Ranked<'a>> {
        let mut ranked = ranker.rank(&pool.candidates, &self.settings.aging, now.timestamp());
        duplicate::demote(&mut ranked);
        ranked
    }

    /// `at_least` raises the number of candidates from each side. With the `prompt` that `text` came from, the team's
    /// documents are searched too, where the user has chosen that.
    pub(super) fn gather(
        &self,
        scope: &Scope,
        text: String,
        prompt: Option<&str>,
        at_least: usize,
        now: &ZonedDateTime,
    ) -> Result<(Query, Pool)> {
        self.store.read(|| {
            let view = self.store.view(scope)?;
            let team = prompt
                .map(|prompt| self.documents_of(scope).map(|found| found.zip(Some(prompt))))
                .transpose()?
                .flatten();
            let has_work = (view.size() > 0 || team.is_some()) && !text.trim().is_empty();
            let use_vectors = has_work && self.has_comparable_vectors()?;
            // The store's work on the words hides behind the encoder's, which takes longer.
            let (embedding, mut pool) = (use_vectors.then(|| self.embedder.query(&text)), Pool::default());
            let query = Query::new(text, &self.settings.recall.synonyms, now);
            if has_work {
                self.gather_by_words(&view, &query, at_least.max(BY_WORDS), &mut pool)?;
            }
            if let Some(embedding) = embedding {
                pool.corpus.sample = self.store.sample(&view, SAMPLE)?;
                pool.query_vector = embedding.wait();
            }
            let start =
                |(project, prompt)| self.start_remote_search(project, prompt, &query, pool.query_vector.as_ref());
            let remote = team.filter(|_| has_work).map(start).transpose()?.flatten();

            let ranker = Ranker::new(&query, &pool.corpus, pool.query_vector.as_ref());
            if let Some(meaning) = ranker.meaning() {
                self.add_candidates(
                    &view,
                    self.nearest(&view, meaning, at_least.max(BY_MEANING))?,
                    &mut pool.candidates,
                )?;
                let mut neighbours = Vec::new();
                for best in
                    ranker.rank(&pool.candidates, &self.settings.aging, now.timestamp()).iter().take(WITH_NEIGHBOURS)
                {
                    neighbours.extend(self.store.neighbours(best.candidate, NEIGHBOUR_REACH)?);
                }
                self.add_candidates(&view, neighbours, &mut pool.candidates)?;
            }
            if let Some(remote) = remote {
                self.finish_remote_search(remote, scope, &query, &mut pool);
            }
            Ok((query, pool))
        })
    }

    /// The sketches make a shortlist, and the vectors choose from it.
    fn nearest(&self, view: &View, meaning: &Meaning, limit: usize) -> Result<Vec<Key>> {
        let mut shortlist = self.store.nearest(view, meaning, limit.max(sketch::shortlist(view.size())))?;
        shortlist.sort_unstable();
        shortlist.dedup();
        let judged = |key| {
            Ok((self.store.vectors(key)?.iter().map(|vector| meaning.deviations(vector)).fold(f32::MIN, f32::max), key))
        };
        let mut judged: Vec<(f32, Key)> = shortlist.into_iter().map(judged).collect::<Result<_>>()?;
        judged.sort_unstable_by(|left, right| right.0.total_cmp(&left.0).then(right.1.cmp(&left.1)));
        Ok(judged.into_iter().take(limit).map(|(_, key)| key).collect())
    }

    fn gather_by_words(&self, view: &View, query: &Query, limit: usize, pool: &mut Pool) -> Result<()> {
        let hits = self.store.hits(view, &query.terms)?;
        pool.corpus = Corpus { size: view.size(), mean_term_count: view.mean_term_count(), hits, ..Corpus::default() };
        let mut keys = Ranker::new(query, &pool.corpus, None).best_by_words(limit);
        // A date without a year means the latest such day on which something was said.
        for period in &query.periods {
            let said = self.store.said_in(view, *period, BY_TIME)?;
            if !said.is_empty() || pool.corpus.period.is_none() {
                pool.corpus.period = Some(*period);
            }
            if !said.is_empty() {
                keys.extend(said);
                break;
            }
        }
        self.add_candidates(view, keys, &mut pool.candidates)
    }

    pub(super) fn add_candidates(
        &self,
        view: &View,
        mut keys: Vec<Key>,
        candidates: &mut Vec<Candidate>,
    ) -> Result<()> {
        let mut known: HashSet<Key> = candidates.iter().map(|candidate| candidate.key).collect();
        keys.retain(|key| known.insert(*key));
        keys.sort_unstable();
        for mut candidate in self.load(view, keys)?.into_iter().filter(|stored| self.is_recallable(&stored.memory)) {
            candidate.vectors = self.store.vectors(candidate.key)?;
            candidates.push(candidate);
        }
        Ok(())
    }

    /// Those that are in view and not archived, without their vectors.
    pub(super) fn load(&self, view: &View, keys: Vec<Key>) -> Result<Vec<Candidate>> {
        let stored = keys.into_iter().filter_map(|key| self.store.get(view, key).transpose());
        stored.filter(|stored| !stored.as_ref().is_ok_and(|stored| stored.memory.status == Status::Archived)).collect()
    }
}
