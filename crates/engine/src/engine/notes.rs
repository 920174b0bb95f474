//! Storing and changing notes.

use std::hash::{BuildHasher, RandomState};

use claude_mem_core::capture::classify::{importance_of_kind, kind_of_note};
use claude_mem_core::capture::redact::Redacted;
use claude_mem_core::id;
use claude_mem_core::memory::{Confidence, Kind, Memory, Scope, Status, normalise_tags};
use claude_mem_core::recall::pool::Candidate;
use claude_mem_core::text::words::{essential_terms, wording};
use serde::Serialize;

use super::{Engine, now};
use crate::store::{Filter, View};
use crate::{Error, Result};

const MAX_NOTE_CHARACTERS: usize = 20_000;
/// What a restatement adds to a note's importance.
const REINFORCEMENT: f64 = 0.05;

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
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Added,
    Reinforced,
    Replaced,
}

#[derive(Debug, Clone)]
pub struct Remembered {
    pub memory: Memory,
    pub outcome: Outcome,
    /// The notes that were archived in its favour.
    pub replaced: Vec<Memory>,
}

/// What is `None` stays as it is.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Change {
    pub content: Option<String>,
    pub kind: Option<Kind>,
    pub tags: Option<Vec<String>>,
    /// An empty one removes the topic.
    pub topic: Option<String>,
    pub importance: Option<f64>,
    pub confidence: Option<Confidence>,
}

impl Engine {
    pub fn remember(&self, scope: &Scope, note: Note) -> Result<Remembered> {
        let now = now();
        let text = checked(&note.text)?;
        let kind = note.kind.unwrap_or_else(|| kind_of_note(&text));
        let id = id::derive(&[&now.to_string(), &RandomState::new().hash_one(&text).to_string()]);
        let mut memory = scope.memory(id, kind, text, "user:remember", now);
        memory.project.take_if(|_| note.is_global);
        memory.importance = importance_of_kind(kind);
        memory.confidence = if note.is_unsure { Confidence::Low } else { Confidence::High };
        memory.tags = normalise_tags(&note.tags);
        memory.topic = note.topic.as_deref().and_then(topic_of);
        memory.branch = note.branch.clone().filter(|_| kind == Kind::Progress && !note.is_global);
        let memory = self.redactor.memory(memory).ok_or(Error::HoldsSecret)?;

        let remembered = self.store.write(|| {
            let view = self.store.view(scope)?;
            let mut outdated = self.notes_of_same_topic(&view, &memory)?;
            if let Some(id) = &note.replaces {
                outdated.retain(|other| other.memory.id != *id);
                outdated.push(self.find(scope, id)?);
            }
            let (memory, outcome) = match self.same_statement(&view, &memory)? {
                Some(earlier) => {
                    (self.revise(&earlier, |earlier| reinforce(earlier, &memory, note.kind))?, Outcome::Reinforced)
                }
                None => {
                    self.store.insert(&memory, now)?.ok_or(Error::Busy)?;
                    (self.find(scope, &memory.id)?.memory, Outcome::Added)
                }
            };
            let archive = |old: &Candidate| {
                self.revise(old, |old| (old.status, old.replaced_by) = (Status::Archived, Some(memory.id.clone())))
            };
            let replaced: Vec<Memory> =
                outdated.iter().filter(|old| old.memory.id != memory.id).map(archive).collect::<Result<_>>()?;
            Ok(Remembered { outcome: if replaced.is_empty() { outcome } else { Outcome::Replaced }, memory, replaced })
        })?;
        self.try_to_embed(&remembered.memory.id);
        Ok(remembered)
    }

    /// The old text is erased, since people edit to take something out.
    pub fn edit(&self, scope: &Scope, id: &str, change: Change) -> Result<Memory> {
        if change.importance.is_some_and(|importance| !(0.0..=1.0).contains(&importance)) {
            return Err(Error::Invalid("importance is a number from 0 to 1".into()));
        }
        let redacted = |text: &String| self.redactor.message(&checked(text)?).ok_or(Error::HoldsSecret);
        let content = change.content.as_ref().map(redacted).transpose()?;
        let memory = self.change(scope, id, |memory| {
            memory.content = content.map_or_else(|| memory.content.clone(), Redacted::into_inner);
            memory.kind = change.kind.unwrap_or(memory.kind);
            memory.tags = change.tags.map_or_else(|| memory.tags.clone(), normalise_tags);
            memory.topic = change.topic.map_or_else(|| memory.topic.clone(), |topic| topic_of(&topic));
            memory.importance = change.importance.unwrap_or(memory.importance);
            memory.confidence = change.confidence.unwrap_or(memory.confidence);
        })?;
        if change.content.is_some() {
            self.store.write(|| self.store.compact_words())?;
            self.store.scrub()?;
        }
        Ok(memory)
    }

