//! Finds a fix by the errors that it overcame.

use claude_mem_core::id::Digest;
use claude_mem_core::memory::{Key, Memory, StoredMemory};
use claude_mem_core::work::record;
use rusqlite::params;

use crate::rows::first_column;
use crate::{Result, ScopeFilter, Store};

pub struct Fixes<'a> {
    pub(crate) store: &'a Store,
}

impl Fixes<'_> {
    pub(crate) fn index(&self, key: Key, fix: &Memory) -> Result<()> {
        self.store.run("DELETE FROM fixed_errors WHERE memory = ?", [key])?;
        for (at, signature) in record::signatures(&fix.content).iter().enumerate() {
            self.store.run("INSERT OR IGNORE INTO fixed_errors VALUES (?, ?, ?)", params![signature, key, at == 0])?;
        }
        Ok(())
    }

    pub fn exist(&self) -> Result<bool> {
        Ok(self.store.one("SELECT 1 FROM fixed_errors", [], |_| Ok(()))?.is_some())
    }

    /// The latest first. With `as_cause`, only those for which it was the first error.
    pub fn of_error(&self, visible: &ScopeFilter, signature: &Digest, as_cause: bool) -> Result<Vec<StoredMemory>> {
        let sql = "SELECT memory FROM fixed_errors WHERE signature = ? AND is_cause >= ?";
        let keys: Vec<Key> = self.store.all(sql, params![signature, as_cause], first_column)?;
        let mut fixes = if keys.is_empty() { Vec::new() } else { self.store.memories().get_each(visible, &keys)? };
        fixes.sort_by_key(|fix| std::cmp::Reverse((fix.memory.created_at, fix.key)));
        Ok(fixes)
    }
}
