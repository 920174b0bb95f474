//! opencode's conversations, which are in one SQLite file. A transcript's path is that file's, and then the session's id.
//! A position is a time in milliseconds.

use std::path::Path;
use std::time::Duration;

use claude_mem_core::conversation::{Cursor, Origin, Position, Step};
use jiff::Timestamp;
use rusqlite::{Connection, OpenFlags, OptionalExtension};
use serde_json::Value;

use crate::transcript::{Entry, Error, Result, Transcript};
use crate::turns::{Said, Turns, command_steps, patched_files, text, todo_list};

pub(super) const DATABASE: &str = "opencode.db";
const LOCK_TIMEOUT: Duration = Duration::from_millis(500);

pub(super) fn now() -> Position {
    Position::from_raw(Timestamp::now().as_millisecond() as u64)
}

pub(super) fn read(path: &Path, cursor: Cursor) -> Result<Option<Transcript>> {
    let Some((file, session)) = path.parent().filter(|file| file.exists()).zip(path.file_name()) else {
        return Ok(None);
    };
    let read = || {
        let database = Connection::open_with_flags(file, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        database.busy_timeout(LOCK_TIMEOUT)?;
        entries(&database, &session.to_string_lossy(), cursor.last_turn_start)
    };
    let entries = read().map_err(|cause| Error::Unreadable { path: file.to_owned(), problem: cause.to_string() })?;
    Ok(Some(Transcript {
        was_rewritten: false,
        entries: Box::new(entries.into_iter().chain([Entry::End(now())]).map(Ok)),
    }))
}

/// Of one session, from `start` on. A subagent's session has none.
pub fn entries(database: &Connection, session: &str, start: Position) -> rusqlite::Result<Vec<Entry>> {
    let sql = "SELECT directory FROM session WHERE id = ? AND parent_id IS NULL";
    let Some(folder) = database.query_row(sql, [session], |row| row.get(0)).optional()? else { return Ok(Vec::new()) };
    let (mut turns, mut entries) = (Turns::of_agent("opencode"), Vec::new());
    turns.add(Said::Header(Origin { session: Some(session.to_owned()), folder, ..Origin::default() }), start, None);
    let mut messages = database.prepare(
        "SELECT id, time_created, data, (SELECT json_group_array(json(data) ORDER BY id) FROM part WHERE message_id = message.id)
         FROM message WHERE session_id = ? AND time_created >= ? ORDER BY time_created, id",
    )?;
    for row in messages.query_map(rusqlite::params![session, start.into_raw() as i64], |row| row.try_into())? {
        let (id, time, message, parts): (String, i64, String, String) = row?;
        let [message, parts] = [message, parts].map(|json| {
            serde_json::from_str(&claude_mem_platform::json::lenient_text(json.as_bytes())).unwrap_or_default()
        });
        let (position, at) = (Position::from_raw(time as u64), Timestamp::from_millisecond(time).ok());
        entries.extend(of_message(id, &message, &parts).into_iter().filter_map(|said| turns.add(said, position, at)));
    }
    Ok(entries.into_iter().chain(turns.finish()).collect())
}

fn of_message(id: String, message: &Value, parts: &Value) -> Vec<Said> {
    let parts =
        parts.as_array().into_iter().flatten().filter(|part| part["synthetic"] != true && part["ignored"] != true);
    let words = |part: &Value| text(&part["text"]).filter(|_| part["type"] == "text");
    if message["role"] == "user" {
        let typed = parts.filter_map(words).collect::<Vec<_>>().join("\n");
        return Vec::from_iter((!typed.is_empty()).then(|| Said::Prompt { id, text: unquoted(&typed) }));
    } else if message["summary"] == true {
        return vec![Said::Compaction];
    }
    parts
        .flat_map(|part| words(part).map(Said::Answer).into_iter().chain(steps(part).into_iter().map(Said::Step)))
        .collect()
}

fn steps(part: &Value) -> Vec<Step> {
    let (state, input) = (&part["state"], &part["state"]["input"]);
    match part["tool"].as_str().filter(|_| state["status"] == "completed") {
        Some("bash") if let Some(status) = state["metadata"]["exit"].as_i64() => {
            // The plugin may have added a block of ours.
            let output = state["output"].as_str().and_then(|output| output.split("<claude-mem>").next());
            command_steps(input["command"].as_str().unwrap_or_default(), output.unwrap_or_default(), status != 0)
        }
        Some("edit" | "write" | "multiedit") => Vec::from_iter(text(&input["filePath"]).map(Step::Edited)),
        Some("apply_patch" | "patch") => patched_files(input["patchText"].as_str().unwrap_or_default())
            .map(|path| Step::Edited(path.into()))
            .collect(),
        Some("todowrite") => Vec::from_iter(todo_list(&input["todos"], "content")),
        _ => Vec::new(),
    }
}

/// `opencode run` puts quotes around an argument that has spaces.
pub(super) fn unquoted(prompt: &str) -> String {
    let inner = prompt.trim().strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    inner
        .filter(|inner| !inner.replace("\\\"", "").contains('"'))
        .map_or_else(|| prompt.to_owned(), |inner| inner.replace("\\\"", "\""))
}
