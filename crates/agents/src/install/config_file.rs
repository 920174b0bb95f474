//! Our entries in a file that an agent owns. Everything else in it stays as it is.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use claude_mem_platform::files;

use super::{Changed, Error, Launch, Malformed, Part, Result, Wiring};

/// How one part of ours stands in the text of one sort of file.
pub trait Entries {
    fn part(&self) -> Part;
    fn are_in(&self, text: &str) -> Result<bool, Malformed>;
    fn added_to(&self, text: &str, launch: &Launch) -> Result<String, Malformed>;
    fn removed_from(&self, text: &str) -> Result<String, Malformed>;
}

pub struct ConfigFile {
    pub path: PathBuf,
    entries: &'static dyn Entries,
    /// `None` if there is no file.
    text: Option<String>,
}

impl ConfigFile {
    pub fn load(path: PathBuf, entries: &'static dyn Entries) -> Result<Self> {
        Ok(Self { text: read_if_there(&path)?, path, entries })
    }

    pub fn text(&self) -> &str {
        self.text.as_deref().unwrap_or_default()
    }

    pub fn has_ours(&self) -> Result<bool> {
        self.checked(self.entries.are_in(self.text()))
    }

    pub fn install(&self, launch: &Launch) -> Result<Changed> {
        let wired = self.checked(self.entries.added_to(self.text(), launch))?;
        let backup = (self.text.is_some() && !self.has_ours()?).then(|| self.backup_path());
        if let Some(backup) = &backup {
            files::replace(backup, self.text())?;
        }
        if wired != self.text() {
            files::replace(&self.path, &wired)?;
        }
        Ok(Changed { part: self.entries.part(), path: self.path.clone(), backup })
    }

    /// `None` if there was nothing to remove.
    pub fn uninstall(&self) -> Result<Option<Changed>> {
        // A broken file of an agent that we never touched is none of our business.
        if !self.has_ours().or_else(|error| if self.text().contains("claude-mem") { Err(error) } else { Ok(false) })? {
            return Ok(None);
        }
        let (unwired, launch) = (self.checked(self.entries.removed_from(self.text()))?, Launch::plain()?);
        let is_unchanged_since = |before: &str| {
            let there_and_back =
                self.entries.added_to(before, &launch).and_then(|wired| self.entries.removed_from(&wired));
            there_and_back.is_ok_and(|text| text == unwired)
        };
        let remove = |path: PathBuf| fs::remove_file(&path).map_err(|cause| Error::Unremovable(path, cause));
        match read_if_there(&self.backup_path())? {
            // Only the backup knows whether an empty list was there before.
            Some(backup) if is_unchanged_since(&backup) => {
                files::replace(&self.path, &backup)?;
                remove(self.backup_path())?;
            }
            None if is_unchanged_since("") && !self.path.is_symlink() => remove(self.path.clone())?,
            _ => files::replace(&self.path, &unwired)?,
        }
        Ok(Some(Changed { part: self.entries.part(), path: self.path.clone(), backup: None }))
    }

    /// For a file that is all ours.
    pub(crate) fn check_own(&self, agent: &str) -> Result<Wiring> {
        let (path, setup) = (self.path.display(), format!("`claude-mem setup --client {agent}`"));
        let program = Launch::plain()?.program;
        Ok(match self.has_ours()? {
            false if self.text.is_some() => {
                Wiring::Incomplete(format!("{path} is another program's; move it, and run {setup}"))
            }
            false => Wiring::Incomplete(format!("there is no {path}; {setup} wires it up")),
            true if self.text().replace('\\', "").contains(&program.replace('\\', "")) => {
                Wiring::Working(format!("all are in {path}"))
            }
            true => Wiring::Incomplete(format!("{path} runs another copy of claude-mem; {setup} changes that")),
        })
    }

    pub fn checked<T>(&self, result: Result<T, Malformed>) -> Result<T> {
        result.map_err(|problem| Error::Malformed(self.path.clone(), problem))
    }

    /// The file as it was before our entries went in.
    fn backup_path(&self) -> PathBuf {
        self.path.with_added_extension("before-claude-mem")
    }
}

pub fn read_if_there(path: &Path) -> Result<Option<String>> {
    match fs::read_to_string(path) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
        result => result.map(Some).map_err(|cause| Error::Unreadable(path.to_owned(), cause)),
    }
}
