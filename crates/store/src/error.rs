use std::io;
use std::path::{Path, PathBuf};

use claude_mem_platform::files::FileError;
use rusqlite::ErrorCode;
use strum::IntoStaticStr;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Each message names the cause and a next step.
#[derive(Debug, thiserror::Error, IntoStaticStr)]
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
    #[error("{0}")]
    ReadOnly(String),
    #[error("the store failed ({0}); run `claude-mem doctor`")]
    Sqlite(rusqlite::Error),
    #[error("the store has format {found}, but this claude-mem knows formats up to {known}; upgrade claude-mem")]
    NewerFormat { found: usize, known: usize },
    #[error(transparent)]
    File(#[from] FileError),
    #[error(
        "the change is stored, but another process is reading the store, so the old text stays in its log file until \
         that process ends"
    )]
    NotYetErased,
    #[error("this build has no encryption; build claude-mem with its `encryption` feature")]
    NoEncryption,
    #[error("the system keyring cannot be used ({0})")]
    Keyring(String),
    #[error("{0} holds something other than this store's key; choose another place")]
    KeyNotKept(String),
    #[error("the path is not valid Unicode; choose another")]
    PathNotUnicode,
    #[error("{0} {1}; choose another place")]
    BadBackupPath(PathBuf, &'static str),
    #[error(
        "{path} holds {earlier} memories, and the store only {now}; if that is right, add --yes, or choose another place"
    )]
    SmallerBackup { path: PathBuf, earlier: usize, now: usize },
    #[error("that is the store itself; name a backup")]
    BackupIsStore,
    #[error(
        "{0} is damaged, encrypted, or no backup of ours, and the store was left as it is; for an encrypted one, put \
         the key that it was made with in CLAUDE_MEM_KEY"
    )]
    UnusableBackup(PathBuf),
    #[error(
        "no memory could be rescued, so the store was left as it is. If it is encrypted, put its key in CLAUDE_MEM_KEY; \
         otherwise use `claude-mem backup --restore`, or move the file aside to start anew"
    )]
    NothingRescued,
}

impl Error {
    /// For diagnostics. Unlike the message, it cannot quote the user's text.
    pub fn name(&self) -> &'static str {
        self.into()
    }

    pub(crate) fn at(path: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| FileError::at(path)(cause).into()
    }
}

impl From<rusqlite::Error> for Error {
    fn from(cause: rusqlite::Error) -> Self {
        use ErrorCode::*;
        match cause.sqlite_error_code() {
            Some(DatabaseBusy | DatabaseLocked) => Self::Busy,
            Some(DatabaseCorrupt | NotADatabase) => Self::Damaged(cause),
            Some(ReadOnly | DiskFull | CannotOpen | PermissionDenied | SystemIoFailure) => Self::Unwritable(cause),
            _ => Self::Sqlite(cause),
        }
    }
}
