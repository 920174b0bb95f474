//! The names that `--client` takes.

use claude_mem_agents::Agent;
use claude_mem_agents::claude_code::ClaudeCode;
use claude_mem_agents::mcp_clients::McpClient;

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

pub enum Support {
    Hooks(&'static dyn Agent),
    ToolsOnly(McpClient),
}

impl Client {
    pub fn support(self) -> Support {
        match self {
            Self::ClaudeCode => Support::Hooks(&ClaudeCode),
            Self::ClaudeDesktop => Support::ToolsOnly(McpClient::ClaudeDesktop),
            Self::Cursor => Support::ToolsOnly(McpClient::Cursor),
            Self::Codex => Support::ToolsOnly(McpClient::Codex),
            Self::Gemini => Support::ToolsOnly(McpClient::Gemini),
        }
    }
}
