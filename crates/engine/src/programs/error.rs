use claude_mem_core::memory::MAX_NAME_BYTES;
use claude_mem_store as store;

use crate::error::{Cause, Failure};
use crate::{commands, forget, lookup, notes};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the {0} must be a name of 1 to {MAX_NAME_BYTES} bytes, with no control character")]
    BadName(&'static str),
    #[error("no user is named, so nothing was erased; name the user whose memories are to go")]
    NoUser,
    #[error("there is no such call; openapi.json lists them")]
    NoSuchCall,
    #[error("{0}")]
    BadArguments(String),
    /// For the model that uses the memory tool.
    #[error("{0}")]
    Refused(String),
    #[error(transparent)]
    Store(#[from] store::Error),
    #[error(transparent)]
    Lookup(#[from] lookup::Error),
    #[error(transparent)]
    Notes(#[from] notes::Error),
    #[error(transparent)]
    Forget(#[from] forget::Error),
    #[error(transparent)]
    Commands(#[from] commands::Error),
}

impl Failure for Error {
    fn root_cause(&self) -> Cause<'_> {
        match self {
            Self::Store(error) => error.root_cause(),
            Self::Lookup(error) => error.root_cause(),
            Self::Notes(error) => error.root_cause(),
            Self::Forget(error) => error.root_cause(),
            Self::Commands(error) => error.root_cause(),
            Self::NoSuchCall => Cause::NotFound,
            Self::BadName(_) | Self::NoUser | Self::BadArguments(_) | Self::Refused(_) => Cause::Invalid,
        }
    }
}
