//! For each running conversation: how far its transcript has been read, and what its model has in context.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use claude_mem_core::conversation::{Cursor, Position};
use claude_mem_core::memory::{Key, Scope};
use jiff::Timestamp;
use rusqlite::params;

use crate::rows::{first_column, json_list, list};
use crate::{Result, Store};

pub struct StoredSession {
    pub id: String,
    pub scope: Scope,
    pub transcript: PathBuf,
    pub read_until: Position,
}

pub struct Sessions<'a> {
    pub(crate) store: &'a Store,
}

impl Sessions<'_> {
    pub fn touch(&self, id: &str, scope: &Scope, transcript: Option<&Path>, now: Timestamp) -> Result<()> {
        let sql = "INSERT INTO sessions (id, project, user, role, transcript, active_at) VALUES (?1, ?2, ?3, ?4, ?5, ?6)
            ON CONFLICT DO UPDATE SET project = ?2, user = ?3, role = ?4, transcript = coalesce(?5, transcript), active_at = ?6,
                has_ended = 0";
        let transcript = transcript.and_then(Path::to_str);
        self.store
            .run(sql, params![id, scope.project, scope.user, scope.role, transcript, now.as_microsecond()])
            .map(drop)
    }

    /// Whether a hook has run for it since `time`.
    pub fn is_hooked(&self, id: &str, time: Timestamp) -> Result<bool> {
        let sql = "SELECT 1 FROM sessions WHERE id = ? AND active_at > ? AND NOT has_ended";
        Ok(self.store.one(sql, params![id, time.as_microsecond()], |_| Ok(()))?.is_some())
    }

    /// That of the session which was active last, if that was after `time`.
    pub fn latest_scope(&self, time: Timestamp) -> Result<Option<Scope>> {
        let sql = "SELECT project, user, role FROM sessions WHERE active_at > ? ORDER BY active_at DESC LIMIT 1";
        self.store.one(sql, [time.as_microsecond()], |row| {
            row.try_into().map(|(project, user, role)| Scope { project, user, role })
        })
    }

    pub fn exists(&self, id: &str) -> Result<bool> {
        Ok(self.store.one("SELECT 1 FROM sessions WHERE id = ?", [id], |_| Ok(()))?.is_some())
    }

    /// No background job reads it from now on.
    pub fn forget_transcript(&self, id: &str) -> Result<()> {
        self.store.run("UPDATE sessions SET transcript = NULL WHERE id = ?", [id]).map(drop)
    }

    pub fn mark_calling(&self, id: &str) -> Result<()> {
        self.store.run("UPDATE sessions SET calling_at = active_at WHERE id = ?", [id]).map(drop)
    }

    pub fn end(&self, id: &str) -> Result<()> {
        self.store.run("UPDATE sessions SET has_ended = 1 WHERE id = ?", [id]).map(drop)
    }

    pub fn idle_since(&self, time: Timestamp) -> Result<Vec<StoredSession>> {
        let sql = "SELECT id, project, user, role, transcript, read_until FROM sessions WHERE transcript NOT NULL AND active_at < ?";
        self.store.all(sql, [time.as_microsecond()], |row| {
            let (id, project, user, role, transcript, read_until): (_, _, _, _, String, i64) = row.try_into()?;
            Ok(StoredSession {
                id,
                scope: Scope { project, user, role },
                transcript: transcript.into(),
                read_until: position(read_until),
            })
        })
    }

    /// The transcript of the session, unless it has ended. Then that of the scope's running session that was active last.
    /// For an id that no hook has seen, only a session that has called a tool after `called_since` will do.
    pub fn running_in_place_of(
        &self,
        id: &str,
        scope: &Scope,
        called_since: Timestamp,
    ) -> Result<Option<(String, PathBuf)>> {
        let sql = "SELECT id, transcript FROM sessions WHERE NOT has_ended AND transcript NOT NULL AND project = ?2
            AND user IS ?3 AND role IS ?4 AND (id = ?1 OR coalesce((SELECT has_ended FROM sessions WHERE id = ?1), calling_at > ?5))
            ORDER BY active_at DESC";
        self.store.one(sql, params![id, scope.project, scope.user, scope.role, called_since.as_microsecond()], |row| {
            Ok((row.get(0)?, row.get::<_, String>(1)?.into()))
        })
    }

    pub fn remove_idle_since(&self, time: Timestamp) -> Result<()> {
        self.store.run("DELETE FROM sessions WHERE active_at < ?", [time.as_microsecond()]).map(drop)
    }

    pub fn cursor(&self, session: &str) -> Result<Cursor> {
        let cursor = self.store.one(
            "SELECT last_turn_offset, last_turn, read_until FROM sessions WHERE id = ?",
            [session],
            |row| {
                let (start, last_turn, until) = row.try_into()?;
                Ok(Cursor { last_turn_start: position(start), last_turn, read_until: position(until) })
            },
        );
        Ok(cursor?.unwrap_or_default())
    }

    pub fn save_cursor(&self, session: &str, cursor: Cursor) -> Result<()> {
        let sql = "UPDATE sessions SET last_turn_offset = ?, last_turn = ?, read_until = ? WHERE id = ?";
        self.store
            .run(sql, params![column(cursor.last_turn_start), cursor.last_turn, column(cursor.read_until), session])
            .map(drop)
    }

    pub fn mark_seen(&self, session: &str, memory: Key, at: Position) -> Result<()> {
        let sql = "INSERT INTO seen (session, memory, offset) VALUES (?, ?, ?3) ON CONFLICT DO UPDATE SET offset = max(offset, ?3)";
        self.store.run(sql, params![session, memory, column(at)]).map(drop)
    }

    pub fn mark_compacted(&self, session: &str, at: Position) -> Result<()> {
        let sql = "UPDATE sessions SET compacted_at_offset = max(compacted_at_offset, ?) WHERE id = ?";
        self.store.run(sql, params![column(at), session]).map(drop)
    }

    /// The model has seen nothing before `at`.
    pub fn clear_context(&self, session: &str, at: Position) -> Result<()> {
        self.store.run("DELETE FROM seen WHERE session = ?", [session])?;
        self.store
            .run("UPDATE sessions SET compacted_at_offset = ? WHERE id = ?", params![column(at), session])
            .map(drop)
    }

    pub fn context(&self, session: &str) -> Result<HashSet<Key>> {
        let sql =
            "SELECT memory FROM seen JOIN sessions ON id = session WHERE session = ? AND offset >= compacted_at_offset";
        Ok(self.store.all(sql, [session], first_column)?.into_iter().collect())
    }

    pub fn set_left_out(&self, session: &str, ids: &[&String]) -> Result<()> {
        self.store.run("DELETE FROM left_out WHERE session = ?", [session])?;
        let sql = "INSERT INTO left_out SELECT ?, key FROM memories WHERE id IN (SELECT value FROM json_each(?))";
        self.store.run(sql, [session, &json_list(ids)]).map(drop)
    }

    pub fn left_out(&self, session: &str) -> Result<Vec<Key>> {
        self.store.all("SELECT memory FROM left_out WHERE session = ?", [session], first_column)
    }

    pub fn set_under_review(&self, session: &str, ids: &[&String]) -> Result<()> {
        self.store.run("UPDATE sessions SET under_review = ? WHERE id = ?", [&json_list(ids), session]).map(drop)
    }

    pub fn under_review(&self, session: &str) -> Result<Vec<String>> {
        Ok(self
            .store
            .one("SELECT under_review FROM sessions WHERE id = ?", [session], |row| list(row, 0))?
            .unwrap_or_default())
    }

    pub fn is_in_context(&self, session: &str, memory: Key) -> Result<bool> {
        let sql = "SELECT offset >= compacted_at_offset FROM seen JOIN sessions ON id = session WHERE session = ? AND memory = ?";
        Ok(self.store.one(sql, params![session, memory], first_column)?.unwrap_or(false))
    }
}

fn position(column: i64) -> Position {
    Position::from_raw(column as u64)
}

fn column(position: Position) -> i64 {
    position.into_raw() as i64
}
