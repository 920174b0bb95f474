use claude_mem_store as store;

use crate::error::{Cause, Failure};
use crate::{forget, lookup, notes};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the user has paused recording, so nothing was stored")]
    Paused,
    #[error("a note's kind is constraint, preference, decision, fact or progress")]
    NotANoteKind,
    #[error("the user has rejected or archived this note, so it was not stored")]
    Rejected,
    #[error("{0} is a record, not a note; store a new note instead")]
    NotANote(String),
    #[error("no memory has the id {0}; search gives ids")]
    NoSuchMemory(String),
    #[error(transparent)]
    Store(#[from] store::Error),
    #[error(transparent)]
    Lookup(#[from] lookup::Error),
    #[error(transparent)]
    Notes(#[from] notes::Error),
    #[error(transparent)]
    Forget(#[from] forget::Error),
}

impl Failure for Error {
    fn root_cause(&self) -> Cause<'_> {
        match self {
            Self::Store(error) => error.root_cause(),
            Self::Lookup(error) => error.root_cause(),
            Self::Notes(error) => error.root_cause(),
            Self::Forget(error) => error.root_cause(),
            Self::NoSuchMemory(_) => Cause::NotFound,
            Self::Paused | Self::NotANoteKind | Self::Rejected | Self::NotANote(_) => Cause::Invalid,
        }
    }
}
