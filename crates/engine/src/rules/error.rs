use std::path::PathBuf;

use claude_mem_core::notes::instruction_files::BrokenSection;
use claude_mem_platform::files::{FileError, ReplaceError};
use claude_mem_store as store;

use crate::error::{Cause, Failure};
use crate::lookup;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0} is not a note in force; `claude-mem rules` lists the rules")]
    NotARule(String),
    #[error("{0} was left as it is, because it is not UTF-8; save it so and try again")]
    NotUtf8(PathBuf),
    #[error("{0} was left as it is, because {1}")]
    Section(PathBuf, BrokenSection),
    #[error(transparent)]
    Unreadable(#[from] FileError),
    #[error(transparent)]
    Unwritable(#[from] ReplaceError),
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
