//! Reads memories by the conversation or the branch that they are from.

use std::ops::RangeInclusive;

use claude_mem_core::memory::{Key, StoredMemory};
use jiff::Timestamp;
use rusqlite::params;

use crate::partitions::{IN_SCOPE, partition_of};
use crate::rows::{first_column, json_list};
use crate::{Result, ScopeFilter, Store};

/// Which conversations to list.
#[derive(Debug, Clone, Default)]
pub struct ConversationFilter {
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
    /// They edited this file or something in this folder. It may leave out folders at its start.
    pub path: Option<String>,
    /// Each of these stands somewhere in them, in any case of ASCII letters.
    pub words: Vec<String>,
}

pub struct Conversations<'a> {
    pub(crate) store: &'a Store,
}

impl Conversations<'_> {
    /// The ids of those with a turn that the filter allows, the latest first.
    pub fn list(&self, visible: &ScopeFilter, filter: &ConversationFilter, limit: usize) -> Result<Vec<String>> {
        let sql = format!(
            "SELECT conversation FROM memories
            WHERE {IN_SCOPE} AND kind IN ('exchange', 'work') AND created_at BETWEEN ?2 AND ?3 AND status = 'active'
                AND conversation NOT NULL AND (?4 IS NULL OR EXISTS (
                    SELECT 1 FROM json_each(paths) WHERE instr('/' || replace(value, '\\', '/') || '/', '/' || ?4 || '/')))
            GROUP BY conversation HAVING NOT EXISTS (SELECT 1 FROM json_each(?6) WHERE NOT EXISTS (
                SELECT 1 FROM memories AS part WHERE part.{IN_SCOPE} AND part.conversation = memories.conversation
                    AND +part.status = 'active' AND instr(lower(part.content), lower(value))))
            ORDER BY max(created_at) DESC LIMIT ?5"
        );
        let [since, until] = [filter.since.unwrap_or(Timestamp::MIN), filter.until.unwrap_or(Timestamp::MAX)]
            .map(Timestamp::as_microsecond);
        self.store.all(
            &sql,
            params![
                visible.ids(),
                since,
                until,
                filter.path,
                i64::try_from(limit).unwrap_or(-1),
                json_list(&filter.words)
            ],
            first_column,
        )
    }

    /// At most two, which is enough to tell whether the start is that of only one.
    pub fn starting_with(&self, visible: &ScopeFilter, start: &str) -> Result<Vec<String>> {
        let sql = format!(
            "SELECT DISTINCT conversation FROM memories WHERE {IN_SCOPE} AND conversation BETWEEN ?2 AND ?2 || char(0x10ffff)
            ORDER BY conversation LIMIT 2"
        );
        self.store.all(&sql, params![visible.ids(), start], first_column)
    }

    /// The active memories at these distances from one in its conversation, in their order.
    pub fn around(
        &self,
        visible: &ScopeFilter,
        of: &StoredMemory,
        reach: RangeInclusive<i64>,
    ) -> Result<Vec<StoredMemory>> {
        let condition = "shelf = ?1 AND conversation = ?2 AND position BETWEEN ?3 + ?4 AND ?3 + ?5 AND +status = 'active' ORDER BY position";
        let values = params![partition_of(of.key), of.memory.conversation, of.position, reach.start(), reach.end()];
        self.store.memories().select(visible, condition, values)
    }

    /// The conversation's records of work up to a time, the latest first.
    pub fn work_until(
        &self,
        visible: &ScopeFilter,
        conversation: &str,
        until: Timestamp,
        limit: u32,
    ) -> Result<Vec<StoredMemory>> {
        let condition = format!(
            "{IN_SCOPE} AND conversation = ?2 AND +kind = 'work' AND status = 'active' AND +created_at <= ?3 ORDER BY position DESC LIMIT ?4"
        );
        self.store.memories().select(
            visible,
            &condition,
            params![visible.ids(), conversation, until.as_microsecond(), limit],
        )
    }

    /// The files that the conversation's latest turns edited.
    pub fn edited_in(&self, visible: &ScopeFilter, conversation: &str, limit: u32) -> Result<Vec<String>> {
        let sql = format!(
            "SELECT DISTINCT value FROM (SELECT paths FROM memories WHERE {IN_SCOPE} AND conversation = ?2 ORDER BY position DESC LIMIT ?3), json_each(paths)"
        );
        self.store.all(&sql, params![visible.ids(), conversation, limit], first_column)
    }

    /// The keys and branches of the project's latest exchanges and records of work up to a time, the latest first.
    pub fn latest(&self, visible: &ScopeFilter, until: Timestamp, limit: u32) -> Result<Vec<(Key, Option<String>)>> {
        let sql = "SELECT created_at, key, branch FROM memories WHERE shelf = ? AND kind = ? AND created_at <= ? AND status = 'active'
            ORDER BY created_at DESC LIMIT ?";
        let mut found: Vec<(i64, Key, Option<String>)> = Vec::new();
        for partition in visible.partitions.iter().filter(|partition| partition.project.is_some()) {
            for kind in ["exchange", "work"] {
                found.extend(self.store.all(
                    sql,
                    params![partition.id, kind, until.as_microsecond(), limit],
                    |row| row.try_into(),
                )?);
            }
        }
        found.sort_unstable_by(|one, other| other.cmp(one));
        Ok(found.into_iter().take(limit as usize).map(|(_, key, branch)| (key, branch)).collect())
    }
}
