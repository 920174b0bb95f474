//! Gives memories their vectors. Text and words are stored at once, and vectors follow from a queue.

mod embedder;
mod error;

use std::collections::HashSet;
use std::num::NonZero;
use std::path::Path;
use std::time::Instant;

use claude_mem_core::memory::{Key, Memory, Scope, StoredMemory};
use claude_mem_core::recall::passage::texts_to_embed;
use claude_mem_platform::files;
use claude_mem_store::{self as store, PendingEmbedding, Store};
use jiff::{SignedDuration, Timestamp};

use crate::error::LogFailure;
pub use embedder::{Embedder, Encode};
pub use error::{Error, Result};

/// A batch is stored in one transaction, so an interruption loses no more.
const BATCH: usize = 64;
/// A prompt waits for at most this many missing vectors; a longer queue is left to the worker.
const MAX_URGENT_PASSAGES: usize = 6;
/// The user still works in a project whose hooks ran so lately.
const CURRENT_FOR: SignedDuration = SignedDuration::from_mins(10);
const LOCK_FILE: &str = "embedding.lock";

#[derive(Clone, Copy)]
pub struct Embedding<'a> {
    pub(crate) store: &'a Store,
    pub(crate) embedder: &'a Embedder,
    pub(crate) folder: &'a Path,
}

impl Embedding<'_> {
    /// Empties the queue on every core. `progress` is told how many memories are done, and of how many.
    pub fn embed_pending(&self, progress: &mut dyn FnMut(usize, usize)) -> Result<()> {
        let _keeps_workers_away = files::try_lock(&self.folder.join(LOCK_FILE))?;
        self.drain_queue(all_cores(), progress, || false)
    }

    /// Empties the queue on half of the cores, unless another process is at it.
    pub fn embed_in_background(&self) -> Result<()> {
        // The queue is looked at again after the lock is released: whoever added to it meanwhile found the lock taken.
        while self.has_work()? && !self.store.should_close() {
            let Some(_lock) = files::try_lock(&self.folder.join(LOCK_FILE))? else { break };
            self.drain_queue(all_cores().div_ceil(2), &mut |_, _| (), || self.store.should_close())?;
        }
        Ok(())
    }

    /// For a program that has no worker: so much of the queue as takes a moment. Returns whether more is left.
    pub(crate) fn embed_some(&self, threads: usize) -> Result<bool> {
        let lock = || files::try_lock(&self.folder.join(LOCK_FILE));
        let Some(_lock) = (if self.needs_worker()? { lock()? } else { None }) else { return Ok(false) };
        self.reset_if_outdated()?;
        self.embed(&self.store.vectors().pending(BATCH)?, threads, usize::MAX)?;
        Ok(self.has_work()?)
    }

    fn reset_if_outdated(&self) -> store::Result<()> {
        if self.has_comparable_vectors()? {
            return Ok(());
        }
        self.store.write(|| if self.has_comparable_vectors()? { Ok(()) } else { self.store.vectors().reset() })
    }

    /// Whether starting a process for `embed_in_background` would achieve anything.
    pub fn needs_worker(&self) -> Result<bool> {
        Ok(self.has_work()?
            && self.embedder.check().is_ok()
            && files::try_lock(&self.folder.join(LOCK_FILE))?.is_some())
    }

    /// How many memories can be found by their words alone for now.
    pub fn pending_count(&self) -> store::Result<usize> {
        if self.has_comparable_vectors()? {
            self.store.vectors().pending_count()
        } else {
            Ok(self.store.all_projects(None, None)?.size())
        }
    }

    /// How many memories in the whole store have their vectors, or wait for them.
    pub fn total_count(&self) -> store::Result<usize> {
        Ok(self.store.all_projects(None, None)?.size().max(self.pending_count()?))
    }

    /// How long the queue will take, if a long one has been timed here.
    pub fn seconds_left(&self) -> store::Result<Option<u64>> {
        let (waiting, pace) = (self.pending_count()?, self.store.vectors().pace()?);
        Ok(pace.filter(|_| waiting > 0).map(|pace| (waiting as f64 / pace).ceil() as u64))
    }

    /// Its memories get their vectors before any others that wait now.
    pub fn put_first(&self, scope: &Scope) -> store::Result<()> {
        self.store.write(|| self.store.vectors().put_first(&self.store.scope_filter(scope)?))
    }

    pub(crate) fn has_comparable_vectors(&self) -> store::Result<bool> {
        self.store.vectors().are_from_model(&self.embedder.fingerprint())
    }

    fn has_work(&self) -> store::Result<bool> {
        Ok(!self.store.vectors().pending(1)?.is_empty() || !self.has_comparable_vectors()?)
    }

    fn drain_queue(
        &self,
        threads: usize,
        progress: &mut dyn FnMut(usize, usize),
        should_stop: impl Fn() -> bool,
    ) -> Result<()> {
        self.embedder.check()?;
        self.reset_if_outdated()?;
        let (total, mut done) = (self.store.vectors().pending_count()?, 0);
        let (started, mut current) = (Instant::now(), None);
        loop {
            if total > done + BATCH
                && let Some(latest) = self.store.sessions().latest_scope(Timestamp::now() - CURRENT_FOR)?
                && current.as_ref() != Some(&latest)
            {
                self.put_first(current.insert(latest))?;
            }
            let batch = self.store.vectors().pending(BATCH)?;
            if batch.is_empty() || should_stop() {
                return Ok(());
            }
            progress(done, total.max(done));
            self.embed(&batch, threads, usize::MAX)?;
            done += batch.len();
            if batch.len() == BATCH {
                self.store.write(|| self.store.vectors().set_pace(done as f64 / started.elapsed().as_secs_f64()))?;
            }
        }
    }

    /// It does nothing if the memories have more than `max_passages` between them.
    pub(crate) fn embed(&self, batch: &[PendingEmbedding], threads: usize, max_passages: usize) -> Result<()> {
        let texts_of = |queued: &PendingEmbedding| {
            Ok(self.store.memories().get_anywhere(queued.key)?.map(|stored| texts_to_embed(&stored.memory)))
        };
        let texts: Vec<Vec<String>> =
            batch.iter().map(|queued| texts_of(queued).map(Option::unwrap_or_default)).collect::<Result<_>>()?;
        if texts.iter().map(Vec::len).sum::<usize>() > max_passages {
            return Ok(());
        }
        let mut vectors = self.embedder.passages(&texts.concat(), threads)?.into_iter();
        let embedded: Vec<_> = batch
            .iter()
            .zip(&texts)
            .map(|(queued, texts)| (*queued, vectors.by_ref().take(texts.len()).collect()))
            .collect();
        Ok(self.store.write(|| self.store.vectors().save(&self.embedder.fingerprint(), &embedded))?)
    }

    /// Embeds one memory that was just written. If that fails it is still stored, findable by words, and queued.
    pub(crate) fn try_to_embed(&self, id: &str) {
        let attempt = || match self.store.memories().key_of(id)? {
            Some(key) => self.embed(&self.store.vectors().pending_among(key..=key)?, all_cores(), usize::MAX),
            None => Ok(()),
        };
        attempt().or_log("embed a new memory, which stays queued");
    }

    /// The last words of a conversation that has only just ended may still be waiting for the worker.
    pub(crate) fn embed_urgent(
        &self,
        scope: &Scope,
        context: impl FnOnce() -> store::Result<HashSet<Key>>,
    ) -> Result<()> {
        let mut waiting = self.store.vectors().pending(MAX_URGENT_PASSAGES + 1)?;
        if waiting.is_empty() {
            return Ok(());
        }
        let (visible, context) = (self.store.scope_filter(scope)?, context()?);
        waiting.retain(|queued| visible.holds(queued.key) && !context.contains(&queued.key));
        if waiting.is_empty() { Ok(()) } else { self.embed(&waiting, all_cores(), MAX_URGENT_PASSAGES) }
    }

    /// A program expects to find what it has just added, so its search waits for a batch of its own missing vectors.
    pub(crate) fn embed_own(&self, scope: &Scope) -> Result<()> {
        let mut waiting = Vec::new();
        for keys in self.store.scope_filter(scope)?.key_ranges() {
            waiting.extend(self.store.vectors().pending_among(keys)?);
        }
        match waiting.rchunks(BATCH).next().filter(|_| self.embedder.check().is_ok()) {
            Some(latest) => self.embed(latest, all_cores(), usize::MAX),
            None => Ok(()),
        }
    }

    /// For comparing a text that need not be stored.
    pub(crate) fn with_vector(&self, memory: &Memory) -> store::Result<StoredMemory> {
        let vector = self.has_comparable_vectors()?.then(|| self.embedder.passage(&memory.content)).flatten();
        let vectors = Vec::from_iter(vector);
        Ok(StoredMemory { key: -1, memory: memory.clone(), position: None, term_count: 0, vectors })
    }
}

