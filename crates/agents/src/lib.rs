//! Everything that differs between coding agents. Each agent is a folder with one implementation of [`Agent`].

mod agent;
pub mod claude_code;
pub mod claude_desktop;
pub mod codex;
pub mod copilot;
pub mod cursor;
pub mod gemini;
pub mod hook;
pub mod install;
mod instructions;
pub mod json_lines;
pub mod opencode;
pub mod transcript;
mod turns;

use std::path::Path;
use std::sync::LazyLock;

pub use agent::Agent;
use claude_code::ClaudeCode;
use claude_mem_core::conversation::Markup;

/// The agents that have hooks.
pub const ALL: [&dyn Agent; 6] =
    [&ClaudeCode, &codex::Codex, &gemini::Gemini, &opencode::Opencode, &cursor::Cursor, &copilot::Copilot];
/// The transcripts of JSON Lines, beside Claude Code's.
pub const DIALECTS: [json_lines::Dialect; 4] = [codex::DIALECT, gemini::DIALECT, cursor::DIALECT, copilot::DIALECT];
/// The agent of a hook command or a stored session that names none.
pub const DEFAULT: &dyn Agent = &ClaudeCode;

pub fn named(name: &str) -> Option<&'static dyn Agent> {
    ALL.into_iter().find(|agent| agent.name() == name)
}

pub fn of_transcript(path: &Path) -> &'static dyn Agent {
    ALL.into_iter().find(|agent| agent.is_own_transcript(path)).unwrap_or(DEFAULT)
}

/// That of all agents together, since their text also arrives through the proxy, imports and the command line.
pub fn markup() -> &'static Markup {
    static MARKUP: LazyLock<Markup> = LazyLock::new(|| {
        let mut all = Markup::default();
        for own in ALL.map(Agent::markup) {
            all.machine_openings.extend(own.machine_openings);
            all.injected_elements.extend(own.injected_elements);
            all.paste_elements.extend(own.paste_elements);
        }
        all
    });
    &MARKUP
}
