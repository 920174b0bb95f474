//! Everything that differs between coding agents. Each agent is a folder with one implementation of [`Agent`].

mod agent;
pub mod claude_code;
pub mod hook;
pub mod install;
pub mod mcp_clients;
pub mod transcript;

use std::sync::LazyLock;

pub use agent::Agent;
use claude_code::ClaudeCode;
use claude_mem_core::conversation::Markup;

/// The agents that have hooks.
pub const ALL: [&dyn Agent; 1] = [&ClaudeCode];
/// The agent of a hook command or a stored session that names none.
pub const DEFAULT: &dyn Agent = &ClaudeCode;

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
