use claude_mem_platform::files::FileError;
use claude_mem_store as store;

use crate::error::{Cause, Failure};
use crate::{llm, notes};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("summaries are off; `claude-mem config set summary.model NAME` turns them on")]
    Off,
    #[error("another summarise is running; wait for it to end")]
    AlreadyRunning,
    #[error("a summary could not be made: {0}")]
    Failed(String),
    #[error(transparent)]
    Store(#[from] store::Error),
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Llm(#[from] llm::Error),
    #[error(transparent)]
    Notes(#[from] notes::Error),
}

impl Failure for Error {
    fn root_cause(&self) -> Cause<'_> {
        match self {
            Self::Store(error) => error.root_cause(),
            Self::File(error) => error.root_cause(),
            Self::Llm(error) => error.root_cause(),
            Self::Notes(error) => error.root_cause(),
            Self::Off | Self::AlreadyRunning => Cause::Invalid,
            Self::Failed(_) => Cause::Llm,
        }
    }
}
