//! A hook's event and its reply, in terms that fit every agent.

use std::path::PathBuf;
use std::time::Duration;

use claude_mem_core::conversation::ToolCall;
use claude_mem_core::recall::block;
use claude_mem_platform::json;
use serde_json::{Map, Value, json};

use crate::turns::text;

/// Where a session started. Claude Code sets it, and our entry for Cursor does.
pub(crate) const PROJECT_VARIABLE: &str = "CLAUDE_PROJECT_DIR";

#[derive(Debug, thiserror::Error)]
#[error("its input was not understood ({0}); upgrade claude-mem")]
pub struct UnreadableEvent(pub String);

pub struct Event {
    /// As the agent calls it.
    pub name: String,
    pub session: String,
    pub transcript: Option<PathBuf>,
    /// Where the session started.
    pub project_folder: Option<PathBuf>,
    /// It follows the model's `cd`.
    pub working_folder: Option<PathBuf>,
    pub action: Action,
    /// After this the hook gives up.
    pub deadline: Duration,
    /// How much of that it may spend waiting for another process's write.
    pub lock_timeout: Duration,
}

#[derive(Debug, PartialEq)]
pub enum Action {
    Start(Start),
    StartSubagent,
    Prompt(String),
    BeforeTool {
        call: ToolCall,
        subagent: Option<String>,
    },
    /// The model calls one of our own tools that need no permission. `needs_approval` if only we can tell the agent so.
    BeforeOwnTool {
        needs_approval: bool,
    },
    /// A command has failed.
    AfterFailure {
        output: String,
        subagent: Option<String>,
    },
    /// The transcript may have something new to record.
    Capture {
        final_answer: Option<String>,
        occasion: Occasion,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Occasion {
    TurnEnd,
    Compaction,
    SessionEnd,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Start {
    /// A new conversation, or one that was just cleared or compacted.
    EmptyContext,
    /// A resumed or forked conversation.
    WithHistory,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Reply {
    /// For the model.
    pub context: String,
    /// For the user alone.
    pub notices: Vec<String>,
    /// Makes the agent ask the user before the tool runs.
    pub question: Option<String>,
    /// Lets the tool run without asking.
    pub is_approved: bool,
}

impl Action {
    /// Its deadline, and its timeout for a lock.
    pub(crate) fn limits(&self) -> [Duration; 2] {
        match self {
            Self::Prompt(_) | Self::BeforeTool { .. } | Self::BeforeOwnTool { .. } | Self::AfterFailure { .. } => {
                [2000, 250]
            }
            Self::Start(_) | Self::StartSubagent => [3000, 800],
            // Claude Code may kill this one after 1.5 seconds.
            Self::Capture { occasion: Occasion::SessionEnd, .. } => [1300, 900],
            Self::Capture { .. } => [4000, 2000],
        }
        .map(Duration::from_millis)
    }
}

impl Event {
    /// From the fields that most agents have taken over from Claude Code.
    pub(crate) fn of_usual_fields(event: &Value, action: Action) -> Self {
        let ([deadline, lock_timeout], path) = (action.limits(), |name| text(&event[name]).map(PathBuf::from));
        let [name, session] = ["hook_event_name", "session_id"].map(|name| text(&event[name]).unwrap_or_default());
        Self {
            name,
            session,
            transcript: path("transcript_path"),
            project_folder: path("cwd"),
            working_folder: path("cwd"),
            action,
            deadline,
            lock_timeout,
        }
    }
}

impl Reply {
    pub(crate) fn notice(&self) -> Option<String> {
        let lines: Vec<String> = self.notices.iter().map(|notice| format!("claude-mem: {notice}")).collect();
        (!lines.is_empty()).then(|| lines.join("\n"))
    }

    /// For the model of an agent that cannot ask the user on a hook's behalf.
    pub(crate) fn refusal(&self) -> Option<String> {
        let question = self.question.as_ref()?;
        Some(format!(
            "claude-mem stopped this for the user: {question} Do not work around it. If it is needed, the user can do it by hand."
        ))
    }
}

/// Null if there is no input.
pub(crate) fn parse(input: &[u8]) -> Result<Value, UnreadableEvent> {
    if input.trim_ascii().is_empty() {
        return Ok(Value::Null);
    }
    serde_json::from_str(&json::lenient_text(input)).map_err(|error| UnreadableEvent(json::describe(&error)))
}

/// Each agent joins the names of a server and its tool in its own way.
pub(crate) fn before_own_tool(name: &str) -> Option<Action> {
    (name.replace('-', "_").contains("claude_mem") && name.ends_with("remember"))
        .then_some(Action::BeforeOwnTool { needs_approval: false })
}

/// In Claude Code's form. `decision` is on a tool, with its reason.
pub(crate) fn usual_reply(event: &str, reply: &Reply, decision: Option<(&str, String)>) -> Option<String> {
    let (mut whole, mut specific) = (Map::new(), Map::new());
    if !reply.context.is_empty() {
        specific.insert("additionalContext".into(), json!(reply.context));
    }
    if let Some((decision, reason)) = decision {
        specific.insert("permissionDecision".into(), decision.into());
        specific.extend((!reason.is_empty()).then(|| ("permissionDecisionReason".into(), reason.into())));
    }
    if !specific.is_empty() {
        specific.insert("hookEventName".into(), event.into());
        whole.insert("hookSpecificOutput".into(), specific.into());
    }
    whole.extend(reply.notice().map(|notice| ("systemMessage".into(), notice.into())));
    (!whole.is_empty()).then(|| Value::Object(whole).to_string())
}

/// The blocks, less as many of their last memories as do not fit.
pub(crate) fn within_bytes(blocks: &str, limit: usize) -> String {
    let mut kept = blocks.to_owned();
    while kept.len() > limit
        && let Some(last) = block::ids_in(&kept).pop()
    {
        kept = block::without(&kept, |id| id == last);
    }
    kept
}
