//! Takes memories away: erasing for good here, and soft deletes and retention beside it.

mod error;
mod retention;
mod soft_delete;

use std::collections::{HashMap, HashSet};

use claude_mem_core::capture::exchange::quotes;
use claude_mem_core::memory::{Kind, Memory, Provenance, Scope, Status, StoredMemory};
use claude_mem_core::recall::passage::index_terms;
use claude_mem_core::settings::Settings;
use claude_mem_core::text::words::{holds_all, holds_small_names, single_terms, terms};
use claude_mem_store::{self as store, ScopeFilter, Store};

use crate::changes::{Actor, Changes};
use crate::clock::Clock;
use crate::embedding::Embedding;
use crate::lookup::{self, Lookup};
pub use error::{Error, Result};

#[derive(Clone, Copy)]
pub struct Forget<'a> {
    pub(crate) store: &'a Store,
    pub(crate) settings: &'a Settings,
    pub(crate) clock: &'a dyn Clock,
    pub(crate) lookup: Lookup<'a>,
    pub(crate) changes: Changes<'a>,
    pub(crate) embedding: Embedding<'a>,
}

impl Forget<'_> {
    /// The memories, archived ones too, that hold every content word of `subject`.
    pub fn matching(&self, scope: &Scope, subject: &str) -> Result<Vec<Memory>> {
        let matches = self.store.read(|| self.holding(&self.store.scope_filter(scope)?, subject))?;
        Ok(matches.into_iter().map(|stored| stored.memory).collect())
    }

    /// All of `ids` or, if one is unknown, none. Afterwards their text is in no byte of the store's files, and reading
    /// a transcript again does not bring them back. Returns the ids, each once, then those of their copies.
    pub fn erase_ids(&self, scope: &Scope, ids: &[String]) -> Result<Vec<String>> {
        let erased = self.erase(Actor::User, || -> Result<_> {
            let visible = self.store.scope_filter(scope)?;
            let named: Vec<StoredMemory> =
                ids.iter().map(|id| self.lookup.find(scope, id)).collect::<lookup::Result<_>>()?;
            let chosen = self.with_derived(&visible, self.with_copies(&visible, &named)?)?;
            self.condense_again(chosen.iter().filter(|derived| named.iter().all(|named| named.key != derived.key)))?;
            Ok(chosen)
        })?;
        Ok(erased.into_iter().map(|memory| memory.id).collect())
    }

    pub(crate) fn holding(&self, visible: &ScopeFilter, subject: &str) -> Result<Vec<StoredMemory>> {
        let wanted = single_terms(subject);
        if wanted.is_empty() {
            return Err(Error::NoSubject);
        }
        let mut found = self.lookup.load(visible, self.store.words().holding_all(visible, &wanted)?)?;
        found.extend(self.store.memories().archived(visible)?);
        found.retain(|stored| {
            holds_all(&index_terms(&stored.memory), subject) && holds_small_names(&stored.memory.content, subject)
        });
        Ok(found)
    }

    /// `sources`, then the summaries that were written from them, and the notes that the user has not made their own.
    pub(crate) fn with_derived(
        &self,
        visible: &ScopeFilter,
        mut sources: Vec<StoredMemory>,
    ) -> store::Result<Vec<StoredMemory>> {
        let (mut known, mut at): (HashSet<_>, _) = (sources.iter().map(|source| source.key).collect(), 0);
        while let Some(source) = sources.get(at) {
            let is_derived = |other: &StoredMemory| {
                !(other.memory.kind.is_note() && other.memory.status == Status::Active) && known.insert(other.key)
            };
            sources.extend(self.store.summaries().citing(visible, &source.memory.id)?.into_iter().filter(is_derived));
            at += 1;
        }
        Ok(sources)
    }

    /// For summaries that go only because one of their sources does.
    pub(crate) fn condense_again<'a>(
        &self,
        summaries: impl IntoIterator<Item = &'a StoredMemory>,
    ) -> store::Result<()> {
        let summaries = summaries.into_iter().filter(|summary| {
            summary.memory.kind == Kind::Summary && Provenance::of(&summary.memory) != Provenance::DIGEST
        });
        summaries
            .flat_map(|summary| &summary.memory.cites)
            .try_for_each(|cited| self.store.summaries().unmark_condensed(cited))
    }

    /// Erases what `choose` returns, which runs under the lock, from every byte of the store.
    pub(crate) fn erase<E: From<store::Error>>(
        &self,
        actor: Actor,
        choose: impl FnOnce() -> Result<Vec<StoredMemory>, E>,
    ) -> Result<Vec<Memory>, E> {
        let erased = self.store.write(|| -> Result<_, E> {
            let (mut chosen, mut distinct) = (choose()?, HashSet::new());
            chosen.retain(|stored| distinct.insert(stored.key));
            if chosen.is_empty() {
                return Ok(chosen);
            }
            let mut terms_by_user: HashMap<_, HashSet<String>> = HashMap::new();
            for stored in &chosen {
                let telling = index_terms(&stored.memory).into_iter().filter(|term| term.chars().count() > 1);
                terms_by_user.entry(stored.memory.user.as_deref()).or_default().extend(telling);
                self.changes.delete(stored)?;
            }
            let ids: HashSet<&String> = chosen.iter().map(|stored| &stored.memory.id).collect();
            for (user, erased) in terms_by_user {
                self.store.log().purge(user, &ids, |prompt| terms(prompt).iter().any(|term| erased.contains(term)))?;
            }
            self.changes.end_disputes(&self.store.all_projects(None, None)?, actor, |id| ids.contains(id))?;
            self.store.words().compact()?;
            Ok(chosen)
        })?;
        if !erased.is_empty() {
            self.store.truncate_wal()?;
        }
        Ok(erased.into_iter().map(|stored| stored.memory).collect())
    }

    pub(crate) fn with_copies(
        &self,
        visible: &ScopeFilter,
        named: &[StoredMemory],
    ) -> store::Result<Vec<StoredMemory>> {
        let copies: Vec<_> = named.iter().map(|stored| self.copies(visible, stored)).collect::<store::Result<_>>()?;
        Ok([named, &copies.concat()].concat())
    }

    /// For a note, the exchanges in which it was said, and their summaries that retell it, since those can outlive
    /// them. For an exchange, the notes that were taken from it, unless the user has made them their own.
    fn copies(&self, visible: &ScopeFilter, stored: &StoredMemory) -> store::Result<Vec<StoredMemory>> {
        let mut copies = Vec::new();
        for conversation in self.store.notes().conversations_of(stored.key)? {
            copies.extend(
                self.store
                    .memories()
                    .of_conversation(visible, &conversation)?
                    .into_iter()
                    .filter(|other| quotes(&other.memory, &stored.memory) || retells(&other.memory, &stored.memory)),
            );
        }
        if let Some(conversation) = &stored.memory.conversation {
            let is_taken =
                |note: &StoredMemory| note.memory.status != Status::Active && quotes(&stored.memory, &note.memory);
            copies.extend(self.store.notes().said_in(visible, conversation)?.into_iter().filter(is_taken));
        }
        Ok(copies)
    }
}

