//! All that can change about a memory but its text, in the form in which the history keeps it.

use claude_mem_core::memory::{Confidence, Key, Kind, Memory, Status};
use claude_mem_store::{Result, SoftDelete, Store};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

/// Stores hold these names.
#[derive(Serialize, Deserialize)]
pub(crate) struct State {
    kind: Kind,
    status: Status,
    confidence: Confidence,
    importance: f64,
    source: String,
    updated_at: Timestamp,
    tags: Vec<String>,
    topic: Option<String>,
    branch: Option<String>,
    replaced_by: Option<String>,
    replaces: Option<String>,
    disputed_by: Vec<String>,
    guard_paths: Vec<String>,
    guard_commands: Vec<String>,
    has_quote: bool,
    /// What the user has dismissed about it.
    marks: Vec<String>,
    /// When, the status before, and whether erasing it needs the user's word.
    soft_delete: Option<(Timestamp, Status, bool)>,
}

impl State {
    pub fn read(store: &Store, key: Key, memory: &Memory) -> Result<Self> {
        let (memory, soft_delete) = (memory.clone(), store.soft_deletes().get(key)?);
        Ok(Self {
            kind: memory.kind,
            status: memory.status,
            confidence: memory.confidence,
            importance: memory.importance,
            source: memory.source,
            updated_at: memory.updated_at,
            tags: memory.tags,
            topic: memory.topic,
            branch: memory.branch,
            replaced_by: memory.replaced_by,
            replaces: memory.replaces,
            disputed_by: memory.disputed_by,
            guard_paths: memory.guard_paths,
            guard_commands: memory.guard_commands,
            has_quote: memory.quote.is_some(),
            marks: store.notes().dismissals(key)?,
            soft_delete: soft_delete.map(|deleted| (deleted.at, deleted.status_before, deleted.needs_confirmation)),
        })
    }

    /// The part that is kept beside the memory.
    pub fn write_marks(&self, store: &Store, key: Key) -> Result<()> {
        store.notes().set_dismissals(key, &self.marks)?;
        store.soft_deletes().remove(key)?;
        self.soft_delete.map_or(Ok(()), |(at, status_before, needs_confirmation)| {
            store.soft_deletes().add(SoftDelete { key, at, status_before, needs_confirmation })
        })
    }

    pub fn apply_to(self, memory: &mut Memory) {
        (memory.kind, memory.status, memory.confidence) = (self.kind, self.status, self.confidence);
        (memory.importance, memory.source, memory.updated_at) = (self.importance, self.source, self.updated_at);
        (memory.tags, memory.topic, memory.branch) = (self.tags, self.topic, self.branch);
        (memory.replaced_by, memory.replaces, memory.disputed_by) = (self.replaced_by, self.replaces, self.disputed_by);
        (memory.guard_paths, memory.guard_commands) = (self.guard_paths, self.guard_commands);
        memory.quote.take_if(|_| !self.has_quote);
    }

    /// The fields that are otherwise in `later`.
    pub fn changed_in(&self, later: &Self) -> Map<String, Value> {
        let (Value::Object(mut fields), later) = (json!(self), json!(later)) else { return Map::new() };
        fields.retain(|name, value| later[name] != *value);
        fields
    }

    /// Only the fields of one change go back, so what others have changed since then stays.
    pub fn with(self, earlier: &Map<String, Value>) -> Self {
        let mut fields = json!(self);
        earlier.iter().for_each(|(name, value)| fields[name] = value.clone());
        serde_json::from_value(fields).unwrap_or(self)
    }
}
