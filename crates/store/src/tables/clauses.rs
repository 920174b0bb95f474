//! Clauses of prompts that may say how to work, kept to see whether they recur.

use claude_mem_core::memory::Key;
use claude_mem_core::notes::recurrence::SaidClause;
use claude_mem_core::vector;
use rusqlite::params;

use crate::partitions::IN_SCOPE;
use crate::rows::time;
use crate::{Result, ScopeFilter, Store};

pub struct Clauses<'a> {
    pub(crate) store: &'a Store,
}

impl Clauses<'_> {
    /// The clause's text must be a part of the exchange, which is what keeps secrets out and lets it be forgotten.
    pub fn add(&self, exchange: Key, clause: &SaidClause) -> Result<()> {
        let sql =
            "INSERT OR IGNORE INTO clauses SELECT key, ?2, ?3, ?4 FROM memories WHERE key = ?1 AND instr(content, ?2)";
        self.store.run(sql, params![exchange, clause.text, clause.chance, vector::to_bytes(&clause.vector)]).map(drop)
    }

    /// Those of exchanges that are not archived, the newest first.
    pub fn latest(&self, visible: &ScopeFilter, limit: u32) -> Result<Vec<SaidClause>> {
        let sql = format!(
            "SELECT text, chance, vector, conversation, created_at FROM clauses CROSS JOIN memories ON key = exchange
             WHERE {IN_SCOPE} AND status = 'active' AND conversation NOT NULL ORDER BY created_at DESC LIMIT ?2"
        );
        self.store.all(&sql, params![visible.ids(), limit], |row| {
            Ok(SaidClause {
                text: row.get(0)?,
                chance: row.get(1)?,
                vector: vector::from_bytes(row.get_ref(2)?.as_blob()?).concat(),
                conversation: row.get(3)?,
                at: time(row, 4)?,
            })
        })
    }

    pub(crate) fn remove_those_not_in(&self, exchange: Key, content: &str) -> Result<()> {
        self.store
            .run("DELETE FROM clauses WHERE exchange = ? AND NOT instr(?, text)", params![exchange, content])
            .map(drop)
    }
}
