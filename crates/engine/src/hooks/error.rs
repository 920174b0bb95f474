use claude_mem_store as store;

use crate::error::{Cause, Failure};
use crate::{capture, embedding};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Store(#[from] store::Error),
    #[error(transparent)]
    Capture(#[from] capture::Error),
    #[error(transparent)]
    Embedding(#[from] embedding::Error),
}

impl Failure for Error {
    fn root_cause(&self) -> Cause<'_> {
        match self {
            Self::Store(error) => error.root_cause(),
            Self::Capture(error) => error.root_cause(),
            Self::Embedding(error) => error.root_cause(),
        }
    }
}
