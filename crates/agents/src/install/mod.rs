//! What wiring claude-mem into any agent needs: careful edits of files that the agent owns.

mod config_file;
mod hook_entries;
pub(crate) mod json;
mod launch;
mod mcp_entries;
mod own_file;

use std::io;
use std::path::PathBuf;

use claude_mem_platform::files::ReplaceError;

pub use config_file::ConfigFile;
pub(crate) use config_file::{Entries, read_if_there};
pub(crate) use hook_entries::{HookEntries, Wired};
pub use launch::Launch;
pub(crate) use launch::{for_powershell, for_sh, is_our_program};
pub(crate) use mcp_entries::{JsonServer, SERVER_NAME, TomlServer};
pub(crate) use own_file::{Both, OwnFile};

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
    #[error("another program's entry is called claude-mem there")]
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

impl History {
    /// Of those paths that exist.
    pub(crate) fn of(names: [&'static str; 2], mut paths: Vec<PathBuf>) -> Self {
        paths.retain(|path| path.exists());
        Self { names, remark: "", paths }
    }
}

pub(crate) fn in_home(name: &str) -> Result<PathBuf> {
    Ok(etcetera::home_dir().map_err(|_| Error::NoHome("HOME"))?.join(name))
}

pub(crate) fn is_present(folder: Result<PathBuf>, program: &str) -> bool {
    folder.is_ok_and(|folder| folder.is_dir()) || which::which(program).is_ok()
}
