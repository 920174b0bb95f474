//! Finds the notes that a note restates, contradicts or follows.

use claude_mem_core::memory::{Memory, Scope};
use claude_mem_core::recall::fitted::Fitted;
use claude_mem_core::recall::pool::{Candidate, Corpus, Key};
use claude_mem_core::recall::query::{Query, essence};
use claude_mem_core::recall::rank::Ranker;
use claude_mem_core::upkeep::relation::{self, Relation};
use claude_mem_core::vector::{Vector, dot};
use jiff::ZonedDateTime;

use super::Engine;
use crate::Result;
use crate::store::View;

/// From each of vectors and words. Every further comparison is mostly a chance for a false alarm.
const COMPARED: usize = 4;
/// Of the best matches by words, most are exchanges.
const BY_WORDS: usize = 40;

impl Engine {
    /// For comparing a text that need not be stored.
    pub(super) fn with_vector(&self, memory: &Memory) -> Result<Candidate> {
        let raw = self.has_comparable_vectors()?.then(|| self.embedder.raw(&memory.content)).flatten();
        let vectors = raw.iter().map(|raw| Fitted::shipped().space.project(raw)).collect();
        Ok(Candidate { key: -1, memory: memory.clone(), position: None, term_count: 0, vectors })
    }

    /// The nearest first.
    pub(super) fn related_to(&self, scope: &Scope, note: &Candidate) -> Result<Vec<(Key, Relation)>> {
        self.store.read(|| {
            let view = self.store.view(scope)?;
            let vectors = if note.vectors.is_empty() { Vec::new() } else { self.store.note_vectors(&view)? };
            let others = self.notes_near(&view, &vectors, note)?;
            Ok(others.iter().filter_map(|other| Some((other.key, relation::between(other, note)?))).collect())
        })
    }

    /// `vectors` are those of all notes in view.
    pub(super) fn notes_near(
        &self,
        view: &View,
        vectors: &[(Key, Vector)],
        note: &Candidate,
    ) -> Result<Vec<Candidate>> {
        if !note.memory.kind.is_note() {
            return Ok(Vec::new());
        }
        let cosines =
            note.vectors.iter().take(1).flat_map(|own| vectors.iter().map(|(key, other)| (dot(own, other), *key)));
        let mut cosines: Vec<(f32, Key)> = cosines.collect();
        cosines.sort_unstable_by(|left, right| right.0.total_cmp(&left.0));
        let by_vector = cosines.iter().take(COMPARED + 1).map(|(_, key)| *key).collect();

        let query = Query::new(essence(&note.memory.content), &self.settings.recall.synonyms, &ZonedDateTime::now());
        let corpus = Corpus { size: view.size(), hits: self.store.hits(view, &query.terms)?, ..Corpus::default() };
        let by_words = Ranker::new(&query, &corpus, None).best_by_words(BY_WORDS);

        let mut near: Vec<Candidate> = Vec::new();
        for keys in [by_vector, by_words] {
            let is_other_note = |other: &Candidate| other.memory.kind.is_note() && other.memory.id != note.memory.id;
            for other in self.load(view, keys)?.into_iter().filter(is_other_note).take(COMPARED) {
                if !near.iter().any(|known| known.key == other.key) {
                    near.push(Candidate { vectors: self.store.vectors(other.key)?, ..other });
                }
            }
        }
        Ok(near)
    }
}
