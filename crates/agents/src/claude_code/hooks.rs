//! Claude Code's hook protocol, narrowed at once to what we act on.

use std::path::PathBuf;
use std::time::Duration;

use claude_mem_core::conversation::ToolCall;
use claude_mem_platform::json;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::hook::{Action, Event, Occasion, Reply, Start, UnreadableEvent};

pub const PROJECT_VARIABLE: &str = "CLAUDE_PROJECT_DIR";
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
    let (deadline, lock_timeout) = match action {
        Action::Prompt(_) | Action::BeforeTool { .. } | Action::BeforeOwnTool { .. } | Action::AfterFailure { .. } => {
            (2000, 250)
        }
        Action::Start(_) | Action::StartSubagent => (3000, 800),
        // Claude Code may kill this one after 1.5 seconds.
        Action::Capture { occasion: Occasion::SessionEnd, .. } => (1300, 900),
        Action::Capture { .. } => (4000, 2000),
    };
    let is_given = |path: &PathBuf| !path.as_os_str().is_empty();
    let working_folder = payload.cwd.filter(is_given);
    Ok(Some(Event {
        name: payload.hook_event_name,
        session: payload.session_id.unwrap_or_default(),
        transcript: payload.transcript_path.filter(is_given),
        project_folder: project_folder.or(working_folder.clone()),
        working_folder,
        action,
        deadline: Duration::from_millis(deadline),
        lock_timeout: Duration::from_millis(lock_timeout),
    }))
}

pub fn write_reply(event: &str, Reply { context, notices, question, is_approved }: &Reply) -> Option<String> {
    let (mut reply, mut specific) = (Map::new(), Map::new());
    if !context.is_empty() {
        specific.insert("additionalContext".into(), json!(context));
    }
    if let Some(question) = question {
        specific.insert("permissionDecision".into(), "ask".into());
        specific.insert("permissionDecisionReason".into(), json!(format!("claude-mem: {question}")));
    } else if *is_approved {
        specific.insert("permissionDecision".into(), "allow".into());
    }
    if !specific.is_empty() {
        specific.insert("hookEventName".into(), event.into());
        reply.insert("hookSpecificOutput".into(), specific.into());
    }
    if !notices.is_empty() {
        let lines: Vec<String> = notices.iter().map(|notice| format!("claude-mem: {notice}")).collect();
        reply.insert("systemMessage".into(), lines.join("\n").into());
    }
    (!reply.is_empty()).then(|| Value::Object(reply).to_string())
}
