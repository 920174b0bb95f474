use std::fmt;

use claude_mem_engine::{AnyError, Cause};
use claude_mem_store::Error::{Busy, InUse, NotYetErased};

/// Its message names the cause and a next step, and [`Error::kind`] tells a program what to do.
#[derive(Debug)]
pub struct Error(AnyError);

/// What sort of thing went wrong.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// An argument, a setting or an environment variable cannot be used as it is.
    Invalid,
    /// No memory in this scope has the id.
    NotFound,
    /// Another process kept the store locked. Try again.
    Busy,
    /// The store cannot be read or written, is of a newer format, or is encrypted and its key is not at hand.
    Store,
    /// The Claude API could not be reached, refused the request, or broke off its answer.
    Api,
}

impl Error {
    pub(crate) fn new(error: impl Into<AnyError>) -> Self {
        Self(error.into())
    }

    /// What sort of thing went wrong.
    pub fn kind(&self) -> ErrorKind {
        match self.0.root_cause() {
            Cause::Invalid => ErrorKind::Invalid,
            Cause::NotFound => ErrorKind::NotFound,
            Cause::Store(Busy | InUse | NotYetErased) => ErrorKind::Busy,
            Cause::Llm => ErrorKind::Api,
            Cause::Store(_) | Cause::File | Cause::Model | Cause::TeamServer => ErrorKind::Store,
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

impl std::error::Error for Error {}
