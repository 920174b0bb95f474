//! Remembers which turns have been read, so that a replay, a fork or a second import adds nothing.

use claude_mem_core::id::{self, Digest};
use claude_mem_core::memory::Key;
use rusqlite::params;

use crate::rows::first_column;
use crate::{Result, Store};

pub enum TurnRecord {
    New,
    /// The digests of the answer texts that have been taken from it.
    Recorded(Vec<Digest>),
    /// Nothing more may be taken from it.
    Closed,
}

pub struct Turns<'a> {
    pub(crate) store: &'a Store,
}

impl Turns<'_> {
    pub fn get(&self, turn: &Digest) -> Result<TurnRecord> {
        Ok(
            match self.store.one("SELECT answers FROM turns WHERE key = ?", [turn], first_column::<Option<Vec<u8>>>)? {
                None => TurnRecord::New,
                Some(None) => TurnRecord::Closed,
                Some(Some(answers)) => TurnRecord::Recorded(answers.as_chunks().0.to_vec()),
            },
        )
    }

    pub fn record(&self, turn: &Digest, answers: &[Digest], memories: &[Key]) -> Result<()> {
        self.store
            .run("INSERT OR REPLACE INTO turns (key, answers) VALUES (?, ?)", params![turn, answers.as_flattened()])?;
        let link = |memory| {
            self.store
                .run("INSERT OR IGNORE INTO turn_memories (turn, memory) VALUES (?, ?)", params![turn, memory])
                .map(drop)
        };
        memories.iter().try_for_each(link)
    }

    pub fn close(&self, turn: &Digest) -> Result<()> {
        self.store.run("INSERT OR REPLACE INTO turns (key, answers) VALUES (?, NULL)", [turn]).map(drop)
    }

    pub fn reopen(&self, turn: &Digest) -> Result<()> {
        self.store.run("DELETE FROM turns WHERE key = ?", [turn]).map(drop)
    }

    pub fn close_those_of(&self, memory: Key) -> Result<()> {
        self.store
            .run(
                "UPDATE turns SET answers = NULL WHERE key IN (SELECT turn FROM turn_memories WHERE memory = ?)",
                [memory],
            )
            .map(drop)
    }

    /// Notes that something of the conversation is not to be kept, so that no title or summary of the whole is.
    pub fn mark_gap(&self, conversation: &str) -> Result<()> {
        self.close(&id::digest(&["gap in", conversation]))
    }

    pub fn has_gaps(&self, conversation: &str) -> Result<bool> {
        Ok(matches!(self.get(&id::digest(&["gap in", conversation]))?, TurnRecord::Closed))
    }

    pub fn memories_of(&self, turn: &Digest) -> Result<Vec<Key>> {
        self.store.all("SELECT memory FROM turn_memories WHERE turn = ?", [turn], first_column)
    }
}