    pub fn archive(&self, scope: &Scope, id: &str) -> Result<Memory> {
        self.change(scope, id, |memory| memory.status = Status::Archived)
    }

    pub fn restore(&self, scope: &Scope, id: &str) -> Result<Memory> {
        self.change(scope, id, |memory| (memory.status, memory.replaced_by) = (Status::Active, None))
    }

    fn change(&self, scope: &Scope, id: &str, apply: impl FnOnce(&mut Memory)) -> Result<Memory> {
        let memory = self.store.write(|| self.revise(&self.find(scope, id)?, apply))?;
        self.try_to_embed(id);
        Ok(memory)
    }

    fn revise(&self, stored: &Candidate, apply: impl FnOnce(&mut Memory)) -> Result<Memory> {
        let mut memory = stored.memory.clone();
        memory.updated_at = now();
        apply(&mut memory);
        let memory = self.redactor.stored_memory(memory);
        self.store.update(stored, &memory)?;
        Ok(memory.into_inner())
    }

    fn same_statement(&self, view: &View, note: &Memory) -> Result<Option<Candidate>> {
        let (terms, said) = (essential_terms(&note.content), wording(&note.content));
        let similar = match terms.is_empty() {
            true => self.live_notes(view)?,
            false => self.load(view, self.store.holding_all(view, &terms)?)?,
        };
        let is_same =
            |other: &Memory| other.kind.is_note() && has_same_reach(other, note) && wording(&other.content) == said;
        Ok(similar.into_iter().find(|other| is_same(&other.memory)))
    }

    fn notes_of_same_topic(&self, view: &View, note: &Memory) -> Result<Vec<Candidate>> {
        let mut notes = if note.topic.is_some() { self.live_notes(view)? } else { Vec::new() };
        // Where work stands on a topic and what was decided about it do not replace each other.
        let is_progress = |memory: &Memory| memory.kind == Kind::Progress;
        notes.retain(|Candidate { memory: other, .. }| {
            let topic = other.topic.as_deref().and_then(topic_of);
            topic == note.topic
                && has_same_reach(other, note)
                && is_progress(other) == is_progress(note)
                && (!is_progress(note) || other.branch == note.branch)
        });
        Ok(notes)
    }

    fn live_notes(&self, view: &View) -> Result<Vec<Candidate>> {
        let kinds = vec![Kind::Constraint, Kind::Preference, Kind::Decision, Kind::Fact, Kind::Progress];
        self.store.list(view, &Filter { kinds, statuses: vec![Status::Active, Status::Proposed], limit: None })
    }
}

fn checked(text: &str) -> Result<String> {
    match text.trim() {
        "" => Err(Error::Invalid("the text is empty; give a sentence to remember".into())),
        text if text.chars().nth(MAX_NOTE_CHARACTERS).is_some() => Err(Error::Invalid(format!(
            "a note has at most {MAX_NOTE_CHARACTERS} characters; split it, or use `claude-mem import`"
        ))),
        text => Ok(text.to_owned()),
    }
}

fn topic_of(text: &str) -> Option<String> {
    Some(text.trim().to_lowercase()).filter(|topic| !topic.is_empty())
}

/// A project's note neither reinforces nor replaces a global one, nor a role's a shared one.
fn has_same_reach(one: &Memory, other: &Memory) -> bool {
    one.project.is_some() == other.project.is_some() && one.role == other.role
}

fn reinforce(earlier: &mut Memory, restated: &Memory, kind: Option<Kind>) {
    earlier.status = Status::Active;
    earlier.kind = kind.unwrap_or(earlier.kind);
    earlier.importance =
        (((earlier.importance + REINFORCEMENT) * 100.0).round() / 100.0).clamp(restated.importance, 1.0);
    earlier.tags = normalise_tags(earlier.tags.iter().chain(&restated.tags));
    earlier.topic = restated.topic.clone().or(earlier.topic.take());
    earlier.branch = restated.branch.clone().or(earlier.branch.take());
    if restated.confidence == Confidence::High {
        earlier.confidence = Confidence::High;
    }
}