fn retells(summary: &Memory, note: &Memory) -> bool {
    summary.kind == Kind::Summary && {
        let (told, words) = (single_terms(&summary.content), single_terms(&note.content));
        2 * words.iter().filter(|word| told.contains(word)).count() > words.len()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::TestEngine;

    #[test]
    fn a_summary_that_outlived_its_exchanges_goes_with_the_note_that_it_retells() {
        let engine = TestEngine::new();
        let said = |kind, text| engine.insert(kind, text, |memory| memory.conversation = Some("a".into()));
        let note = said(Kind::Fact, "The wombat host is in rack nine.");
        said(Kind::Summary, "They moved the wombat host to rack nine.");
        said(Kind::Summary, "They fixed the login page.");
        engine.forget().erase_ids(&engine.scope, &[note.id]).unwrap();
        assert_eq!(engine.texts(Status::Active), ["They fixed the login page."]);
    }

    #[test]
    fn one_unknown_id_erases_nothing() {
        let engine = TestEngine::new();
        let note = engine.remember(Kind::Fact, "The wombat host is in rack nine.");
        let erased = engine.forget().erase_ids(&engine.scope, &[note.id, "unknown".into()]);
        assert!(matches!(erased, Err(Error::Lookup(lookup::Error::NoSuchMemory(_)))));
        assert_eq!(engine.texts(Status::Active).len(), 1);
    }
}
