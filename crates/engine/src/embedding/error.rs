use claude_mem_platform::files::FileError;
use claude_mem_store as store;

use crate::error::{Cause, Failure};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Store(#[from] store::Error),
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Model(#[from] claude_mem_embed::Error),
}

impl Failure for Error {
    fn root_cause(&self) -> Cause<'_> {
        match self {
            Self::Store(error) => error.root_cause(),
            Self::File(error) => error.root_cause(),
            Self::Model(error) => error.root_cause(),
        }
    }
}
