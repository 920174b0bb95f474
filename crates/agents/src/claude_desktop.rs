//! Claude Desktop, which has no hooks and gets only our MCP tools.

use claude_mem_platform::files::{config_folder, path_in, paths_in};

use crate::install::{ConfigFile, Error, JsonServer, Result};

pub fn config_file() -> Result<ConfigFile> {
    // The build from the Microsoft Store has its own copy of the settings folder.
    let packages = path_in("LOCALAPPDATA").into_iter().flat_map(|local| paths_in(&local.join("Packages")));
    let mut own = packages
        .filter(|package| package.file_name().is_some_and(|name| name.to_string_lossy().starts_with("Claude_")));
    let configs = own
        .next()
        .map(|package| package.join("LocalCache/Roaming"))
        .or_else(config_folder)
        .ok_or(Error::NoHome("HOME"))?;
    ConfigFile::load(configs.join("Claude/claude_desktop_config.json"), &JsonServer { allows_comments: false })
}
