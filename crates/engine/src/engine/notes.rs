//! Storing a note, and what that does to the notes that exist.

use std::collections::{BTreeSet, HashSet};
use std::hash::{BuildHasher, RandomState};

use claude_mem_core::capture::classify::{importance_of_kind, kind_of_note};
use claude_mem_core::capture::redact::Redacted;
use claude_mem_core::id;
use claude_mem_core::memory::MAX_NOTE_CHARACTERS;
use claude_mem_core::memory::{
    BY_MODEL, Confidence, Kind, Memory, Scope, Status, has_same_reach, kind_in_place_of, normalise_tags,
};
use claude_mem_core::recall::pool::{Candidate, Key};
use claude_mem_core::text::measure::is_chinese;
use claude_mem_core::text::words::{essential_terms, wording};
use claude_mem_core::upkeep::relation::Relation;
use serde::Serialize;

use super::{Engine, now};
use crate::store::View;
use crate::{Error, Result};

pub(super) const LIVE: [Status; 2] = [Status::Active, Status::Proposed];
const MAX_GUARDS: usize = 100;
/// Of one new note, and against one old note.
const MAX_CLASHES: usize = 3;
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
    pub guard_paths: Vec<String>,
    pub guard_commands: Vec<String>,
    /// The one in which it was said.
    pub conversation: Option<String>,
}

impl Note {
    fn has_guards(&self) -> bool {
        !(self.guard_paths.is_empty() && self.guard_commands.is_empty())
    }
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
    /// The notes that it seems to contradict.
    pub clashes: Vec<Memory>,
}

/// What a new note does to those that exist.
struct Bearing {
    restated: Option<Candidate>,
    outdated: Vec<Candidate>,
    clashing: Vec<Candidate>,
}

impl Engine {
    pub fn remember(&self, scope: &Scope, mut note: Note) -> Result<Remembered> {
        if let (None, Some(old), false) = (note.kind, &note.replaces, note.has_guards()) {
            note.kind = Some(kind_in_place_of(kind_of_note(&note.text), self.get(scope, old)?.kind));
        }
        let source = if note.conversation.is_some() { "user:chat" } else { "user:remember" };
        let memory = self.redacted(drafted(scope, &note, source, Status::Active)?)?;
        self.keep(scope, &note, &self.with_vector(&memory)?, &memory)
    }

    pub(super) fn redacted(&self, memory: Memory) -> Result<Redacted<Memory>> {
        self.redactor.memory(memory).ok_or(Error::HoldsSecret)
    }

    /// `embedded` is `memory` with its vector.
    pub(super) fn keep(
        &self,
        scope: &Scope,
        note: &Note,
        embedded: &Candidate,
        memory: &Redacted<Memory>,
    ) -> Result<Remembered> {
        // Comparing takes time, so it comes before the lock.
        let related = self.related_to(scope, embedded)?;
        let remembered = self.store.write(|| {
            let view = self.store.view(scope)?;
            let Bearing { restated, outdated, mut clashing } = self.bearing(scope, &view, note, memory, &related)?;
            let (memory, outcome) = match restated {
                Some(earlier) => (self.restate(&view, earlier, memory, note.kind)?, Outcome::Reinforced),
                None => {
                    self.store.insert(memory, now())?.ok_or(Error::Busy)?;
                    (self.find(scope, &memory.id)?.memory, Outcome::Added)
                }
            };
            let outdated: BTreeSet<Key> =
                outdated.iter().filter(|old| old.memory.id != memory.id).map(|old| old.key).collect();
            clashing.retain(|old| !outdated.contains(&old.key) && old.memory.id != memory.id);
            let retire = |key: &Key| self.retire(&view, *key, Some(&memory.id));
            let replaced: Vec<Memory> = outdated.iter().map(retire).collect::<Result<_>>()?;
            let outcome = if replaced.is_empty() { outcome } else { Outcome::Replaced };
            Ok(Remembered { clashes: self.dispute(&view, &clashing, &memory.id)?, outcome, memory, replaced })
        })?;
        self.try_to_embed(&remembered.memory.id);
        Ok(remembered)
    }

