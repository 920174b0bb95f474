//! For each running conversation: how far its transcript has been read, and what its model has in context.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use claude_mem_core::memory::Scope;
use claude_mem_core::recall::pool::Key;
use jiff::Timestamp;
use rusqlite::params;

use super::{Store, first_column};
use crate::Result;
use crate::transcript::Digest;

/// Reading goes on from the start of the last turn, since that one may still grow.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Cursor {
    pub last_turn_offset: u64,
    /// If another turn stands at the offset, the file was rewritten.
    pub last_turn: Option<Digest>,
    pub read_until: u64,
}

pub struct StoredSession {
    pub id: String,
    pub scope: Scope,
    pub transcript: PathBuf,
    pub read_until: u64,
}

impl Store {
    pub fn touch_session(&self, id: &str, scope: &Scope, transcript: Option<&Path>, now: Timestamp) -> Result<()> {
        let sql = "INSERT INTO sessions (id, project, user, role, transcript, active_at) VALUES (?1, ?2, ?3, ?4, ?5, ?6)
            ON CONFLICT DO UPDATE SET project = ?2, user = ?3, role = ?4, transcript = coalesce(?5, transcript), active_at = ?6,
                has_ended = 0";
        let transcript = transcript.and_then(Path::to_str);
        self.run(sql, params![id, scope.project, scope.user, scope.role, transcript, now.as_microsecond()]).map(drop)
    }

    /// Whether a hook has run for it since `time`.
    pub fn is_hooked(&self, id: &str, time: Timestamp) -> Result<bool> {
        let sql = "SELECT 1 FROM sessions WHERE id = ? AND active_at > ? AND NOT has_ended";
        Ok(self.one(sql, params![id, time.as_microsecond()], |_| Ok(()))?.is_some())
    }

    pub fn end_session(&self, id: &str) -> Result<()> {
        self.run("UPDATE sessions SET has_ended = 1 WHERE id = ?", [id]).map(drop)
    }

    pub fn sessions_idle_since(&self, time: Timestamp) -> Result<Vec<StoredSession>> {
        let sql = "SELECT id, project, user, role, transcript, read_until FROM sessions WHERE transcript NOT NULL AND active_at < ?";
        self.all(sql, [time.as_microsecond()], |row| {
            let (id, project, user, role, transcript, read_until): (_, _, _, _, String, i64) = row.try_into()?;
            Ok(StoredSession {
                id,
                scope: Scope { project, user, role },
                transcript: transcript.into(),
                read_until: read_until as u64,
            })
        })
    }

    pub fn drop_sessions_idle_since(&self, time: Timestamp) -> Result<()> {
        self.run("DELETE FROM sessions WHERE active_at < ?", [time.as_microsecond()]).map(drop)
    }

    pub fn cursor(&self, session: &str) -> Result<Cursor> {
        let cursor =
            self.one("SELECT last_turn_offset, last_turn, read_until FROM sessions WHERE id = ?", [session], |row| {
                let (offset, last_turn, until): (i64, _, i64) = row.try_into()?;
                Ok(Cursor { last_turn_offset: offset as u64, last_turn, read_until: until as u64 })
            });
        Ok(cursor?.unwrap_or_default())
    }

    pub fn save_cursor(&self, session: &str, cursor: Cursor) -> Result<()> {
        let sql = "UPDATE sessions SET last_turn_offset = ?, last_turn = ?, read_until = ? WHERE id = ?";
        self.run(sql, params![cursor.last_turn_offset as i64, cursor.last_turn, cursor.read_until as i64, session])
            .map(drop)
    }

    pub fn mark_seen(&self, session: &str, memory: Key, offset: u64) -> Result<()> {
        let sql = "INSERT INTO seen (session, memory, offset) VALUES (?, ?, ?3) ON CONFLICT DO UPDATE SET offset = max(offset, ?3)";
        self.run(sql, params![session, memory, offset as i64]).map(drop)
    }

    pub fn mark_compacted(&self, session: &str, offset: u64) -> Result<()> {
        let sql = "UPDATE sessions SET compacted_at_offset = max(compacted_at_offset, ?) WHERE id = ?";
        self.run(sql, params![offset as i64, session]).map(drop)
    }

    /// The model has seen nothing before `offset`.
    pub fn clear_context(&self, session: &str, offset: u64) -> Result<()> {
        self.run("DELETE FROM seen WHERE session = ?", [session])?;
        self.run("UPDATE sessions SET compacted_at_offset = ? WHERE id = ?", params![offset as i64, session]).map(drop)
    }

    pub fn context(&self, session: &str) -> Result<HashSet<Key>> {
        let sql =
            "SELECT memory FROM seen JOIN sessions ON id = session WHERE session = ? AND offset >= compacted_at_offset";
        Ok(self.all(sql, [session], first_column)?.into_iter().collect())
    }

    pub fn is_in_context(&self, session: &str, memory: Key) -> Result<bool> {
        let sql = "SELECT offset >= compacted_at_offset FROM seen JOIN sessions ON id = session WHERE session = ? AND memory = ?";
        Ok(self.one(sql, params![session, memory], first_column)?.unwrap_or(false))
    }
}
