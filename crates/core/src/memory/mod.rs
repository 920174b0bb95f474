//! What is stored, and who may see it.

pub mod metadata;
mod provenance;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantNames};

use crate::vector::Vector;
pub use metadata::Metadata;
pub use provenance::Provenance;

/// The importance of an ordinary answered exchange.
pub const ORDINARY_IMPORTANCE: f64 = 0.5;
pub const MAX_NOTE_CHARACTERS: usize = 20_000;
/// Of a tag, a topic or the like, and of each list of them.
pub const MAX_LABEL_BYTES: usize = 1 << 20;
pub const MAX_LABELS: usize = 10_000;
/// Of a project, a user or a role that a program names.
pub const MAX_NAME_BYTES: usize = 512;

/// What sort of thing a memory is. The first five are notes: whole sentences, stored on purpose.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
    Display,
    EnumString,
    IntoStaticStr,
    VariantNames,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
#[non_exhaustive]
pub enum Kind {
    /// A hard rule. Always in the brief.
    Constraint,
    /// A habit. Always in the brief.
    Preference,
    /// A choice, with its reason.
    Decision,
    /// Anything else worth a sentence.
    Fact,
    /// Where work stands.
    Progress,
    /// A conversation or a day, condensed.
    Summary,
    /// A chunk of a real question and answer.
    Exchange,
    /// A chunk of an imported file.
    Document,
    /// An error, and what was done until the command passed.
    Fix,
    /// The state in which a turn left the work: failing commands, commits and the to-do list.
    Work,
}

impl Kind {
    /// Whether this is one of the five kinds of note.
    pub fn is_note(self) -> bool {
        self <= Self::Progress
    }
}

/// A plain fact that restates or replaces a standing rule is that rule, and belongs in the brief.
pub fn kind_in_place_of(own: Kind, other: Kind) -> Kind {
    if own == Kind::Fact && matches!(other, Kind::Constraint | Kind::Preference) { other } else { own }
}

pub const NOTE_KINDS: [Kind; 5] = [Kind::Constraint, Kind::Preference, Kind::Decision, Kind::Fact, Kind::Progress];

/// Whether a memory is in force.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    JsonSchema,
    Display,
    EnumString,
    IntoStaticStr,
    VariantNames,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
#[non_exhaustive]
pub enum Status {
    /// In force.
    Active,
    /// Not confirmed by the user, and marked as such. It is in the brief only if they stated it as a rule.
    Proposed,
    /// Kept, but never recalled.
    Archived,
}

/// How sure the memory's source was.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    JsonSchema,
    Display,
    EnumString,
    IntoStaticStr,
    VariantNames,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
#[non_exhaustive]
pub enum Confidence {
    /// Stated plainly.
    High,
    /// Hedged, and so recalled with a warning.
    Low,
}

/// One stored memory. It serialises to the JSON object of the command line.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Memory {
    /// Short enough to type, and unique across machines.
    pub id: String,
    /// What sort of thing it is.
    pub kind: Kind,
    /// The text, after redaction.
    pub content: String,
    /// `None` for a global memory, which every project sees.
    pub project: Option<String>,
    /// `None` for the store's owner.
    pub user: Option<String>,
    /// `None` for a memory that every role sees.
    pub role: Option<String>,
    /// Labels, in lower case.
    pub tags: Vec<String>,
    /// Whether it is in force.
    pub status: Status,
    /// How sure its source was.
    pub confidence: Confidence,
    /// From 0 to 1.
    pub importance: f64,
    /// Who said it and where, such as `user:remember` or `conversation:api`.
    pub source: String,
    /// When it was said.
    #[schemars(with = "String", extend("format" = "date-time"))]
    pub created_at: Timestamp,
    /// When it was last changed or restated.
    #[schemars(with = "String", extend("format" = "date-time"))]
    pub updated_at: Timestamp,
    /// The user's own words, for a note that a model worded.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quote: Option<String>,
    /// The importer's own key.
    #[serde(rename = "ref", skip_serializing_if = "Option::is_none")]
    pub reference: Option<String>,
    /// The conversation that it came from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub conversation: Option<String>,
    /// Who spoke, in an imported dialogue.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub speaker: Option<String>,
    /// A newer note of the same topic replaces this one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub topic: Option<String>,
    /// The git branch that was checked out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
    /// The id of the note that took its place.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replaced_by: Option<String>,
    /// The id of the note that this proposal would take the place of.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replaces: Option<String>,
    /// The ids of the memories that a model wrote it from.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub cites: Vec<String>,
    /// The ids of newer notes that seem to contradict it, until the user settles that.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub disputed_by: Vec<String>,
    /// The agent asks the user before it edits a file that matches one of these patterns.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub guard_paths: Vec<String>,
    /// The agent asks the user before it runs a command that matches one of these patterns.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub guard_commands: Vec<String>,
    /// The files that the turn edited.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub paths: Vec<String>,
    /// A program's own data. It is never shown to a model.
    #[serde(skip_serializing_if = "Metadata::is_empty")]
    pub metadata: Metadata,
}

