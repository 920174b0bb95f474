use claude_mem_store as store;

use crate::error::{Cause, Failure};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0} has changed since you saw it, so nothing was done; look at it again")]
    Changed(String),
    #[error("no memory here has the id {0}; `claude-mem list` shows the ids")]
    NoSuchMemory(String),
    #[error("no conversation here, or more than one, has an id that starts with {0}; `claude-mem history` lists them")]
    NoSuchConversation(String),
    #[error("memory {id} belongs to the project {project}; add --project with that name")]
    OtherProject { id: String, project: String },
    #[error("{0} is part of a team document, which stays on the server; a search finds its text")]
    TeamDocument(String),
    #[error(transparent)]
    Store(#[from] store::Error),
}

impl Failure for Error {
    fn root_cause(&self) -> Cause<'_> {
        match self {
            Self::Store(error) => error.root_cause(),
            Self::NoSuchMemory(_) | Self::NoSuchConversation(_) | Self::OtherProject { .. } => Cause::NotFound,
            Self::TeamDocument(_) | Self::Changed(_) => Cause::Invalid,
        }
    }
}
