use claude_mem_store as store;

use crate::error::{Cause, Failure};
use crate::lookup;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("that text has no word to look for; name the subject to forget")]
    NoSubject,
    #[error("over {0} memories match; use `claude-mem forget --about`")]
    TooMany(usize),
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
            Self::NoSubject | Self::TooMany(_) => Cause::Invalid,
        }
    }
}
