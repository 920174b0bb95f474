//! What has happened to each memory, and the actions that can be undone.

use claude_mem_core::memory::Key;
use jiff::Timestamp;
use rusqlite::{Params, params};
use serde_json::{Map, Value};

use crate::partitions::{IN_SCOPE, partition_of};
use crate::rows::{self, json_list};
use crate::{Result, ScopeFilter, Store};

const MAX_ACTIONS: i64 = 10_000;

pub struct Action {
    pub id: i64,
    pub has_erased: bool,
    /// The list of tags before it, if it changed that.
    pub listed_tags: Option<Vec<String>>,
}

pub struct HistoryEntry {
    pub memory: Key,
    pub at: Timestamp,
    pub actor: String,
    pub change: String,
    /// The fields that changed, as they were. `None` if it can no longer be undone.
    pub before: Option<Map<String, Value>>,
}

pub struct History<'a> {
    pub(crate) store: &'a Store,
}

impl History<'_> {
    /// It becomes a part of the running write's action.
    pub fn add(&self, entry: &HistoryEntry, is_undoable: bool) -> Result<()> {
        let HistoryEntry { memory, at, actor, change, before } = entry;
        let action = self.running_action(partition_of(*memory))?;
        let values = params![action, memory, at.as_microsecond(), actor, change, before.as_ref().map(json_list)];
        self.store.run("INSERT INTO history VALUES (NULL, ?, ?, ?, ?, ?, ?)", values)?;
        let sql = "UPDATE actions SET undo = 'open' WHERE id = ? AND undo = 'closed' AND ?";
        self.store.run(sql, params![action, is_undoable]).map(drop)
    }

    /// The running write takes text from this memory for good.
    pub fn mark_erasing(&self, memory: Key) -> Result<()> {
        let action = self.running_action(partition_of(memory))?;
        self.store.run("UPDATE actions SET undo = 'erased' WHERE id = ?", [action]).map(drop)
    }

    pub fn keep_listed_tags(&self, visible: &ScopeFilter, tags: &[String]) -> Result<()> {
        let Some(own) = visible.partitions.iter().find(|partition| partition.project.is_some()) else { return Ok(()) };
        let sql = "UPDATE actions SET undo = 'open', tags = coalesce(tags, ?) WHERE id = ? AND undo != 'erased'";
        self.store.run(sql, params![json_list(tags), self.running_action(own.id)?]).map(drop)
    }

    /// Nothing that happened to it so far can be undone any more.
    pub fn seal(&self, memory: Key) -> Result<()> {
        self.store.run("UPDATE history SET before = NULL WHERE memory = ?", [memory]).map(drop)
    }

    /// The latest that the user may want to take back.
    pub fn last_action(&self, visible: &ScopeFilter) -> Result<Option<Action>> {
        Ok(self.actions(visible, None, 1)?.pop())
    }

    /// The latest of those, or the one with this id.
    pub fn actions(&self, visible: &ScopeFilter, id: Option<i64>, limit: u32) -> Result<Vec<Action>> {
        let sql = format!(
            "SELECT id, undo = 'erased', tags NOT NULL, tags FROM actions WHERE {IN_SCOPE} AND (undo = 'erased' OR undo = 'open'
                AND (tags NOT NULL OR EXISTS (SELECT 1 FROM history WHERE action = actions.id AND before NOT NULL)))
             AND id = coalesce(?2, id) ORDER BY id DESC LIMIT ?3"
);
        self.store.all(&sql, params![visible.ids(), id, limit], |row| {
            let listed_tags = row.get::<_, bool>(2)?.then(|| rows::list(row, 3)).transpose()?;
            Ok(Action { id: row.get(0)?, has_erased: row.get(1)?, listed_tags })
        })
    }

    /// The running write's action, if it is one that the user may want to take back.
    pub fn running_undoable(&self) -> Result<Option<i64>> {
        self.store.one(
            "SELECT id FROM actions WHERE id = ? AND undo != 'closed'",
            [self.store.action.get()],
            rows::first_column,
        )
    }

    /// Whether a later action that still stands has changed what this one did.
    pub fn is_overlaid(&self, action: i64) -> Result<bool> {
        let sql = "SELECT 1 FROM history AS own JOIN history AS later ON later.memory = own.memory AND later.action > own.action
            JOIN actions ON actions.id = later.action AND undo = 'open', json_each(later.before) AS field
            WHERE own.action = ?1 AND (own.before = '{}' AND field.key = 'status'
                OR field.key != 'updated_at' AND field.key IN (SELECT key FROM json_each(own.before)))
        UNION ALL SELECT 1 FROM actions AS own JOIN actions AS later ON later.id > own.id AND later.shelf = own.shelf
            WHERE own.id = ?1 AND own.tags NOT NULL AND later.tags NOT NULL AND later.undo = 'open'";
        Ok(self.store.one(sql, [action], |_| Ok(()))?.is_some())
    }

    /// Also the running write's, which undid it.
    pub fn close(&self, action: i64) -> Result<()> {
        let sql = "UPDATE actions SET undo = 'closed' WHERE id IN (?, ?)";
        self.store.run(sql, params![action, self.store.action.get()]).map(drop)
    }

    /// The latest first.
    pub fn of_action(&self, action: i64) -> Result<Vec<HistoryEntry>> {
        self.select_where("action = ?", [action])
    }

    /// The latest first.
    pub fn of_memory(&self, memory: Key) -> Result<Vec<HistoryEntry>> {
        self.select_where("memory = ?", [memory])
    }

    /// The entries of the latest action that changed the memory's status, the latest first.
    pub fn of_last_change_of_status(&self, memory: Key) -> Result<Vec<HistoryEntry>> {
        let condition = "action = (SELECT max(action) FROM history WHERE memory = ? AND before ->> 'status' NOT NULL)";
        self.select_where(condition, [memory])
    }

    fn running_action(&self, partition: i64) -> Result<i64> {
        if let Some(action) = self.store.action.get() {
            return Ok(action);
        }
        self.store.run("INSERT INTO actions (shelf, undo) VALUES (?, 'closed')", [partition])?;
        let action = self.store.connection.last_insert_rowid();
        self.store.action.set(Some(action));
        self.store.run("DELETE FROM actions WHERE id <= ?", [action - MAX_ACTIONS]).map(|_| action)
    }

    fn select_where(&self, condition: &str, params: impl Params) -> Result<Vec<HistoryEntry>> {
        let sql = format!("SELECT memory, at, actor, change, before FROM history WHERE {condition} ORDER BY id DESC");
        self.store.all(&sql, params, |row| {
            Ok(HistoryEntry {
                memory: row.get(0)?,
                at: rows::time(row, 1)?,
                actor: row.get(2)?,
                change: row.get(3)?,
                before: row.get::<_, Option<String>>(4)?.and_then(|json| serde_json::from_str(&json).ok()),
            })
        })
    }
}
