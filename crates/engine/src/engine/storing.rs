//! Stores one imported item, so that a repeat adds nothing and what was forgotten stays so.

use std::collections::{HashMap, HashSet};

use claude_mem_core::capture::document;
use claude_mem_core::capture::redact::{HIDDEN, Redacted};
use claude_mem_core::id;
use claude_mem_core::memory::{Kind, Memory, Scope, Status};
use claude_mem_core::settings::RedactionMode;
use jiff::Timestamp;

use super::Engine;
use super::capture::Skip;
use crate::Result;
use crate::import::{Document, Foreign, Item, PROMPT_SOURCE, Project};
use crate::store::TurnRecord;
use crate::transcript::{Digest, Turn};

const KNOWN: &str = "known already";
const PAUSED: &str = "said while recording was paused";
const SECRET: &str = "holding a secret";
const FORGOTTEN: &str = "that you had forgotten";
const UNUSABLE: &str = "that could not be used";

#[derive(Default)]
pub(super) struct Stored {
    pub project: Option<String>,
    pub user: Option<String>,
    pub added: usize,
    pub removed: usize,
    pub skipped: Vec<&'static str>,
    pub problem: Option<String>,
}

impl Stored {
    fn count(&mut self, skipped: Option<&'static str>) {
        self.added += usize::from(skipped.is_none());
        self.skipped.extend(skipped);
    }
}

/// For one file.
pub(super) struct Storer<'a> {
    engine: &'a Engine,
    now: Timestamp,
    /// Counts our own equal records, each of which is a memory of its own.
    occurrences: HashMap<Digest, u32>,
}

impl<'a> Storer<'a> {
    pub fn new(engine: &'a Engine, now: Timestamp) -> Self {
        Self { engine, now, occurrences: HashMap::new() }
    }

    /// Within a write.
    pub fn store(&mut self, scope: &Scope, item: Item) -> Result<Stored> {
        let is_global = item.owner().is_some_and(|owner| owner.project == Project::Global);
        let project = Some(scope.project.clone()).filter(|_| !is_global);
        let mut stored = Stored { project, user: scope.user.clone(), ..Stored::default() };
        match item {
            Item::Own { memory, is_dated } => self.own(*memory, is_dated, &mut stored)?,
            Item::Foreign(foreign) => self.foreign(scope, *foreign, &mut stored)?,
            Item::Turn(_, turn) => self.turn(scope, &turn, &mut stored)?,
            Item::Document(_, document) => self.document(scope, &document, &mut stored)?,
            Item::LeftOut(reason) => stored.count(Some(reason)),
            Item::Bad(problem) => stored.problem = Some(problem),
        }
        stored.skipped.extend(stored.problem.is_some().then_some(UNUSABLE));
        Ok(stored)
    }

    fn own(&mut self, memory: Memory, is_dated: bool, stored: &mut Stored) -> Result<()> {
        let Engine { store, redactor, .. } = self.engine;
        (stored.project, stored.user) = (memory.project.clone(), memory.user.clone());
        if is_dated && self.was_paused(&memory)? {
            stored.count(Some(PAUSED));
            return Ok(());
        }
        let has_own_id = !memory.id.is_empty();
        let Some(mut memory) = redactor.memory(memory) else {
            stored.count(Some(SECRET));
            return Ok(());
        };
        if !has_own_id {
            let time = is_dated.then(|| memory.created_at.to_string());
            let mut identity = identity(&memory, &memory.project, &time);
            let earlier =
                self.occurrences.entry(id::digest(&identity)).and_modify(|count| *count += 1).or_default().to_string();
            identity.push(&earlier);
            let id = id::derive(&identity);
            memory.identify(id);
        }
        if store.insert(&memory, self.now)?.is_some() {
            stored.count(None);
        } else if store
            .find(&store.view_of_all(None, None)?, &memory.id)?
            .is_some_and(|old| has_own_id && old.memory.content != memory.content)
        {
            stored.problem = Some(
                "a memory with this id and another text is stored, and was kept; leave out `id` to add this one".into(),
            );
        } else {
            stored.count(Some(KNOWN));
        }
        Ok(())
    }

    fn foreign(
        &self,
        scope: &Scope,
        Foreign { owner, mut memory, is_dated, series }: Foreign,
        stored: &mut Stored,
    ) -> Result<()> {
        (memory.project, memory.user, memory.role) = (stored.project.clone(), scope.user.clone(), scope.role.clone());
        if !is_dated {
            (memory.created_at, memory.updated_at) = (self.now, self.now);
        }
        let skipped = match self.engine.redactor.memory(memory) {
            None => Some(SECRET),
            Some(memory) if is_dated && self.was_paused(&memory)? => Some(PAUSED),
            Some(memory) if memory.source == "user:markdown" && self.is_stored(scope, &memory)? => Some(KNOWN),
            Some(memory) => {
                // By the source's own name for the project, which may come to match another of ours.
                let project =
                    if let Project::Named(name) = owner.project { Some(name) } else { stored.project.clone() };
                let id = id::derive(&identity(&memory, &project, &None));
                let owner = format!("{:?}", (&project, &memory.user, &memory.role, &memory.source));
                let is_archived = memory.status == Status::Archived;
                let skipped = self.once(memory, id.clone())?;
                if let Some(series) = series.filter(|_| skipped.is_none() || is_archived) {
                    self.end_versions(&id::digest(&[&owner, &series]), Some(&id).filter(|_| skipped.is_none()))?;
                }
                skipped
            }
        };
        stored.count(skipped);
        Ok(())
    }

