//! Keeps a note that the user has rejected from being proposed again. Such a note is archived, and has no successor.

use claude_mem_core::memory::{Memory, Provenance, Scope, Status, StoredMemory};
use claude_mem_core::notes::relation::{self, Relation};
use claude_mem_core::text::claim::is_same;
use claude_mem_core::text::words::single_terms;
use claude_mem_store as store;

use super::{Note, Notes, Remembered, Result};

const MAX_REJECTED_COMPARED: usize = 3;

impl Notes<'_> {
    /// For a note that the user did not ask for. `None` if they have rejected or archived it before.
    pub(crate) fn keep_unless_rejected(
        &self,
        scope: &Scope,
        note: &Note,
        memory: Memory,
    ) -> Result<Option<Remembered>> {
        let memory = self.redacted(memory)?;
        let embedded = self.embedding.with_vector(&memory)?;
        if self.was_rejected(scope, &embedded)? {
            Ok(None)
        } else {
            self.keep(scope, note, &embedded, &memory).map(Some)
        }
    }

    /// A note that was replaced may well come back: teams change their minds twice.
    fn was_rejected(&self, scope: &Scope, note: &StoredMemory) -> store::Result<bool> {
        let mut rejected = self.store.notes().list(&self.store.scope_filter(scope)?, &[Status::Archived])?;
        // The user's checked words bring a note back, but only if they came after it left.
        let is_quoted = Provenance::of(&note.memory) == Provenance::QUOTED;
        rejected.retain(|old| {
            if is_quoted { old.memory.updated_at > note.memory.created_at } else { old.memory.replaced_by.is_none() }
        });
        let words = single_terms(&note.memory.content);
        if rejected.iter().any(|old| is_same(&old.memory.content, &note.memory.content)) {
            return Ok(true);
        }
        // Archived notes have no vectors, so only the likeliest get one.
        let shared =
            |old: &StoredMemory| single_terms(&old.memory.content).iter().filter(|word| words.contains(word)).count();
        rejected.sort_by_cached_key(|old| std::cmp::Reverse(shared(old)));
        for old in rejected.iter().take(MAX_REJECTED_COMPARED).filter(|old| shared(old) > 0) {
            if matches!(
                relation::between(&self.embedding.with_vector(&old.memory)?, note, &self.embedder.pair_adapter()),
                Some(Relation::Same | Relation::Alike)
            ) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
