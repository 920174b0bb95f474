//! Claude Code's hook protocol, narrowed at once to what we act on.

use std::path::PathBuf;

use claude_mem_core::conversation::ToolCall;
use claude_mem_platform::json;
use serde::Deserialize;
use serde_json::Value;

use crate::hook::{Action, Event, Occasion, Reply, Start, UnreadableEvent, usual_reply};

/// The events that `setup` subscribes to.
pub const EVENTS: [&str; 8] = [
    "SessionStart",
    "UserPromptSubmit",
    "SubagentStart",
    "PreToolUse",
    "PostToolUseFailure",
    "Stop",
    "PreCompact",
    "SessionEnd",
];

/// Ours that only read, or only keep what the user said.
pub const FREE_TOOLS: [&str; 4] = ["search", "get", "history", "remember"];
const TOOLS: &str = "Read|Edit|MultiEdit|Write|NotebookEdit|Bash|PowerShell|mcp__claude-mem__remember|\
    mcp__plugin_mem_claude-mem__search|mcp__plugin_mem_claude-mem__get|mcp__plugin_mem_claude-mem__remember|\
    mcp__plugin_mem_claude-mem__history";

/// The tools for which Claude Code should call an event's hook.
pub fn matcher(event: &str) -> Option<&'static str> {
    match event {
        "PreToolUse" => Some(TOOLS),
        "PostToolUseFailure" => Some("Bash|PowerShell"),
        _ => None,
    }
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
    #[serde(default)]
    error: Value,
    #[serde(default)]
    is_interrupt: Value,
    cursor_version: Option<String>,
}

impl Payload {
    /// A plugin cannot grant permissions in the settings, so its hook does.
    fn own_tool(&self) -> Option<Action> {
        let (server, tool) = self.tool_name.as_deref()?.strip_prefix("mcp__")?.split_once("__")?;
        let is_ours = ["claude-mem", "plugin_mem_claude-mem"].contains(&server) && FREE_TOOLS.contains(&tool);
        is_ours.then_some(Action::BeforeOwnTool { needs_approval: server != "claude-mem" })
    }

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

pub fn read_event(input: &[u8], project_folder: Option<PathBuf>) -> Result<Option<Event>, UnreadableEvent> {
    if input.trim_ascii().is_empty() {
        return Ok(None);
    }
    let payload: Payload =
        serde_json::from_str(&json::lenient_text(input)).map_err(|error| UnreadableEvent(json::describe(&error)))?;
    if payload.cursor_version.is_some() && crate::cursor::has_own_hooks() {
        return Ok(None);
    }
    let capture = |occasion| Action::Capture { final_answer: payload.last_assistant_message.clone(), occasion };
    let action = match (payload.hook_event_name.as_str(), payload.source.as_deref()) {
        ("SessionStart", Some("resume" | "fork")) => Action::Start(Start::WithHistory),
        ("SessionStart", _) => Action::Start(Start::EmptyContext),
        ("SubagentStart", _) => Action::StartSubagent,
        ("UserPromptSubmit", _) => Action::Prompt(payload.prompt.unwrap_or_default()),
        ("PreToolUse", _) if let Some(call) = payload.tool_call() => {
            Action::BeforeTool { call, subagent: payload.agent_id }
        }
        ("PreToolUse", _) if let Some(action) = payload.own_tool() => action,
        ("PostToolUseFailure", _)
            if let Some(output) = payload.error.as_str().filter(|_| payload.is_interrupt != true) =>
        {
            Action::AfterFailure { output: output.to_owned(), subagent: payload.agent_id }
        }
        ("Stop", _) => capture(Occasion::TurnEnd),
        ("PreCompact", _) => capture(Occasion::Compaction),
        ("SessionEnd", _) => capture(Occasion::SessionEnd),
        _ => return Ok(None),
    };
    let [deadline, lock_timeout] = action.limits();
    let is_given = |path: &PathBuf| !path.as_os_str().is_empty();
    let working_folder = payload.cwd.filter(is_given);
    Ok(Some(Event {
        name: payload.hook_event_name,
        session: payload.session_id.unwrap_or_default(),
        transcript: payload.transcript_path.filter(is_given),
        project_folder: project_folder.or(working_folder.clone()),
        working_folder,
        action,
        deadline,
        lock_timeout,
    }))
}

pub fn write_reply(event: &str, reply: &Reply) -> Option<String> {
    let question = reply.question.as_ref().map(|question| ("ask", format!("claude-mem: {question}")));
    usual_reply(event, reply, question.or(reply.is_approved.then(|| ("allow", String::new()))))
}
