//! What wiring claude-mem into any agent needs: careful edits of files that the agent owns.

mod config_file;
pub(crate) mod json;
mod launch;
mod mcp_entries;

use std::io;
use std::path::PathBuf;

use claude_mem_platform::files::ReplaceError;

pub(crate) use config_file::{ConfigFile, Entries, read_if_there};
pub use launch::Launch;
pub(crate) use launch::is_our_program;
pub(crate) use mcp_entries::{JsonServer, SERVER_NAME, TomlServer};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("there is no home folder; set {0}")]
    NoHome(&'static str),
    #[error("cannot tell where this program is: {0}")]
    OwnPath(io::Error),
    #[error("a path of ours is not Unicode; move it")]
    PathNotUnicode,
    #[error("cannot read {0}, which was left as it is: {1}")]
    Unreadable(PathBuf, io::Error),
    #[error("cannot remove {0}; check its folder's permissions: {1}")]
    Unremovable(PathBuf, io::Error),
    #[error(transparent)]
    Unwritable(#[from] ReplaceError),
    #[error("{0} was left as it is; mend it and try again: {1}")]
    Malformed(PathBuf, Malformed),
}

/// What is wrong with the text of an agent's file.
#[derive(Debug, thiserror::Error)]
pub enum Malformed {
    #[error("it is not valid JSON: {0}")]
    Json(String),
    #[error("it is not valid TOML: {0}")]
    Toml(#[from] toml_edit::TomlError),
    #[error("it is not a JSON object")]
    NoObject,
    #[error("its `{0}` is not {1}")]
    WrongType(String, &'static str),
    #[error("another program's server is called claude-mem there")]
    NameTaken,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Hooks,
    McpServer,
    SlashCommands,
}

/// A part that was installed or removed.
pub struct Changed {
    pub part: Part,
    pub path: PathBuf,
    /// The file as it was, if a copy was made just now.
    pub backup: Option<PathBuf>,
}

/// How an agent is wired up, in a sentence that ends with the next step if there is one.
pub enum Wiring {
    Working(String),
    Incomplete(String),
    Broken(String),
}

/// Something of an agent's that can be imported.
pub struct History {
    /// What one of its files is called, and what several are.
    pub names: [&'static str; 2],
    /// It follows the question whether to import them.
    pub remark: &'static str,
    pub paths: Vec<PathBuf>,
}
