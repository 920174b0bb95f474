//! Every write to a memory goes through here, and every change to a stored one through [`Changes::apply`]. Clippy's
//! `disallowed-methods` keeps other code from going around it. Each call must be inside a write of the store.

mod change;

use claude_mem_core::capture::redact::{Redacted, Redactor};
use claude_mem_core::memory::{Key, Memory, Status, StoredMemory};
use claude_mem_store::{self as store, Dismissal, Result, ScopeFilter, SoftDelete, Store};

use crate::clock::Clock;
use crate::lookup::Lookup;
pub use change::Edit;
pub(crate) use change::{Actor, Change};

/// Of one new note, and against one old note.
const MAX_CLASHES: usize = 3;

#[derive(Clone, Copy)]
pub(crate) struct Changes<'a> {
    pub(crate) store: &'a Store,
    pub(crate) redactor: &'a Redactor,
    pub(crate) clock: &'a dyn Clock,
    pub(crate) lookup: Lookup<'a>,
}

#[expect(clippy::disallowed_methods, reason = "this is the one place that may write memories")]
impl Changes<'_> {
    /// `None` if its id is taken.
    pub fn add(&self, memory: &Redacted<Memory>) -> Result<Option<Key>> {
        self.store.memories().insert(memory, self.clock.now())
    }

    /// Changes the memory, and all else that must follow from that. Returns it as it now is.
    pub fn apply(&self, visible: &ScopeFilter, key: Key, actor: Actor, change: Change) -> Result<Memory> {
        tracing::debug!(key, actor = <&str>::from(actor), change = <&str>::from(&change), "a memory changes");
        let before = self.store.memories().get(visible, key)?.ok_or(store::Error::Busy)?;
        let mut memory = before.memory.clone();
        if change.refreshes(actor) {
            memory.updated_at = self.clock.now();
            self.store.notes().undismiss(key, Dismissal::StillHolds)?;
        }
        match change {
            Change::MarkOutdated(true) => self.store.notes().dismiss(key, Dismissal::StillHolds)?,
            Change::MarkOutdated(false) => self.store.notes().undismiss(key, Dismissal::StillHolds)?,
            Change::Restate { again, .. } if let Some(said_in) = &again.conversation => {
                self.store.notes().add_mention(key, said_in)?
            }
            Change::SoftDelete { at, needs_confirmation } => self.store.soft_deletes().add(SoftDelete {
                key,
                at,
                status_before: memory.status,
                needs_confirmation,
            })?,
            Change::Restore(_) | Change::Undelete(_) => self.store.soft_deletes().remove(key)?,
            _ => {}
        }
        let replaces_text = matches!(change, Change::Edit(_) | Change::Receive { .. });
        let ends_disputes = matches!(change, Change::Archive { .. });

        change.apply_to(&mut memory, actor);
        if memory == before.memory {
            return Ok(memory);
        }
        let memory = self.redactor.stored_memory(memory);
        self.store.memories().update(&before, &memory)?;
        if replaces_text && memory.content != before.memory.content {
            self.store.api_turns().strike_memory(key, &memory.id)?;
        }
        if ends_disputes {
            self.end_disputes(visible, actor, |id| *id == memory.id)?;
        }
        Ok(memory.into_inner())
    }

    /// Only the row and its indexes go. To erase a memory from every byte, use the `forget` feature.
    pub fn delete(&self, stored: &StoredMemory) -> Result<()> {
        self.store.memories().delete(stored)
    }

    /// Marks the `older` notes as clashing with the note `newer`.
    pub fn dispute(
        &self,
        visible: &ScopeFilter,
        actor: Actor,
        older: &[StoredMemory],
        newer: &str,
    ) -> Result<Vec<Memory>> {
        let mark = |old: &StoredMemory| {
            let mut disputers = self.lookup.disputers(visible, &old.memory)?;
            disputers.retain(|known| known.memory.id != newer);
            disputers.splice(..0, self.store.memories().find(visible, newer)?);
            // No number of proposals pushes out what the user has confirmed.
            disputers.sort_by_key(|disputer| disputer.memory.status != Status::Active);
            let ids = disputers.into_iter().take(MAX_CLASHES).map(|disputer| disputer.memory.id).collect();
            self.apply(visible, old.key, actor, Change::SetDisputes(ids))
        };
        older.iter().take(MAX_CLASHES).map(mark).collect()
    }

    /// Ends every dispute in which a note with such an id is on either side.
    pub fn end_disputes(&self, visible: &ScopeFilter, actor: Actor, is_party: impl Fn(&String) -> bool) -> Result<()> {
        for older in self.store.notes().disputed(visible)? {
            let is_over = |newer: &String| is_party(&older.memory.id) || is_party(newer);
            if older.memory.disputed_by.iter().any(is_over) {
                let open = older.memory.disputed_by.iter().filter(|newer| !is_over(newer)).cloned().collect();
                self.apply(visible, older.key, actor, Change::SetDisputes(open))?;
            }
        }
        Ok(())
    }
}
