//! Shared notes, and their versions.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::calls;
use crate::memory::{Confidence, Kind, Memory, Status};

calls! {
    ListChanges: "notes/changes" -> Changes;
    PutNote: "notes/put" -> Put;
    AcceptNote: "notes/accept" -> Version;
    RemoveNote: "notes/remove" -> Version;
}

/// All of a note that leaves a machine.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SharedNote {
    /// One of constraint, preference, decision, fact and progress.
    #[schemars(with = "String")]
    pub kind: Kind,
    pub content: String,
    #[schemars(with = "String")]
    pub created_at: Timestamp,
    #[serde(default)]
    pub is_archived: bool,
    #[serde(default)]
    pub is_unsure: bool,
    #[serde(default)]
    pub tags: Vec<String>,
    pub topic: Option<String>,
    pub branch: Option<String>,
    pub role: Option<String>,
    #[serde(default)]
    pub guard_paths: Vec<String>,
    #[serde(default)]
    pub guard_commands: Vec<String>,
    /// Only in the private project: which of the user's projects it belongs to, unless it is global.
    pub project: Option<String>,
    /// The note that was changed at the same time, until somebody says that both hold.
    pub conflicts_with: Option<String>,
}

impl SharedNote {
    pub fn of(memory: &Memory) -> Self {
        let Memory { kind, content, created_at, tags, topic, branch, role, guard_paths, guard_commands, .. } =
            memory.clone();
        let (is_archived, is_unsure) = (memory.status == Status::Archived, memory.confidence == Confidence::Low);
        let (project, conflicts_with) = (None, None);
        Self {
            kind,
            content,
            created_at,
            is_archived,
            is_unsure,
            tags,
            topic,
            branch,
            role,
            guard_paths,
            guard_commands,
            project,
            conflicts_with,
        }
    }

    /// But for its owner and its time of creation, which never change.
    pub fn apply_to(&self, memory: &mut Memory) {
        let Self { kind, content, tags, topic, branch, guard_paths, guard_commands, .. } = self.clone();
        (memory.kind, memory.content, memory.tags, memory.topic, memory.branch) = (kind, content, tags, topic, branch);
        (memory.guard_paths, memory.guard_commands) = (guard_paths, guard_commands);
        memory.status = if self.is_archived { Status::Archived } else { Status::Active };
        memory.confidence = if self.is_unsure { Confidence::Low } else { Confidence::High };
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Version {
    pub id: String,
    /// It rises with every change in the project.
    pub version: i64,
    /// Null once it is forgotten or unshared.
    pub note: Option<SharedNote>,
    /// Who last changed what it says.
    pub author: String,
    pub is_accepted: bool,
    #[schemars(with = "String")]
    pub updated_at: Timestamp,
}

/// The notes that have changed since a version, in order.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ListChanges {
    pub project: String,
    #[serde(default)]
    pub since: i64,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Changes {
    /// At most 200; ask again until there is none.
    pub changes: Vec<Version>,
}

/// Shares or edits a note. If it has changed since `base`, both are kept. Sending the same again changes nothing.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct PutNote {
    pub project: String,
    pub id: String,
    /// The version that was edited; null for a new note.
    pub base: Option<i64>,
    pub note: SharedNote,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Put {
    /// As it now stands. A note that was removed stays so.
    pub current: Version,
    /// The edit as a note of its own, if another came first.
    pub kept_beside: Option<Version>,
}

/// Lets one version of a note into everyone's brief and recall. For the project's admins.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct AcceptNote {
    pub project: String,
    pub id: String,
    pub version: i64,
}

/// Erases a note here and, at their next sync, on every client. For whoever first shared it, and the project's admins.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct RemoveNote {
    pub project: String,
    pub id: String,
    /// The caller keeps it, and may share it again by naming the version that this returns.
    #[serde(default)]
    pub is_unshared: bool,
}
