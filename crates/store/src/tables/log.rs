//! What Claude was told, and for which prompt.

use std::collections::HashSet;
use std::time::Duration;

use claude_mem_core::capture::redact::Redacted;
use claude_mem_core::memory::{Key, Scope};
use claude_mem_core::recall::block::{self, Block};
use claude_mem_core::text::measure::tokens;
use jiff::Timestamp;
use rusqlite::{Params, params};
use serde::Serialize;
use strum::{Display, EnumString};

use crate::rows::{self, json_list};
use crate::{Result, Store};

const MAX_ENTRIES: i64 = 5000;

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
    pub row: i64,
    pub at: Timestamp,
    pub conversation: String,
    pub event: LoggedEvent,
    /// Its start. `None` for a brief, and for a prompt that may not be kept.
    pub prompt: Option<String>,
    /// The file or command that a tool was about to use.
    #[serde(skip)]
    pub subject: Option<String>,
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
        let entry = self.store.connection.last_insert_rowid();
        self.set_block(entry, &block.text)?;
        self.store.run("DELETE FROM log WHERE id <= ?", [entry - MAX_ENTRIES]).map(drop)
    }

    /// For the session's latest prompt, if it was logged after `since`, and was given more than its memories.
    pub fn amend(&self, session: &str, since: Timestamp, text: &str) -> Result<()> {
        let sql = "SELECT id FROM log WHERE session = ? AND event = 'prompt' AND at >= ? ORDER BY id DESC";
        let Some(entry) = self.store.one(sql, params![session, since.as_microsecond()], rows::first_column)? else {
            return Ok(());
        };
        self.store.run("UPDATE log SET tokens = ? WHERE id = ?", [tokens(text) as i64, entry])?;
        self.set_block(entry, text)
    }

    /// A line that no erasure could reach, as that of a team's document, is not kept.
    fn set_block(&self, entry: i64, text: &str) -> Result<()> {
        let (mixed, mut linked) = (block::ids_of_open_work(text), HashSet::new());
        for id in text.lines().filter_map(block::id_on) {
            let sql = "INSERT OR REPLACE INTO log_memories SELECT key, ?, ? FROM memories WHERE id = ?";
            linked.extend((self.store.run(sql, params![entry, mixed.contains(&id), id])? > 0).then_some(id));
        }
        let kept = block::struck(text, |id| !linked.contains(id));
        self.store.run("UPDATE log SET block = ? WHERE id = ?", params![kept, entry]).map(drop)
    }

    /// What the model was given. `None` if an older version wrote the entry.
    pub fn block_of(&self, entry: &LogEntry) -> Result<Option<String>> {
        Ok(self.store.one("SELECT block FROM log WHERE id = ?", [entry.row], rows::first_column)?.flatten())
    }

    /// Takes out the memory's lines. A line for a turn can quote the rest of its conversation, so those go too.
    pub fn strike_memory(&self, memory: Key) -> Result<()> {
        let sql = "WITH own AS (SELECT * FROM memories WHERE key = ?1 AND kind IN ('exchange', 'work', 'summary', 'fix')),
            reached (key) AS (SELECT ?1
                UNION SELECT other.key FROM own CROSS JOIN memories AS other
                    ON (other.shelf, other.conversation) = (own.shelf, own.conversation)
                    WHERE other.kind IN ('exchange', 'work', 'summary')
                UNION SELECT memory FROM own CROSS JOIN log_memories
                    WHERE is_mixed AND memory BETWEEN own.shelf << 32 AND (own.shelf + 1 << 32) - 1)
        SELECT entry, memory, (SELECT id FROM memories WHERE key = memory) FROM reached CROSS JOIN log_memories ON memory = reached.key";
        if self.store.one("SELECT 1 FROM log_memories", [], |_| Ok(()))?.is_none() {
            return Ok(());
        }
        for (entry, key, id) in self.store.all(sql, [memory], |row| <(i64, Key, String)>::try_from(row))? {
            let text: Option<String> =
                self.store.one("SELECT block FROM log WHERE id = ?", [entry], rows::first_column)?;
            let rest = text.map(|text| block::struck(&text, |other| other == id));
            self.store.run("UPDATE log SET block = ? WHERE id = ?", params![rest, entry])?;
            self.store.run("DELETE FROM log_memories WHERE memory = ? AND entry = ?", [key, entry])?;
        }
        Ok(())
    }

    /// The newest first.
    pub fn latest(&self, scope: &Scope, conversation: Option<&str>, limit: usize) -> Result<Vec<LogEntry>> {
        let of_session = if conversation.is_some() { "session = ?4" } else { "?4 IS NULL" };
        let condition = &format!(
            "project IN (SELECT value FROM json_each(?1)) AND user IS ?2 AND (role IS NULL OR role = ?3)
             AND {of_session} ORDER BY id DESC LIMIT ?5"
        );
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

    /// In all of the user's projects, takes `ids` out of the entries, with the prompts that they were given for and those
    /// that `echo` them.
    pub fn purge(&self, user: Option<&str>, ids: &HashSet<&String>, echo: impl Fn(&str) -> bool) -> Result<()> {
        for entry in self.select_where("user IS ?", [user])? {
            let rest: Vec<_> = entry.memories.iter().filter(|id| !ids.contains(id)).collect();
            if rest.len() < entry.memories.len()
                || entry.prompt.as_deref().or(entry.subject.as_deref()).is_some_and(&echo)
            {
                self.store.run(
                    "UPDATE log SET prompt = NULL, memories = ? WHERE id = ?",
                    params![json_list(rest), entry.row],
                )?;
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
                let (event, text): (_, Option<String>) = (rows::parsed(row, 3)?, row.get(4)?);
                let (prompt, subject) = if event == LoggedEvent::Prompt { (text, None) } else { (None, text) };
                Ok(LogEntry {
                    row: row.get(0)?,
                    at: rows::time(row, 1)?,
                    conversation: row.get(2)?,
                    event,
                    prompt,
                    subject,
                    memories: rows::list(row, 5)?,
                    tokens: row.get(6)?,
                    milliseconds: row.get(7)?,
                })
            },
        )
    }
}
