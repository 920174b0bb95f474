use claude_mem_core::memory::metadata::MAX_METADATA_BYTES;
use claude_mem_store as store;

use crate::error::{Cause, Failure};
use crate::lookup;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the text is empty; give a sentence to remember")]
    EmptyText,
    #[error("a note has at most {0} characters; split it, or use `claude-mem import`")]
    TooLong(usize),
    #[error("the text holds a secret and redaction.mode is \"skip\", so nothing was stored; leave the secret out")]
    HoldsSecret,
    #[error("only a constraint can guard a path or a command; add --kind constraint")]
    GuardWithoutConstraint,
    #[error("a constraint has at most {0} guards; use a wider pattern")]
    TooManyGuards(usize),
    #[error("a note may have at most {0} tags, and a tag, topic or guard at most 1 MB; give fewer or shorter ones")]
    TooManyLabels(usize),
    #[error("metadata may have {} KB as JSON, and be 16 levels deep; keep larger data elsewhere", MAX_METADATA_BYTES >> 10)]
    TooMuchMetadata,
    #[error("importance is a number from 0 to 1")]
    BadImportance,
    #[error("only a note of this project that is not shared can be made global")]
    NotOwnNote,
    #[error("that change has been undone already, or can no longer be")]
    NotUndoable,
    #[error("a later change rests on that one; undo the later one first")]
    ChangedSince,
    #[error("a note cannot be kept over itself; give two ids")]
    SameNote,
    #[error("{0} is archived; `claude-mem restore {0}` brings it back")]
    Archived(String),
    #[error("there is no tag `{0}`; `claude-mem tag` lists them")]
    NoSuchTag(String),
    #[error("there is no tag `{tag}`; did you mean `{nearest}`?")]
    MisspeltTag { tag: String, nearest: String },
    #[error(transparent)]
    Store(#[from] store::Error),
    #[error(transparent)]
    Lookup(#[from] lookup::Error),
}

impl Failure for Error {
    fn root_cause(&self) -> Cause<'_> {
        match self {
            Self::Store(error) => error.root_cause(),
            Self::Lookup(error) => error.root_cause(),
            _ => Cause::Invalid,
        }
    }
}
