//! opencode. It has no hooks that run a command, so a plugin of ours sends the events, under names of our own.

pub mod transcript;

use std::path::{Path, PathBuf};

use claude_mem_core::conversation::{Cursor, Position, ToolCall};
use claude_mem_platform::files::path_in;
use serde_json::{Value, json};

use crate::hook::{self, Action, Event, Occasion, Reply, Start, UnreadableEvent};
use crate::install::{self, ConfigFile, History, Launch, OwnFile, Result, Wiring};
use crate::transcript::Transcript;
use crate::turns::{patched_files, text};
use crate::{Agent, instructions};

pub struct Opencode;

/// It keeps to these folders on every system.
fn config_folder() -> Result<PathBuf> {
    Ok(path_in("XDG_CONFIG_HOME").map_or_else(|| install::in_home(".config"), Ok)?.join("opencode"))
}

fn database() -> Result<PathBuf> {
    Ok(path_in("XDG_DATA_HOME")
        .map_or_else(|| install::in_home(".local/share"), Ok)?
        .join("opencode")
        .join(transcript::DATABASE))
}

fn plugin() -> Result<ConfigFile> {
    ConfigFile::load(config_folder()?.join("plugins/claude-mem.js"), &OwnFile(plugin_text))
}

fn plugin_text(launch: &Launch) -> String {
    let environment: serde_json::Map<_, _> =
        launch.environment.iter().map(|(name, value)| (name.to_string(), json!(value))).collect();
    let launch = json!({"program": launch.program, "hook": launch.hook_arguments(Some("opencode")), "mcp": launch.arguments, "environment": environment});
    include_str!("plugin.js").replace("\"LAUNCH\"", &json!(launch.to_string()).to_string())
}

fn action(event: &Value) -> Option<Action> {
    let (tool, arguments) = (event["tool"].as_str().unwrap_or_default(), &event["args"]);
    let before = |call| Action::BeforeTool { call, subagent: None };
    Some(match (event["hook_event_name"].as_str()?, tool) {
        // The plugin cannot tell a new session from one that goes on, and this gives only what is not in context.
        ("start", _) => Action::Start(Start::WithHistory),
        ("subagent", _) => Action::StartSubagent,
        ("prompt", _) => Action::Prompt(transcript::unquoted(event["prompt"].as_str()?)),
        ("before", "bash") => before(ToolCall::Command(text(&arguments["command"])?)),
        ("before", "read") => before(ToolCall::Read(text(&arguments["filePath"])?.into())),
        ("before", "edit" | "write" | "multiedit") => before(ToolCall::Edit(text(&arguments["filePath"])?.into())),
        ("before", "apply_patch" | "patch") => {
            before(ToolCall::Patch(patched_files(arguments["patchText"].as_str()?).map(PathBuf::from).collect()))
        }
        ("before", _) => hook::before_own_tool(tool)?,
        ("failure", _) => Action::AfterFailure { output: text(&event["output"])?, subagent: None },
        ("idle", _) => Action::Capture { final_answer: None, occasion: Occasion::TurnEnd },
        _ => return None,
    })
}

impl Agent for Opencode {
    fn name(&self) -> &'static str {
        "opencode"
    }

    fn title(&self) -> &'static str {
        "opencode"
    }

    fn read_event(&self, input: &[u8]) -> Result<Option<Event>, UnreadableEvent> {
        let event = hook::parse(input).map(|event| Some(Event::of_usual_fields(&event, action(&event)?)))?;
        Ok(event.map(|event| Event { transcript: database().ok().map(|file| file.join(&event.session)), ..event }))
    }

    fn write_reply(&self, _: &str, _: &[u8], reply: &Reply) -> Option<String> {
        Some(json!({"context": reply.context, "refusal": reply.refusal(), "notice": reply.notice()}).to_string())
    }

    fn is_own_transcript(&self, path: &Path) -> bool {
        path.parent().is_some_and(|file| file.ends_with(transcript::DATABASE))
    }

    fn read_transcript(
        &self,
        path: &Path,
        cursor: Cursor,
        _: Option<&str>,
    ) -> crate::transcript::Result<Option<Transcript>> {
        transcript::read(path, cursor)
    }

    fn end_of_transcript(&self, _: &Path) -> Position {
        transcript::now()
    }

    fn instructions(&self, start: &Path, repository: &Path) -> Vec<String> {
        instructions::called("AGENTS.md", config_folder().ok(), start, repository)
    }

    fn is_present(&self) -> bool {
        install::is_present(config_folder(), "opencode")
    }

    fn config_files(&self) -> Vec<Result<ConfigFile>> {
        vec![plugin()]
    }

    fn check_wiring(&self, _: &Path) -> Result<Wiring> {
        plugin()?.check_own(self.name())
    }

    fn history(&self) -> Result<Vec<History>> {
        Ok(vec![History::of(["database of opencode's conversations"; 2], vec![database()?])])
    }
}
