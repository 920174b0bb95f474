//! The conversations that have yet to hear that a note has changed.

use claude_mem_core::memory::Key;
use jiff::Timestamp;
use rusqlite::params;

use crate::rows::{first_column, json_list};
use crate::{Result, Store};

pub struct Corrections<'a> {
    pub(crate) store: &'a Store,
}

impl Corrections<'_> {
    /// For each conversation that has one of the memories `holding` its claim in context.
    pub fn add(&self, note: &str, holding: &[Key], at: Timestamp) -> Result<()> {
        let sql = "WITH holding AS (SELECT value FROM json_each(?2)) INSERT OR REPLACE INTO corrections
            SELECT session, ?1, ?3 FROM seen JOIN sessions ON id = session
                WHERE memory IN holding AND offset >= compacted_at_offset
            UNION SELECT conversation, ?1, ?3 FROM api_turn_memories JOIN api_turns ON id = turn WHERE memory IN holding
            UNION SELECT conversation, ?1, ?3 FROM api_turns WHERE brief IN (SELECT brief FROM api_brief_memories WHERE memory IN holding)
            UNION SELECT conversation, ?1, ?3 FROM memories WHERE key IN holding AND conversation GLOB 'api-*'";
        self.store.run(sql, params![note, json_list(holding), at.as_microsecond()]).map(drop)
    }

    /// The ids of the notes, the latest first.
    pub fn due(&self, conversation: &str, limit: u32) -> Result<Vec<String>> {
        let sql = "SELECT note FROM corrections WHERE conversation = ? ORDER BY at DESC LIMIT ?";
        self.store.all(sql, params![conversation, limit], first_column)
    }

    pub fn remove(&self, conversation: &str, notes: &[String]) -> Result<()> {
        let sql = "DELETE FROM corrections WHERE conversation = ? AND note = ?";
        notes.iter().try_for_each(|note| self.store.run(sql, [conversation, note]).map(drop))
    }

    pub fn remove_since(&self, conversation: &str, time: Timestamp) -> Result<()> {
        let sql = "DELETE FROM corrections WHERE conversation = ? AND at >= ?";
        self.store.run(sql, params![conversation, time.as_microsecond()]).map(drop)
    }

    pub fn remove_before(&self, time: Timestamp) -> Result<()> {
        self.store.run("DELETE FROM corrections WHERE at < ?", [time.as_microsecond()]).map(drop)
    }
}
