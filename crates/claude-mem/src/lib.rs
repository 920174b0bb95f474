//! Long-term memory for Claude, in Chinese and English.
//!
//! This opens the same store as the `claude-mem` command. It uses the model that `claude-mem setup --model-only` has
//! fetched, and without that it matches on words alone. Only [`Memories::ask`] and [`Chat::ask`] use the network.
//! Every call blocks, and any may fail with [`ErrorKind::Store`] or [`ErrorKind::Busy`].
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

mod chat;
mod error;

use std::path::Path;

pub use chat::{Answer, Chat, Claude};
use claude_mem_core::memory::Scope;
pub use claude_mem_core::memory::{Confidence, Kind, Memory, Status};
pub use claude_mem_core::recall::block::Block;
use claude_mem_engine::forget::Target;
use claude_mem_engine::notes::Note;
pub use claude_mem_engine::recall::Found;
use claude_mem_engine::{Engine, Options, settings_file};
pub use error::{Error, ErrorKind};

/// The memories of one project, and the global ones. It can move to another thread; open one for each.
pub struct Memories {
    engine: Engine,
    scope: Scope,
}

impl Memories {
    /// Opens the store in `folder`, creating it if need be. A `config.toml` in that folder applies.
    ///
    /// # Errors
    /// [`ErrorKind::Invalid`] if that file is broken.
    pub fn open(folder: impl AsRef<Path>, project: &str) -> Result<Self, Error> {
        let folder = folder.as_ref().to_owned();
        let settings = settings_file::read(&folder.join(settings_file::NAME)).map_err(Error::new)?;
        let engine = Engine::open(Options::new(folder, settings)).map_err(Error::new)?;
        engine.jobs().keep_up();
        let project = engine.projects().named(project).map_err(Error::new)?;
        Ok(Self { engine, scope: Scope { project, user: None, role: None } })
    }

    /// Acts for one of a program's users, who sees only their own memories.
    #[must_use]
    pub fn for_user(mut self, user: &str) -> Self {
        self.scope.user = Some(user.to_owned());
        self
    }

    /// Acts in a role, which sees its own memories and those with no role.
    #[must_use]
    pub fn in_role(mut self, role: &str) -> Self {
        self.scope.role = Some(role.to_owned());
        self
    }

    /// Stores a note, with its secrets hidden. A restatement returns the note that exists.
    ///
    /// # Errors
    /// [`ErrorKind::Invalid`] if the text is empty or over 20,000 characters, or holds a secret while `redaction.mode`
    /// is `skip`.
    pub fn remember(&self, text: &str) -> Result<Memory, Error> {
        let note = Note { text: text.to_owned(), ..Note::default() };
        self.engine.notes().remember(&self.scope, note).map(|remembered| remembered.memory).map_err(Error::new)
    }

    /// The few memories that bear on `prompt`, if any do.
    pub fn recall(&self, prompt: &str) -> Result<Block, Error> {
        self.engine.recall().for_prompt(&self.scope, prompt).map_err(Error::new)
    }

    /// The best `limit` matches, however weak they are.
    pub fn search(&self, query: &str, limit: usize) -> Result<Vec<Found>, Error> {
        self.engine.recall().search(&self.scope, query, limit).map_err(Error::new)
    }

    /// Erases a memory for good.
    ///
    /// # Errors
    /// [`ErrorKind::NotFound`] if there is none with this id.
    pub fn forget(&self, id: &str) -> Result<(), Error> {
        self.engine.forget().erase_target(&self.scope, Target::Ids(&[id.to_owned()])).map(drop).map_err(Error::new)
    }

    /// Asks Claude with the brief and the memories that bear on `question`, and records the turn. "Remember that …" and
    /// "Forget about …" are carried out.
    ///
    /// ```no_run
    /// let memories = claude_mem::Memories::open("memory", "shop")?;
    /// let answer = memories.ask(&claude_mem::Claude::from_env()?, "Which service do refunds go through?")?;
    /// println!("{}", answer.text);
    /// # Ok::<(), claude_mem::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`ErrorKind::Api`] if no whole answer comes, after up to four attempts; no memory has then changed.
    /// [`ErrorKind::Invalid`] if the question is empty.
    pub fn ask(&self, claude: &Claude, question: &str) -> Result<Answer, Error> {
        self.chat(claude).ask(question, |_| ())
    }

    /// Starts a conversation of several turns, whose answers are streamed.
    pub fn chat<'a>(&'a self, claude: &'a Claude) -> Chat<'a> {
        Chat::new(self, claude)
    }
}
