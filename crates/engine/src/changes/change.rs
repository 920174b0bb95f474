//! The ways in which a stored memory can change, and what each does to its fields.

use claude_mem_core::capture::chunk::Chunk;
use claude_mem_core::memory::{
    Confidence, Kind, Memory, Metadata, Provenance, Status, kind_in_place_of, metadata, normalise_guards,
    normalise_tags, normalise_topic,
};
use claude_mem_core::notes::guard;
use claude_mem_core::notes::standing::is_own_words;
use claude_mem_core::team::notes::SharedNote;
use claude_mem_store::Dismissal;
use jiff::Timestamp;
use strum::IntoStaticStr;

use super::state::State;

/// What a restatement adds to a note's importance.
const REINFORCEMENT: f64 = 0.05;

/// Who makes a change.
#[derive(Debug, Clone, Copy, PartialEq, Eq, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Actor {
    User,
    /// A language model, through the MCP tools or a summary.
    Model,
    /// Our own capture of what was said in a conversation.
    Capture,
    Import,
    /// A background job, such as tidying.
    Job,
    /// A team server, on behalf of a teammate or another machine.
    Team,
}

impl Actor {
    /// Who is behind a new memory.
    pub fn of(memory: &Memory) -> Self {
        match Provenance::of(memory) {
            Provenance::Model(_) => Self::Model,
            Provenance::Inferred(_) => Self::Capture,
            _ => Self::User,
        }
    }
}

/// What is `None` stays as it is.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Edit {
    pub content: Option<String>,
    pub kind: Option<Kind>,
    pub tags: Option<Vec<String>>,
    /// An empty one removes the topic.
    pub topic: Option<String>,
    pub importance: Option<f64>,
    pub confidence: Option<Confidence>,
    pub guard_paths: Option<Vec<String>>,
    pub guard_commands: Option<Vec<String>>,
    pub metadata: Option<Metadata>,
}

/// Why a memory changes, with what that needs. The history stores these names.
#[derive(IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Change<'a> {
    Edit(Edit),
    /// A proposal is accepted, or a note is said to still hold.
    Confirm,
    /// It is shown as possibly outdated until it is confirmed, or the mark is taken off.
    MarkOutdated(bool),
    /// The note was said again. `kind` is one that was given on purpose.
    Restate {
        again: &'a Memory,
        kind: Option<Kind>,
    },
    Archive {
        successor: Option<&'a str>,
    },
    Restore(Status),
    /// It leaves recall at once, and is erased later. The memories of one request share one time.
    SoftDelete {
        at: Timestamp,
        needs_confirmation: bool,
    },
    /// With the status that it had before.
    Undelete(Status),
    /// The ids of the newer notes that clash with it.
    SetDisputes(Vec<String>),
    /// It won a clash against a note of this kind.
    InheritKind(Kind),
    /// The note that this proposal would replace.
    SetReplaces(Option<String>),
    Retag(Vec<String>),
    /// A short turn joins the exchange before it.
    Extend {
        chunk: Chunk,
        paths: &'a [String],
        at: Timestamp,
    },
    /// A team server has a new version of it.
    Receive {
        note: &'a SharedNote,
        updated_at: Timestamp,
        author: Option<Provenance<'a>>,
        stays_archived: bool,
    },
    /// A team server refused the user's edit, which goes on as a note of their own.
    KeepRefusedEdit,
    /// The user waves a finding about it away.
    Dismiss(Dismissal<'a>),
    /// It loses the sentences that echo something which is erased. This is the rest.
    Shorten(String),
    /// It holds a secret that was not recognised when it was stored. This is it without.
    Redact(Box<Memory>),
    Undo(Box<State>),
}

