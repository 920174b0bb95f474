//! Erasing for good.

use std::collections::{HashMap, HashSet};

use claude_mem_core::capture::exchange::quotes;
use claude_mem_core::memory::{Kind, Memory, Scope, Status};
use claude_mem_core::recall::passage::index_terms;
use claude_mem_core::recall::pool::Candidate;
use claude_mem_core::text::words::{holds_all, holds_small_names, single_terms, terms};
use claude_mem_core::upkeep::summary::OF_DAY;

use super::Engine;
use crate::store::View;
use crate::{Error, Result};

impl Engine {
    /// The memories, archived ones too, that hold every content word of `subject`.
    pub fn about(&self, scope: &Scope, subject: &str) -> Result<Vec<Memory>> {
        let matches = self.store.read(|| self.holding(&self.store.view(scope)?, subject))?;
        Ok(matches.into_iter().map(|stored| stored.memory).collect())
    }

    /// All of `ids` or, if one is unknown, none. Afterwards their text is in no byte of the store's files, and reading
    /// a transcript again does not bring them back. Returns the ids, each once, then those of their copies.
    pub fn forget(&self, scope: &Scope, ids: &[String]) -> Result<Vec<String>> {
        let erased = self.erase(|| {
            let view = self.store.view(scope)?;
            let named: Vec<Candidate> = ids.iter().map(|id| self.find(scope, id)).collect::<Result<_>>()?;
            let chosen = self.with_derived(&view, self.with_copies(&view, &named)?)?;
            self.condense_again(chosen.iter().filter(|derived| named.iter().all(|named| named.key != derived.key)))?;
            Ok(chosen)
        })?;
        Ok(erased.into_iter().map(|memory| memory.id).collect())
    }

    pub(super) fn holding(&self, view: &View, subject: &str) -> Result<Vec<Candidate>> {
        let wanted = single_terms(subject);
        if wanted.is_empty() {
            return Err(Error::Invalid("that text has no word to look for; name the subject to forget".into()));
        }
        let mut found = self.load(view, self.store.holding_all(view, &wanted)?)?;
        found.extend(self.store.archived(view)?);
        found.retain(|stored| {
            holds_all(&index_terms(&stored.memory), subject) && holds_small_names(&stored.memory.content, subject)
        });
        Ok(found)
    }

    /// `sources`, then the summaries that were written from them, and the notes that the user has not made their own.
    pub(super) fn with_derived(&self, view: &View, mut sources: Vec<Candidate>) -> Result<Vec<Candidate>> {
        let (mut known, mut at): (HashSet<_>, _) = (sources.iter().map(|source| source.key).collect(), 0);
        while let Some(source) = sources.get(at) {
            let is_derived = |other: &Candidate| {
                !(other.memory.kind.is_note() && other.memory.status == Status::Active) && known.insert(other.key)
            };
            sources.extend(self.store.citing(view, &source.memory.id)?.into_iter().filter(is_derived));
            at += 1;
        }
        Ok(sources)
    }

    /// For summaries that go only because one of their sources does.
    pub(super) fn condense_again<'a>(&self, summaries: impl IntoIterator<Item = &'a Candidate>) -> Result<()> {
        let summaries = summaries
            .into_iter()
            .filter(|summary| summary.memory.kind == Kind::Summary && summary.memory.source != OF_DAY);
        summaries.flat_map(|summary| &summary.memory.cites).try_for_each(|cited| self.store.unmark_condensed(cited))
    }

    /// `choose` runs under the lock.
    pub(super) fn erase(&self, choose: impl FnOnce() -> Result<Vec<Candidate>>) -> Result<Vec<Memory>> {
        let erased = self.store.write(|| {
            let (mut chosen, mut distinct) = (choose()?, HashSet::new());
            chosen.retain(|stored| distinct.insert(stored.key));
            if chosen.is_empty() {
                return Ok(chosen);
            }
            let mut terms_by_user: HashMap<_, HashSet<String>> = HashMap::new();
            for stored in &chosen {
                let telling = index_terms(&stored.memory).into_iter().filter(|term| term.chars().count() > 1);
                terms_by_user.entry(stored.memory.user.as_deref()).or_default().extend(telling);
                self.store.delete(stored)?;
            }
            let ids: HashSet<&String> = chosen.iter().map(|stored| &stored.memory.id).collect();
            for (user, erased) in terms_by_user {
                self.store.purge_log(user, &ids, |prompt| terms(prompt).iter().any(|term| erased.contains(term)))?;
            }
            self.end_disputes(&self.store.view_of_all(None, None)?, |id| ids.contains(id))?;
            self.store.compact_words().map(|()| chosen)
        })?;
        if !erased.is_empty() {
            self.store.scrub()?;
        }
        Ok(erased.into_iter().map(|stored| stored.memory).collect())
    }

    pub(super) fn with_copies(&self, view: &View, named: &[Candidate]) -> Result<Vec<Candidate>> {
        let copies: Vec<_> = named.iter().map(|stored| self.copies(view, stored)).collect::<Result<_>>()?;
        Ok([named, &copies.concat()].concat())
    }

    /// For a note, the exchanges in which it was said, and their summaries that retell it, since those can outlive
    /// them. For an exchange, the notes that were taken from it, unless the user has made them their own.
    fn copies(&self, view: &View, stored: &Candidate) -> Result<Vec<Candidate>> {
        let mut copies = Vec::new();
        for conversation in self.store.conversations_of(stored.key)? {
            copies.extend(
                self.store
                    .of_conversation(view, &conversation)?
                    .into_iter()
                    .filter(|other| quotes(&other.memory, &stored.memory) || retells(&other.memory, &stored.memory)),
            );
        }
        if let Some(conversation) = &stored.memory.conversation {
            let is_taken =
                |note: &Candidate| note.memory.status != Status::Active && quotes(&stored.memory, &note.memory);
            copies.extend(self.store.notes_said_in(view, conversation)?.into_iter().filter(is_taken));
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
