//! Gives memories their vectors. Text and words are stored at once, and vectors follow from a queue.

use std::collections::HashSet;
use std::num::NonZero;

use claude_mem_core::memory::Scope;
use claude_mem_core::recall::passage::texts_to_embed;
use claude_mem_core::recall::pool::Key;

use super::Engine;
use crate::Result;
use crate::store::Unembedded;

/// A batch is stored in one transaction, so an interruption loses no more.
const BATCH: usize = 64;
/// A prompt waits for at most this many missing vectors; a longer queue is left to the worker.
const MAX_URGENT_PASSAGES: usize = 6;
const LOCK_FILE: &str = "embedding.lock";

pub(super) fn all_cores() -> usize {
    std::thread::available_parallelism().map_or(1, NonZero::get)
}

impl Engine {
    /// Empties the queue on every core. `progress` is told how many memories are done, and of how many.
    pub fn embed_waiting(&self, progress: &mut dyn FnMut(usize, usize)) -> Result<()> {
        let _keeps_workers_away = self.try_lock(LOCK_FILE)?;
        self.drain_queue(all_cores(), progress, || false)
    }

    /// Empties the queue on one core, unless another process is at it.
    pub fn embed_politely(&self) -> Result<()> {
        // The queue is looked at again after the lock is released: whoever added to it meanwhile found the lock taken.
        while self.has_embedding_to_do()? && !self.should_let_go() {
            let Some(_lock) = self.try_lock(LOCK_FILE)? else { break };
            self.drain_queue(1, &mut |_, _| (), || self.should_let_go())?;
        }
        Ok(())
    }

    /// Whether starting a process for [`Engine::embed_politely`] would achieve anything.
    pub fn needs_embedding_worker(&self) -> Result<bool> {
        Ok(self.has_embedding_to_do()? && self.embedder.encoder().is_ok() && self.try_lock(LOCK_FILE)?.is_some())
    }

    pub(super) fn has_comparable_vectors(&self) -> Result<bool> {
        self.store.has_vectors_of(&self.embedder.fingerprint())
    }

    fn has_embedding_to_do(&self) -> Result<bool> {
        Ok(!self.store.unembedded(1)?.is_empty() || !self.has_comparable_vectors()?)
    }

    fn drain_queue(
        &self,
        threads: usize,
        progress: &mut dyn FnMut(usize, usize),
        should_stop: impl Fn() -> bool,
    ) -> Result<()> {
        self.embedder.encoder()?;
        self.store.write(|| if self.has_comparable_vectors()? { Ok(()) } else { self.store.reset_vectors() })?;
        let (total, mut done) = (self.store.unembedded_count()?, 0);
        loop {
            let batch = self.store.unembedded(BATCH)?;
            if batch.is_empty() || should_stop() {
                return Ok(());
            }
            progress(done, total.max(done));
            self.embed(&batch, threads, usize::MAX)?;
            done += batch.len();
        }
    }

    /// It does nothing if the memories have more than `max_passages` between them.
    pub(super) fn embed(&self, batch: &[Unembedded], threads: usize, max_passages: usize) -> Result<()> {
        let view = self.store.view_of_all(None, None)?;
        let texts_of =
            |queued: &Unembedded| Ok(self.store.get(&view, queued.key)?.map(|stored| texts_to_embed(&stored.memory)));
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
        self.store.write(|| self.store.put_vectors(&self.embedder.fingerprint(), &embedded))
    }

    /// Embeds one memory that was just written. If that fails it is still stored, findable by words, and queued.
    pub(super) fn try_to_embed(&self, id: &str) {
        let attempt = || match self.store.key_of(id)? {
            Some(key) => self.embed(&self.store.unembedded_among(key..=key)?, all_cores(), usize::MAX),
            None => Ok(()),
        };
        let _left_to_the_worker = attempt();
    }

    /// The last words of a conversation that has only just ended may still be waiting for the worker.
    pub(super) fn embed_stragglers(&self, scope: &Scope, context: impl FnOnce() -> Result<HashSet<Key>>) -> Result<()> {
        let mut waiting = self.store.unembedded(MAX_URGENT_PASSAGES + 1)?;
        if waiting.is_empty() {
            return Ok(());
        }
        let (view, context) = (self.store.view(scope)?, context()?);
        waiting.retain(|queued| view.holds(queued.key) && !context.contains(&queued.key));
        if waiting.is_empty() { Ok(()) } else { self.embed(&waiting, all_cores(), MAX_URGENT_PASSAGES) }
    }
}