    /// As when our own Markdown is read back.
    fn is_stored(&self, scope: &Scope, note: &Memory) -> Result<bool> {
        let same = self.engine.same_statement(&self.engine.store.view(scope)?, note)?;
        Ok(same.is_some_and(|same| (same.memory.kind, &same.memory.content) == (note.kind, &note.content)))
    }

    /// Archives the versions that were imported before `successor`.
    fn end_versions(&self, series: &Digest, successor: Option<&String>) -> Result<()> {
        let store = &self.engine.store;
        for key in store.memories_of_turn(series)? {
            let view = &store.view_of_all(None, None)?;
            if store.get(view, key)?.is_some_and(|earlier| earlier.memory.status != Status::Archived) {
                self.engine.retire(view, key, successor)?;
            }
        }
        let own = successor.map(|id| store.key_of(id)).transpose()?.flatten();
        store.record_turn(series, &[], own.as_slice())
    }

    fn turn(&self, scope: &Scope, turn: &Turn, stored: &mut Stored) -> Result<()> {
        let store = &self.engine.store;
        // The transcript has the same prompts, with their answers.
        if let (PROMPT_SOURCE, Some(session)) = (turn.source, &turn.context.session)
            && store.has_conversation_from_other_source(&store.view_of_all(None, None)?, session, turn.source)?
        {
            stored.count(Some(KNOWN));
            return Ok(());
        }
        let recorded = self.engine.record(scope, turn, None)?;
        stored.added = recorded.added;
        stored.skipped.extend(recorded.skipped.map(|skip| match skip {
            Skip::Known => KNOWN,
            Skip::Paused => PAUSED,
            Skip::AboutMemory => "asking to forget or to search",
            Skip::Trivial => "with nothing to keep",
        }));
        Ok(())
    }

    fn document(&self, scope: &Scope, Document { key, title, text, at }: &Document, stored: &mut Stored) -> Result<()> {
        let Engine { store, redactor, settings, .. } = self.engine;
        let conversation = format!("document:{}", id::derive(&[key]));
        let mut current = HashSet::new();
        for chunk in document::chunks(title, &redactor.hide(text)) {
            if settings.redaction.mode == RedactionMode::Skip && chunk.contains(HIDDEN) {
                stored.count(Some(SECRET));
                continue;
            }
            let mut memory =
                scope.memory(String::new(), Kind::Document, chunk, "document:import", at.unwrap_or(self.now));
            (memory.project, memory.reference) = (stored.project.clone(), Some(key.clone()));
            memory.conversation = Some(conversation.clone());
            let memory = redactor.stored_memory(memory);
            let id = id::derive(&identity(&memory, &memory.project, &None));
            if current.insert(id.clone()) {
                stored.count(self.once(memory, id)?);
            }
        }
        for old in store.of_conversation(&store.view(scope)?, &conversation)? {
            let is_same_shelf =
                (old.memory.project.is_some(), &old.memory.role) == (stored.project.is_some(), &scope.role);
            if is_same_shelf && !current.contains(&old.memory.id) {
                store.delete(&old)?;
                // It was not forgotten, and may return with the next change.
                store.reopen_turn(&mark_of(&old.memory.id))?;
                stored.removed += 1;
            }
        }
        Ok(())
    }

    /// Why it was skipped, if it was.
    fn once(&self, mut memory: Redacted<Memory>, id: String) -> Result<Option<&'static str>> {
        let (store, mark) = (&self.engine.store, mark_of(&id));
        if matches!(store.turn(&mark)?, TurnRecord::Closed) {
            return Ok(Some(FORGOTTEN));
        }
        memory.identify(id);
        match store.insert(&memory, self.now)? {
            Some(key) => store.record_turn(&mark, &[], &[key]).map(|()| None),
            None => Ok(Some(KNOWN)),
        }
    }

    fn was_paused(&self, memory: &Memory) -> Result<bool> {
        Ok(memory.kind == Kind::Exchange
            && self.engine.store.was_paused(memory.project.as_deref(), memory.created_at, memory.created_at)?)
    }
}

/// It stands among the turns, so that forgetting the memory closes it.
fn mark_of(id: &str) -> Digest {
    id::digest(&["imported", id])
}

fn identity<'a>(memory: &'a Memory, project: &'a Option<String>, time: &'a Option<String>) -> Vec<&'a str> {
    let labels = [project, &memory.user, &memory.role, &memory.reference, &memory.conversation, &memory.speaker, time];
    let labels = labels.into_iter().map(|label| label.as_deref().unwrap_or_default());
    labels.chain([memory.kind.into(), memory.content.as_str()]).collect()
}
