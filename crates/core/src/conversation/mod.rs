//! A conversation in terms that fit every agent.

mod markup;
mod steps;

use std::path::PathBuf;

use jiff::Timestamp;

use crate::id::{self, Digest};
use crate::memory::{Metadata, Provenance};
pub use markup::{Markup, is_observer};
pub use steps::{Decision, Report, Step, Todo, Undone};

/// A place in a conversation. Later places are greater, and only the conversation's agent knows what else the number
/// means.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position(u64);

impl Position {
    pub const START: Self = Self(0);

    pub fn from_raw(number: u64) -> Self {
        Self(number)
    }

    pub fn into_raw(self) -> u64 {
        self.0
    }
}

/// How far a transcript has been read. Reading goes on from the start of the last turn, since that one may still grow.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Cursor {
    pub last_turn_start: Position,
    /// If another turn stands there now, the transcript was rewritten.
    pub last_turn: Option<Digest>,
    pub read_until: Position,
}

/// Where and when a turn began.
#[derive(Debug, Default)]
pub struct Origin {
    /// It tells the turn from any other with the same question, and a fork of the conversation keeps it.
    pub id: String,
    pub session: Option<String>,
    pub folder: Option<String>,
    pub branch: Option<String>,
    pub at: Option<Timestamp>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PromptForm {
    Typed,
    /// It was typed while the turn before was still running.
    MidTurn,
    SlashCommand,
}

/// A prompt of the user's, and the answers to it.
#[derive(Debug)]
pub struct Turn {
    /// The same in every transcript that holds this turn, so a fork's copy is recognised.
    pub key: Digest,
    pub source: Provenance<'static>,
    pub position: Position,
    pub origin: Origin,
    pub question: String,
    pub form: PromptForm,
    /// One for each message of the assistant that has text.
    pub answers: Vec<String>,
    pub edited_paths: Vec<String>,
    pub steps: Vec<Step>,
    pub decisions: Vec<Decision>,
    pub reports: Vec<Report>,
    /// The earlier turns that the user went back on in order to type this one.
    pub undoes: Vec<Undone>,
    pub last_answer_at: Option<Timestamp>,
    pub follows_compaction: bool,
    pub metadata: Metadata,
}

impl Turn {
    pub fn new(source: Provenance<'static>, origin: Origin, question: String, answers: Vec<String>) -> Self {
        Self {
            key: id::digest(&[&origin.id, &question]),
            source,
            position: Position::START,
            origin,
            question,
            form: PromptForm::Typed,
            answers,
            edited_paths: Vec::new(),
            steps: Vec::new(),
            decisions: Vec::new(),
            reports: Vec::new(),
            undoes: Vec::new(),
            last_answer_at: None,
            follows_compaction: false,
            metadata: Metadata::new(),
        }
    }

    /// A second key, from what both the proxy and an agent's transcript know of the turn.
    pub fn key_in_session(&self, session: &str) -> Digest {
        let last_answer = self.answers.last().map_or("", String::as_str);
        id::chain(&id::digest(&[session, self.question.trim()]), &answer_digest(last_answer))
    }
}

/// The same for a text however its blocks were joined.
pub fn answer_digest(text: &str) -> Digest {
    id::digest(&[&text.split_whitespace().collect::<String>()])
}

/// What the model is about to do. A relative path starts from the agent's working folder.
#[derive(Debug, Clone, PartialEq)]
pub enum ToolCall {
    Read(PathBuf),
    Edit(PathBuf),
    /// It changes several files at once.
    Patch(Vec<PathBuf>),
    Command(String),
}
