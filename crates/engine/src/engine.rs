//! Opens the store, and hands out the features, each with only what it needs.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use claude_mem_agents::hook::{Action, Event};
use claude_mem_core::capture::redact::{BadPattern, Redactor};
use claude_mem_core::settings::Settings;
use claude_mem_store::{self as store, Store, Timeouts};

use crate::api::Api;
use crate::browse::Browse;
use crate::capture::Capture;
use crate::changes::Changes;
use crate::clock::{Clock, SystemClock};
use crate::commands::Commands;
use crate::embedding::{Embedder, Embedding};
use crate::error::{Cause, Failure, LogFailure};
use crate::forget::Forget;
use crate::guards::Guards;
use crate::history::History;
use crate::hooks::Hooks;
use crate::import::Import;
use crate::jobs::Jobs;
use crate::lookup::Lookup;
use crate::maintenance::Maintenance;
use crate::mcp_tools::McpTools;
use crate::notes::Notes;
use crate::programs::Programs;
use crate::projects::Projects;
use crate::recall::Recall;
use crate::rules::Rules;
use crate::sessions::Sessions;
use crate::summaries::Summaries;
use crate::switches::Switches;
use crate::team::Team;
use crate::team_documents::TeamDocuments;

pub struct Options {
    /// Where the store is, or will be made.
    pub folder: PathBuf,
    pub settings: Settings,
    pub embedder: Embedder,
    pub clock: Arc<dyn Clock>,
    pub timeouts: Timeouts,
    /// The checkout that the caller works in. Without one, no note is checked against its files.
    pub repository: Option<PathBuf>,
    /// The one that is checked out there.
    pub branch: Option<String>,
    /// Whether the model that reads the blocks has our MCP tools.
    pub has_tools: bool,
    /// When the hook began, for the log.
    pub began: Option<Instant>,
    /// Why nothing may be written, if that is so.
    pub read_only: Option<String>,
}

/// Where the model is, for the store in `folder`.
pub fn models_folder(folder: &Path) -> PathBuf {
    claude_mem_embed::default_folder().unwrap_or_else(|| folder.join("models"))
}

impl Options {
    /// With the real model and clock, and timeouts that suit someone at a terminal.
    pub fn new(folder: PathBuf, settings: Settings) -> Self {
        Self {
            embedder: Embedder::with_model_in(models_folder(&folder)),
            folder,
            settings,
            clock: Arc::new(SystemClock),
            timeouts: Timeouts { lock: Duration::from_secs(30), allows_slow_upgrade: true },
            repository: None,
            branch: None,
            has_tools: false,
            began: None,
            read_only: None,
        }
    }

    pub fn with_lock_timeout(self, lock: Duration) -> Self {
        Self { timeouts: Timeouts { lock, ..self.timeouts }, ..self }
    }

    /// It also starts to embed the event's prompt, so that this overlaps with opening the store.
    pub fn for_hook(self, event: &Event) -> Self {
        let began = Some(Instant::now());
        if let Action::Prompt(prompt) = &event.action {
            self.embedder.expect(prompt);
        }
        Self { timeouts: Timeouts { lock: event.lock_timeout, allows_slow_upgrade: false }, began, ..self }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error("{0}; mend it in redaction.patterns")]
    Pattern(#[from] BadPattern),
    #[error(transparent)]
    Store(#[from] store::Error),
}

impl Failure for OpenError {
    fn root_cause(&self) -> Cause<'_> {
        match self {
            Self::Pattern(_) => Cause::Invalid,
            Self::Store(error) => error.root_cause(),
        }
    }
}

pub struct Engine {
    store: Store,
    folder: PathBuf,
    settings: Settings,
    redactor: Redactor,
    embedder: Embedder,
    clock: Arc<dyn Clock>,
    repository: Option<PathBuf>,
    branch: Option<String>,
    has_tools: bool,
    began: Option<Instant>,
}

impl Engine {
    pub fn open(options: Options) -> Result<Self, OpenError> {
        let redactor = Redactor::new(&options.settings.redaction)?;
        let store = Store::open(&options.folder, options.timeouts)?.read_only(options.read_only);
        redactor.know(store.secrets().known_in(None).or_log("read the known secrets").unwrap_or_default());
        Ok(Self {
            redactor,
            store,
            folder: options.folder,
            settings: options.settings,
            embedder: options.embedder,
            clock: options.clock,
            repository: options.repository,
            branch: options.branch,
            has_tools: options.has_tools,
            began: options.began,
        })
    }

