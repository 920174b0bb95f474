//! Every write to a memory goes through here, and every change to a stored one through [`Changes::apply`]. Clippy's
//! `disallowed-methods` keeps other code from going around it. Each call must be inside a write of the store.

mod change;
mod state;

use claude_mem_core::capture::redact::{Redacted, Redactor};
use claude_mem_core::id;
use claude_mem_core::memory::Kind;
use claude_mem_core::memory::{Key, Memory, Status, StoredMemory};
use claude_mem_core::notes::echo::Echoes;
use claude_mem_core::notes::standing::is_own_words;
use claude_mem_store::HistoryEntry;
use claude_mem_store::{self as store, Dismissal, Result, ScopeFilter, SoftDelete, Store};
use serde_json::{Map, Value};

use crate::clock::Clock;
use crate::lookup::Lookup;
pub use change::Edit;
pub(crate) use change::{Actor, Change};
use state::State;

/// Of one new note, and against one old note.
const MAX_CLASHES: usize = 3;
/// The history's name for the making of a note.
pub(crate) const ADDED: &str = "add";
pub(crate) const COPIED: &str = "copy";

/// The id of what stays of an exchange while it is soft-deleted.
pub(crate) fn id_of_rest(exchange: &Memory) -> String {
    id::derive(&[&exchange.id, "rest"])
}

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

    /// As [`Changes::add`], for a single note, whose making can be undone.
    pub fn add_note(&self, note: &Redacted<Memory>) -> Result<()> {
        let key = self.add(note)?.ok_or(store::Error::Busy)?;
        let is_in_force = note.status == Status::Active || is_own_words(note);
        self.record(key, Actor::of(note), ADDED, Some(Map::new()), is_in_force)
    }

    /// For a note that takes another's place with the same words. Undoing that deletes it.
    pub fn add_copy(&self, note: &Redacted<Memory>) -> Result<()> {
        let key = self.add(note)?.ok_or(store::Error::Busy)?;
        self.record(key, Actor::User, COPIED, Some(Map::new()), true)
    }

    /// Gives the fields of `before` their earlier values.
    pub fn revert(&self, visible: &ScopeFilter, key: Key, before: &Map<String, Value>) -> Result<Memory> {
        let now = self.store.memories().get(visible, key)?.ok_or(store::Error::Busy)?;
        let state = State::read(self.store, key, &now.memory)?.with(before);
        self.apply(visible, key, Actor::User, Change::Undo(Box::new(state)))
    }

    /// Changes the memory, and all else that must follow from that. Returns it as it now is.
    pub fn apply(&self, visible: &ScopeFilter, key: Key, actor: Actor, change: Change) -> Result<Memory> {
        tracing::debug!(key, actor = <&str>::from(actor), change = <&str>::from(&change), "a memory changes");
        let before = self.store.memories().get(visible, key)?.ok_or(store::Error::Busy)?;
        let (mut memory, name) = (before.memory.clone(), <&str>::from(&change));
        let is_recorded = !matches!(change, Change::Extend { .. });
        let state = is_recorded.then(|| State::read(self.store, key, &memory)).transpose()?;
        let was_marked = self.store.notes().is_dismissed(key, Dismissal::StillHolds)?;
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
            Change::Dismiss(finding) => self.store.notes().dismiss(key, finding)?,
            Change::Undo(ref state) => state.write_marks(self.store, key)?,
            Change::Shorten(_) => self.store.turns().close_those_of(key)?,
            _ => {}
        }
        let replaces_text = matches!(change, Change::Edit(_) | Change::Receive { .. } | Change::Shorten(_));
        let is_redaction = matches!(change, Change::Redact(_));
        let is_soft_delete = matches!(change, Change::SoftDelete { .. });
        let ends_disputes = matches!(change, Change::Archive { .. });
        // What a background job, an import or a teammate does is not the user's to take back, nor a mere repeat.
        let is_undoable = actor == Actor::User
            || matches!(actor, Actor::Model | Actor::Capture)
                && matches!(change, Change::Archive { .. } | Change::SoftDelete { .. });

        change.apply_to(&mut memory, actor);
        if memory != before.memory {
            let redacted = self.redactor.stored_memory(memory);
            self.store.memories().update(&before, &redacted)?;
            memory = redacted.into_inner();
        }
        let Some(state) = state else { return Ok(memory) };
        let has_lost_text = is_redaction || replaces_text && memory.content != before.memory.content;
        let [was_archived, is_archived] = [&before.memory, &memory].map(|memory| memory.status == Status::Archived);
        let is_marked = self.store.notes().is_dismissed(key, Dismissal::StillHolds)?;
        if memory.kind.is_note() && (has_lost_text || was_archived != is_archived || was_marked != is_marked) {
            self.correct(&before, is_soft_delete)?;
        }
        if is_soft_delete {
            self.store.api_turns().strike_those_beside(key)?;
        }
        let changed = state.changed_in(&State::read(self.store, key, &memory)?);
        if has_lost_text {
            self.store.api_turns().strike_memory(key, &memory.id)?;
            self.store.log().strike_memory(key)?;
            self.store.history().seal(key)?;
            self.store.leave_no_trace();
            self.record(key, actor, name, None, false)?;
        } else if !changed.is_empty() {
            self.record(key, actor, name, Some(changed), is_undoable)?;
        }
        if was_archived && !is_archived && memory.kind == Kind::Exchange {
            self.store.memories().find(visible, &id_of_rest(&memory))?.iter().try_for_each(|rest| self.delete(rest))?;
        }
        if ends_disputes {
            self.end_disputes(visible, actor, |id| *id == memory.id)?;
        }
        Ok(memory)
    }

    fn record(
        &self,
        memory: Key,
        actor: Actor,
        change: &str,
        before: Option<Map<String, Value>>,
        is_undoable: bool,
    ) -> Result<()> {
        let (actor, change) = (<&str>::from(actor).to_owned(), change.to_owned());
        self.store.history().add(&HistoryEntry { memory, at: self.clock.now(), actor, change, before }, is_undoable)
    }

    /// Has the conversations that hold the note or an echo of it told of the change. The proxy's earlier blocks stay as they
    /// are, for the sake of the prompt cache, unless it `is_forgotten`.
    fn correct(&self, note: &StoredMemory, is_forgotten: bool) -> Result<()> {
        let echoes = self.lookup.echoes(note, &Echoes::of(&note.memory), std::iter::empty())?;
        let keys: Vec<Key> = echoes.iter().map(|(echo, _)| echo.key).chain([note.key]).collect();
        self.store.corrections().add(&note.memory.id, &keys, self.clock.now())?;
        let mut struck = echoes.iter().filter(|_| is_forgotten);
        struck.try_for_each(|(stored, _)| self.store.api_turns().strike_memory(stored.key, &stored.memory.id))
    }

    /// Only the row and its indexes go. To erase a memory from every byte, use the `forget` feature.
    pub fn delete(&self, stored: &StoredMemory) -> Result<()> {
        tracing::debug!(key = stored.key, "a memory is deleted");
        if stored.memory.kind.is_note() && stored.memory.status != Status::Archived {
            self.store.corrections().add(&stored.memory.id, &[stored.key], self.clock.now())?;
        }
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
