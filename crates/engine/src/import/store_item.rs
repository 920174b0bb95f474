//! Stores one imported item, so that a repeat adds nothing and what was forgotten stays so.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use claude_mem_core::capture::document;
use claude_mem_core::capture::redact::{HIDDEN, Redacted};
use claude_mem_core::conversation::{Origin, Turn};
use claude_mem_core::id::{self, Digest, spelling};
use claude_mem_core::memory::{Kind, Memory, Provenance, Scope, Status, StoredMemory};
use claude_mem_core::settings::RedactionMode;
use claude_mem_store::{Result, ScopeFilter, TurnRecord};
use jiff::Timestamp;

use super::Import;
use super::{Document, Foreign, Item, PROMPT_SOURCE, Project};
use crate::capture::Skip;
use crate::changes::{Actor, Change};
use crate::switches::Switches;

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
    import: Import<'a>,
    now: Timestamp,
    /// Counts our own equal records, each of which is a memory of its own.
    occurrences: HashMap<Digest, u32>,
    /// Read once, since it grows with the projects.
    everything: Option<ScopeFilter>,
}

impl<'a> Storer<'a> {
    pub fn new(import: Import<'a>, now: Timestamp) -> Self {
        Self { import, now, occurrences: HashMap::new(), everything: None }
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
        let Import { store, redactor, changes, .. } = self.import;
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
        if changes.add(&memory)?.is_some() {
            stored.count(None);
        } else if let Some(key) = store.memories().key_of(&memory.id)?.filter(|_| has_own_id)
            && store.memories().get_anywhere(key)?.is_some_and(|old| old.memory.content != memory.content)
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
        let skipped = match self.import.redactor.memory(memory) {
            None => Some(SECRET),
            Some(memory) if is_dated && self.was_paused(&memory)? => Some(PAUSED),
            Some(memory) if Provenance::of(&memory) == Provenance::MARKDOWN && self.is_stored(scope, &memory)? => {
                Some(KNOWN)
            }
            Some(memory) => {
                // By the source's own name for the project, which may come to match another of ours.
                let project =
                    if let Project::Named(name) = owner.project { Some(name) } else { stored.project.clone() };
                let id = id::derive(&identity(&memory, &project, &None));
                let owner = spelling::tuple(&[
                    spelling::optional_text(project.as_deref()),
                    spelling::optional_text(memory.user.as_deref()),
                    spelling::optional_text(memory.role.as_deref()),
                    spelling::text(&memory.source),
                ]);
                let is_archived = memory.status == Status::Archived;
                let skipped = self.once(memory, id.clone())?;
                if let Some(series) = series.filter(|_| skipped.is_none() || is_archived) {
                    self.end_versions(
                        &id::digest(&[&owner, &series]),
                        Some(id.as_str()).filter(|_| skipped.is_none()),
                    )?;
                }
                skipped
            }
        };
        stored.count(skipped);
        Ok(())
    }

    /// As when our own Markdown is read back.
    fn is_stored(&self, scope: &Scope, note: &Memory) -> Result<bool> {
        let same = self.import.notes.same_statement(&self.import.store.scope_filter(scope)?, note)?;
        Ok(same.is_some_and(|same| (same.memory.kind, &same.memory.content) == (note.kind, &note.content)))
    }

    /// Archives the versions that were imported before `successor`.
    fn end_versions(&self, series: &Digest, successor: Option<&str>) -> Result<()> {
        let store = &self.import.store;
        for key in store.turns().memories_of(series)? {
            let visible = &store.partition_filter(key)?;
            if store.memories().get(visible, key)?.is_some_and(|earlier| earlier.memory.status != Status::Archived) {
                self.import.changes.apply(visible, key, Actor::Import, Change::Archive { successor })?;
            }
        }
        let own = successor.map(|id| store.memories().key_of(id)).transpose()?.flatten();
        store.turns().record(series, &[], own.as_slice())
    }

