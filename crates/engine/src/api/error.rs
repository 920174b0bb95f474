use claude_mem_store as store;

use crate::error::{Cause, Failure};
use crate::{embedding, notes};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the question is empty; say what to ask")]
    EmptyQuestion,
    /// Secrets in the API's words are hidden.
    #[error("{0}")]
    NoAnswer(String),
    #[error(transparent)]
    Store(#[from] store::Error),
    #[error(transparent)]
    Notes(#[from] notes::Error),
    #[error(transparent)]
    Embedding(#[from] embedding::Error),
}

impl Failure for Error {
    fn root_cause(&self) -> Cause<'_> {
        match self {
            Self::Store(error) => error.root_cause(),
            Self::Notes(error) => error.root_cause(),
            Self::Embedding(error) => error.root_cause(),
            Self::EmptyQuestion => Cause::Invalid,
            Self::NoAnswer(_) => Cause::Llm,
        }
    }
}
