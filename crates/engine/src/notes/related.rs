//! Finds the notes that a note restates, contradicts or follows.

use claude_mem_agents::markup;
use claude_mem_core::memory::{Key, Kind, Memory, Scope, Status, StoredMemory, has_same_reach, normalise_topic};
use claude_mem_core::notes::relation::{self, Pair, Relation};
use claude_mem_core::notes::reversal::reverses;
use claude_mem_core::recall::pool::Corpus;
use claude_mem_core::recall::query::{Query, essence};
use claude_mem_core::recall::rank::Ranker;
use claude_mem_core::text::claim;
use claude_mem_core::text::words::essential_terms;
use claude_mem_core::vector::{Vector, dot};
use claude_mem_store::{self as store, ScopeFilter};

use super::Notes;

/// From each of vectors and words. Every further comparison is mostly a chance for a false alarm.
const COMPARED: usize = 4;
/// Of the best matches by words, most are exchanges.
const BY_WORDS: usize = 40;
const MAX_RULES_COMPARED: usize = 500;
const LIVE: [Status; 2] = [Status::Active, Status::Proposed];

impl Notes<'_> {
    /// The nearest first.
    pub(super) fn related_to(&self, scope: &Scope, note: &StoredMemory) -> store::Result<Vec<(Key, Relation)>> {
        self.store.read(|| {
            let visible = self.store.scope_filter(scope)?;
            let vectors = if note.vectors.is_empty() { Vec::new() } else { self.store.vectors().of_notes(&visible)? };
            let adapter = self.embedder.pair_adapter();
            let others = self.notes_near(&visible, &vectors, note)?;
            Ok(others.iter().filter_map(|other| Some((other.key, relation::between(other, note, &adapter)?))).collect())
        })
    }

    pub(crate) fn relation_of_texts(&self, older: &str, newer: &str) -> Option<Relation> {
        let cosine =
            self.embedder.passage(older).zip(self.embedder.passage(newer)).map(|(older, newer)| dot(&older, &newer));
        Pair::new(older, newer).relation(cosine, &self.embedder.pair_adapter())
    }

    /// Whether `text` plainly reverses one of the rules in force.
    pub(crate) fn is_reversed_by(&self, visible: &ScopeFilter, text: &str) -> store::Result<bool> {
        Ok(self
            .recall
            .notes_for_brief(visible)?
            .iter()
            .take(MAX_RULES_COMPARED)
            .any(|rule| reverses(&rule.memory.content, text)))
    }

    /// Whether words in a conversation may replace it. A guard or a shared note ends only on purpose.
    pub(crate) fn is_replaceable(&self, note: &StoredMemory) -> store::Result<bool> {
        Ok(!note.memory.has_guards()
            && note.memory.teammate().is_none()
            && self.store.team().links_of(note.key)?.is_empty())
    }

    /// `vectors` are those of all notes in scope.
    pub(super) fn notes_near(
        &self,
        visible: &ScopeFilter,
        vectors: &[(Key, Vector)],
        note: &StoredMemory,
    ) -> store::Result<Vec<StoredMemory>> {
        if !note.memory.kind.is_note() {
            return Ok(Vec::new());
        }
        let cosines =
            note.vectors.iter().take(1).flat_map(|own| vectors.iter().map(|(key, other)| (dot(own, other), *key)));
        let mut cosines: Vec<(f32, Key)> = cosines.collect();
        cosines.sort_unstable_by(|left, right| right.0.total_cmp(&left.0));
        let by_vector = cosines.iter().take(COMPARED + 1).map(|(_, key)| *key).collect();

        let query = Query::new(
            essence(&note.memory.content, markup()),
            &self.settings.recall.synonyms,
            &self.clock.local_now(),
        );
        let corpus =
            Corpus { size: visible.size(), hits: self.store.words().hits(visible, &query.terms)?, ..Corpus::default() };
        let by_words = Ranker::new(&query, &corpus, None).best_by_words(BY_WORDS);

        let mut near: Vec<StoredMemory> = Vec::new();
        for keys in [by_vector, by_words] {
            let is_other_note = |other: &StoredMemory| other.memory.kind.is_note() && other.memory.id != note.memory.id;
            for other in self.lookup.load(visible, keys)?.into_iter().filter(is_other_note).take(COMPARED) {
                if !near.iter().any(|known| known.key == other.key) {
                    near.push(StoredMemory { vectors: self.store.vectors().of(other.key)?, ..other });
                }
            }
        }
        Ok(near)
    }

    pub(crate) fn same_statement(&self, visible: &ScopeFilter, note: &Memory) -> store::Result<Option<StoredMemory>> {
        let terms = essential_terms(&note.content);
        let similar = match terms.is_empty() {
            true => self.store.notes().list(visible, &LIVE)?,
            false => self.lookup.load(visible, self.store.words().holding_all(visible, &terms)?)?,
        };
        let is_same = |other: &Memory| {
            other.kind.is_note() && has_same_reach(other, note) && claim::is_same(&other.content, &note.content)
        };
        Ok(similar.into_iter().find(|other| is_same(&other.memory)))
    }

    pub(crate) fn notes_of_same_topic(&self, visible: &ScopeFilter, note: &Memory) -> store::Result<Vec<StoredMemory>> {
        let mut notes = if note.topic.is_some() { self.store.notes().list(visible, &LIVE)? } else { Vec::new() };
        notes.retain(|other| has_same_topic(&other.memory, note));
        Ok(notes)
    }
}

/// Where work stands on a topic and what was decided about it do not replace each other.
pub(super) fn has_same_topic(other: &Memory, note: &Memory) -> bool {
    let is_progress = |memory: &Memory| memory.kind == Kind::Progress;
    note.topic.is_some()
        && other.topic.as_deref().and_then(normalise_topic) == note.topic
        && has_same_reach(other, note)
        && is_progress(other) == is_progress(note)
        && (!is_progress(note) || other.branch == note.branch)
}
