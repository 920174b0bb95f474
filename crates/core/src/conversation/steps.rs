//! What happens in a turn beside the prompt and the answers.

use jiff::Timestamp;

use crate::id::Digest;

/// Something that the model did. None holds a file's contents, or the output of a command that succeeded.
#[derive(Debug, Clone, PartialEq)]
pub enum Step {
    Passed(String),
    Failed {
        command: String,
        errors: Vec<String>,
    },
    Edited(String),
    Committed(String),
    /// The whole to-do list.
    Listed(Vec<Todo>),
    /// One item of it. What is `None` stays as it was.
    Updated {
        id: String,
        text: Option<String>,
        is_done: Option<bool>,
    },
    Dropped {
        id: String,
    },
    /// The model wrote the answer with this index.
    Said(usize),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Todo {
    pub id: Option<String>,
    pub text: String,
    pub is_done: bool,
}

/// What the user decided in a dialog of the agent's, in the middle of a turn.
#[derive(Debug, Clone, PartialEq)]
pub enum Decision {
    /// `meaning` is how the model had described the options that were picked.
    Answer {
        question: String,
        picked: Vec<String>,
        meaning: String,
        typed: String,
    },
    Refusal {
        of: String,
        typed: String,
    },
    Plan(String),
}

impl Decision {
    /// The words that the user wrote themselves.
    pub fn typed(&self) -> &str {
        match self {
            Self::Answer { typed, .. } | Self::Refusal { typed, .. } => typed,
            Self::Plan(_) => "",
        }
    }
}

/// A text that the agent had a model write for its own use.
#[derive(Debug, Clone, PartialEq)]
pub enum Report {
    Title(String),
    Compaction(String),
    Subagent(String),
}

/// A turn that the user went back on.
#[derive(Debug, Clone)]
pub struct Undone {
    pub key: Digest,
    pub at: Option<Timestamp>,
    /// The first line of its prompt, or the start of that.
    pub opening: String,
}
