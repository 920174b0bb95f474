//! GitHub's Copilot CLI, by its documentation. It has not been run.

use std::path::{Path, PathBuf};

use claude_mem_core::conversation::{Cursor, Origin, ToolCall};
use claude_mem_platform::files::{path_in, paths_in};
use serde_json::{Value, json};

use crate::hook::{self, Action, Event, Occasion, Reply, Start, UnreadableEvent};
use crate::install::{self, ConfigFile, History, JsonServer, Launch, OwnFile, Result, Wiring};
use crate::json_lines::{self, Dialect};
use crate::transcript::Transcript;
use crate::turns::{Said, text};
use crate::{Agent, instructions};

pub const DIALECT: Dialect =
    Dialect { agent: "copilot", is_first_record: |record| record["type"] == "session.start", read };
const TRANSCRIPT: &str = "events.jsonl";

pub struct Copilot;

fn folder() -> Result<PathBuf> {
    path_in("COPILOT_HOME").map_or_else(|| install::in_home(".copilot"), Ok)
}

fn hooks_file() -> Result<ConfigFile> {
    ConfigFile::load(folder()?.join("hooks/claude-mem.json"), &OwnFile(hooks_text))
}

/// A hook that fails denies the tool, as it would for every tool if our program were gone.
fn hooks_text(launch: &Launch) -> String {
    let words = [vec![launch.program.clone()], launch.hook_arguments(Some("copilot"))].concat();
    let hook = json!([{
        "type": "command",
        "bash": format!("{} || true", install::for_sh(&words)),
        "powershell": format!("{}; exit 0", install::for_powershell(&words)),
        "timeoutSec": 10,
    }]);
    format!(
        "{:#}\n",
        json!({"version": 1, "hooks": {"sessionStart": hook, "userPromptTransformed": hook, "preToolUse": hook, "agentStop": hook}})
    )
}

/// An event does not say its name, so its fields must.
fn action(event: &Value) -> Option<(&'static str, Action)> {
    let arguments = event["toolArgs"]
        .as_str()
        .and_then(|json| serde_json::from_str(json).ok())
        .unwrap_or(event["toolArgs"].clone());
    let before = |call| ("preToolUse", Action::BeforeTool { call, subagent: None });
    Some(match event["toolName"].as_str() {
        Some("bash" | "powershell") => before(ToolCall::Command(text(&arguments["command"])?)),
        Some("edit" | "create") => before(ToolCall::Edit(text(&arguments["path"])?.into())),
        Some(tool) => ("preToolUse", hook::before_own_tool(tool)?),
        None if event["transformedPrompt"].is_string() => {
            ("userPromptTransformed", Action::Prompt(text(&event["prompt"])?))
        }
        None if event["transcriptPath"].is_string() => {
            ("agentStop", Action::Capture { final_answer: None, occasion: Occasion::TurnEnd })
        }
        None => (
            "sessionStart",
            Action::Start(if event["source"].as_str()? == "resume" { Start::WithHistory } else { Start::EmptyContext }),
        ),
    })
}

fn read(record: &Value, _: &Path) -> Vec<Said> {
    let data = &record["data"];
    Vec::from_iter(match record["type"].as_str().filter(|_| record["agentId"].is_null()) {
        Some("session.start") => Some(Said::Header(Origin {
            session: text(&data["sessionId"]),
            folder: text(&data["context"]["cwd"]),
            ..Origin::default()
        })),
        Some("user.message") => text(&data["content"]).map(|text| Said::Prompt { id: record["id"].to_string(), text }),
        Some("assistant.message") => text(&data["content"]).map(Said::Answer),
        _ => None,
    })
}

impl Agent for Copilot {
    fn name(&self) -> &'static str {
        "copilot"
    }

    fn title(&self) -> &'static str {
        "Copilot CLI"
    }

    fn read_event(&self, input: &[u8]) -> Result<Option<Event>, UnreadableEvent> {
        let event = hook::parse(input)?;
        let session = text(&event["sessionId"]).unwrap_or_default();
        let usual_place = || Some(folder().ok()?.join("session-state").join(&session).join(TRANSCRIPT));
        let transcript = text(&event["transcriptPath"]).map(PathBuf::from).or_else(usual_place);
        Ok(action(&event).map(|(name, action)| Event {
            name: name.into(),
            session,
            transcript,
            ..Event::of_usual_fields(&event, action)
        }))
    }

    fn write_reply(&self, event: &str, input: &[u8], reply: &Reply) -> Option<String> {
        let reply = match event {
            "preToolUse" => {
                json!({"permissionDecision": "ask", "permissionDecisionReason": format!("claude-mem: {}", reply.question.as_ref()?)})
            }
            _ if reply.context.is_empty() => return None,
            "sessionStart" => json!({"additionalContext": reply.context}),
            _ => {
                json!({"modifiedTransformedPrompt": format!("{}\n\n{}", hook::parse(input).ok()?["transformedPrompt"].as_str()?, reply.context)})
            }
        };
        Some(reply.to_string())
    }

    fn is_own_transcript(&self, path: &Path) -> bool {
        path.ends_with(TRANSCRIPT)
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
        instructions::called("AGENTS.md", None, start, repository)
    }

    fn is_present(&self) -> bool {
        install::is_present(folder(), "copilot")
    }

    fn config_files(&self) -> Vec<Result<ConfigFile>> {
        let servers = || ConfigFile::load(folder()?.join("mcp-config.json"), &JsonServer { allows_comments: false });
        vec![hooks_file(), servers()]
    }

    fn check_wiring(&self, _: &Path) -> Result<Wiring> {
        hooks_file()?.check_own(self.name())
    }

    fn history(&self) -> Result<Vec<History>> {
        let paths = paths_in(&folder()?.join("session-state")).map(|session| session.join(TRANSCRIPT));
        Ok(vec![History::of(
            ["past conversation of Copilot CLI", "past conversations of Copilot CLI"],
            paths.collect(),
        )])
    }
}
