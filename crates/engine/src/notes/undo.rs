//! Takes changes back, and tells what has happened to a memory.

use std::collections::HashSet;

use claude_mem_core::memory::{Kind, Memory, Scope, Status};
use claude_mem_core::notes::relation::Relation;
use claude_mem_store::{Action, HistoryEntry, ScopeFilter};
use jiff::Timestamp;
use serde::Serialize;
use serde_json::{Map, Value};

use super::{Error, Notes, Result};
use crate::changes::{ADDED, Actor, COPIED, Change};

/// Changes that only follow from another of the same action.
const BOOKKEEPING: [&str; 4] = ["set_disputes", "inherit_kind", "set_replaces", "dismiss"];

#[derive(Serialize)]
pub struct PastAction {
    pub id: i64,
    pub at: Timestamp,
    pub by: String,
    pub has_erased: bool,
    pub is_undoable: bool,
    pub changes: Vec<ChangeOf>,
}

#[derive(Serialize)]
pub struct ChangeOf {
    /// As it is now.
    pub memory: Memory,
    pub change: String,
    pub before: Option<Map<String, Value>>,
}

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
        self.take_back(scope, |visible| Ok(self.store.history().last_action(visible)?))
    }

    /// As `undo`, for any action on which no later one rests. Of one that erased text, it takes back the rest.
    pub fn undo_action(&self, scope: &Scope, id: i64) -> Result<Undone> {
        self.take_back(scope, |visible| match self.store.history().actions(visible, Some(id), 1)?.pop() {
            None => Err(Error::NotUndoable),
            Some(_) if self.store.history().is_overlaid(id)? => Err(Error::ChangedSince),
            Some(action) => Ok(Some(Action { has_erased: false, ..action })),
        })
    }

    /// Within a write: the id by which what it has changed so far can be undone.
    pub fn running_action(&self) -> Result<Option<i64>> {
        Ok(self.store.history().running_undoable()?)
    }

    /// The latest first. An erasure of whole memories has left nothing to list.
    pub fn recent_actions(&self, scope: &Scope, limit: u32) -> Result<Vec<PastAction>> {
        let (visible, history, mut actions) = (self.store.scope_filter(scope)?, self.store.history(), Vec::new());
        for action in history.actions(&visible, None, limit)? {
            let (entries, mut seen, mut changes) = (history.of_action(action.id)?, HashSet::new(), Vec::new());
            let Some(HistoryEntry { at, actor, .. }) = entries.last() else { continue };
            let (minor, main): (Vec<_>, Vec<_>) =
                entries.iter().rev().partition(|entry| BOOKKEEPING.contains(&entry.change.as_str()));
            for entry in
                (if main.is_empty() { minor } else { main }).into_iter().filter(|entry| seen.insert(entry.memory))
            {
                let memory = self.store.memories().get(&visible, entry.memory)?.map(|stored| stored.memory);
                changes.extend(memory.map(|memory| ChangeOf {
                    memory,
                    change: entry.change.clone(),
                    before: entry.before.clone(),
                }));
            }
            let is_undoable = !action.has_erased && !history.is_overlaid(action.id)?;
            actions.push(PastAction {
                id: action.id,
                at: *at,
                by: actor.clone(),
                has_erased: action.has_erased,
                is_undoable,
                changes,
            });
        }
        Ok(actions)
    }

    fn take_back(&self, scope: &Scope, choose: impl FnOnce(&ScopeFilter) -> Result<Option<Action>>) -> Result<Undone> {
        let undone = self.store.write(|| -> Result<_> {
            let (visible, history) = (self.store.scope_filter(scope)?, self.store.history());
            let Some(action) = choose(&visible)? else { return Ok(Undone::Nothing) };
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
            entries.retain(|entry| ![ADDED, COPIED].contains(&entry.change.as_str()) && entry.before.is_some());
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
            COPIED => {
                self.store
                    .memories()
                    .get(visible, entry.memory)?
                    .iter()
                    .try_for_each(|copy| self.changes.delete(copy))?;
                return Ok(None);
            }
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
