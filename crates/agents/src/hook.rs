//! A hook's event and its reply, in terms that fit every agent.

use std::path::PathBuf;
use std::time::Duration;

use claude_mem_core::conversation::ToolCall;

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

#[derive(Debug, Default, PartialEq)]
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
