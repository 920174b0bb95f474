//! Counting, checking and rebuilding.

use claude_mem_core::id;
use claude_mem_core::memory::{Kind, Scope};
use serde::Serialize;

use super::{Engine, now};
use crate::store::{Counts, STORE_FILE};
use crate::{Error, Result};

#[derive(Debug, Serialize)]
pub struct Stats {
    pub project: String,
    #[serde(flatten)]
    pub counts: Counts,
    pub paused: bool,
    /// In the whole store, as is the size.
    pub awaiting_vectors: usize,
    pub store_bytes: u64,
}

impl Engine {
    pub fn stats(&self, scope: &Scope) -> Result<Stats> {
        let path = self.folder.join(STORE_FILE);
        Ok(Stats {
            project: scope.project.clone(),
            counts: self.store.counts(&self.store.view(scope)?)?,
            paused: self.store.is_paused(&scope.project)?,
            awaiting_vectors: self.awaiting_vectors()?,
            store_bytes: path.metadata().map_err(Error::at(&path))?.len(),
        })
    }

    /// How many memories can be found by their words alone for now.
    pub fn awaiting_vectors(&self) -> Result<usize> {
        if self.has_comparable_vectors()? {
            self.store.unembedded_count()
        } else {
            Ok(self.store.view_of_all(None, None)?.size())
        }
    }

    /// What SQLite's and FTS5's own checks find wrong.
    pub fn faults(&self) -> Result<Vec<String>> {
        self.store.faults()
    }

    /// Stores a memory, searches for it and deletes it. With the model, the search is in the other language.
    /// Returns whether it was found.
    pub fn try_round_trip(&self) -> Result<bool> {
        let scope = Scope { project: "claude-mem doctor".into(), user: None, role: None };
        let texts = ["Lighthouse keepers polish lamps.", "Bakers knead dough at dawn."];
        let probes = texts.map(|text| scope.memory(id::derive(&[text]), Kind::Fact, text.into(), "doctor", now()));
        self.store.write(|| {
            probes
                .iter()
                .try_for_each(|probe| self.store.insert(&self.redactor.stored_memory(probe.clone()), now()).map(drop))
        })?;
        probes.iter().for_each(|probe| self.try_to_embed(&probe.id));

        let has_vectors = self.embedder.encoder().is_ok() && self.has_comparable_vectors()?;
        let found = self.search_here(&scope, if has_vectors { "看守灯塔的人擦灯" } else { "lighthouse" }, 1);
        self.store.write(|| probes.iter().try_for_each(|probe| self.store.delete(&self.find(&scope, &probe.id)?)))?;
        Ok(found?.first().is_some_and(|best| best.memory.id == probes[0].id && best.score > 0.0))
    }

    /// Rebuilds the word index from the text, and queues every memory for [`Engine::embed_waiting`].
    /// Returns how many that is.
    pub fn reindex(&self) -> Result<usize> {
        self.store.write(|| {
            self.store.rebuild_indexes()?;
            self.store.compact_words()?;
            self.store.unembedded_count()
        })
    }
}
