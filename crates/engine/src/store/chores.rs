//! The clocks behind what happens at most daily, and behind tidying.

use claude_mem_core::memory::{Kind, Memory};
use claude_mem_core::recall::pool::Candidate;
use jiff::{SignedDuration, Timestamp};
use rusqlite::params;

use super::memories::IN_VIEW;
use super::{Store, View, rows};
use crate::Result;

const DAY: SignedDuration = SignedDuration::from_hours(24);

impl Store {
    pub fn is_due(&self, chore: &str, now: Timestamp) -> Result<bool> {
        let done_at = self.one("SELECT done_at FROM chores WHERE name = ?", [chore], |row| rows::time(row, 0))?;
        Ok(done_at.is_none_or(|done_at| now.duration_since(done_at).abs() >= DAY))
    }

    /// Whether it was due. For a day it then is not.
    pub fn claim(&self, chore: &str, now: Timestamp) -> Result<bool> {
        let sql = "INSERT OR REPLACE INTO chores VALUES (?, ?)";
        self.write(|| Ok(self.is_due(chore, now)? && self.run(sql, params![chore, now.as_microsecond()])? > 0))
    }

    pub fn mark_used(&self, memories: &[Memory], now: Timestamp) -> Result<()> {
        for exchange in memories.iter().filter(|memory| memory.kind == Kind::Exchange) {
            self.run("UPDATE memories SET used_at = ? WHERE id = ?", params![now.as_microsecond(), exchange.id])?;
        }
        Ok(())
    }

    pub fn unused_exchanges(&self, view: &View, below_importance: f64, since: Timestamp) -> Result<Vec<Candidate>> {
        let condition = format!("{IN_VIEW} AND kind = 'exchange' AND importance < ?2 AND used_at <= ?3");
        self.select(view, &condition, params![view.ids(), below_importance, since.as_microsecond()])
    }
}
