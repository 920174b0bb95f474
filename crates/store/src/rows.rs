//! Converts between SQLite's values and ours.

use std::error::Error;
use std::str::FromStr;

use claude_mem_core::memory::{Provenance, Scope, StoredMemory};
use jiff::Timestamp;
use rusqlite::Row;
use rusqlite::types::Type;

use crate::partitions::Partition;

/// Selects what [`stored_memory`] reads.
pub const SELECT: &str = "SELECT key, id, kind, content, source, created_at, updated_at, status, confidence, importance, \
    tags, paths, ref, conversation, speaker, topic, branch, replaced_by, position, term_count, disputed_by, guard_paths, \
    guard_commands, replaces, cites FROM memories";

/// Without its vectors.
pub fn stored_memory(row: &Row, partition: &Partition) -> rusqlite::Result<StoredMemory> {
    let owner = Scope { project: String::new(), user: partition.user.clone(), role: partition.role.clone() };
    let mut memory = owner.memory(
        row.get(1)?,
        parsed(row, 2)?,
        row.get(3)?,
        Provenance::parse(row.get_ref(4)?.as_str()?),
        time(row, 5)?,
    );
    memory.project.clone_from(&partition.project);
    memory.updated_at = time(row, 6)?;
    memory.status = parsed(row, 7)?;
    memory.confidence = parsed(row, 8)?;
    memory.importance = row.get(9)?;
    memory.tags = list(row, 10)?;
    memory.paths = list(row, 11)?;
    memory.reference = row.get(12)?;
    memory.conversation = row.get(13)?;
    memory.speaker = row.get(14)?;
    memory.topic = row.get(15)?;
    memory.branch = row.get(16)?;
    memory.replaced_by = row.get(17)?;
    memory.disputed_by = list(row, 20)?;
    memory.guard_paths = list(row, 21)?;
    memory.guard_commands = list(row, 22)?;
    memory.replaces = row.get(23)?;
    memory.cites = list(row, 24)?;
    let term_count = row.get::<_, u32>(19)? as usize;
    Ok(StoredMemory { key: row.get(0)?, memory, position: row.get(18)?, term_count, vectors: Vec::new() })
}

pub fn time(row: &Row, column: usize) -> rusqlite::Result<Timestamp> {
    Timestamp::from_microsecond(row.get(column)?).map_err(unreadable(column))
}

pub fn list<T: serde::de::DeserializeOwned>(row: &Row, column: usize) -> rusqlite::Result<Vec<T>> {
    serde_json::from_str(row.get_ref(column)?.as_str()?).map_err(unreadable(column))
}

pub fn parsed<T: FromStr<Err: Error + Send + Sync + 'static>>(row: &Row, column: usize) -> rusqlite::Result<T> {
    row.get_ref(column)?.as_str()?.parse().map_err(unreadable(column))
}

fn unreadable<E: Error + Send + Sync + 'static>(column: usize) -> impl Fn(E) -> rusqlite::Error {
    move |cause| rusqlite::Error::FromSqlConversionFailure(column, Type::Text, Box::new(cause))
}

pub fn first_column<T: rusqlite::types::FromSql>(row: &Row) -> rusqlite::Result<T> {
    row.get(0)
}

/// A list as one parameter, for `IN (SELECT value FROM json_each(?))`.
pub fn json_list(items: impl serde::Serialize) -> String {
    serde_json::json!(items).to_string()
}
