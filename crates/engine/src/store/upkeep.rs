//! Work on the file as a whole: counting, checking, rebuilding and erasing.

use std::collections::BTreeMap;

use claude_mem_core::memory::Status;
use claude_mem_core::recall::passage::index_terms;
use claude_mem_core::recall::pool::Candidate;
use serde::Serialize;

use super::shelves::View;
use super::{Store, first_column};
use crate::{Error, Result};

#[derive(Debug, Clone, Default, Serialize)]
pub struct Counts {
    pub memories: usize,
    pub by_kind: BTreeMap<String, usize>,
    pub by_status: BTreeMap<String, usize>,
    /// Global memories are under the empty name.
    #[serde(skip)]
    pub by_project: BTreeMap<String, usize>,
}

impl Store {
    pub fn counts(&self, view: &View) -> Result<Counts> {
        let mut counts = Counts::default();
        for shelf in &view.shelves {
            let sql = "SELECT kind, status, count(*) FROM memories WHERE key BETWEEN ? AND ? GROUP BY kind, status";
            for (kind, status, count) in
                self.all(sql, shelf.keys().into_inner(), |row| <(String, String, u32)>::try_from(row))?
            {
                counts.memories += count as usize;
                let project = shelf.project.clone().unwrap_or_default();
                for (totals, name) in
                    [(&mut counts.by_kind, kind), (&mut counts.by_status, status), (&mut counts.by_project, project)]
                {
                    *totals.entry(name).or_default() += count as usize;
                }
            }
        }
        Ok(counts)
    }

    pub fn is_empty(&self) -> Result<bool> {
        Ok(self.one("SELECT 1 FROM memories", [], |_| Ok(()))?.is_none())
    }

    /// What SQLite's and FTS5's own checks find wrong.
    pub fn faults(&self) -> Result<Vec<String>> {
        let mut faults: Vec<String> = self.all("PRAGMA integrity_check(5)", [], first_column)?;
        faults.retain(|finding| finding != "ok");
        // SQLite refuses to write to a file that it has found damaged.
        if !faults.is_empty() {
            return Ok(faults);
        }
        match self.run("INSERT INTO words (words) VALUES ('integrity-check')", []) {
            Err(Error::Damaged(cause)) => faults.push(format!("the word index: {cause}")),
            other => drop(other?),
        }
        Ok(faults)
    }

    /// Rebuilds the word index from the text, and queues every memory for a new vector.
    pub fn rebuild_indexes(&self) -> Result<()> {
        self.connection.execute_batch(
            "REINDEX; INSERT INTO words (words) VALUES ('delete-all'); UPDATE shelves SET indexed_memories = 0, indexed_terms = 0",
        )?;
        self.for_each(&self.view_of_all(None, None)?, |Candidate { key, memory, .. }| {
            self.index_links(key, &memory)?;
            if memory.status == Status::Archived { Ok(()) } else { self.add_words(key, &index_terms(&memory)) }
        })?;
        self.reset_vectors()
    }

    /// Rewrites the word index as one piece, which is quicker to search and holds no deleted term.
    pub fn compact_words(&self) -> Result<()> {
        self.run("INSERT INTO words (words) VALUES ('optimize')", []).map(drop)
    }

    /// Empties the write-ahead log, the last place where deleted text lingers. It waits for other processes' reads.
    pub fn scrub(&self) -> Result<()> {
        let was_blocked = self.one("PRAGMA wal_checkpoint(TRUNCATE)", [], first_column)?.unwrap_or(false);
        if was_blocked { Err(Error::NotYetErased) } else { Ok(()) }
    }
}
