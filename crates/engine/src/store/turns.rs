//! Remembers which turns have been read, so that a replay, a fork or a second import adds nothing.

use claude_mem_core::recall::pool::Key;
use rusqlite::params;

use super::{Store, first_column};
use crate::Result;
use crate::transcript::Digest;

pub enum TurnRecord {
    New,
    /// The digests of the answer texts that have been taken from it.
    Recorded(Vec<Digest>),
    /// Nothing more may be taken from it.
    Closed,
}

impl Store {
    pub fn turn(&self, turn: &Digest) -> Result<TurnRecord> {
        Ok(match self.one("SELECT answers FROM turns WHERE key = ?", [turn], first_column::<Option<Vec<u8>>>)? {
            None => TurnRecord::New,
            Some(None) => TurnRecord::Closed,
            Some(Some(answers)) => TurnRecord::Recorded(answers.as_chunks().0.to_vec()),
        })
    }

    pub fn record_turn(&self, turn: &Digest, answers: &[Digest], memories: &[Key]) -> Result<()> {
        self.run("INSERT OR REPLACE INTO turns (key, answers) VALUES (?, ?)", params![turn, answers.as_flattened()])?;
        let link = |memory| {
            self.run("INSERT OR IGNORE INTO turn_memories (turn, memory) VALUES (?, ?)", params![turn, memory])
                .map(drop)
        };
        memories.iter().try_for_each(link)
    }

    pub fn close_turn(&self, turn: &Digest) -> Result<()> {
        self.run("INSERT OR REPLACE INTO turns (key, answers) VALUES (?, NULL)", [turn]).map(drop)
    }

    pub fn reopen_turn(&self, turn: &Digest) -> Result<()> {
        self.run("DELETE FROM turns WHERE key = ?", [turn]).map(drop)
    }

    pub(super) fn close_turns_of(&self, memory: Key) -> Result<()> {
        self.run(
            "UPDATE turns SET answers = NULL WHERE key IN (SELECT turn FROM turn_memories WHERE memory = ?)",
            [memory],
        )
        .map(drop)
    }

    pub fn memories_of_turn(&self, turn: &Digest) -> Result<Vec<Key>> {
        self.all("SELECT memory FROM turn_memories WHERE turn = ?", [turn], first_column)
    }
}
