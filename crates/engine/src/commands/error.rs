use claude_mem_store as store;

use crate::error::{Cause, Failure};
use crate::{capture, forget, notes};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("recording is paused; `claude-mem resume` restarts it")]
    Paused,
    #[error("one prompt can store {0} notes; use `claude-mem import`")]
    TooManyNotes(usize),
    #[error("the text is private or a secret; leave that out")]
    Private,
    #[error("answer as in `/mem:review accept 1 3 reject 2`")]
    NoAnswer,
    #[error("{0} is not on the list; `/mem:review` shows it again")]
    NotUnderReview(String),
    #[error(transparent)]
    Store(#[from] store::Error),
    #[error(transparent)]
    Notes(#[from] notes::Error),
    #[error(transparent)]
    Forget(#[from] forget::Error),
    #[error(transparent)]
    Capture(#[from] capture::Error),
}

impl Failure for Error {
    fn root_cause(&self) -> Cause<'_> {
        match self {
            Self::Store(error) => error.root_cause(),
            Self::Notes(error) => error.root_cause(),
            Self::Forget(error) => error.root_cause(),
            Self::Capture(error) => error.root_cause(),
            Self::Paused | Self::TooManyNotes(_) | Self::Private | Self::NoAnswer | Self::NotUnderReview(_) => {
                Cause::Invalid
            }
        }
    }
}
