//! Memories that a prompt asked to forget, while that can still be undone.

use claude_mem_core::memory::Status;
use claude_mem_core::recall::pool::Key;
use jiff::Timestamp;
use rusqlite::params;

use super::{Store, rows};
use crate::Result;

pub struct Withdrawn {
    pub key: Key,
    pub at: Timestamp,
    pub status_before: Status,
    pub needs_confirmation: bool,
}

impl Store {
    pub fn add_withdrawn(&self, Withdrawn { key, at, status_before, needs_confirmation }: Withdrawn) -> Result<()> {
        let values = params![key, at.as_microsecond(), status_before.to_string(), needs_confirmation];
        self.run("INSERT INTO withdrawn VALUES (?, ?, ?, ?)", values).map(drop)
    }

    /// Of every user, the latest first.
    pub fn withdrawn(&self) -> Result<Vec<Withdrawn>> {
        self.all("SELECT memory, at, status_before, needs_confirmation FROM withdrawn ORDER BY at DESC", [], |row| {
            let (at, status_before) = (rows::time(row, 1)?, rows::parsed(row, 2)?);
            Ok(Withdrawn { key: row.get(0)?, at, status_before, needs_confirmation: row.get(3)? })
        })
    }

    pub fn remove_withdrawn(&self, key: Key) -> Result<()> {
        self.run("DELETE FROM withdrawn WHERE memory = ?", [key]).map(drop)
    }
}