    fn turn(&mut self, scope: &Scope, turn: &Turn, stored: &mut Stored) -> Result<()> {
        let store = &self.import.store;
        // The transcript has the same prompts, with their answers.
        if let (PROMPT_SOURCE | Provenance::Conversation("specstory" | "engram"), Some(session)) =
            (turn.source, &turn.origin.session)
            && store.memories().has_conversation_from_other_source(
                match &mut self.everything {
                    Some(all) => all,
                    none => none.insert(store.all_projects(None, None)?),
                },
                session,
                turn.source,
            )?
        {
            stored.count(Some(KNOWN));
            return Ok(());
        }
        let Origin { folder, session, .. } = &turn.origin;
        if (Switches { store }).off_in(&scope.project, folder.as_deref().map(Path::new), session.as_deref())?.is_some()
        {
            stored.count(Some("said where memory is off"));
            return Ok(());
        }
        let recorded = self.import.capture.record(scope, turn, None)?;
        stored.added = recorded.added;
        stored.skipped.extend(recorded.skipped.map(|skip| match skip {
            Skip::Known => KNOWN,
            Skip::Paused => PAUSED,
            Skip::MachineMade => "that a program wrote",
            Skip::AboutMemory => "asking to forget or to search",
            Skip::Trivial => "with nothing to keep",
        }));
        Ok(())
    }

    fn document(&self, scope: &Scope, Document { key, title, text, at }: &Document, stored: &mut Stored) -> Result<()> {
        let Import { store, redactor, settings, .. } = self.import;
        let conversation = format!("document:{}", id::derive(&[key]));
        let mut current = HashSet::new();
        for chunk in document::chunks(title, &redactor.hide(text)) {
            if settings.redaction.mode == RedactionMode::Skip && chunk.contains(HIDDEN) {
                stored.count(Some(SECRET));
                continue;
            }
            let mut memory = scope.memory(
                String::new(),
                Kind::Document,
                chunk,
                Provenance::IMPORTED_DOCUMENT,
                at.unwrap_or(self.now),
            );
            (memory.project, memory.reference) = (stored.project.clone(), Some(key.clone()));
            memory.conversation = Some(conversation.clone());
            let memory = redactor.stored_memory(memory);
            let id = id::derive(&identity(&memory, &memory.project, &None));
            if current.insert(id.clone()) {
                stored.count(self.once(memory, id)?);
            }
        }
        for old in store.memories().of_conversation(&store.scope_filter(scope)?, &conversation)? {
            let is_same_partition =
                (old.memory.project.is_some(), &old.memory.role) == (stored.project.is_some(), &scope.role);
            if is_same_partition && !current.contains(&old.memory.id) {
                self.import.remove_chunk(&old)?;
                stored.removed += 1;
            }
        }
        Ok(())
    }

    /// Why it was skipped, if it was.
    fn once(&self, mut memory: Redacted<Memory>, id: String) -> Result<Option<&'static str>> {
        let (store, mark) = (&self.import.store, mark_of(&id));
        if matches!(store.turns().get(&mark)?, TurnRecord::Closed) {
            return Ok(Some(FORGOTTEN));
        }
        memory.identify(id);
        match self.import.changes.add(&memory)? {
            Some(key) => store.turns().record(&mark, &[], &[key]).map(|()| None),
            None => Ok(Some(KNOWN)),
        }
    }

    fn was_paused(&self, memory: &Memory) -> Result<bool> {
        Ok(matches!(memory.kind, Kind::Exchange | Kind::Fix | Kind::Work)
            && self.import.store.pauses().was_paused(
                memory.project.as_deref(),
                memory.created_at,
                memory.created_at,
            )?)
    }
}

impl Import<'_> {
    /// It was not forgotten, and may return with the next change.
    pub(super) fn remove_chunk(&self, chunk: &StoredMemory) -> Result<()> {
        self.changes.delete(chunk)?;
        self.store.turns().reopen(&mark_of(&chunk.memory.id))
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
