//! Turns what a caller gives into a memory, and checks it.

use claude_mem_core::capture::classify::importance_of_kind;
use claude_mem_core::capture::redact::Redacted;
use claude_mem_core::id;
use claude_mem_core::memory::{
    Confidence, Kind, MAX_LABEL_BYTES, MAX_LABELS, MAX_NOTE_CHARACTERS, Memory, Metadata, Provenance, Scope, Status,
    metadata, normalise_guards, normalise_tags, normalise_topic,
};

use claude_mem_core::notes::instruction::kind_of;
use claude_mem_core::notes::profile;

use super::{Error, Notes, Result};

const MAX_GUARDS: usize = 100;

#[derive(Debug, Clone, Default)]
pub struct Note {
    pub text: String,
    /// Inferred from the text if it is not given.
    pub kind: Option<Kind>,
    pub tags: Vec<String>,
    pub topic: Option<String>,
    pub replaces: Option<String>,
    pub is_unsure: bool,
    pub is_global: bool,
    pub branch: Option<String>,
    pub guard_paths: Vec<String>,
    pub guard_commands: Vec<String>,
    /// The one in which it was said.
    pub conversation: Option<String>,
    pub metadata: Metadata,
}

impl Note {
    pub(super) fn has_guards(&self) -> bool {
        !(self.guard_paths.is_empty() && self.guard_commands.is_empty())
    }
}

impl Notes<'_> {
    pub(crate) fn draft(&self, scope: &Scope, note: &Note, source: Provenance, status: Status) -> Result<Memory> {
        let (now, text) = (self.clock.now(), checked(&note.text)?);
        let of_profile = || scope.user.as_ref().and_then(|_| profile::kind_of(&text));
        let kind = note
            .kind
            .or(note.has_guards().then_some(Kind::Constraint))
            .or_else(of_profile)
            .unwrap_or_else(|| kind_of(&text));
        let id = id::derive(&[&now.to_string(), &fastrand::u64(..).to_string()]);
        let mut memory = scope.memory(id, kind, text, source, now);
        memory.project.take_if(|_| note.is_global);
        memory.status = status;
        memory.importance = importance_of_kind(kind);
        memory.confidence = if note.is_unsure { Confidence::Low } else { Confidence::High };
        memory.tags = normalise_tags(&note.tags);
        memory.topic = note.topic.as_deref().and_then(normalise_topic);
        memory.branch = note.branch.clone().filter(|_| kind == Kind::Progress && !note.is_global);
        memory.replaces = note.replaces.clone().filter(|_| status == Status::Proposed);
        memory.conversation.clone_from(&note.conversation);
        memory.metadata.clone_from(&note.metadata);
        (memory.guard_paths, memory.guard_commands) =
            (normalise_guards(&note.guard_paths), normalise_guards(&note.guard_commands));
        check_labels(&memory)?;
        Ok(memory)
    }

    pub(crate) fn redacted(&self, memory: Memory) -> Result<Redacted<Memory>> {
        self.redactor.memory(memory).ok_or(Error::HoldsSecret)
    }
}

pub(super) fn checked(text: &str) -> Result<String> {
    match text.trim() {
        "" => Err(Error::EmptyText),
        text if text.chars().nth(MAX_NOTE_CHARACTERS).is_some() => Err(Error::TooLong(MAX_NOTE_CHARACTERS)),
        text => Ok(text.to_owned()),
    }
}

/// An import must be able to restore whatever passes.
pub(super) fn check_labels(memory: &Memory) -> Result<()> {
    let mut labels =
        [&memory.tags, &memory.guard_paths, &memory.guard_commands].into_iter().flatten().chain(&memory.topic);
    if memory.tags.len() > MAX_LABELS || labels.any(|label| label.len() > MAX_LABEL_BYTES) {
        return Err(Error::TooManyLabels(MAX_LABELS));
    }
    check_metadata(&memory.metadata)?;
    match memory.guard_paths.len() + memory.guard_commands.len() {
        1.. if memory.kind != Kind::Constraint => Err(Error::GuardWithoutConstraint),
        ..=MAX_GUARDS => Ok(()),
        _ => Err(Error::TooManyGuards(MAX_GUARDS)),
    }
}

pub(crate) fn check_metadata(given: &Metadata) -> Result<()> {
    metadata::is_within_limits(given).then_some(()).ok_or(Error::TooMuchMetadata)
}
