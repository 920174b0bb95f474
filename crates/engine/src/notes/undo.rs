//! Takes changes back, and tells what has happened to a memory.

use claude_mem_core::memory::{Kind, Memory, Scope, Status};
use claude_mem_core::notes::relation::Relation;
use claude_mem_store::{HistoryEntry, ScopeFilter};
use jiff::Timestamp;
use serde::Serialize;

use super::{Notes, Result};
use crate::changes::{ADDED, Actor, Change};

pub enum Undone {
    Nothing,
    /// The last action erased text. The next undo takes the one before it.
    Erasure,
    /// The memories that it had changed, as they are now.
    Action(Vec<Memory>),
}

#[derive(Debug, Serialize)]
pub struct PastChange {
    pub at: Timestamp,
    pub by: String,
    pub change: String,
}

impl Notes<'_> {
    /// Takes back the scope's last action as a whole. A note that it added is archived, so that its text is not lost.
    pub fn undo(&self, scope: &Scope) -> Result<Undone> {
        let undone = self.store.write(|| -> Result<_> {
            let (visible, history) = (self.store.scope_filter(scope)?, self.store.history());
            let Some(action) = history.last_action(&visible)? else { return Ok(Undone::Nothing) };
            if action.has_erased {
                return Ok(history.close(action.id).map(|()| Undone::Erasure)?);
            }
            action.listed_tags.iter().try_for_each(|tags| self.store.tags().save_list(scope, tags))?;
            // A global note's action can have changed notes of another project.
            let (visible, mut memories) = (self.store.all_projects(scope.user.as_deref(), None)?, Vec::<Memory>::new());
            for entry in history.of_action(action.id)? {
                if let Some(memory) = self.revert(&visible, &entry)? {
                    memories.retain(|earlier| earlier.id != memory.id);
                    memories.insert(0, memory);
                }
            }
            Ok(history.close(action.id).map(|()| Undone::Action(memories))?)
        })?;
        if let Undone::Action(memories) = &undone {
            memories.iter().for_each(|memory| self.embedding.try_to_embed(&memory.id));
        }
        Ok(undone)
    }

    /// An archived memory comes back as it was, with its clashes. One whose past is not known becomes active, and so does a proposal.
    pub fn restore(&self, scope: &Scope, id: &str) -> Result<Memory> {
        let memory = self.store.write(|| -> Result<_> {
            let (visible, stored) = (self.store.scope_filter(scope)?, self.lookup.find(scope, id)?);
            let mut entries = self.store.history().of_last_change_of_status(stored.key)?;
            entries.retain(|entry| entry.change != ADDED && entry.before.is_some());
            if stored.memory.status == Status::Active {
                return Ok(stored.memory);
            } else if entries.is_empty() || stored.memory.status == Status::Proposed {
                return self.change(scope, id, Change::Restore(Status::Active));
            }
            let mut rivals = Vec::from_iter(stored.memory.replaced_by.clone());
            for entry in entries.extract_if(.., |entry| entry.memory == stored.key) {
                rivals.extend(self.revert(&visible, &entry)?.into_iter().flat_map(|memory| memory.disputed_by));
            }
            self.restore_clashes(&visible, id, rivals, &entries)?;
            if let Some(successor) = &stored.memory.replaced_by {
                self.dispute_with(scope, &stored.memory, successor)?;
            }
            match self.lookup.get(scope, id)? {
                memory if memory.status == Status::Archived => self.change(scope, id, Change::Restore(Status::Active)),
                memory => Ok(memory),
            }
        })?;
        self.embedding.try_to_embed(id);
        Ok(memory)
    }

    /// A note that comes back beside the one that replaced it may contradict that.
    fn dispute_with(&self, scope: &Scope, restored: &Memory, successor: &str) -> Result<()> {
        let visible = self.store.scope_filter(scope)?;
        let newer =
            self.store.memories().find(&visible, successor)?.filter(|newer| newer.memory.status != Status::Archived);
        let relation = newer.and_then(|newer| self.relation_of_texts(&restored.content, &newer.memory.content));
        if relation.is_some_and(Relation::is_clash) {
            self.changes.dispute(&visible, Actor::User, &[self.lookup.find(scope, &restored.id)?], successor)?;
        }
        Ok(())
    }

    /// `entries` are what happened to other notes when the note `id` was archived.
    fn restore_clashes(
        &self,
        visible: &ScopeFilter,
        id: &str,
        mut rivals: Vec<String>,
        entries: &[HistoryEntry],
    ) -> Result<()> {
        for entry in entries {
            let disputers = entry.before.as_ref().and_then(|before| before.get("disputed_by")?.as_array());
            if disputers.is_some_and(|ids| ids.iter().any(|other| other == id)) {
                let older = self.lookup.load(visible, vec![entry.memory])?;
                rivals
                    .extend(self.changes.dispute(visible, Actor::User, &older, id)?.into_iter().map(|older| older.id));
            }
        }
        let (rivals, inherited) = (self.lookup.keys_of(&rivals)?, <&str>::from(Change::InheritKind(Kind::Fact)));
        let mut kinds = entries.iter().filter(|entry| entry.change == inherited && rivals.contains(&entry.memory));
        kinds.try_for_each(|entry| self.revert(visible, entry).map(drop))
    }

    /// `None` if it can no longer be taken back.
    fn revert(&self, visible: &ScopeFilter, entry: &HistoryEntry) -> Result<Option<Memory>> {
        let Some(before) = entry.before.as_ref().filter(|_| visible.holds(entry.memory)) else { return Ok(None) };
        Ok(Some(match entry.change.as_str() {
            ADDED => self.changes.apply(visible, entry.memory, Actor::User, Change::Archive { successor: None })?,
            _ => self.changes.revert(visible, entry.memory, before)?,
        }))
    }

    /// The latest first.
    pub fn past_changes(&self, scope: &Scope, id: &str) -> Result<Vec<PastChange>> {
        let entries = self.store.history().of_memory(self.lookup.find(scope, id)?.key)?.into_iter();
        Ok(entries.map(|HistoryEntry { at, actor, change, .. }| PastChange { at, by: actor, change }).collect())
    }
}
