//! Long-term memory for Claude, in Chinese and English.
//!
//! This opens the same store as the `claude-mem` command. It makes no network request: it uses the model that
//! `claude-mem setup --model-only` has fetched, and without that it matches on words alone.
//!
//! ```
//! # let folder = tempfile::tempdir()?;
//! let memories = claude_mem::Memories::open(&folder, "shop")?;
//! let note = memories.remember("Refunds go through the ledger service.")?;
//!
//! let block = memories.recall("Which service do refunds go through?")?;
//! assert!(block.text.contains("ledger")); // Put it in front of the user's words.
//!
//! memories.forget(&note.id)?;
//! assert!(memories.search("refunds", 10)?.is_empty());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![deny(missing_docs)]

use std::fmt;
use std::path::Path;

use claude_mem_core::memory::Scope;
pub use claude_mem_core::memory::{Confidence, Kind, Memory, Status};
pub use claude_mem_core::recall::block::Block;
pub use claude_mem_engine::Found;
use claude_mem_engine::{Engine, Note, Options, settings_file};

/// The memories of one project, and the global ones.
pub struct Memories {
    engine: Engine,
    scope: Scope,
}

impl Memories {
    /// Opens the store in `folder`, creating it if need be. A `config.toml` in that folder applies.
    pub fn open(folder: impl AsRef<Path>, project: &str) -> Result<Self, Error> {
        let folder = folder.as_ref().to_owned();
        let settings = settings_file::read(&folder.join(settings_file::NAME)).map_err(Error)?;
        let engine = Engine::open(Options::new(folder, settings)).map_err(Error)?;
        let project = engine.project_named(project).map_err(Error)?;
        Ok(Self { engine, scope: Scope { project, user: None, role: None } })
    }

    /// Stores a note, with its secrets hidden. A restatement returns the note that exists.
    pub fn remember(&self, text: &str) -> Result<Memory, Error> {
        let note = Note { text: text.to_owned(), ..Note::default() };
        self.engine.remember(&self.scope, note).map(|remembered| remembered.memory).map_err(Error)
    }

    /// The few memories that bear on `prompt`, if any do.
    pub fn recall(&self, prompt: &str) -> Result<Block, Error> {
        self.engine.recall(&self.scope, prompt).map_err(Error)
    }

    /// The best `limit` matches, however weak they are.
    pub fn search(&self, query: &str, limit: usize) -> Result<Vec<Found>, Error> {
        self.engine.search(&self.scope, query, limit).map_err(Error)
    }

    /// Erases a memory for good. An unknown id is an error.
    pub fn forget(&self, id: &str) -> Result<(), Error> {
        self.engine.forget(&self.scope, &[id.to_owned()]).map(drop).map_err(Error)
    }
}

/// Its message names the cause and a next step.
#[derive(Debug)]
pub struct Error(claude_mem_engine::Error);

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

impl std::error::Error for Error {}
