//! Memories that a prompt or the model asked to forget, while that can still be undone. The table is `withdrawn`.

use claude_mem_core::memory::{Key, Status};
use jiff::Timestamp;
use rusqlite::params;

use crate::rows::{self, first_column};
use crate::{Result, Store};

pub struct SoftDelete {
    pub key: Key,
    pub at: Timestamp,
    pub status_before: Status,
    pub needs_confirmation: bool,
}

pub struct SoftDeletes<'a> {
    pub(crate) store: &'a Store,
}

impl SoftDeletes<'_> {
    pub fn add(&self, SoftDelete { key, at, status_before, needs_confirmation }: SoftDelete) -> Result<()> {
        let values = params![key, at.as_microsecond(), status_before.to_string(), needs_confirmation];
        self.store.run("INSERT INTO withdrawn VALUES (?, ?, ?, ?)", values).map(drop)
    }

    /// Of every user, the latest first.
    pub fn list(&self) -> Result<Vec<SoftDelete>> {
        self.select("ORDER BY at DESC", [])
    }

    pub fn get(&self, key: Key) -> Result<Option<SoftDelete>> {
        Ok(self.select("WHERE memory = ?", [key])?.pop())
    }

    fn select(&self, rest: &str, params: impl rusqlite::Params) -> Result<Vec<SoftDelete>> {
        self.store.all(
            &format!("SELECT memory, at, status_before, needs_confirmation FROM withdrawn {rest}"),
            params,
            |row| {
                let (at, status_before) = (rows::time(row, 1)?, rows::parsed(row, 2)?);
                Ok(SoftDelete { key: row.get(0)?, at, status_before, needs_confirmation: row.get(3)? })
            },
        )
    }

    pub fn remove(&self, key: Key) -> Result<()> {
        self.store.run("DELETE FROM withdrawn WHERE memory = ?", [key]).map(drop)
    }

    pub fn ids(&self) -> Result<Vec<String>> {
        self.store.all("SELECT id FROM withdrawn JOIN memories ON key = memory", [], first_column)
    }
}
