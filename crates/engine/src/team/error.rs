use std::path::PathBuf;

use claude_mem_core::team::Problem;
use claude_mem_platform::files::FileError;
use claude_mem_store as store;

use crate::error::{Cause, Failure};
use crate::{import, lookup};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("you are in no team; run `claude-mem team login URL`")]
    NotLoggedIn,
    #[error("you are logged in to {url} as {user}; run `claude-mem team logout` first")]
    LoggedInElsewhere { url: String, user: String },
    #[error(
        "you are no writer in a team project called {0}; `claude-mem team status` lists yours. An admin adds one with \
         `claude-mem team project add`, and `claude-mem project link NAME` joins this folder to another"
    )]
    NoWriter(String),
    #[error("{id} cannot be shared: {why}")]
    Unshareable { id: String, why: &'static str },
    #[error("only notes can be shared, and conversations never leave this machine")]
    NotANoteKind,
    #[error("{id} is {author}'s; `claude-mem forget {id}` erases it here, and for the team if you are an admin")]
    OfTeammate { id: String, author: String },
    #[error("{0} is not shared; `claude-mem team status` shows what is")]
    NotShared(String),
    #[error("{0} is not with the team; run `claude-mem team share {0}`")]
    NotWithTeam(String),
    #[error("{0} is neither Markdown nor text; only documents can be imported")]
    NotADocument(PathBuf),
    #[error(transparent)]
    Server(#[from] Problem),
    #[error(transparent)]
    Store(#[from] store::Error),
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Model(#[from] claude_mem_embed::Error),
    #[error(transparent)]
    Lookup(#[from] lookup::Error),
    #[error(transparent)]
    Import(#[from] import::Error),
}

impl Failure for Error {
    fn root_cause(&self) -> Cause<'_> {
        match self {
            Self::Server(error) => error.root_cause(),
            Self::Store(error) => error.root_cause(),
            Self::File(error) => error.root_cause(),
            Self::Model(error) => error.root_cause(),
            Self::Lookup(error) => error.root_cause(),
            Self::Import(error) => error.root_cause(),
            _ => Cause::Invalid,
        }
    }
}
