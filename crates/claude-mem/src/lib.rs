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
pub use claude_mem_core::memory::{Confidence, Kind, Memory, Metadata, Status};
pub use claude_mem_core::recall::block::Block;
pub use claude_mem_engine::programs::Added;
use claude_mem_engine::programs::{self, Call};
pub use claude_mem_engine::recall::Found;
use claude_mem_engine::{Engine, Options, settings_file};
pub use error::{Error, ErrorKind};
use serde_json::Value;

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
        self.remember_with(text, Metadata::new())
    }

    /// As [`Memories::remember`], with your own data, on which [`Memories::search_where`] and [`Memories::list`] filter.
    pub fn remember_with(&self, text: &str, metadata: Metadata) -> Result<Memory, Error> {
        self.run(programs::Remember { text: text.to_owned(), kind: None, metadata })
    }

    /// Records messages in the form of the Messages API. Turns that were added before are skipped, and the user's
    /// requests to remember or forget are carried out. `conversation` is your own id for it, if you have one.
    ///
    /// # Errors
    /// [`ErrorKind::Invalid`] if they are of another form, or have no words of the user's.
    pub fn add(&self, messages: &[Value], conversation: Option<&str>, metadata: Metadata) -> Result<Added, Error> {
        let conversation = conversation.map(str::to_owned);
        self.run(programs::Add { messages: messages.to_vec(), conversation, metadata, at: None })
    }

    /// What every conversation should start with.
    pub fn brief(&self) -> Result<Block, Error> {
        self.run(programs::Brief {})
    }

    /// The few memories that bear on `prompt`, if any do.
    pub fn recall(&self, prompt: &str) -> Result<Block, Error> {
        self.run(programs::RecallFor { prompt: prompt.to_owned() })
    }

    /// The best `limit` matches, however weak they are.
    pub fn search(&self, query: &str, limit: usize) -> Result<Vec<Found>, Error> {
        self.search_where(query, limit, Metadata::new())
    }

    /// As [`Memories::search`], among those whose metadata has each value of `filter`. A list stands for any of its items.
    pub fn search_where(&self, query: &str, limit: usize, filter: Metadata) -> Result<Vec<Found>, Error> {
        Ok(self
            .run(programs::Search { query: query.to_owned(), limit: Some(limit), kind: None, r#where: filter })?
            .memories)
    }

    /// One memory.
    ///
    /// # Errors
    /// [`ErrorKind::NotFound`] if there is none with this id.
    pub fn get(&self, id: &str) -> Result<Memory, Error> {
        self.run(programs::Get { id: id.to_owned() })
    }

    /// Those that are not archived and that `filter` allows, the newest first.
    pub fn list(&self, filter: Metadata) -> Result<Vec<Memory>, Error> {
        Ok(self.run(programs::List { limit: None, offset: 0, kind: None, r#where: filter })?.memories)
    }

    /// Replaces the text, the metadata or both. The old text is erased wherever it stands.
    ///
    /// # Errors
    /// As for [`Memories::get`] and [`Memories::remember`].
    pub fn update(&self, id: &str, text: Option<&str>, metadata: Option<Metadata>) -> Result<Memory, Error> {
        self.run(programs::Update { id: id.to_owned(), text: text.map(str::to_owned), metadata })
    }

    /// The users that have memories in the project.
    pub fn users(&self) -> Result<Vec<String>, Error> {
        Ok(self.run(programs::Users {})?.users)
    }

    /// All of the user's memories, archived ones and files too.
    pub fn export(&self) -> Result<Vec<Memory>, Error> {
        Ok(self.run(programs::Export {})?.memories)
    }

    /// Carries out the `input` of a call to Anthropic's memory tool, on the user's own files. The inner result is for the
    /// model: the tool's output, or why it refused.
    pub fn memory_tool(&self, input: Value) -> Result<Result<String, String>, Error> {
        let result = self.run(programs::MemoryTool { input })?;
        Ok(if result.is_error { Err(result.content) } else { Ok(result.content) })
    }

    /// Erases the user from the project for good, and returns how many memories they had.
    ///
    /// # Errors
    /// [`ErrorKind::Invalid`] without [`Memories::for_user`].
    pub fn forget_all(&self) -> Result<usize, Error> {
        Ok(self.run(programs::ForgetAll {})?.forgotten.len())
    }

    /// Erases a memory for good.
    ///
    /// # Errors
    /// [`ErrorKind::NotFound`] if there is none with this id.
    pub fn forget(&self, id: &str) -> Result<(), Error> {
        self.run(programs::ForgetOne { id: id.to_owned() }).map(drop)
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

    /// No worker runs beside a program, so each call that can add to the background work also does some.
    fn run<C: Call>(&self, call: C) -> Result<C::Answer, Error> {
        let answer = self.engine.programs().run(&self.scope, call).map_err(Error::new)?;
        if [programs::Add::NAME, programs::Remember::NAME, programs::MemoryTool::NAME].contains(&C::NAME) {
            self.engine.jobs().keep_up();
        }
        Ok(answer)
    }
}
