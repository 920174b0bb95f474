use std::io;
use std::path::{Path, PathBuf};

use claude_mem_core::capture::redact::BadPattern;
use claude_mem_core::team::Problem;
use rusqlite::ErrorCode;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Each message names the cause and a next step.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the store is locked by another process; try again in a moment")]
    Busy,
    #[error("another program keeps the store open; close it, or wait until it has finished, and try again")]
    InUse,
    #[error("the store is encrypted, and its key is not at hand: {0}. Put the key that you kept in CLAUDE_MEM_KEY")]
    NoKey(String),
    #[error(
        "the key does not open the store, which was left as it is; put the right one in CLAUDE_MEM_KEY. If it is the right \
         one, the file is damaged: run `claude-mem doctor --repair`"
    )]
    WrongKey,
    #[error("the new file failed its check ({0}), so the store was left as it is; run `claude-mem doctor --repair`")]
    Unverified(String),
    #[error("the store is being upgraded to this version's format in the background; try again in a moment")]
    OlderFormat,
    #[error(
        "the store is damaged, or is not one of ours ({0}); it was left as it is. Run `claude-mem doctor --repair`, or \
         `claude-mem backup --restore`. If it is encrypted, put its key in CLAUDE_MEM_KEY"
    )]
    Damaged(rusqlite::Error),
    #[error("the store cannot be written ({0}); check the free space and the permissions of its folder")]
    Unwritable(rusqlite::Error),
    #[error("the store failed ({0}); run `claude-mem doctor`")]
    Store(rusqlite::Error),
    #[error("the store has format {found}, but this claude-mem knows formats up to {known}; upgrade claude-mem")]
    NewerFormat { found: usize, known: usize },
    #[error("cannot use {path}: {cause}; check the path and its permissions")]
    Io { path: PathBuf, cause: io::Error },
    #[error(transparent)]
    Model(#[from] claude_mem_embed::Error),
    #[error("{0}; mend it in redaction.patterns")]
    Pattern(#[from] BadPattern),
    #[error("no memory here has the id {0}; `claude-mem list` shows the ids")]
    NoSuchMemory(String),
    #[error("memory {id} belongs to the project {project}; add --project with that name")]
    OtherProject { id: String, project: String },
    #[error("the text holds a secret and redaction.mode is \"skip\", so nothing was stored; leave the secret out")]
    HoldsSecret,
    #[error(
        "the change is stored, but another process is reading the store, so the old text stays in its log file until \
         that process ends"
    )]
    NotYetErased,
    /// A language model could not be reached, or refused. Secrets in its words are hidden.
    #[error("{0}")]
    Api(String),
    /// A team server refused, or could not be reached.
    #[error("{}", .0.message)]
    Team(Problem),
    /// The caller's input cannot be used as it is.
    #[error("{0}")]
    Invalid(String),
}

impl Error {
    pub fn at(path: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| Self::Io { path: path.to_owned(), cause }
    }
}

impl From<rusqlite::Error> for Error {
    fn from(cause: rusqlite::Error) -> Self {
        use ErrorCode::*;
        match cause.sqlite_error_code() {
            Some(DatabaseBusy | DatabaseLocked) => Self::Busy,
            Some(DatabaseCorrupt | NotADatabase) => Self::Damaged(cause),
            Some(ReadOnly | DiskFull | CannotOpen | PermissionDenied | SystemIoFailure) => Self::Unwritable(cause),
            _ => Self::Store(cause),
        }
    }
}
