//! The plugin's slash commands, copied for those who use `setup` instead.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;

use super::file::read;
use crate::{files, home};

const COMMANDS: [(&str, &str); 4] = [
    ("forget.md", include_str!("../../../../plugin/commands/forget.md")),
    ("remember.md", include_str!("../../../../plugin/commands/remember.md")),
    ("search.md", include_str!("../../../../plugin/commands/search.md")),
    ("wrap.md", include_str!("../../../../plugin/commands/wrap.md")),
];
/// A file without it is the user's own.
const MARK: &str = "# Written by claude-mem.";

/// The folder's name is the commands' prefix, as the plugin's name is.
pub fn folder() -> Result<PathBuf> {
    Ok(home::claude_folder()?.join("commands").join("mem"))
}

pub fn install() -> Result<()> {
    for (name, text) in COMMANDS {
        let path = folder()?.join(name);
        if read(&path)?.is_none_or(|old| old.contains(MARK) && old != text) {
            files::replace(&path, text)?;
        }
    }
    Ok(())
}

pub fn remove() -> Result<()> {
    let folder = folder()?;
    for path in COMMANDS.map(|(name, _)| folder.join(name)) {
        if read(&path)?.is_some_and(|text| text.contains(MARK)) {
            fs::remove_file(path)?;
        }
    }
    let _only_if_empty = folder.ancestors().take(2).try_for_each(fs::remove_dir);
    Ok(())
}
