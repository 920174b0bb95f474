//! The only code that puts steps in sequence. Front ends translate their input and call an [`Engine`].

mod answered;
mod ask;
mod assistant;
mod backup;
mod browse;
mod capture;
mod checkup;
mod choosing;
mod doubts;
mod edits;
mod embedder;
mod embedding;
mod explain;
mod forget;
mod health;
mod import;
mod notes;
mod outgoing;
mod projects;
mod recall;
mod related;
mod replay;
mod requests;
mod review;
mod search;
mod sessions;
mod spotting;
mod storing;
mod summaries;
mod tags;
mod team;
mod tidy;
mod tools;
mod withdrawal;

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use claude_mem_core::capture::redact::Redactor;
use claude_mem_core::memory::{Memory, Scope, Status};
use claude_mem_core::recall::block::Layout;
use claude_mem_core::recall::pool::Candidate;
use claude_mem_core::settings::{Budget, Settings};
use jiff::tz::TimeZone;
use jiff::{Timestamp, Unit};

use crate::store::{Filter, Patience, Store, View};
use crate::{Error, Result, platform};
pub use answered::Finished;
pub use ask::{Answer, Chat};
pub use assistant::Told;
pub use browse::{Page, Trends};
pub use edits::Change;
pub use embedder::Embedder;
pub use explain::{Explained, Explanation, Standing};
pub use health::Stats;
pub use import::{ImportEvent, ImportOptions, ImportReport};
pub use notes::{Note, Outcome, Remembered};
pub use outgoing::{Caller, Outgoing, Pending};
pub use requests::Handled;
pub use review::Finding;
pub use search::Found;
pub use sessions::{Beginning, Session};
pub use summaries::{Estimate, Summarised};
pub use tags::Tag;
pub use team::{Published, Synced, TeamStatus};
pub use tools::ToolCall;
pub use withdrawal::Withdrawal;

pub struct Options {
    /// Where the store is, or will be made.
    pub folder: PathBuf,
    pub embedder: Embedder,
    pub settings: Settings,
    pub patience: Patience,
    /// The checkout that the caller works in. Without one, no note is checked against its files.
    pub repository: Option<PathBuf>,
    /// Whether the model that reads the blocks has our MCP tools.
    pub has_tools: bool,
    /// When the hook began, for the log.
    pub began: Option<Instant>,
}

impl Options {
    /// With the usual place for models, and the patience of someone at a terminal.
    pub fn new(folder: PathBuf, settings: Settings) -> Self {
        let models = claude_mem_embed::default_folder().unwrap_or_else(|| folder.join("models"));
        Self {
            folder,
            embedder: Embedder::new(models),
            settings,
            patience: Patience { for_lock: Duration::from_secs(30), for_upgrade: true },
            repository: None,
            has_tools: false,
            began: None,
        }
    }

    /// For another process's write.
    pub fn waiting(self, for_lock: Duration) -> Self {
        Self { patience: Patience { for_lock, ..self.patience }, ..self }
    }
}

pub struct Engine {
    store: Store,
    folder: PathBuf,
    settings: Settings,
    redactor: Redactor,
    embedder: Embedder,
    repository: Option<PathBuf>,
    has_tools: bool,
    began: Option<Instant>,
}

/// To the microsecond, as the store keeps times.
fn now() -> Timestamp {
    let now = Timestamp::now();
    now.round(Unit::Microsecond).unwrap_or(now)
}

impl Engine {
    pub fn open(options: Options) -> Result<Self> {
        Ok(Self {
            redactor: Redactor::new(&options.settings.redaction)?,
            store: Store::open(&options.folder, options.patience)?,
            folder: options.folder,
            settings: options.settings,
            embedder: options.embedder,
            repository: options.repository,
            has_tools: options.has_tools,
            began: options.began,
        })
    }

    /// As [`Engine::open`], but it keeps the connection if that still serves.
    pub fn reopened(self, options: Options) -> Result<Self> {
        if self.settings != options.settings || self.should_let_go() {
            drop(self);
            return Self::open(options);
        }
        self.store.set_patience(options.patience.for_lock)?;
        Ok(Self { repository: options.repository, has_tools: options.has_tools, began: options.began, ..self })
    }

    /// Whether the store's file has been replaced, or another process waits to replace it.
    pub fn should_let_go(&self) -> bool {
        self.store.should_let_go()
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    pub fn embedder(&self) -> &Embedder {
        &self.embedder
    }

    pub fn get(&self, scope: &Scope, id: &str) -> Result<Memory> {
        Ok(self.find(scope, id)?.memory)
    }

    /// The newest first.
    pub fn list(&self, scope: &Scope, filter: &Filter) -> Result<Vec<Memory>> {
        Ok(self.store.list(&self.store.view(scope)?, filter)?.into_iter().map(|stored| stored.memory).collect())
    }

    /// Visits the scope's memories, archived ones too, in a stable order. With `everything`, those of every project,
    /// and of every user and role unless the scope names one.
    pub fn export<E: From<Error>>(
        &self,
        scope: &Scope,
        everything: bool,
        mut visit: impl FnMut(&Memory) -> Result<(), E>,
    ) -> Result<(), E> {
        self.store.read(|| self.store.for_each(&self.view_of(scope, everything)?, |stored| visit(&stored.memory)))
    }

    fn view_of(&self, scope: &Scope, everything: bool) -> Result<View> {
        match everything {
            true => self.store.view_of_all(scope.user.as_deref(), scope.role.as_deref()),
            false => self.store.view(scope),
        }
    }

    fn layout(&self, budget: Budget) -> Layout {
        Layout { budget: budget.get(), zone: TimeZone::system(), has_tools: self.has_tools }
    }

    /// `None` if another process has it. The system releases it however this one ends.
    fn try_lock(&self, name: &str) -> Result<Option<File>> {
        let path = self.folder.join(name);
        let file = platform::open_private_file(&path).map_err(Error::at(&path))?;
        Ok(file.try_lock().is_ok().then_some(file))
    }

    /// Whether Claude may be told of it.
    fn is_recallable(&self, memory: &Memory) -> bool {
        memory.status == Status::Active || memory.status == Status::Proposed && !self.settings.notes.strict
    }

    fn find(&self, scope: &Scope, id: &str) -> Result<Candidate> {
        if let Some(stored) = self.store.find(&self.store.view(scope)?, id)? {
            return Ok(stored);
        }
        team::refuse_document(id)?;
        let elsewhere =
            self.find_anywhere(scope, id)?.filter(|memory| memory.role.is_none() || memory.role == scope.role);
        Err(match elsewhere.and_then(|memory| memory.project) {
            Some(project) => Error::OtherProject { id: id.to_owned(), project },
            None => Error::NoSuchMemory(id.to_owned()),
        })
    }

    /// In any project or role of the scope's user. Another user's memory is never revealed to exist.
    fn find_anywhere(&self, scope: &Scope, id: &str) -> Result<Option<Memory>> {
        let stored = self.store.find(&self.store.view_of_all(scope.user.as_deref(), None)?, id)?;
        Ok(stored.map(|stored| stored.memory).filter(|memory| memory.user == scope.user))
    }
}
