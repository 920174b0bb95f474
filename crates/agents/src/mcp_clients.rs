//! Agents that get only our MCP tools.

use claude_mem_platform::files::{config_folder, path_in};

use crate::claude_code::PROJECT_VARIABLE;
use crate::install::{Changed, ConfigFile, Error, JsonServer, Launch, Result, TomlServer};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum McpClient {
    ClaudeDesktop,
    Cursor,
    Codex,
    Gemini,
}

impl McpClient {
    pub fn install(self, mut launch: Launch) -> Result<Changed> {
        // Cursor starts a user's servers outside the workspace.
        launch.environment.extend((self == Self::Cursor).then(|| (PROJECT_VARIABLE, "${workspaceFolder}".to_owned())));
        self.config_file()?.install(&launch)
    }

    /// `None` if there was nothing to remove.
    pub fn uninstall(self) -> Result<Option<Changed>> {
        self.config_file()?.uninstall()
    }

    fn config_file(self) -> Result<ConfigFile> {
        let (home, configs) = etcetera::home_dir().ok().zip(config_folder()).ok_or(Error::NoHome("HOME"))?;
        let (strict, lenient) = (&JsonServer { allows_comments: false }, &JsonServer { allows_comments: true });
        match self {
            Self::ClaudeDesktop => ConfigFile::load(configs.join("Claude/claude_desktop_config.json"), strict),
            Self::Cursor => ConfigFile::load(home.join(".cursor/mcp.json"), lenient),
            Self::Gemini => {
                ConfigFile::load(path_in("GEMINI_CLI_HOME").unwrap_or(home).join(".gemini/settings.json"), lenient)
            }
            Self::Codex => {
                ConfigFile::load(path_in("CODEX_HOME").unwrap_or(home.join(".codex")).join("config.toml"), &TomlServer)
            }
        }
    }
}
