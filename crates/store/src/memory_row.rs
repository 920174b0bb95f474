//! Reads a row of `memories`.

use claude_mem_core::memory::{Provenance, Scope, StoredMemory};
use rusqlite::Row;

use crate::partitions::Partition;
use crate::rows::{list, metadata, parsed, time};

/// Selects what [`read_memory`] reads.
pub const SELECT: &str = "SELECT key, id, kind, content, source, created_at, updated_at, status, confidence, importance, \
    tags, paths, ref, conversation, speaker, topic, branch, replaced_by, position, term_count, disputed_by, guard_paths, \
    guard_commands, replaces, cites, quote, metadata FROM memories";

/// Without its vectors.
pub fn read_memory(row: &Row, partition: &Partition) -> rusqlite::Result<StoredMemory> {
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
    memory.quote = row.get(25)?;
    memory.metadata = metadata(row, 26)?;
    let term_count = row.get::<_, u32>(19)? as usize;
    Ok(StoredMemory { key: row.get(0)?, memory, position: row.get(18)?, term_count, vectors: Vec::new() })
}
