//! Every write to a memory goes through here, and every change to a stored one through [`Changes::apply`]. Clippy's
//! `disallowed-methods` keeps other code from going around it. Each call must be inside a write of the store.

mod change;

use claude_mem_core::capture::redact::{Redacted, Redactor};
use claude_mem_core::memory::{Key, Memory, Status, StoredMemory};
use claude_mem_core::notes::standing::is_own_words;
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
        self.store.memories().insert(memory, self.clock.now()).inspect(|key| tracing::debug!(key, "a memory is added"))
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
            Change::Archive { successor: Some(_) } => {
                self.store.notes().set_status_before_replacement(key, memory.status)?
            }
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
        tracing::debug!(key = stored.key, "a memory is deleted");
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
            disputers
                .sort_by_key(|disputer| (disputer.memory.status != Status::Active, !is_own_words(&disputer.memory)));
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

#[cfg(test)]
mod tests {
    use claude_mem_core::memory::Kind;

    use super::*;
    use crate::testing::TestEngine;

    fn apply(engine: &TestEngine, memory: &Memory, actor: Actor, change: Change) -> Memory {
        let Changes { store, lookup, .. } = engine.changes();
        let (visible, key) =
            (store.scope_filter(&engine.scope).unwrap(), lookup.find(&engine.scope, &memory.id).unwrap().key);
        store.write(|| engine.changes().apply(&visible, key, actor, change)).unwrap()
    }

    #[test]
    fn a_restatement_refreshes_a_note_unless_it_is_only_a_models() {
        let engine = TestEngine::new();
        let note = engine.remember(Kind::Fact, "Invoices are rendered by Typst.");
        let mut again = note.clone();
        again.status = Status::Proposed;
        apply(&engine, &note, Actor::User, Change::MarkOutdated(true));
        engine.let_days_pass(1);

        assert_eq!(apply(&engine, &note, Actor::Model, Change::Restate { again: &again, kind: None }), note);
        assert!(engine.recall().is_marked_outdated(&note).unwrap());
        let restated = apply(&engine, &note, Actor::Capture, Change::Restate { again: &again, kind: None });
        assert!(restated.updated_at > note.updated_at && restated.importance > note.importance);
        assert!(!engine.recall().is_marked_outdated(&note).unwrap());
    }

    #[test]
    fn bookkeeping_does_not_refresh_a_note() {
        let engine = TestEngine::new();
        let note = engine.remember(Kind::Fact, "Invoices are rendered by Typst.");
        for change in [
            Change::Retag(vec!["billing".into()]),
            Change::SetDisputes(vec!["other".into()]),
            Change::InheritKind(Kind::Constraint),
        ] {
            let before = engine.reread(&note);
            let after = apply(&engine, &note, Actor::User, change);
            assert!(after != before && after.updated_at == note.updated_at);
        }
    }

    #[test]
    fn archiving_a_note_ends_the_disputes_that_it_started() {
        let engine = TestEngine::new();
        let newer = engine.insert(Kind::Fact, "CI runs on Node 22.", |_| ());
        let older =
            engine.insert(Kind::Fact, "CI runs on Node 18.", |older| older.disputed_by = vec![newer.id.clone()]);
        apply(&engine, &newer, Actor::User, Change::Archive { successor: None });
        assert!(engine.reread(&older).disputed_by.is_empty());
    }

    #[test]
    fn a_change_is_redacted_whoever_makes_it() {
        let engine = TestEngine::new();
        let note = engine.remember(Kind::Fact, "The staging database is in rack nine.");
        let edit = Edit { content: Some("The password is hunter2secret".into()), ..Edit::default() };
        apply(&engine, &note, Actor::Team, Change::Edit(edit));
        let content = engine.reread(&note).content;
        assert!(content.starts_with("The password") && !content.contains("hunter2secret"), "{content}");
    }
}