    /// As `open`, but it keeps the connection if that still serves.
    pub fn reopened(self, options: Options) -> Result<Self, OpenError> {
        if self.settings != options.settings || self.store.should_close() {
            drop(self);
            return Self::open(options);
        }
        self.store.set_lock_timeout(options.timeouts.lock)?;
        self.redactor.know(self.store.secrets().known_in(None)?);
        Ok(Self {
            repository: options.repository,
            branch: options.branch,
            has_tools: options.has_tools,
            began: options.began,
            ..self
        })
    }

    /// Whether the store's file has been replaced, or another process waits to replace it.
    pub fn should_close(&self) -> bool {
        self.store.should_close()
    }

    /// All that `work` changes is one action: it is kept whole or not at all, and one undo takes it back.
    pub fn together<T, E: From<store::Error>>(&self, work: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
        self.store.write(work)
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn repository(&self) -> Option<&Path> {
        self.repository.as_deref()
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    pub fn embedder(&self) -> &Embedder {
        &self.embedder
    }
}

/// The features.
impl Engine {
    pub fn lookup(&self) -> Lookup<'_> {
        Lookup { store: &self.store }
    }

    pub fn switches(&self) -> Switches<'_> {
        Switches { store: &self.store }
    }

    pub fn history(&self) -> History<'_> {
        History { store: &self.store }
    }

