//! Where Claude Code keeps its files, and what `setup` puts in them.

mod permissions;
mod slash_commands;

use std::cmp::Reverse;
use std::path::PathBuf;

use claude_mem_platform::files::{path_in, paths_in};

use super::hooks::{EVENTS, matcher};
use crate::install::{
    Both, Changed, ConfigFile, Error, History, HookEntries, JsonServer, Launch, Result, SERVER_NAME, Wiring, json,
};

pub const CONFIG_VARIABLE: &str = "CLAUDE_CONFIG_DIR";
/// In the folder of each project's transcripts.
pub const AUTO_MEMORY_FOLDER: &str = "memory";

/// The timeout also lifts Claude Code's 1.5 seconds for SessionEnd.
const HOOKS: HookEntries = HookEntries { agent: None, matcher, ..HookEntries::of("", &EVENTS) };

pub fn config_folder() -> Result<PathBuf> {
    path_in(CONFIG_VARIABLE).map_or_else(|| home().map(|home| home.join(".claude")), Ok)
}

fn home() -> Result<PathBuf> {
    etcetera::home_dir().map_err(|_| Error::NoHome(CONFIG_VARIABLE))
}

pub(super) fn settings() -> Result<ConfigFile> {
    ConfigFile::load(config_folder()?.join("settings.json"), &Both(&HOOKS, &permissions::Permissions))
}

pub(super) fn mcp_servers() -> Result<ConfigFile> {
    let folder = path_in(CONFIG_VARIABLE).map_or_else(home, Ok)?;
    ConfigFile::load(folder.join(".claude.json"), &JsonServer { allows_comments: false })
}

pub(super) fn is_present() -> bool {
    path_in(CONFIG_VARIABLE).is_some() || crate::install::is_present(config_folder(), "claude")
}

/// Claude Code passes its environment on, and its hooks and tools must agree, so they are given no scope or folder.
pub(super) fn install() -> Vec<Result<Changed>> {
    let in_file = |file: Result<ConfigFile>| file?.install(&Launch::plain()?);
    let commands = || slash_commands::install(&config_folder()?);
    vec![in_file(settings()), in_file(mcp_servers()), commands()]
}

pub(super) fn uninstall() -> Vec<Result<Changed>> {
    let from_file = |file: Result<ConfigFile>| file?.uninstall();
    let commands = || slash_commands::uninstall(&config_folder()?);
    [from_file(settings()), from_file(mcp_servers()), commands()].into_iter().filter_map(Result::transpose).collect()
}

/// Whether `setup` has wired a working hook to the event. The plugin's hook then does nothing.
pub fn has_hook(event: &str) -> bool {
    let wired = settings().ok().and_then(|settings| HOOKS.wired(settings.text()).ok()).unwrap_or_default();
    wired.iter().any(|hook| hook.event == event && which::which(&hook.program).is_ok())
}

pub(super) fn has_outdated_hooks() -> bool {
    has_hook("SessionStart") && !has_hook("PostToolUseFailure")
}

/// Whether `setup` has registered a working MCP server. The plugin's server then offers no tools.
pub fn has_mcp_server() -> bool {
    let file = mcp_servers().ok().filter(|file| file.has_ours().unwrap_or(false));
    let settings = file.and_then(|file| json::value(file.text()).ok()).unwrap_or_default();
    settings["mcpServers"][SERVER_NAME]["command"].as_str().is_some_and(|program| which::which(program).is_ok())
}

pub(super) fn check_wiring() -> Result<Wiring> {
    let file = settings()?;
    let (wired, path) = (file.checked(HOOKS.wired(file.text()))?, file.path.display());
    let settings = file.checked(json::value(file.text()))?;
    Ok(if wired.is_empty() && settings["enabledPlugins"]["mem@claude-mem"] == true {
        Wiring::Working("the plugin supplies them".to_owned())
    } else if wired.is_empty() {
        let why = if is_present() { format!("none of ours is in {path}") } else { "Claude Code was not found".into() };
        Wiring::Incomplete(format!("{why}; `claude-mem setup` wires it up"))
    } else if let broken @ Wiring::Broken(_) = HOOKS.check(&file, None)? {
        broken
    } else if settings["disableAllHooks"] == true {
        Wiring::Broken(format!("{path} sets disableAllHooks; remove that"))
    } else if has_mcp_server() {
        Wiring::Working(format!("all are in {path}, and the MCP server is registered"))
    } else {
        Wiring::Incomplete(format!("all are in {path}, but the MCP server is missing; run `claude-mem setup`"))
    })
}

/// CLAUDE.md is not offered, because Claude Code reads it anyway.
pub(super) fn history() -> Result<Vec<History>> {
    let projects: Vec<PathBuf> = paths_in(&config_folder()?.join("projects")).collect();
    // Subagents' transcripts lie deeper, and hold no words of the user.
    let mut transcripts: Vec<PathBuf> = projects.iter().flat_map(|project| paths_in(project)).collect();
    transcripts.retain(|path| path.extension().is_some_and(|ending| ending == "jsonl") && path.is_file());
    transcripts.sort_by_cached_key(|path| Reverse(path.metadata().and_then(|file| file.modified()).ok()));
    let auto_memory = projects.iter().map(|project| project.join(AUTO_MEMORY_FOLDER)).filter(|folder| folder.is_dir());
    Ok(vec![
        History {
            names: ["past conversation", "past conversations"],
            remark: " Claude Code deletes them after 30 days.",
            paths: transcripts,
        },
        History {
            names: ["file of Claude Code's auto memory", "files of Claude Code's auto memory"],
            remark: "",
            paths: auto_memory.collect(),
        },
    ])
}
