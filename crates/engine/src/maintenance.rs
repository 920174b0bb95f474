//! Counting, checking, rebuilding and copying the store.

use std::collections::HashSet;
use std::path::Path;

use claude_mem_core::capture::redact::Redactor;
use claude_mem_core::id;
use claude_mem_core::memory::{Kind, Memory, Provenance, Scope, Status, StoredMemory};
use claude_mem_core::notes::instruction::is_rule;
use claude_mem_platform::files::FileError;
use claude_mem_store::{Counts, LoggedEvent, Notice, Result, STORE_FILE, Store};
use jiff::SignedDuration;
use serde::Serialize;

use crate::changes::Changes;
use crate::clock::Clock;
use crate::embedding::{Embedder, Embedding};
use crate::lookup::{self, Lookup};
use crate::recall::Recall;

const WEEK: SignedDuration = SignedDuration::from_hours(7 * 24);

#[derive(Debug, Serialize)]
pub struct Stats {
    pub project: String,
    #[serde(flatten)]
    pub counts: Counts,
    pub paused: bool,
    /// In the whole store, as is the size.
    pub awaiting_vectors: usize,
    /// How long those will take, once that is known.
    pub vectors_seconds_left: Option<u64>,
    pub store_bytes: u64,
    pub this_week: Week,
}

/// What memory did in the last seven days, as far back as the log goes.
#[derive(Debug, Serialize)]
pub struct Week {
    pub conversations_briefed: usize,
    pub prompts: usize,
    pub prompts_given_memories: usize,
    /// Counted each time that one was given.
    pub rules_told: usize,
    pub rules_kept: usize,
    pub rules_replaced: usize,
}

#[derive(Clone, Copy)]
pub struct Maintenance<'a> {
    pub(crate) store: &'a Store,
    pub(crate) redactor: &'a Redactor,
    pub(crate) clock: &'a dyn Clock,
    pub(crate) embedder: &'a Embedder,
    pub(crate) folder: &'a Path,
    pub(crate) lookup: Lookup<'a>,
    pub(crate) changes: Changes<'a>,
    pub(crate) embedding: Embedding<'a>,
    pub(crate) recall: Recall<'a>,
}

impl Maintenance<'_> {
    pub fn stats(&self, scope: &Scope) -> Result<Stats> {
        let path = self.folder.join(STORE_FILE);
        Ok(Stats {
            project: scope.project.clone(),
            counts: self.store.browsing().counts(&self.store.scope_filter(scope)?)?,
            paused: self.store.pauses().is_paused(&scope.project)?,
            awaiting_vectors: self.embedding.pending_count()?,
            vectors_seconds_left: self.embedding.seconds_left()?,
            store_bytes: path.metadata().map_err(FileError::at(&path))?.len(),
            this_week: self.week(scope)?,
        })
    }

    fn week(&self, scope: &Scope) -> Result<Week> {
        let (since, mut log) = (self.clock.now() - WEEK, self.store.log().latest(scope, None, usize::MAX)?);
        log.retain(|entry| entry.at >= since);
        let visible = self.store.scope_filter(scope)?;
        let rules = |notes: Vec<StoredMemory>| notes.into_iter().map(|note| note.memory).filter(is_rule);
        let in_force: Vec<Memory> = rules(self.recall.notes_for_brief(&visible)?).collect();
        let replaced: Vec<Memory> = rules(self.store.notes().list(&visible, &[Status::Archived])?)
            .filter(|old| old.replaced_by.is_some() && old.updated_at >= since)
            .collect();
        let ids: HashSet<&String> = in_force.iter().chain(&replaced).map(|rule| &rule.id).collect();
        let of = |event| log.iter().filter(move |entry| entry.event == event);
        Ok(Week {
            conversations_briefed: of(LoggedEvent::SessionStart)
                .map(|entry| &entry.conversation)
                .collect::<HashSet<_>>()
                .len(),
            prompts: of(LoggedEvent::Prompt).count(),
            prompts_given_memories: of(LoggedEvent::Prompt).filter(|entry| !entry.memories.is_empty()).count(),
            rules_told: log.iter().flat_map(|entry| &entry.memories).filter(|id| ids.contains(id)).count(),
            rules_kept: in_force.iter().filter(|rule| rule.created_at >= since).count(),
            rules_replaced: replaced.len(),
        })
    }

    /// What SQLite's and FTS5's own checks find wrong.
    pub fn integrity_errors(&self) -> Result<Vec<String>> {
        self.store.integrity_errors()
    }

    /// Stores a memory, searches for it and deletes it. With the model, the search is in the other language.
    /// Returns whether it was found.
    pub fn try_round_trip(&self) -> lookup::Result<bool> {
        let scope = Scope { project: "claude-mem doctor".into(), user: None, role: None };
        let texts = ["Lighthouse keepers polish lamps.", "Bakers knead dough at dawn."];
        let probes = texts.map(|text| {
            scope.memory(id::derive(&[text]), Kind::Fact, text.into(), Provenance::Other("doctor"), self.clock.now())
        });
        self.store.write(|| {
            probes.iter().try_for_each(|probe| self.changes.add(&self.redactor.stored_memory(probe.clone())).map(drop))
        })?;
        probes.iter().for_each(|probe| self.embedding.try_to_embed(&probe.id));

        let has_vectors = self.embedder.check().is_ok() && self.embedding.has_comparable_vectors()?;
        let found = self.recall.search_locally(&scope, if has_vectors { "看守灯塔的人擦灯" } else { "lighthouse" }, 1);
        self.store.write(|| {
            probes.iter().try_for_each(|probe| -> lookup::Result<()> {
                Ok(self.changes.delete(&self.lookup.find(&scope, &probe.id)?)?)
            })
        })?;
        Ok(found?.first().is_some_and(|best| best.memory.id == probes[0].id && best.score > 0.0))
    }

    /// Rebuilds the word index from the text, and queues every memory for `embed_pending`.
    /// Returns how many that is.
    pub fn reindex(&self) -> Result<usize> {
        self.store.write(|| {
            self.store.rebuild_indexes()?;
            self.store.words().compact()?;
            self.store.vectors().pending_count()
        })
    }

    pub fn is_encrypted(&self) -> bool {
        self.store.is_encrypted()
    }

    /// Returns how many memories the copy has.
    pub fn backup(&self, path: &Path, may_shrink: bool) -> Result<usize> {
        self.store.backup(path, may_shrink)
    }

    /// Whether this store stands where another was lost, and the user has yet to be told in a session.
    pub fn replaces_a_lost_store(&self) -> Result<bool> {
        Ok(self.store.notices().waiting()?.contains(&Notice::LostStore))
    }
}
