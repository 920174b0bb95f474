//! What has been condensed into what, and at what cost.

use claude_mem_core::memory::{Key, Provenance, StoredMemory};
use jiff::Timestamp;
use jiff::civil::Date;
use rusqlite::params;

use crate::partitions::IN_SCOPE;
use crate::rows::first_column;
use crate::{Result, ScopeFilter, Store};

const IS_FRESH: &str = "status = 'active' AND key NOT IN (SELECT memory FROM condensed)";

pub struct Summaries<'a> {
    pub(crate) store: &'a Store,
}

impl Summaries<'_> {
    pub(crate) fn add_citation(&self, memory: Key, cited: &str) -> Result<()> {
        self.store.run("INSERT OR IGNORE INTO citations VALUES (?, ?)", params![cited, memory]).map(drop)
    }

    pub fn citing(&self, visible: &ScopeFilter, cited: &str) -> Result<Vec<StoredMemory>> {
        self.store.memories().select(visible, "key IN (SELECT memory FROM citations WHERE cited = ?)", [cited])
    }

    pub fn mark_condensed(&self, key: Key, was_whole: bool) -> Result<()> {
        self.store.run("INSERT OR REPLACE INTO condensed VALUES (?, ?)", params![key, was_whole]).map(drop)
    }

    pub fn unmark_condensed(&self, id: &str) -> Result<()> {
        self.store.run("DELETE FROM condensed WHERE memory = (SELECT key FROM memories WHERE id = ?)", [id]).map(drop)
    }

    /// The partition and id of each conversation that has exchanges left to condense, the latest first. One whose session
    /// has been active since `quiet_since` and has not ended is left out.
    pub fn finished_conversations(&self, visible: &ScopeFilter, quiet_since: Timestamp) -> Result<Vec<(i64, String)>> {
        let sql = format!(
            "SELECT shelf, conversation FROM memories WHERE {IN_SCOPE} AND kind = 'exchange' AND {IS_FRESH} AND conversation NOT NULL
             AND conversation NOT IN (SELECT id FROM sessions WHERE active_at > ?2 AND NOT has_ended)
             GROUP BY shelf, conversation ORDER BY max(created_at) DESC"
        );
        self.store.all(&sql, params![visible.ids(), quiet_since.as_microsecond()], |row| row.try_into())
    }

    pub fn fresh_exchanges(
        &self,
        visible: &ScopeFilter,
        partition: i64,
        conversation: &str,
    ) -> Result<Vec<StoredMemory>> {
        let condition =
            format!("shelf = ? AND conversation = ? AND +kind = 'exchange' AND {IS_FRESH} ORDER BY position");
        self.store.memories().select(visible, &condition, params![partition, conversation])
    }

    /// Those of conversations, in the order of time, each with whether it is yet to go into a digest.
    pub fn list(&self, visible: &ScopeFilter) -> Result<Vec<(StoredMemory, bool)>> {
        let condition =
            format!("{IN_SCOPE} AND kind = 'summary' AND status = 'active' AND source = ?2 ORDER BY created_at");
        let is_fresh =
            |key| Ok(self.store.one("SELECT 1 FROM condensed WHERE memory = ?", [key], |_| Ok(()))?.is_none());
        let with_state = |summary: StoredMemory| is_fresh(summary.key).map(|is_fresh| (summary, is_fresh));
        self.store
            .memories()
            .select(visible, &condition, [visible.ids(), Provenance::SUMMARY.to_string()])?
            .into_iter()
            .map(with_state)
            .collect()
    }

    /// Exchanges from before `time` whose whole text went into a summary that is still in force.
    pub fn safely_summarised(&self, visible: &ScopeFilter, time: Timestamp) -> Result<Vec<StoredMemory>> {
        let condition = "key IN (SELECT memory FROM condensed WHERE was_whole) AND kind = 'exchange' AND status = 'active'
            AND updated_at <= ?1 AND EXISTS (
                SELECT 1 FROM citations JOIN memories AS summary ON summary.key = citations.memory
                WHERE cited = memories.id AND summary.source = ?2 AND summary.kind = 'summary' AND summary.status = 'active')";
        self.store.memories().select(
            visible,
            condition,
            params![time.as_microsecond(), Provenance::SUMMARY.to_string()],
        )
    }

    pub fn spent_on(&self, day: Date) -> Result<i64> {
        Ok(self.store.one("SELECT tokens FROM spending WHERE day = ?", [day.to_string()], first_column)?.unwrap_or(0))
    }

    /// Negative `tokens` give some back.
    pub fn spend(&self, day: Date, tokens: i64) -> Result<()> {
        let sql = "INSERT INTO spending VALUES (?1, ?2) ON CONFLICT DO UPDATE SET tokens = tokens + ?2";
        self.store.run(sql, params![day.to_string(), tokens]).map(drop)
    }
}