    fn bearing(
        &self,
        scope: &Scope,
        view: &View,
        note: &Note,
        memory: &Memory,
        related: &[(Key, Relation)],
    ) -> Result<Bearing> {
        let those = |wanted| {
            self.load(view, related.iter().filter(|(_, found)| *found == wanted).map(|(key, _)| *key).collect())
        };
        let (mut outdated, mut clashing, alike) =
            (those(Relation::LaterProgress)?, those(Relation::Clash)?, those(Relation::Alike)?);
        let mut restated = [Vec::from_iter(self.same_statement(view, memory)?), those(Relation::Same)?].concat();
        let named = note.replaces.as_ref().map(|id| self.find(scope, id)).transpose()?;
        let is_named = |old: &Candidate| note.replaces.as_ref() == Some(&old.memory.id);
        // A note from a summary of last month must not cast doubt on last week's.
        [&mut outdated, &mut clashing]
            .into_iter()
            .for_each(|notes| notes.retain(|old| old.memory.created_at <= memory.created_at));

        if memory.status == Status::Proposed {
            // Across languages no word can be compared, and the vectors alone miss a changed detail.
            restated.extend(
                alike
                    .into_iter()
                    .filter(|old| named.is_none() && is_chinese(&old.memory.content) == is_chinese(&memory.content)),
            );
            restated.retain(|old| !is_named(old));
            clashing.extend(outdated.extract_if(.., |old| old.memory.status == Status::Active));
            clashing.retain(|old| restated.is_empty() && !is_named(old));
            clashing.splice(..0, named);
        } else {
            outdated.extend(alike.into_iter().filter(|old| old.memory.status == Status::Proposed));
            outdated.extend(self.notes_of_same_topic(view, memory)?.into_iter().chain(named));
            restated.retain(|old| !is_named(old) || wording(&old.memory.content) == wording(&memory.content));
            clashing.retain(|_| restated.is_empty());
        }
        Ok(Bearing { restated: restated.into_iter().next(), outdated, clashing })
    }

    fn restate(&self, view: &View, earlier: Candidate, again: &Memory, kind: Option<Kind>) -> Result<Memory> {
        again.conversation.iter().try_for_each(|said_in| self.store.add_mention(earlier.key, said_in))?;
        match (again.status, earlier.memory.status) {
            (Status::Active, _) => self.revise(view, earlier.key, |earlier| {
                reinforce(earlier, again, kind.or(Some(kind_in_place_of(earlier.kind, again.kind))))
            }),
            _ if !again.source.starts_with(BY_MODEL) => {
                self.revise(view, earlier.key, |earlier| reinforce(earlier, again, None))
            }
            // A model that repeats a note confirms nothing.
            (_, Status::Active) => Ok(earlier.memory),
            _ if again.replaces.is_none() => Ok(earlier.memory),
            _ => self.rewrite(view, earlier.key, |earlier| {
                (earlier.kind, earlier.replaces) = (again.kind, again.replaces.clone());
                (earlier.guard_paths, earlier.guard_commands) =
                    (again.guard_paths.clone(), again.guard_commands.clone());
            }),
        }
    }

    pub(super) fn dispute(&self, view: &View, older: &[Candidate], newer: &str) -> Result<Vec<Memory>> {
        let mark = |old: &Candidate| {
            let mut disputers = self.disputers(view, &old.memory)?;
            disputers.retain(|known| known.memory.id != newer);
            disputers.splice(..0, self.store.find(view, newer)?);
            // No number of proposals pushes out what the user has confirmed.
            disputers.sort_by_key(|disputer| disputer.memory.status != Status::Active);
            let ids = disputers.into_iter().take(MAX_CLASHES).map(|disputer| disputer.memory.id).collect();
            self.rewrite(view, old.key, |old| old.disputed_by = ids)
        };
        older.iter().take(MAX_CLASHES).map(mark).collect()
    }

    pub(super) fn same_statement(&self, view: &View, note: &Memory) -> Result<Option<Candidate>> {
        let (terms, said) = (essential_terms(&note.content), wording(&note.content));
        let similar = match terms.is_empty() {
            true => self.store.notes(view, &LIVE)?,
            false => self.load(view, self.store.holding_all(view, &terms)?)?,
        };
        let is_same =
            |other: &Memory| other.kind.is_note() && has_same_reach(other, note) && wording(&other.content) == said;
        Ok(similar.into_iter().find(|other| is_same(&other.memory)))
    }

