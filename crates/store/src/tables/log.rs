//! What Claude was told, and for which prompt.

use std::collections::HashSet;
use std::time::Duration;

use claude_mem_core::capture::redact::Redacted;
use claude_mem_core::memory::Scope;
use claude_mem_core::recall::block::Block;
use claude_mem_core::text::measure::tokens;
use jiff::Timestamp;
use rusqlite::{Params, params};
use serde::Serialize;
use strum::{Display, EnumString};

use crate::rows::{self, json_list};
use crate::{Result, Store};

const MAX_ENTRIES: i64 = 2000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Display, EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum LoggedEvent {
    Prompt,
    SessionStart,
    Subagent,
    File,
    Error,
}

#[derive(Debug, Clone, Serialize)]
pub struct LogEntry {
    #[serde(skip)]
    row: i64,
    pub at: Timestamp,
    pub conversation: String,
    pub event: LoggedEvent,
    /// Its start. `None` for a brief, and for a prompt that may not be kept.
    pub prompt: Option<String>,
    /// The ids of the memories that were injected.
    pub memories: Vec<String>,
    pub tokens: u32,
    /// How long the hook took.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub milliseconds: Option<u32>,
}

pub struct Log<'a> {
    pub(crate) store: &'a Store,
}

impl Log<'_> {
    pub fn add(
        &self,
        scope: &Scope,
        session: &str,
        event: LoggedEvent,
        prompt: Option<&Redacted<String>>,
        block: &Block,
        (at, took): (Timestamp, Option<Duration>),
    ) -> Result<()> {
        let sql = "INSERT INTO log (at, session, project, user, role, event, prompt, memories, tokens, milliseconds)
            VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
        let ids = json_list(block.memories.iter().map(|memory| &memory.id).collect::<Vec<_>>());
        let (at, prompt, tokens) =
            (at.as_microsecond(), prompt.map(|prompt| prompt.as_str()), tokens(&block.text) as i64);
        self.store.run(
            sql,
            params![
                at,
                session,
                scope.project,
                scope.user,
                scope.role,
                event.to_string(),
                prompt,
                ids,
                tokens,
                took.map(|took| took.as_millis() as u32)
            ],
        )?;
        self.store.run("DELETE FROM log WHERE id <= last_insert_rowid() - ?", [MAX_ENTRIES]).map(drop)
    }

    /// The newest first.
    pub fn latest(&self, scope: &Scope, conversation: Option<&str>, limit: usize) -> Result<Vec<LogEntry>> {
        let condition = "project IN (SELECT value FROM json_each(?1)) AND user IS ?2 AND (role IS NULL OR role = ?3)
            AND (?4 IS NULL OR session = ?4) ORDER BY id DESC LIMIT ?5";
        let names = json_list(self.store.projects().names_of(&self.store.projects().present_name(&scope.project)?)?);
        self.select_where(
            condition,
            params![names, scope.user, scope.role, conversation, limit.min(MAX_ENTRIES as usize) as i64],
        )
    }

    pub fn prompts(&self) -> Result<Vec<String>> {
        self.store.all("SELECT prompt FROM log WHERE prompt NOT NULL", [], rows::first_column)
    }

    pub fn remove_prompt(&self, prompt: &str) -> Result<()> {
        self.store.run("UPDATE log SET prompt = NULL WHERE prompt = ?", [prompt]).map(drop)
    }

    pub fn has_recent_prompt(&self, session: &str) -> Result<bool> {
        let sql = "SELECT 1 FROM log WHERE id > (SELECT max(id) FROM log) - 200 AND session = ? AND event = 'prompt' ORDER BY id DESC";
        Ok(self.store.one(sql, [session], |_| Ok(()))?.is_some())
    }

    /// In all of the user's projects, deletes the entries that name one of `ids`, and the prompts that `echo` them.
    pub fn purge(&self, user: Option<&str>, ids: &HashSet<&String>, echo: impl Fn(&str) -> bool) -> Result<()> {
        for entry in self.select_where("user IS ?", [user])? {
            if entry.memories.iter().any(|id| ids.contains(id)) {
                self.store.run("DELETE FROM log WHERE id = ?", [entry.row])?;
            } else if entry.prompt.as_deref().is_some_and(&echo) {
                self.store.run("UPDATE log SET prompt = NULL WHERE id = ?", [entry.row])?;
                self.store.leave_no_trace();
            }
        }
        Ok(())
    }

    fn select_where(&self, condition: &str, params: impl Params) -> Result<Vec<LogEntry>> {
        self.store.all(
            &format!(
                "SELECT id, at, session, event, prompt, memories, tokens, milliseconds FROM log WHERE {condition}"
            ),
            params,
            |row| {
                Ok(LogEntry {
                    row: row.get(0)?,
                    at: rows::time(row, 1)?,
                    conversation: row.get(2)?,
                    event: rows::parsed(row, 3)?,
                    prompt: row.get(4)?,
                    memories: rows::list(row, 5)?,
                    tokens: row.get(6)?,
                    milliseconds: row.get(7)?,
                })
            },
        )
    }
}
