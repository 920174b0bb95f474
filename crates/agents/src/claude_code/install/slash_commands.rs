//! The plugin's slash commands, copied for those who use `setup` instead.

use std::fs;
use std::path::{Path, PathBuf};

use claude_mem_platform::files;

use crate::install::{Changed, Error, Part, Result, read_if_there};

const COMMANDS: [(&str, &str); 7] = [
    ("forget.md", include_str!("../../../../../plugin/commands/forget.md")),
    ("off.md", include_str!("../../../../../plugin/commands/off.md")),
    ("on.md", include_str!("../../../../../plugin/commands/on.md")),
    ("remember.md", include_str!("../../../../../plugin/commands/remember.md")),
    ("review.md", include_str!("../../../../../plugin/commands/review.md")),
    ("search.md", include_str!("../../../../../plugin/commands/search.md")),
    ("wrap.md", include_str!("../../../../../plugin/commands/wrap.md")),
];
/// A file without it is the user's own.
const MARK: &str = "# Written by claude-mem.";

/// The folder's name is the commands' prefix, as the plugin's name is.
fn folder(config_folder: &Path) -> PathBuf {
    config_folder.join("commands").join("mem")
}

pub fn install(config_folder: &Path) -> Result<Changed> {
    let folder = folder(config_folder);
    for (name, text) in COMMANDS {
        let path = folder.join(name);
        if read_if_there(&path)?.is_none_or(|old| old.contains(MARK) && old != text) {
            files::replace(&path, text)?;
        }
    }
    Ok(Changed { part: Part::SlashCommands, path: folder, backup: None })
}

/// `None` if there was nothing to remove.
pub fn uninstall(config_folder: &Path) -> Result<Option<Changed>> {
    let (folder, mut has_removed) = (folder(config_folder), false);
    for path in COMMANDS.map(|(name, _)| folder.join(name)) {
        if read_if_there(&path)?.is_some_and(|text| text.contains(MARK)) {
            fs::remove_file(&path).map_err(|cause| Error::Unremovable(path, cause))?;
            has_removed = true;
        }
    }
    // This fails, as it should, for a folder that holds anything else.
    folder.ancestors().take(2).try_for_each(fs::remove_dir).ok();
    Ok(has_removed.then_some(Changed { part: Part::SlashCommands, path: folder, backup: None }))
}
