//! Wires claude-mem into the agents that use it, and out again.

pub mod commands;
mod file;
mod hooks;
mod json;
mod servers;
pub mod sources;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use etcetera::BaseStrategy;

use crate::args::Common;
use crate::home::{self, CLAUDE_VARIABLE, HOME_VARIABLE};
pub use file::ClientFile;
use file::Entries;
use servers::Launch;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Client {
    ClaudeCode,
    #[value(alias = "desktop")]
    ClaudeDesktop,
    Cursor,
    #[value(alias = "codex-cli")]
    Codex,
    #[value(alias = "gemini-cli")]
    Gemini,
}

impl Client {
    /// Where it keeps its MCP servers.
    pub fn servers(self) -> Result<ClientFile> {
        let base = etcetera::base_strategy::choose_native_strategy().context("there is no home folder; set HOME")?;
        let home = |variable| home::folder_in(variable).unwrap_or_else(|| base.home_dir().to_owned());
        let (path, entries) = match self {
            Self::ClaudeCode => (home(CLAUDE_VARIABLE).join(".claude.json"), Entries::JsonServer),
            Self::ClaudeDesktop => {
                (home::configuration(&base).join("Claude/claude_desktop_config.json"), Entries::JsonServer)
            }
            Self::Cursor => (base.home_dir().join(".cursor/mcp.json"), Entries::LenientJsonServer),
            Self::Gemini => (home("GEMINI_CLI_HOME").join(".gemini/settings.json"), Entries::LenientJsonServer),
            Self::Codex => {
                let folder = home::folder_in("CODEX_HOME").unwrap_or_else(|| base.home_dir().join(".codex"));
                (folder.join("config.toml"), Entries::TomlServer)
            }
        };
        ClientFile::load(path, entries)
    }

    /// Claude Code passes its environment on, and its hooks and tools must agree, so it is given no scope or folder.
    pub fn launch(self, scope: &Common) -> Result<Launch> {
        let text =
            |path: PathBuf| path.into_os_string().into_string().ok().context("a path of ours is not Unicode; move it");
        let mut launch =
            Launch { program: text(own_program()?)?, arguments: vec!["mcp".into()], environment: Vec::new() };
        if self == Self::ClaudeCode {
            return Ok(launch);
        }
        for (flag, value) in [("--project", &scope.project), ("--user", &scope.user), ("--role", &scope.role)] {
            launch.arguments.extend(value.iter().flat_map(|value| [flag.to_owned(), value.clone()]));
        }
        for variable in [HOME_VARIABLE, "CLAUDE_MEM_MODELS"] {
            launch
                .environment
                .extend(home::folder_in(variable).map(text).transpose()?.map(|folder| (variable, folder)));
        }
        // Cursor starts a user's servers outside the workspace.
        launch
            .environment
            .extend((self == Self::Cursor).then(|| ("CLAUDE_PROJECT_DIR", "${workspaceFolder}".to_owned())));
        Ok(launch)
    }
}

pub fn claude_settings() -> Result<ClientFile> {
    ClientFile::load(home::claude_folder()?.join("settings.json"), Entries::Hooks)
}

/// Each event that has a hook of ours, with the program that it runs.
pub fn wired_hooks(settings: &ClientFile) -> Result<Vec<(String, PathBuf)>> {
    settings.checked(hooks::wired(settings.text()))
}

pub fn disables_hooks(settings: &ClientFile) -> bool {
    json::value(settings.text()).is_ok_and(|settings| settings["disableAllHooks"] == true)
}

/// Whether `setup` has wired a working hook to the event.
pub fn has_hook(event: &str) -> bool {
    let wired = claude_settings().and_then(|settings| wired_hooks(&settings)).unwrap_or_default();
    wired.iter().any(|(wired, program)| wired == event && which::which(program).is_ok())
}

/// Whether `setup` has registered a working server with Claude Code.
pub fn has_server() -> bool {
    let file = Client::ClaudeCode.servers().ok().filter(|file| file.has_ours().unwrap_or(false));
    let settings = file.and_then(|file| json::value(file.text()).ok()).unwrap_or_default();
    settings["mcpServers"]["claude-mem"]["command"].as_str().is_some_and(|program| which::which(program).is_ok())
}

pub fn uses_plugin(settings: &ClientFile) -> bool {
    let settings = json::value(settings.text()).unwrap_or_default();
    settings["enabledPlugins"]["mem@claude-mem"] == true
}

fn is_our_program(program: &Path) -> bool {
    program.file_stem().is_some_and(|name| name == "claude-mem")
        || std::env::current_exe().is_ok_and(|own| own.file_name() == program.file_name())
}

/// The absolute path for clients to call. A link on the `PATH` is preferred, since it outlives an upgrade.
fn own_program() -> Result<PathBuf> {
    let running = std::env::current_exe().and_then(dunce::canonicalize).context("cannot tell where this program is")?;
    let is_running =
        |found: &PathBuf| found.is_absolute() && dunce::canonicalize(found).is_ok_and(|real| real == running);
    Ok(which::which("claude-mem").ok().filter(is_running).unwrap_or(running))
}
