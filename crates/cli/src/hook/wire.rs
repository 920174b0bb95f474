//! Claude Code's hook protocol, narrowed at once to what we act on.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, anyhow};
use claude_mem_engine::{Beginning, ToolCall, json};
use serde::Deserialize;
use serde_json::{Map, Value, json};

/// The events that `setup` subscribes to.
pub const EVENTS: [&str; 7] =
    ["SessionStart", "UserPromptSubmit", "SubagentStart", "PreToolUse", "Stop", "PreCompact", "SessionEnd"];

/// The tools for which the client should call an event's hook.
pub fn matcher(event: &str) -> Option<&'static str> {
    (event == "PreToolUse").then_some("Read|Edit|MultiEdit|Write|NotebookEdit|Bash|PowerShell")
}

pub struct Event {
    pub name: String,
    pub session: String,
    pub transcript: Option<PathBuf>,
    pub folder: Option<PathBuf>,
    pub action: Action,
}

pub enum Action {
    Begin(Beginning),
    BeginSubagent,
    Prompt(String),
    Tool { call: ToolCall, agent: Option<String> },
    Capture { final_answer: Option<String> },
}

#[derive(Deserialize)]
struct Payload {
    hook_event_name: String,
    session_id: Option<String>,
    transcript_path: Option<PathBuf>,
    cwd: Option<PathBuf>,
    source: Option<String>,
    prompt: Option<String>,
    last_assistant_message: Option<String>,
    agent_id: Option<String>,
    tool_name: Option<String>,
    #[serde(default)]
    tool_input: Value,
}

impl Payload {
    fn tool_call(&self) -> Option<ToolCall> {
        let text = |field: &str| self.tool_input[field].as_str();
        Some(match self.tool_name.as_deref()? {
            "Read" => ToolCall::Read(text("file_path")?.into()),
            "Edit" | "MultiEdit" | "Write" => ToolCall::Edit(text("file_path")?.into()),
            "NotebookEdit" => ToolCall::Edit(text("notebook_path")?.into()),
            "Bash" | "PowerShell" => ToolCall::Command(text("command")?.into()),
            _ => return None,
        })
    }
}

impl Event {
    /// `None` for an event that is none of our business.
    pub fn parse(input: &[u8]) -> Result<Option<Self>> {
        if input.trim_ascii().is_empty() {
            return Ok(None);
        }
        let payload: Payload = serde_json::from_str(&json::lenient_text(input)).map_err(|error| {
            anyhow!("its input was not understood ({}); upgrade claude-mem", json::describe(&error))
        })?;
        let action = match (payload.hook_event_name.as_str(), payload.source.as_deref()) {
            ("SessionStart", Some("resume" | "fork")) => Action::Begin(Beginning::WithHistory),
            ("SessionStart", _) => Action::Begin(Beginning::EmptyContext),
            ("SubagentStart", _) => Action::BeginSubagent,
            ("UserPromptSubmit", _) => Action::Prompt(payload.prompt.unwrap_or_default()),
            ("PreToolUse", _) if let Some(call) = payload.tool_call() => Action::Tool { call, agent: payload.agent_id },
            ("Stop" | "PreCompact" | "SessionEnd", _) => {
                Action::Capture { final_answer: payload.last_assistant_message }
            }
            _ => return Ok(None),
        };
        let is_given = |path: &PathBuf| !path.as_os_str().is_empty();
        Ok(Some(Self {
            name: payload.hook_event_name,
            session: payload.session_id.unwrap_or_default(),
            transcript: payload.transcript_path.filter(is_given),
            folder: payload.cwd.filter(is_given),
            action,
        }))
    }

    /// After this the hook gives up, and how much of that it may spend waiting for a lock.
    pub fn deadline_and_patience(&self) -> (Duration, Duration) {
        let (deadline, patience) = match self.action {
            Action::Prompt(_) | Action::Tool { .. } => (2000, 250),
            Action::Begin(_) | Action::BeginSubagent => (3000, 800),
            // The client may kill this one after 1.5 seconds.
            Action::Capture { .. } if self.name == "SessionEnd" => (1300, 900),
            Action::Capture { .. } => (4000, 2000),
        };
        (Duration::from_millis(deadline), Duration::from_millis(patience))
    }
}

#[derive(Default)]
pub struct Reply {
    /// For the model.
    pub context: String,
    /// For the user alone.
    pub notices: Vec<String>,
    /// Makes the client ask the user before the tool runs.
    pub question: Option<String>,
}

impl Reply {
    /// What to print, if anything.
    pub fn to_json(&self, event: &str) -> Option<Value> {
        let (mut reply, mut specific) = (Map::new(), Map::new());
        if !self.context.is_empty() {
            specific.insert("additionalContext".into(), json!(self.context));
        }
        if let Some(question) = &self.question {
            specific.insert("permissionDecision".into(), "ask".into());
            specific.insert("permissionDecisionReason".into(), json!(format!("claude-mem: {question}")));
        }
        if !specific.is_empty() {
            specific.insert("hookEventName".into(), event.into());
            reply.insert("hookSpecificOutput".into(), specific.into());
        }
        if !self.notices.is_empty() {
            let lines: Vec<String> = self.notices.iter().map(|notice| format!("claude-mem: {notice}")).collect();
            reply.insert("systemMessage".into(), lines.join("\n").into());
        }
        (!reply.is_empty()).then_some(Value::Object(reply))
    }
}
