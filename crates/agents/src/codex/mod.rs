//! OpenAI's Codex CLI.

mod transcript;

use std::path::{Path, PathBuf};

use claude_mem_core::conversation::{Cursor, ToolCall};
use claude_mem_core::work::{errors, shell};
use claude_mem_platform::files::path_in;
use serde_json::Value;
use toml_edit::DocumentMut;

use crate::hook::{self, Action, Event, Occasion, Reply, Start, UnreadableEvent};
use crate::install::{self, ConfigFile, History, HookEntries, Result, TomlServer, Wiring};
use crate::transcript::Transcript;
use crate::turns::{patched_files, text};
use crate::{Agent, instructions, json_lines};
pub use transcript::DIALECT;

const HOOKS: HookEntries = HookEntries {
    // Codex warns at each start if the last of them may take over three seconds.
    timeout: |event| if event == "SessionEnd" { 3 } else { 10 },
    ..HookEntries::of(
        "codex",
        &["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop", "PreCompact", "SessionEnd"],
    )
};
/// Codex cuts a longer context, and writes all of it to a temporary file.
const MAX_CONTEXT_BYTES: usize = 9_900;
const TRUST: &str = "Codex runs no hook until you trust it: start `codex`, and approve ours in /hooks";

const DISABLED: &str = "Codex runs no hook while its config.toml sets features.hooks to false; remove that";

pub struct Codex;

fn folder() -> Result<PathBuf> {
    path_in("CODEX_HOME").map_or_else(|| install::in_home(".codex"), Ok)
}

fn action(event: &Value) -> Option<Action> {
    let (tool, command) = (event["tool_name"].as_str().unwrap_or_default(), event["tool_input"]["command"].as_str());
    let (capture, subagent) = (|occasion| Action::Capture { final_answer: None, occasion }, text(&event["agent_id"]));
    Some(match (event["hook_event_name"].as_str()?, tool) {
        ("SessionStart", _) if event["source"] == "resume" || event["source"] == "fork" => {
            Action::Start(Start::WithHistory)
        }
        ("SessionStart", _) => Action::Start(Start::EmptyContext),
        ("UserPromptSubmit", _) => Action::Prompt(text(&event["prompt"])?),
        ("PreToolUse", "Bash") => Action::BeforeTool { call: ToolCall::Command(command?.into()), subagent },
        ("PreToolUse", "apply_patch") => {
            Action::BeforeTool { call: ToolCall::Patch(patched_files(command?).map(PathBuf::from).collect()), subagent }
        }
        ("PreToolUse", _) => hook::before_own_tool(tool)?,
        // The event has no exit status.
        ("PostToolUse", "Bash") if !shell::only_looks(command?) => Action::AfterFailure {
            output: text(&event["tool_response"]).filter(|output| errors::reports_one(output))?,
            subagent,
        },
        ("Stop", _) => capture(Occasion::TurnEnd),
        ("PreCompact", _) => capture(Occasion::Compaction),
        ("SessionEnd", _) => capture(Occasion::SessionEnd),
        _ => return None,
    })
}

impl Agent for Codex {
    fn name(&self) -> &'static str {
        "codex"
    }

    fn title(&self) -> &'static str {
        "Codex"
    }

    fn read_event(&self, input: &[u8]) -> Result<Option<Event>, UnreadableEvent> {
        hook::parse(input).map(|event| Some(Event::of_usual_fields(&event, action(&event)?)))
    }

    /// Codex takes "ask" for a failed hook, and runs the command.
    fn write_reply(&self, event: &str, _: &[u8], reply: &Reply) -> Option<String> {
        let reply = Reply { context: hook::within_bytes(&reply.context, MAX_CONTEXT_BYTES), ..reply.clone() };
        hook::usual_reply(event, &reply, reply.refusal().map(|reason| ("deny", reason)))
    }

    fn is_own_transcript(&self, path: &Path) -> bool {
        path.file_name().is_some_and(|name| name.to_string_lossy().starts_with("rollout-"))
    }

    fn read_transcript(
        &self,
        path: &Path,
        cursor: Cursor,
        _: Option<&str>,
    ) -> crate::transcript::Result<Option<Transcript>> {
        json_lines::read(DIALECT, path, cursor)
    }

    fn instructions(&self, start: &Path, repository: &Path) -> Vec<String> {
        instructions::called("AGENTS.md", folder().ok(), start, repository)
    }

    fn is_present(&self) -> bool {
        install::is_present(folder(), "codex")
    }

    fn config_files(&self) -> Vec<Result<ConfigFile>> {
        let load = |name, entries| ConfigFile::load(folder()?.join(name), entries);
        vec![load("hooks.json", &HOOKS), load("config.toml", &TomlServer)]
    }

    fn check_wiring(&self, _: &Path) -> Result<Wiring> {
        let file = ConfigFile::load(folder()?.join("hooks.json"), &HOOKS)?;
        let config: DocumentMut = install::read_if_there(&folder()?.join("config.toml"))?
            .and_then(|text| text.parse().ok())
            .unwrap_or_default();
        // A hook is known by its file, its event in snake case, and its place there.
        let states = config.get("hooks").and_then(|hooks| hooks.get("state")?.as_table_like());
        let trusted =
            states.iter().flat_map(|states| states.iter()).filter(|(_, state)| state.get("trusted_hash").is_some());
        let trusted: Vec<String> = trusted.map(|(key, _)| key.replace('_', "").to_lowercase()).collect();
        let is_trusted = |hook: &install::Wired| {
            let key = format!("{}:{}:{}:{}", file.path.display(), hook.event, hook.place.0, hook.place.1);
            trusted.contains(&key.replace('_', "").to_lowercase())
        };
        let is_disabled = config.get("features").and_then(|features| features.get("hooks")?.as_bool()) == Some(false);
        let lacks_trust = !file.checked(HOOKS.wired(file.text()))?.iter().all(is_trusted);
        HOOKS.check(&file, is_disabled.then_some(DISABLED).or(lacks_trust.then_some(TRUST)))
    }

    fn history(&self) -> Result<Vec<History>> {
        let paths = vec![folder()?.join("sessions"), folder()?.join("archived_sessions")];
        Ok(vec![History::of(["past conversation of Codex", "past conversations of Codex"], paths)])
    }
}