pub(crate) fn all_cores() -> usize {
    std::thread::available_parallelism().map_or(1, NonZero::get)
}

#[cfg(test)]
mod tests {
    use claude_mem_core::memory::Kind;

    use super::*;
    use crate::testing::TestEngine;

    #[test]
    fn the_current_project_goes_first_and_a_long_queue_is_timed() {
        let engine = TestEngine::new();
        let add = |project: &str, at| {
            engine.insert(Kind::Fact, &format!("Lighthouse {at}."), |memory| memory.project = Some(project.into()))
        };
        let waiting =
            || Vec::from_iter(engine.embedding().store.vectors().pending(3).unwrap().iter().map(|queued| queued.key));
        add(&engine.scope.project, 0);
        let own = waiting()[0];
        (1..=BATCH).for_each(|at| drop(add("other", at)));
        engine.embedding().put_first(&engine.scope).unwrap();
        assert_eq!((waiting()[0], engine.embedding().seconds_left().unwrap()), (own, None));

        engine.embedding().embed_in_background().unwrap();
        add("other", 99);
        assert_eq!(engine.embedding().seconds_left().unwrap(), Some(1));
    }

    #[test]
    fn a_prompt_waits_for_a_few_missing_vectors_but_not_for_a_backlog() {
        for (stored, left) in [(MAX_URGENT_PASSAGES, 0), (MAX_URGENT_PASSAGES + 1, MAX_URGENT_PASSAGES + 1)] {
            let engine = TestEngine::new();
            (0..stored).for_each(|at| drop(engine.insert(Kind::Fact, &format!("Lighthouse {at}."), |_| ())));
            engine.embedding().embed_urgent(&engine.scope, || Ok(HashSet::new())).unwrap();
            assert_eq!(engine.embedding().pending_count().unwrap(), left);
            engine.jobs().run().unwrap();
            assert!(!engine.jobs().has_work().unwrap());
        }
    }
}
