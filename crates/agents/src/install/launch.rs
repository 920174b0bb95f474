//! How an agent starts us.

use std::path::{Path, PathBuf};

use super::{Error, Result};

#[derive(Clone)]
pub struct Launch {
    pub program: String,
    /// For the MCP server.
    pub arguments: Vec<String>,
    pub environment: Vec<(&'static str, String)>,
}

impl Launch {
    /// This program, with no scope and no variables.
    pub fn plain() -> Result<Self> {
        Ok(Self { program: unicode(own_program()?)?, arguments: vec!["mcp".into()], environment: Vec::new() })
    }

    /// With the MCP server's scope, so that the two agree.
    pub(crate) fn hook_arguments(&self, agent: Option<&str>) -> Vec<String> {
        let words = ["hook"].into_iter().chain(agent.into_iter().flat_map(|name| ["--agent", name]));
        words.map(str::to_owned).chain(self.arguments.iter().skip(1).cloned()).collect()
    }

    pub fn set_folder(&mut self, variable: &'static str, folder: PathBuf) -> Result<()> {
        unicode(folder).map(|folder| self.environment.push((variable, folder)))
    }
}

/// Quoting fails only for a NUL, which no path or argument holds.
pub fn for_sh(words: &[String]) -> String {
    shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default()
}

pub fn for_powershell(words: &[String]) -> String {
    words.iter().fold("&".to_owned(), |line, word| format!("{line} '{}'", word.replace('\'', "''")))
}

fn unicode(path: PathBuf) -> Result<String> {
    path.into_os_string().into_string().map_err(|_| Error::PathNotUnicode)
}

pub fn is_our_program(program: &Path) -> bool {
    program.file_stem().is_some_and(|name| name == "claude-mem")
        || std::env::current_exe().is_ok_and(|own| own.file_name() == program.file_name())
}

/// The absolute path for agents to call. A link on the `PATH` is preferred, since it outlives an upgrade.
fn own_program() -> Result<PathBuf> {
    let running = std::env::current_exe().and_then(dunce::canonicalize).map_err(Error::OwnPath)?;
    let is_running =
        |found: &PathBuf| found.is_absolute() && dunce::canonicalize(found).is_ok_and(|real| real == running);
    Ok(which::which("claude-mem").ok().filter(is_running).unwrap_or(running))
}
