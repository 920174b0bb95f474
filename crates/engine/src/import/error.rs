use std::path::Path;

use claude_mem_platform::files::FileError;
use claude_mem_store as store;

use crate::error::{Cause, Failure};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// What is wrong with one file, and what to do about it. The other files are still read.
    #[error("{0}")]
    Unreadable(String),
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Store(#[from] store::Error),
}

impl Failure for Error {
    fn root_cause(&self) -> Cause<'_> {
        match self {
            Self::File(error) => error.root_cause(),
            Self::Store(error) => error.root_cause(),
            Self::Unreadable(_) => Cause::Invalid,
        }
    }
}

impl Error {
    pub(super) fn at(path: &Path) -> impl Fn(std::io::Error) -> Self {
        move |cause| FileError::at(path)(cause).into()
    }
}
