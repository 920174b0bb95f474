//! Work on the file as a whole: checking it, rebuilding its indexes, and truncating its log.

use claude_mem_core::memory::{Status, StoredMemory};
use claude_mem_core::recall::passage::index_terms;

use crate::rows::first_column;
use crate::{Error, Result, Store};

impl Store {
    /// What SQLite's and FTS5's own checks find wrong.
    pub fn integrity_errors(&self) -> Result<Vec<String>> {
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
        self.memories().for_each(&self.all_projects(None, None)?, |StoredMemory { key, memory, .. }| {
            self.memories().index_links(key, &memory)?;
            if memory.status == Status::Archived { Ok(()) } else { self.words().add(key, &index_terms(&memory)) }
        })?;
        self.vectors().reset()
    }

    /// Empties the write-ahead log, the last place where deleted text lingers. It waits for other processes' reads.
    pub fn truncate_wal(&self) -> Result<()> {
        let was_blocked = self.one("PRAGMA wal_checkpoint(TRUNCATE)", [], first_column)?.unwrap_or(false);
        if was_blocked { Err(Error::NotYetErased) } else { Ok(()) }
    }
}