impl Change<'_> {
    /// Whether the memory counts as fresh afterwards: it gets a new `updated_at`, and loses a mark as outdated.
    pub fn refreshes(&self, actor: Actor) -> bool {
        match self {
            Self::Edit(_) | Self::Confirm | Self::Archive { .. } | Self::Restore(_) => true,
            // A model that repeats a note confirms nothing, unless the user accepts all that it writes.
            Self::Restate { again, .. } => actor != Actor::Model || again.status == Status::Active,
            _ => false,
        }
    }

    pub fn apply_to(self, memory: &mut Memory, actor: Actor) {
        let refreshes = self.refreshes(actor);
        match self {
            Self::Edit(edit) => edit.apply_to(memory),
            Self::Confirm => {
                (memory.status, memory.confidence, memory.replaces) = (Status::Active, Confidence::High, None)
            }
            Self::MarkOutdated(_) | Self::Dismiss(_) => {}
            Self::Shorten(rest) => memory.content = rest,
            Self::Redact(redacted) => *memory = *redacted,
            Self::Undo(state) => state.apply_to(memory),
            Self::Restate { again, kind } if refreshes => reinforce(memory, again, kind),
            // A model may point a proposal at the note that it should replace.
            Self::Restate { again, .. } if memory.status != Status::Active && again.replaces.is_some() => {
                (memory.kind, memory.replaces) = (again.kind, again.replaces.clone());
                (memory.guard_paths, memory.guard_commands) = (again.guard_paths.clone(), again.guard_commands.clone());
            }
            Self::Restate { .. } => {}
            Self::Archive { successor } => {
                memory.status = Status::Archived;
                memory.replaced_by = successor.map(str::to_owned).or(memory.replaced_by.take());
                memory.disputed_by.clear();
            }
            Self::Restore(status) => (memory.status, memory.replaced_by) = (status, None),
            Self::SoftDelete { .. } => memory.status = Status::Archived,
            Self::Undelete(status) => memory.status = status,
            Self::SetDisputes(ids) => memory.disputed_by = ids,
            Self::InheritKind(kind) => memory.kind = kind_in_place_of(memory.kind, kind),
            Self::SetReplaces(id) => memory.replaces = id,
            Self::Retag(tags) => memory.tags = tags,
            Self::Extend { chunk, paths, at } => {
                (memory.content, memory.importance) = (chunk.content, memory.importance.max(chunk.importance));
                memory.updated_at = memory.updated_at.max(at);
                let new_paths: Vec<String> =
                    paths.iter().filter(|path| !memory.paths.contains(path)).cloned().collect();
                memory.paths.extend(new_paths);
            }
            Self::Receive { note, updated_at, author, stays_archived } => {
                note.apply_to(memory);
                memory.updated_at = memory.updated_at.max(updated_at);
                // With no other author it is the user's own, and keeps the source that it had here.
                if let Some(source) = author.or(memory.teammate().map(|_| Provenance::SYNCED)) {
                    memory.source = source.to_string();
                }
                if stays_archived {
                    memory.status = Status::Archived;
                }
            }
            Self::KeepRefusedEdit if memory.is_injectable() => memory.source = Provenance::EDITED.to_string(),
            Self::KeepRefusedEdit => {}
        }
    }
}

impl Edit {
    fn apply_to(self, memory: &mut Memory) {
        // People edit to take something out, so the old words go too.
        memory.quote.take_if(|_| self.content.as_ref().is_some_and(|content| *content != memory.content));
        if let Some(content) = &self.content {
            memory.guard_paths = guard::following(&memory.guard_paths, &memory.content, content);
        }
        memory.content = self.content.unwrap_or_else(|| memory.content.clone());
        memory.kind = self.kind.unwrap_or(memory.kind);
        memory.metadata = self.metadata.unwrap_or_else(|| memory.metadata.clone());
        memory.tags = self.tags.map_or_else(|| memory.tags.clone(), normalise_tags);
        memory.topic = self.topic.map_or_else(|| memory.topic.clone(), |topic| normalise_topic(&topic));
        memory.importance = self.importance.unwrap_or(memory.importance);
        memory.confidence = self.confidence.unwrap_or(memory.confidence);
        memory.guard_paths = normalise_guards(self.guard_paths.as_ref().unwrap_or(&memory.guard_paths));
        memory.guard_commands = normalise_guards(self.guard_commands.as_ref().unwrap_or(&memory.guard_commands));
    }
}

fn reinforce(earlier: &mut Memory, restated: &Memory, kind: Option<Kind>) {
    let is_confirmed = restated.status == Status::Active;
    let kind = is_confirmed.then(|| kind.unwrap_or(kind_in_place_of(earlier.kind, restated.kind)));
    if is_confirmed {
        (earlier.status, earlier.replaces) = (Status::Active, None);
        earlier.quote = earlier.quote.take().or(restated.quote.clone());
    } else if is_own_words(earlier) && earlier.conversation != restated.conversation {
        earlier.source = Provenance::REPEATED.to_string();
    } else if earlier.status == Status::Proposed && is_own_words(restated) && !is_own_words(earlier) {
        (earlier.source, earlier.replaces) = (restated.source.clone(), None);
        earlier.kind = restated.kind;
    }
    earlier.guard_paths = normalise_guards(&[&earlier.guard_paths[..], &restated.guard_paths].concat());
    earlier.guard_commands = normalise_guards(&[&earlier.guard_commands[..], &restated.guard_commands].concat());
    earlier.kind = if earlier.has_guards() { Kind::Constraint } else { kind.unwrap_or(earlier.kind) };
    earlier.importance =
        (((earlier.importance + REINFORCEMENT) * 100.0).round() / 100.0).clamp(restated.importance, 1.0);
    earlier.tags = normalise_tags(earlier.tags.iter().chain(&restated.tags));
    earlier.metadata.extend(restated.metadata.clone());
    if !metadata::is_within_limits(&earlier.metadata) {
        earlier.metadata.clone_from(&restated.metadata);
    }
    earlier.topic = restated.topic.clone().or(earlier.topic.take());
    earlier.branch = restated.branch.clone().or(earlier.branch.take());
    if restated.confidence == Confidence::High {
        earlier.confidence = Confidence::High;
    }
}
