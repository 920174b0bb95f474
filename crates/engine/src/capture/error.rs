use claude_mem_store as store;

use crate::error::{Cause, Failure};
use crate::notes;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Store(#[from] store::Error),
    #[error(transparent)]
    Transcript(#[from] claude_mem_agents::transcript::Error),
    #[error(transparent)]
    Notes(#[from] notes::Error),
}

impl Failure for Error {
    fn root_cause(&self) -> Cause<'_> {
        match self {
            Self::Store(error) => error.root_cause(),
            Self::Transcript(error) => error.root_cause(),
            Self::Notes(error) => error.root_cause(),
        }
    }
}
