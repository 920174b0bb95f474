//! Our entries in a file that a client owns. Everything else in it stays as it is.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use jsonc_parser::cst::CstRootNode;
use toml_edit::DocumentMut;

use super::servers::{self, Launch};
use super::{hooks, json};
use crate::files;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Entries {
    Hooks,
    JsonServer,
    /// For clients that allow comments.
    LenientJsonServer,
    TomlServer,
}

pub struct ClientFile {
    pub path: PathBuf,
    entries: Entries,
    /// `None` if there is no file.
    text: Option<String>,
}

impl Entries {
    fn tree(self, text: &str) -> Result<CstRootNode> {
        if self == Self::JsonServer { json::strict_tree(text) } else { json::tree(text) }
    }

    fn are_in(self, text: &str) -> Result<bool> {
        Ok(match self {
            Self::Hooks => !hooks::wired(text)?.is_empty(),
            Self::TomlServer => servers::is_in_toml(&toml(text)?),
            _ => servers::is_in_json(&self.tree(text)?),
        })
    }

    /// With no `launch`, ours are removed.
    fn put_in(self, text: &str, launch: Option<&Launch>) -> Result<String> {
        match self {
            Self::Hooks => launch
                .map_or_else(|| hooks::without_hooks(text), |launch| hooks::with_hooks(text, launch.program.as_ref())),
            Self::TomlServer => {
                let mut document = toml(text)?;
                match launch {
                    Some(launch) => servers::add_to_toml(&mut document, launch)?,
                    None => servers::remove_from_toml(&mut document),
                }
                Ok(document.to_string())
            }
            _ => {
                let root = self.tree(text)?;
                match launch {
                    Some(launch) => servers::add_to_json(&root, launch)?,
                    None => servers::remove_from_json(&root),
                }
                Ok(json::written(text, &root))
            }
        }
    }
}

fn toml(text: &str) -> Result<DocumentMut> {
    text.parse().context("it is not valid TOML")
}

impl ClientFile {
    pub fn load(path: PathBuf, entries: Entries) -> Result<Self> {
        Ok(Self { text: read(&path)?, path, entries })
    }

    /// The file as it was before our entries went in.
    pub fn backup_path(&self) -> PathBuf {
        self.path.with_added_extension("before-claude-mem")
    }

    pub fn text(&self) -> &str {
        self.text.as_deref().unwrap_or_default()
    }

    pub fn has_ours(&self) -> Result<bool> {
        self.checked(self.entries.are_in(self.text()))
    }

    /// Whether a backup was made.
    pub fn wire(&self, launch: &Launch) -> Result<bool> {
        let wired = self.checked(self.entries.put_in(self.text(), Some(launch)))?;
        let needs_backup = self.text.is_some() && !self.has_ours()?;
        if needs_backup {
            files::replace(&self.backup_path(), self.text())?;
        }
        if wired != self.text() {
            files::replace(&self.path, &wired)?;
        }
        Ok(needs_backup)
    }

    /// Whether there was anything to remove.
    pub fn unwire(&self, launch: &Launch) -> Result<bool> {
        // A broken file of a client that we never touched is none of our business.
        if !self.has_ours().or_else(|error| if self.text().contains("claude-mem") { Err(error) } else { Ok(false) })? {
            return Ok(false);
        }
        let unwired = self.checked(self.entries.put_in(self.text(), None))?;
        let is_unchanged_since = |before: &str| {
            let there_and_back =
                self.entries.put_in(before, Some(launch)).and_then(|wired| self.entries.put_in(&wired, None));
            there_and_back.is_ok_and(|text| text == unwired)
        };
        match read(&self.backup_path())? {
            // Only the backup knows whether an empty list was there before.
            Some(backup) if is_unchanged_since(&backup) => {
                files::replace(&self.path, &backup)?;
                fs::remove_file(self.backup_path())?;
            }
            None if is_unchanged_since("") && !self.path.is_symlink() => fs::remove_file(&self.path)?,
            _ => files::replace(&self.path, &unwired)?,
        }
        Ok(true)
    }

    pub fn checked<T>(&self, result: Result<T>) -> Result<T> {
        result.with_context(|| format!("{} was left as it is; mend it and try again", self.path.display()))
    }
}

pub fn read(path: &Path) -> Result<Option<String>> {
    match fs::read_to_string(path) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
        result => result.map(Some).with_context(|| format!("cannot read {}, which was left as it is", path.display())),
    }
}
