//! Our entries in Claude Code's user settings. Everything else in that file stays as it is, to the byte.

mod entries;

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::{files, home};

pub struct ClaudeSettings {
    pub path: PathBuf,
    /// `None` if there is no file.
    text: Option<String>,
}

impl ClaudeSettings {
    pub fn load() -> Result<Self> {
        let path = home::claude_folder()?.join("settings.json");
        Ok(Self { text: read(&path)?, path })
    }

    /// The settings as they were before our hooks went in.
    pub fn backup_path(&self) -> PathBuf {
        self.path.with_added_extension("before-claude-mem")
    }

    /// Each event that has a hook of ours, with the program that it runs.
    pub fn wired(&self) -> Result<Vec<(String, PathBuf)>> {
        self.checked(entries::wired(self.text()))
    }

    pub fn disables_hooks(&self) -> bool {
        entries::value(self.text()).is_ok_and(|settings| settings["disableAllHooks"] == true)
    }

    /// Whether anything had to change.
    pub fn wire(&self, program: &Path) -> Result<bool> {
        let wired = self.checked(entries::with_hooks(self.text(), program))?;
        if wired == self.text() {
            return Ok(false);
        }
        if self.text.is_some() && self.wired()?.is_empty() {
            files::replace(&self.backup_path(), self.text())?;
        }
        files::replace(&self.path, &wired).map(|()| true)
    }

    /// Whether there was anything to remove.
    pub fn unwire(&self) -> Result<bool> {
        if self.wired()?.is_empty() {
            return Ok(false);
        }
        let unwired = self.checked(entries::without_hooks(self.text()))?;
        match read(&self.backup_path())? {
            // Only the backup knows whether an empty list was there before.
            Some(backup) if entries::say_the_same(&backup, &unwired) => {
                files::replace(&self.path, &backup)?;
                fs::remove_file(self.backup_path())?;
            }
            None if entries::say_the_same("{}", &unwired) && !self.path.is_symlink() => fs::remove_file(&self.path)?,
            _ => files::replace(&self.path, &unwired)?,
        }
        Ok(true)
    }

    fn text(&self) -> &str {
        self.text.as_deref().unwrap_or_default()
    }

    fn checked<T>(&self, result: Result<T>) -> Result<T> {
        result.with_context(|| format!("{} was left as it is; mend it and try again", self.path.display()))
    }
}

fn read(path: &Path) -> Result<Option<String>> {
    match fs::read_to_string(path) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
        result => result.map(Some).with_context(|| format!("cannot read {}, which was left as it is", path.display())),
    }
}

/// The absolute path for hooks to call. A link on the `PATH` is preferred, since it outlives an upgrade.
pub fn own_program() -> Result<PathBuf> {
    let running = std::env::current_exe().and_then(dunce::canonicalize).context("cannot tell where this program is")?;
    let is_running =
        |found: &PathBuf| found.is_absolute() && dunce::canonicalize(found).is_ok_and(|real| real == running);
    Ok(which::which("claude-mem").ok().filter(is_running).unwrap_or(running))
}