    pub fn projects(&self) -> Projects<'_> {
        Projects { store: &self.store, clock: &*self.clock }
    }

    pub fn embedding(&self) -> Embedding<'_> {
        Embedding { store: &self.store, embedder: &self.embedder, folder: &self.folder }
    }

    pub(crate) fn changes(&self) -> Changes<'_> {
        Changes { store: &self.store, redactor: &self.redactor, clock: &*self.clock, lookup: self.lookup() }
    }

    pub fn sessions(&self) -> Sessions<'_> {
        Sessions { store: &self.store, redactor: &self.redactor, clock: &*self.clock, began: self.began }
    }

    pub(crate) fn team_documents(&self) -> TeamDocuments<'_> {
        TeamDocuments { store: &self.store, redactor: &self.redactor, embedder: &self.embedder, folder: &self.folder }
    }

    pub fn recall(&self) -> Recall<'_> {
        Recall {
            store: &self.store,
            settings: &self.settings,
            clock: &*self.clock,
            embedder: &self.embedder,
            repository: self.repository.as_deref(),
            branch: self.branch.as_deref(),
            is_replayed: false,
            has_tools: self.has_tools,
            lookup: self.lookup(),
            embedding: self.embedding(),
            sessions: self.sessions(),
            team_documents: self.team_documents(),
        }
    }

    pub(crate) fn guards(&self) -> Guards<'_> {
        Guards { store: &self.store, recall: self.recall(), repository: self.repository.as_deref() }
    }

    pub fn forget(&self) -> Forget<'_> {
        Forget {
            store: &self.store,
            settings: &self.settings,
            clock: &*self.clock,
            lookup: self.lookup(),
            changes: self.changes(),
            embedding: self.embedding(),
        }
    }

    pub fn notes(&self) -> Notes<'_> {
        Notes {
            store: &self.store,
            embedder: &self.embedder,
            settings: &self.settings,
            redactor: &self.redactor,
            clock: &*self.clock,
            lookup: self.lookup(),
            changes: self.changes(),
            embedding: self.embedding(),
            recall: self.recall(),
            forget: self.forget(),
        }
    }

    pub fn rules(&self) -> Rules<'_> {
        Rules {
            store: &self.store,
            embedder: &self.embedder,
            lookup: self.lookup(),
            recall: self.recall(),
            notes: self.notes(),
        }
    }

    pub(crate) fn capture(&self) -> Capture<'_> {
        Capture {
            store: &self.store,
            settings: &self.settings,
            redactor: &self.redactor,
            clock: &*self.clock,
            embedder: &self.embedder,
            changes: self.changes(),
            sessions: self.sessions(),
            recall: self.recall(),
            notes: self.notes(),
        }
    }

    pub(crate) fn commands(&self) -> Commands<'_> {
        Commands {
            store: &self.store,
            lookup: self.lookup(),
            redactor: &self.redactor,
            sessions: self.sessions(),
            recall: self.recall(),
            forget: self.forget(),
            notes: self.notes(),
            capture: self.capture(),
        }
    }

    pub fn hooks(&self) -> Hooks<'_> {
        Hooks {
            store: &self.store,
            clock: &*self.clock,
            embedder: &self.embedder,
            embedding: self.embedding(),
            sessions: self.sessions(),
            recall: self.recall(),
            guards: self.guards(),
            notes: self.notes(),
            capture: self.capture(),
            commands: self.commands(),
            jobs: self.jobs(),
        }
    }

    pub fn jobs(&self) -> Jobs<'_> {
        Jobs {
            embedder: &self.embedder,
            embedding: self.embedding(),
            sessions: self.sessions(),
            capture: self.capture(),
            forget: self.forget(),
            summaries: self.summaries(),
            team: self.team(),
        }
    }

    pub fn api(&self) -> Api<'_> {
        Api {
            store: &self.store,
            settings: &self.settings,
            redactor: &self.redactor,
            clock: &*self.clock,
            embedder: &self.embedder,
            lookup: self.lookup(),
            embedding: self.embedding(),
            sessions: self.sessions(),
            recall: Recall { is_replayed: true, ..self.recall() },
            forget: self.forget(),
            capture: self.capture(),
            commands: self.commands(),
        }
    }

    pub fn programs(&self) -> Programs<'_> {
        Programs {
            store: &self.store,
            redactor: &self.redactor,
            clock: &*self.clock,
            lookup: self.lookup(),
            changes: self.changes(),
            embedding: self.embedding(),
            sessions: self.sessions(),
            recall: self.recall(),
            forget: self.forget(),
            notes: self.notes(),
            capture: self.capture(),
            commands: self.commands(),
        }
    }

    pub fn mcp_tools(&self) -> McpTools<'_> {
        McpTools {
            store: &self.store,
            redactor: &self.redactor,
            embedder: &self.embedder,
            settings: &self.settings,
            clock: &*self.clock,
            lookup: self.lookup(),
            changes: self.changes(),
            recall: self.recall(),
            forget: self.forget(),
            notes: self.notes(),
        }
    }

    pub fn browse(&self) -> Browse<'_> {
        Browse { store: &self.store, recall: self.recall() }
    }

    pub fn maintenance(&self) -> Maintenance<'_> {
        Maintenance {
            store: &self.store,
            redactor: &self.redactor,
            clock: &*self.clock,
            embedder: &self.embedder,
            folder: &self.folder,
            lookup: self.lookup(),
            changes: self.changes(),
            embedding: self.embedding(),
            recall: self.recall(),
        }
    }

    pub fn summaries(&self) -> Summaries<'_> {
        Summaries {
            store: &self.store,
            settings: &self.settings,
            redactor: &self.redactor,
            clock: &*self.clock,
            folder: &self.folder,
            lookup: self.lookup(),
            changes: self.changes(),
            embedding: self.embedding(),
            forget: self.forget(),
            notes: self.notes(),
        }
    }

    pub fn team(&self) -> Team<'_> {
        Team {
            store: &self.store,
            redactor: &self.redactor,
            clock: &*self.clock,
            embedder: &self.embedder,
            folder: &self.folder,
            lookup: self.lookup(),
            changes: self.changes(),
            forget: self.forget(),
            team_documents: self.team_documents(),
        }
    }

    pub fn import(&self) -> Import<'_> {
        Import {
            store: &self.store,
            settings: &self.settings,
            redactor: &self.redactor,
            clock: &*self.clock,
            changes: self.changes(),
            projects: self.projects(),
            notes: self.notes(),
            capture: self.capture(),
        }
    }
}
