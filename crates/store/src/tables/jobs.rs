//! When each daily job last ran. The table is `chores`.

use jiff::{SignedDuration, Timestamp};
use rusqlite::params;

use crate::{Result, Store, rows};

const DAY: SignedDuration = SignedDuration::from_hours(24);

pub struct Jobs<'a> {
    pub(crate) store: &'a Store,
}

impl Jobs<'_> {
    pub fn is_due(&self, job: &str, now: Timestamp) -> Result<bool> {
        let done_at = self.store.one("SELECT done_at FROM chores WHERE name = ?", [job], |row| rows::time(row, 0))?;
        Ok(done_at.is_none_or(|done_at| now.duration_since(done_at).abs() >= DAY))
    }

    /// Whether the job was due. If so, it is now marked as done for a day.
    pub fn claim(&self, job: &str, now: Timestamp) -> Result<bool> {
        let sql = "INSERT OR REPLACE INTO chores VALUES (?, ?)";
        self.store.write(|| Ok(self.is_due(job, now)? && self.store.run(sql, params![job, now.as_microsecond()])? > 0))
    }
}
