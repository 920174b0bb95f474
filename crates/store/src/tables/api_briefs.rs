//! The briefs of API turns. Each one-shot request gets the same, so it is stored once.

use claude_mem_core::id;
use claude_mem_core::memory::Key;
use claude_mem_core::recall::block;
use rusqlite::params;

use crate::rows::{first_column, json_list};
use crate::{Result, Store};

pub(crate) struct ApiBriefs<'a> {
    pub store: &'a Store,
}

impl ApiBriefs<'_> {
    /// The row of `text`, which shows the memories `ids`.
    pub fn find_or_add(&self, text: &str, ids: &[String]) -> Result<i64> {
        let digest = id::digest(&[text]);
        if let Some(row) = self.store.one("SELECT id FROM api_briefs WHERE digest = ?", [digest], first_column)? {
            return Ok(row);
        }
        self.store.run("INSERT INTO api_briefs VALUES (NULL, ?, ?, ?)", params![digest, json_list(ids), text])?;
        let row = self.store.connection.last_insert_rowid();
        let sql =
            "INSERT INTO api_brief_memories SELECT key, ? FROM memories WHERE id IN (SELECT value FROM json_each(?))";
        self.store.run(sql, params![row, json_list(ids)]).map(|_| row)
    }

    pub fn strike(&self, memory: Key, id: &str) -> Result<()> {
        let sql = "SELECT id, text FROM api_brief_memories JOIN api_briefs ON id = brief WHERE memory = ?";
        for (row, text) in self.store.all(sql, [memory], |row| <(i64, String)>::try_from(row))? {
            let rest = block::without(&text, |other| other == id);
            self.store.run("UPDATE api_briefs SET text = ?, digest = NULL WHERE id = ?", params![rest, row])?;
        }
        Ok(())
    }

    pub fn remove_unused(&self) -> Result<()> {
        self.store
            .run("DELETE FROM api_briefs WHERE id NOT IN (SELECT brief FROM api_turns WHERE brief NOT NULL)", [])
            .map(drop)
    }
}
