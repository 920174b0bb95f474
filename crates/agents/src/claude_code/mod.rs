//! Claude Code.

pub mod api_requests;
mod hooks;
pub mod install;
mod instructions;
pub mod markup;
pub mod transcript;

use std::path::{Path, PathBuf};

use claude_mem_core::conversation::{Cursor, Markup};
use claude_mem_platform::files::path_in;

use crate::agent::Agent;
use crate::hook::{Event, PROJECT_VARIABLE, Reply, UnreadableEvent};
use crate::install::{Changed, ConfigFile, History, Launch, Result, Wiring};
use crate::transcript::Transcript;

pub struct ClaudeCode;

/// The folder in which the session that started this process began.
pub fn project_folder() -> Option<PathBuf> {
    path_in(PROJECT_VARIABLE)
}

/// The id of the session that started this process.
pub fn session() -> Option<String> {
    std::env::var("CLAUDE_CODE_SESSION_ID").ok()
}

impl Agent for ClaudeCode {
    fn name(&self) -> &'static str {
        "claude-code"
    }

    fn title(&self) -> &'static str {
        "Claude Code"
    }

    fn markup(&self) -> Markup {
        markup::MARKUP.clone()
    }

    fn read_event(&self, input: &[u8]) -> Result<Option<Event>, UnreadableEvent> {
        hooks::read_event(input, project_folder())
    }

    fn write_reply(&self, event: &str, _: &[u8], reply: &Reply) -> Option<String> {
        hooks::write_reply(event, reply)
    }

    fn read_transcript(
        &self,
        path: &Path,
        cursor: Cursor,
        final_answer: Option<&str>,
    ) -> crate::transcript::Result<Option<Transcript>> {
        transcript::read(path, cursor, final_answer)
    }

    fn instructions(&self, folder: &Path, repository: &Path) -> Vec<String> {
        instructions::texts(folder, repository)
    }

    fn is_present(&self) -> bool {
        install::is_present()
    }

    fn config_files(&self) -> Vec<Result<ConfigFile>> {
        vec![install::settings(), install::mcp_servers()]
    }

    fn install(&self, _: &Launch) -> Vec<Result<Changed>> {
        install::install()
    }

    fn uninstall(&self) -> Vec<Result<Changed>> {
        install::uninstall()
    }

    fn check_wiring(&self, _: &Path) -> Result<Wiring> {
        install::check_wiring()
    }

    fn has_outdated_hooks(&self) -> bool {
        install::has_outdated_hooks()
    }

    fn history(&self) -> Result<Vec<History>> {
        install::history()
    }
}
