//! The vectors, their sketches, and the queue of memories that wait for theirs.

use std::collections::HashMap;

use claude_mem_core::memory::{Key, NOTE_KINDS};
use claude_mem_core::recall::rank::Meaning;
use claude_mem_core::sketch::{self, SLOT_BITS, Scan};
use claude_mem_core::vector::{self, Vector};
use jiff::Timestamp;
use rusqlite::{Row, params};

use crate::rows::{first_column, json_list};
use crate::{Result, ScopeFilter, Store};

/// A place in the queue.
#[derive(Debug, Clone, Copy)]
pub struct PendingEmbedding {
    ticket: i64,
    pub key: Key,
}

impl PendingEmbedding {
    fn from_row(row: &Row) -> rusqlite::Result<Self> {
        Ok(Self { ticket: row.get(0)?, key: row.get(1)? })
    }
}

fn vectors_in(row: &Row) -> rusqlite::Result<Vec<Vector>> {
    Ok(vector::from_bytes(row.get_ref(0)?.as_blob()?))
}

pub struct Vectors<'a> {
    pub(crate) store: &'a Store,
}

impl Vectors<'_> {
    /// Whether the stored vectors, if there are any, may be compared with those of the model `fingerprint`.
    pub fn are_from_model(&self, fingerprint: &str) -> Result<bool> {
        Ok(self.store.one("SELECT fingerprint = ? FROM vector_model", [fingerprint], first_column)?.unwrap_or(true))
    }

    /// Drops every vector and queues every memory.
    pub fn reset(&self) -> Result<()> {
        Ok(self.store.connection.execute_batch(
            "DELETE FROM vectors; DELETE FROM sketches; DELETE FROM vector_model; DELETE FROM unembedded;
             INSERT INTO unembedded (key, created_at) SELECT key, created_at FROM memories WHERE status != 'archived'",
        )?)
    }

    pub(crate) fn queue(&self, key: Key, created_at: Timestamp) -> Result<()> {
        self.store
            .run(
                "INSERT OR REPLACE INTO unembedded (key, created_at) VALUES (?, ?)",
                [key, created_at.as_microsecond()],
            )
            .map(drop)
    }

    pub(crate) fn remove(&self, key: Key) -> Result<()> {
        self.store.run("DELETE FROM unembedded WHERE key = ?", [key])?;
        if self.store.run("DELETE FROM vectors WHERE key = ?", [key])? > 0 {
            self.store.stale_sketches.borrow_mut().insert(key >> SLOT_BITS);
        }
        Ok(())
    }

    /// Lets what waits outside `visible` wait longer.
    pub fn put_first(&self, visible: &ScopeFilter) -> Result<()> {
        self.store.run("UPDATE unembedded SET goes_first = 0 WHERE goes_first", [])?;
        let sql = "UPDATE unembedded SET goes_first = 1 WHERE key BETWEEN ? AND ?";
        visible.key_ranges().try_for_each(|keys| self.store.run(sql, keys.into_inner()).map(drop))
    }

    /// In memories a second.
    pub fn pace(&self) -> Result<Option<f64>> {
        self.store.one("SELECT memories_a_second FROM embedding_pace", [], first_column)
    }

    pub fn set_pace(&self, pace: f64) -> Result<()> {
        self.store.run("INSERT OR REPLACE INTO embedding_pace VALUES (1, ?)", [pace]).map(drop)
    }

    /// Those that were put first, and of those the newest, which are the likeliest to be asked about.
    pub fn pending(&self, limit: usize) -> Result<Vec<PendingEmbedding>> {
        self.store.all(
            "SELECT ticket, key FROM unembedded ORDER BY goes_first DESC, created_at DESC LIMIT ?",
            [limit as i64],
            PendingEmbedding::from_row,
        )
    }

    pub fn pending_among(&self, keys: std::ops::RangeInclusive<Key>) -> Result<Vec<PendingEmbedding>> {
        self.store.all(
            "SELECT ticket, key FROM unembedded WHERE key BETWEEN ? AND ?",
            keys.into_inner(),
            PendingEmbedding::from_row,
        )
    }

    pub fn pending_count(&self) -> Result<usize> {
        Ok(self.store.one("SELECT count(*) FROM unembedded", [], first_column::<i64>)?.unwrap_or(0) as usize)
    }

    /// A memory that has changed or gone since it was taken from the queue is passed over.
    pub fn save(&self, fingerprint: &str, embedded: &[(PendingEmbedding, Vec<Vector>)]) -> Result<()> {
        if !self.are_from_model(fingerprint)? {
            return self.reset();
        }
        self.store
            .run("INSERT INTO vector_model SELECT ? WHERE NOT EXISTS (SELECT 1 FROM vector_model)", [fingerprint])?;

        for (queued, vectors) in embedded {
            if self.store.run("DELETE FROM unembedded WHERE ticket = ?", [queued.ticket])? > 0 && !vectors.is_empty() {
                let data: Vec<u8> = vectors.iter().flat_map(|vector| vector::to_bytes(vector)).collect();
                self.store
                    .run("INSERT OR REPLACE INTO vectors (key, data) VALUES (?, ?)", params![queued.key, data])?;
                self.store.stale_sketches.borrow_mut().insert(queued.key >> SLOT_BITS);
            }
        }
        Ok(())
    }

    pub(crate) fn rebuild_sketch(&self, block: i64) -> Result<()> {
        let keys = [block << SLOT_BITS, ((block + 1) << SLOT_BITS) - 1];
        let rows = self.store.all("SELECT data, key FROM vectors WHERE key BETWEEN ? AND ?", keys, |row| {
            Ok((row.get(1)?, vectors_in(row)?))
        })?;
        let members: Vec<(Key, Vector)> =
            rows.into_iter().flat_map(|(key, vectors)| vectors.into_iter().map(move |one| (key, one))).collect();
        match members.is_empty() {
            true => self.store.run("DELETE FROM sketches WHERE block = ?", [block]),
            false => self.store.run(
                "INSERT OR REPLACE INTO sketches (block, data) VALUES (?, ?)",
                params![block, sketch::build(&members)],
            ),
        }
        .map(drop)
    }

    pub fn of(&self, key: Key) -> Result<Vec<Vector>> {
        Ok(self.store.one("SELECT data FROM vectors WHERE key = ?", [key], vectors_in)?.unwrap_or_default())
    }

    /// Those of each of `keys` that has any. One statement is much quicker than one for each.
    pub fn of_each(&self, keys: &[Key]) -> Result<HashMap<Key, Vec<Vector>>> {
        let sql =
            "SELECT data, vectors.key FROM json_each(?) AS wanted CROSS JOIN vectors ON vectors.key = wanted.value";
        Ok(self.store.all(sql, [json_list(keys)], |row| Ok((row.get(1)?, vectors_in(row)?)))?.into_iter().collect())
    }

    /// The first vector of each note that has one.
    pub fn of_notes(&self, visible: &ScopeFilter) -> Result<Vec<(Key, Vector)>> {
        let sql = "SELECT data, key FROM memories JOIN vectors USING (key)
            WHERE shelf IN (SELECT value FROM json_each(?)) AND kind IN (SELECT value FROM json_each(?))";
        let first = |row: &Row| Ok((row.get(1)?, vectors_in(row)?.into_iter().next().unwrap_or_default()));
        self.store.all(sql, [visible.ids(), json_list(NOTE_KINDS)], first)
    }

    /// The vectors of about `size` evenly spaced memories.
    pub fn sample(&self, visible: &ScopeFilter, size: usize) -> Result<Vec<Vector>> {
        let step = (visible.partitions.iter().map(|partition| partition.keys_used).sum::<i64>() / size as i64).max(1);
        let mut sample = Vec::new();
        for partition in &visible.partitions {
            // Speakers take turns, so an even step alone could see only one of them.
            for (key, turn) in partition.keys().step_by(step as usize).zip(0..) {
                let vectors = self.of(key + turn % step.min(2))?;
                let chosen = turn as usize % vectors.len().max(1);
                sample.extend(vectors.into_iter().nth(chosen));
            }
        }
        Ok(sample)
    }

    /// The keys of about `limit` passages that seem nearest to the query, in no order.
    pub fn nearest(&self, visible: &ScopeFilter, meaning: &Meaning, limit: usize) -> Result<Vec<Key>> {
        let mut scan = Scan::new(meaning, limit);
        for partition in &visible.partitions {
            let blocks = [partition.keys().start() >> SLOT_BITS, partition.keys().end() >> SLOT_BITS];
            self.store.all("SELECT block, data FROM sketches WHERE block BETWEEN ? AND ?", blocks, |row| {
                scan.add(row.get(0)?, row.get_ref(1)?.as_blob()?);
                Ok(())
            })?;
        }
        Ok(scan.finish())
    }
}
