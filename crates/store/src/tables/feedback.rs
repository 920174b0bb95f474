//! What use has shown of memories: which the model fetched, and which the user found wrong.

use std::collections::HashMap;

use claude_mem_core::memory::Key;
use claude_mem_core::recall::pool::Feedback;

use crate::partitions::IN_SCOPE;
use crate::rows::first_column;
use crate::{Dismissal, Result, ScopeFilter, Store};

/// Of each sort, so many of the latest count.
const MAX_COUNTED: u32 = 500;

pub struct Feedbacks<'a> {
    pub(crate) store: &'a Store,
}

impl Feedbacks<'_> {
    pub fn count_fetch(&self, memory: Key) -> Result<()> {
        self.store
            .run("INSERT INTO fetches VALUES (?, 1) ON CONFLICT DO UPDATE SET count = count + 1", [memory])
            .map(drop)
    }

    /// What is wrong is worked out from the marks and the archive, so taking those back ends it.
    pub fn all(&self, visible: &ScopeFilter) -> Result<HashMap<Key, Feedback>> {
        let mut found: HashMap<Key, Feedback> = HashMap::new();
        for partition in &visible.partitions {
            let sql = format!(
                "SELECT memory, count FROM fetches WHERE memory BETWEEN ? AND ? ORDER BY memory DESC LIMIT {MAX_COUNTED}"
            );
            for (key, count) in self.store.all(&sql, partition.keys().into_inner(), |row| row.try_into())? {
                found.entry(key).or_default().fetches = count;
            }
        }
        let sql = format!(
            "SELECT memory FROM dismissals WHERE finding = ?2
            UNION ALL SELECT part.key FROM (
                SELECT shelf, created_at, conversation FROM memories INDEXED BY archived_memories
                WHERE {IN_SCOPE} AND status = 'archived' AND kind = 'exchange' AND source LIKE 'conversation:%'
                    AND key NOT IN (SELECT memory FROM withdrawn) ORDER BY key DESC LIMIT {MAX_COUNTED}
            ) AS wrong CROSS JOIN memories AS part INDEXED BY memories_by_time
                ON (part.shelf, part.kind, part.created_at) = (wrong.shelf, 'exchange', wrong.created_at)
            WHERE part.conversation = wrong.conversation"
        );
        for key in self.store.all(&sql, [visible.ids(), Dismissal::StillHolds.name()], first_column)? {
            found.entry(key).or_default().was_wrong = true;
        }
        Ok(found)
    }
}
