//! The names that `--client` takes.

use clap::ValueEnum;
use claude_mem_agents::Agent;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Client {
    ClaudeCode,
    #[value(alias = "desktop")]
    ClaudeDesktop,
    Cursor,
    #[value(alias = "codex-cli")]
    Codex,
    #[value(alias = "gemini-cli")]
    Gemini,
    Opencode,
    #[value(alias = "copilot-cli")]
    Copilot,
}

impl Client {
    /// `None` for Claude Desktop, which has no hooks.
    pub fn agent(self) -> Option<&'static dyn Agent> {
        claude_mem_agents::named(self.to_possible_value()?.get_name())
    }
}
