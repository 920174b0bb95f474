//! What a format yields. It only reads; the engine's driver redacts, maps projects and stores.

use claude_mem_core::capture::classify::importance_of_kind;
use claude_mem_core::memory::{Confidence, Kind, Memory, Provenance, Scope};
use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::Fields;
use claude_mem_core::conversation::Turn;

pub enum Item {
    /// Its id is empty if the record gave none.
    Own {
        memory: Box<Memory>,
        is_dated: bool,
    },
    Foreign(Box<Foreign>),
    Turn(Owner, Box<Turn>),
    Document(Owner, Document),
    /// Left out on purpose. The text completes "Skipped 3 …".
    LeftOut(&'static str),
    Bad(String),
}

#[derive(Debug, Clone, Default)]
pub struct Owner {
    pub project: Project,
    pub user: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub enum Project {
    #[default]
    Unnamed,
    Global,
    /// The folder that the work was done in.
    Folder(String),
    /// As another tool calls it.
    Named(String),
}

/// Another tool's memory. The driver gives it an id, an owner and, if it has none, a time.
pub struct Foreign {
    pub owner: Owner,
    pub memory: Memory,
    pub is_dated: bool,
    /// The same for each version of one memory of the source, so that a later one replaces an earlier.
    pub series: Option<String>,
}

pub struct Document {
    /// A later document with the same key replaces this one.
    pub key: String,
    pub title: String,
    pub text: String,
    pub at: Option<Timestamp>,
}

impl Item {
    pub const DELETED: Self = Self::LeftOut("deleted in their source");

    /// Our own records name theirs among their fields.
    pub fn owner(&self) -> Option<&Owner> {
        match self {
            Self::Foreign(foreign) => Some(&foreign.owner),
            Self::Turn(owner, _) | Self::Document(owner, _) => Some(owner),
            Self::Own { .. } | Self::LeftOut(_) | Self::Bad(_) => None,
        }
    }

    /// The bytes of its text.
    pub fn size(&self) -> usize {
        match self {
            Self::Own { memory, .. } => memory.content.len(),
            Self::Foreign(foreign) => foreign.memory.content.len(),
            Self::Turn(_, turn) => turn.question.len() + turn.answers.iter().map(String::len).sum::<usize>(),
            Self::Document(_, document) => document.text.len(),
            Self::LeftOut(_) | Self::Bad(_) => 0,
        }
    }
}

impl Foreign {
    /// What a model wrote is marked as unconfirmed.
    pub fn new(kind: Kind, content: String, source: Provenance) -> Self {
        let nobody = Scope { project: String::new(), user: None, role: None };
        let mut memory = nobody.memory(String::new(), kind, content, source, Timestamp::UNIX_EPOCH);
        memory.importance = importance_of_kind(kind);
        if source.is_model() {
            memory.confidence = Confidence::Low;
        }
        Self { owner: Owner::default(), memory, is_dated: false, series: None }
    }

    pub fn at(mut self, time: Option<Timestamp>) -> Self {
        if let Some(time) = time {
            (self.memory.created_at, self.memory.updated_at, self.is_dated) = (time, time, true);
        }
        self
    }

    /// With the id and the times of a record, under the names that most tools use.
    pub fn of_record(self, fields: &Fields, zone: &TimeZone) -> Result<Self, String> {
        let (created_at, updated_at) = (fields.time("created_at", zone)?, fields.time("updated_at", zone)?);
        let mut foreign = self.at(created_at.or(updated_at));
        foreign.memory.updated_at = updated_at.unwrap_or(foreign.memory.created_at);
        foreign.memory.reference = fields.label("id")?;
        // Ids alone repeat from file to file.
        foreign.series = foreign.memory.reference.as_ref().zip(created_at).map(|(id, at)| format!("{id}/{at}"));
        Ok(foreign)
    }
}

impl From<Foreign> for Item {
    fn from(foreign: Foreign) -> Self {
        Self::Foreign(Box::new(foreign))
    }
}

impl Owner {
    pub fn named(project: Option<String>, user: Option<String>) -> Self {
        Self { project: project.map_or(Project::Unnamed, Project::Named), user }
    }
}