impl Memory {
    /// Whether it guards any path or command.
    pub fn has_guards(&self) -> bool {
        !(self.guard_paths.is_empty() && self.guard_commands.is_empty())
    }

    /// Who wrote it, if it came from someone else through a team server.
    pub fn teammate(&self) -> Option<&str> {
        if let Provenance::Teammate { name, .. } = Provenance::of(self) { Some(name) } else { None }
    }

    /// False for a teammate's note that no admin has accepted, which only a search finds.
    pub fn is_injectable(&self) -> bool {
        !matches!(Provenance::of(self), Provenance::Teammate { is_accepted: false, .. })
    }
}

/// It changes whenever anything about the memory does.
pub fn version(memory: &Memory) -> String {
    crate::id::derive(&[&serde_json::json!(memory).to_string()])
}

/// The store's own handle on a memory.
pub type Key = i64;

/// A memory with what the store keeps beside it.
#[derive(Debug, Clone)]
pub struct StoredMemory {
    pub key: Key,
    pub memory: Memory,
    /// Its place in its conversation.
    pub position: Option<i64>,
    pub term_count: usize,
    /// One for each passage. It is empty unless they were loaded, and while the memory waits to be embedded.
    pub vectors: Vec<Vector>,
}

/// Whose memories a call may see. Every read takes one, and applies it before ranking.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Scope {
    pub project: String,
    pub user: Option<String>,
    pub role: Option<String>,
}

impl Scope {
    /// An active memory of this scope, with every optional field empty.
    pub fn memory(&self, id: String, kind: Kind, content: String, source: Provenance, at: Timestamp) -> Memory {
        Memory {
            id,
            kind,
            content,
            project: Some(self.project.clone()),
            user: self.user.clone(),
            role: self.role.clone(),
            tags: Vec::new(),
            status: Status::Active,
            confidence: Confidence::High,
            importance: ORDINARY_IMPORTANCE,
            source: source.to_string(),
            created_at: at,
            updated_at: at,
            quote: None,
            reference: None,
            conversation: None,
            speaker: None,
            topic: None,
            branch: None,
            replaced_by: None,
            replaces: None,
            cites: Vec::new(),
            disputed_by: Vec::new(),
            guard_paths: Vec::new(),
            guard_commands: Vec::new(),
            paths: Vec::new(),
            metadata: Metadata::new(),
        }
    }
}

/// A project's note neither reinforces, disputes nor replaces a global one, nor a role's a shared one. A teammate's is
/// changed only on purpose, since the change reaches everyone.
pub fn has_same_reach(one: &Memory, other: &Memory) -> bool {
    one.project.is_some() == other.project.is_some()
        && one.role == other.role
        && one.teammate().or(other.teammate()).is_none()
}

pub fn is_valid_name(name: &str) -> bool {
    !name.trim().is_empty() && name.len() <= MAX_NAME_BYTES && !name.contains(char::is_control)
}

/// Tags as they are stored: trimmed, in lower case, each once.
pub fn normalise_tags(tags: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<String> {
    let mut seen = std::collections::HashSet::new();
    let tidy = tags.into_iter().map(|tag| tag.as_ref().trim().trim_start_matches('#').to_lowercase());
    tidy.filter(|tag| !tag.is_empty() && seen.insert(tag.clone())).collect()
}

/// Guard patterns as they are stored: trimmed, each once.
pub fn normalise_guards(given: &[String]) -> Vec<String> {
    let mut seen = std::collections::HashSet::new();
    given
        .iter()
        .map(|pattern| pattern.trim())
        .filter(|pattern| !pattern.is_empty() && seen.insert(*pattern))
        .map(str::to_owned)
        .collect()
}

/// A topic as it is stored. An empty one is none.
pub fn normalise_topic(text: &str) -> Option<String> {
    Some(text.trim().to_lowercase()).filter(|topic| !topic.is_empty())
}

#[cfg(test)]
pub(crate) fn sample(kind: Kind, content: &str) -> Memory {
    let scope = Scope { project: "demo".into(), user: None, role: None };
    scope.memory(
        crate::id::derive(&[content]),
        kind,
        content.into(),
        Provenance::REMEMBERED,
        "2026-02-10T12:00:00Z".parse().unwrap(),
    )
}
