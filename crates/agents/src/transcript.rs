//! What an agent's transcript yields.

use std::path::PathBuf;

use claude_mem_core::conversation::{Position, Turn};
use claude_mem_platform::files::FileError;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    File(#[from] FileError),
    #[error("no line of {path} can be read ({problem}); upgrade claude-mem")]
    Unreadable { path: PathBuf, problem: String },
}

pub struct Transcript {
    /// The cursor's turn is no longer where it was, so the entries start from the beginning.
    pub was_rewritten: bool,
    pub entries: Box<dyn Iterator<Item = Result<Entry>>>,
}

#[derive(Debug)]
pub enum Entry {
    Turn(Box<Turn>),
    /// The model no longer has what came before.
    Compaction(Position),
    /// A block of ours, with the ids of its memories.
    Injection(Position, Vec<String>),
    /// The last entry.
    End(Position),
}