    pub(super) fn notes_of_same_topic(&self, view: &View, note: &Memory) -> Result<Vec<Candidate>> {
        let mut notes = if note.topic.is_some() { self.store.notes(view, &LIVE)? } else { Vec::new() };
        notes.retain(|other| has_same_topic(&other.memory, note));
        Ok(notes)
    }
}

/// Where work stands on a topic and what was decided about it do not replace each other.
pub(super) fn has_same_topic(other: &Memory, note: &Memory) -> bool {
    let is_progress = |memory: &Memory| memory.kind == Kind::Progress;
    note.topic.is_some()
        && other.topic.as_deref().and_then(topic_of) == note.topic
        && has_same_reach(other, note)
        && is_progress(other) == is_progress(note)
        && (!is_progress(note) || other.branch == note.branch)
}

pub(super) fn drafted(scope: &Scope, note: &Note, source: &str, status: Status) -> Result<Memory> {
    let (now, text) = (now(), checked(&note.text)?);
    let kind = note.kind.unwrap_or_else(|| if note.has_guards() { Kind::Constraint } else { kind_of_note(&text) });
    let id = id::derive(&[&now.to_string(), &RandomState::new().hash_one(&text).to_string()]);
    let mut memory = scope.memory(id, kind, text, source, now);
    memory.project.take_if(|_| note.is_global);
    memory.status = status;
    memory.importance = importance_of_kind(kind);
    memory.confidence = if note.is_unsure { Confidence::Low } else { Confidence::High };
    memory.tags = normalise_tags(&note.tags);
    memory.topic = note.topic.as_deref().and_then(topic_of);
    memory.branch = note.branch.clone().filter(|_| kind == Kind::Progress && !note.is_global);
    memory.replaces = note.replaces.clone().filter(|_| status == Status::Proposed);
    memory.conversation.clone_from(&note.conversation);
    (memory.guard_paths, memory.guard_commands) = (patterns(&note.guard_paths), patterns(&note.guard_commands));
    check_guards(&memory)?;
    Ok(memory)
}

pub(super) fn checked(text: &str) -> Result<String> {
    match text.trim() {
        "" => Err(Error::Invalid("the text is empty; give a sentence to remember".into())),
        text if text.chars().nth(MAX_NOTE_CHARACTERS).is_some() => Err(Error::Invalid(format!(
            "a note has at most {MAX_NOTE_CHARACTERS} characters; split it, or use `claude-mem import`"
        ))),
        text => Ok(text.to_owned()),
    }
}

pub(super) fn patterns(given: &[String]) -> Vec<String> {
    let mut seen = HashSet::new();
    given
        .iter()
        .map(|pattern| pattern.trim())
        .filter(|pattern| !pattern.is_empty() && seen.insert(*pattern))
        .map(str::to_owned)
        .collect()
}

pub(super) fn check_guards(memory: &Memory) -> Result<()> {
    match memory.guard_paths.len() + memory.guard_commands.len() {
        1.. if memory.kind != Kind::Constraint => {
            Err(Error::Invalid("only a constraint can guard a path or a command; add --kind constraint".into()))
        }
        ..=MAX_GUARDS => Ok(()),
        _ => Err(Error::Invalid(format!("a constraint has at most {MAX_GUARDS} guards; use a wider pattern"))),
    }
}

pub(super) fn topic_of(text: &str) -> Option<String> {
    Some(text.trim().to_lowercase()).filter(|topic| !topic.is_empty())
}

fn reinforce(earlier: &mut Memory, restated: &Memory, kind: Option<Kind>) {
    if restated.status == Status::Active {
        (earlier.status, earlier.replaces) = (Status::Active, None);
    }
    earlier.guard_paths = patterns(&[&earlier.guard_paths[..], &restated.guard_paths].concat());
    earlier.guard_commands = patterns(&[&earlier.guard_commands[..], &restated.guard_commands].concat());
    earlier.kind = if earlier.has_guards() { Kind::Constraint } else { kind.unwrap_or(earlier.kind) };
    earlier.importance =
        (((earlier.importance + REINFORCEMENT) * 100.0).round() / 100.0).clamp(restated.importance, 1.0);
    earlier.tags = normalise_tags(earlier.tags.iter().chain(&restated.tags));
    earlier.topic = restated.topic.clone().or(earlier.topic.take());
    earlier.branch = restated.branch.clone().or(earlier.branch.take());
    if restated.confidence == Confidence::High {
        earlier.confidence = Confidence::High;
    }
}
