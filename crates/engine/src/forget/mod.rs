//! Takes memories away: erasing for good here, and soft deletes and retention beside it.

mod error;
mod plan;
mod redact;
mod retention;
mod soft_delete;

use std::collections::{HashMap, HashSet};

use claude_mem_core::memory::{Kind, Memory, Provenance, Scope, Status, StoredMemory};
use claude_mem_core::notes::echo;
use claude_mem_core::recall::passage::index_terms;
use claude_mem_core::settings::Settings;
use claude_mem_core::text::words::{holds_all, holds_small_names, single_terms, terms};
use claude_mem_store::{self as store, ListFilter, ScopeFilter, Store};

use crate::changes::{Actor, Change, Changes};
use crate::clock::Clock;
use crate::embedding::Embedding;
use crate::lookup::Lookup;
pub use error::{Error, Result};
pub(crate) use plan::Plan;
pub use plan::{Erasure, Shortened, Target};
pub use redact::Redaction;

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
    /// All of the target or, if an id is unknown, nothing. Afterwards its text is in no byte of the store's files, and
    /// reading a transcript again does not bring it back.
    pub fn erase_target(&self, scope: &Scope, target: Target) -> Result<Erasure> {
        self.erase(Actor::User, || {
            let plan = self.plan(scope, target)?;
            if let Target::Subject(subject) = target {
                self.purge_prompts_about(scope, subject)?;
            }
            Ok(plan)
        })
    }

    /// All that `erase_user` would take.
    pub fn memories_of_user(&self, user: &str, project: Option<&str>) -> store::Result<Vec<Memory>> {
        let all =
            self.store.memories().list(&self.store.users().scope_filter(user, project)?, &ListFilter::default())?;
        Ok(all.into_iter().rev().map(|stored| stored.memory).collect())
    }

    /// Erases the user's memories in every role, their name, and every other row about them. Without a project, in all.
    pub fn erase_user(&self, user: &str, project: Option<&str>) -> store::Result<Vec<Memory>> {
        self.store.write(|| {
            let visible = self.store.users().scope_filter(user, project)?;
            let all = self.store.memories().list(&visible, &ListFilter::default())?;
            all.iter().try_for_each(|stored| self.changes.delete(stored))?;
            let conversations: Vec<_> = all.iter().filter_map(|stored| stored.memory.conversation.as_ref()).collect();
            self.store.users().remove(user, project, &visible, &conversations)?;
            self.store.leave_no_trace();
            Ok(all.into_iter().map(|stored| stored.memory).collect())
        })
    }

    /// A prompt is logged even if its turn is never recorded.
    fn purge_prompts_about(&self, scope: &Scope, subject: &str) -> store::Result<()> {
        self.store.log().purge(scope.user.as_deref(), &HashSet::new(), |prompt| holds_all(&terms(prompt), subject))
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
        let beside = self.stored_beside(visible, &sources)?;
        sources.extend(beside.into_iter().filter(|stored| known.insert(stored.key)));
        while let Some(source) = sources.get(at) {
            let is_derived = |other: &StoredMemory| {
                !(other.memory.kind.is_note() && other.memory.status == Status::Active) && known.insert(other.key)
            };
            sources.extend(self.store.summaries().citing(visible, &source.memory.id)?.into_iter().filter(is_derived));
            at += 1;
        }
        Ok(sources)
    }

    /// The work and the reports of the turns of these exchanges, and the titles and summaries of their whole conversations.
    fn stored_beside(&self, visible: &ScopeFilter, sources: &[StoredMemory]) -> store::Result<Vec<StoredMemory>> {
        let (mut turns, mut found) = (HashMap::<&String, HashSet<_>>::new(), Vec::new());
        for StoredMemory { memory, .. } in sources.iter().filter(|source| source.memory.kind == Kind::Exchange) {
            if let Some(id) = &memory.conversation {
                turns.entry(id).or_default().insert(memory.created_at);
            }
        }
        for (conversation, times) in turns {
            let is_beside = |StoredMemory { memory, .. }: &StoredMemory| match Provenance::of(memory) {
                Provenance::TITLE | Provenance::COMPACTION => true,
                source => {
                    times.contains(&memory.created_at)
                        && (source == Provenance::SUBAGENT || matches!(memory.kind, Kind::Fix | Kind::Work))
                }
            };
            found.extend(self.store.memories().of_conversation(visible, conversation)?.into_iter().filter(is_beside));
        }
        found.sort_by_key(|stored| stored.key);
        Ok(found)
    }

    /// Erases what `choose` returns, which runs under the lock, from every byte of the store.
    pub(crate) fn erase<P: Into<Plan>, E: From<store::Error>>(
        &self,
        actor: Actor,
        choose: impl FnOnce() -> Result<P, E>,
    ) -> Result<Erasure, E> {
        self.store.write(|| {
            let mut plan = choose()?.into();
            plan.settle();
            let erasure = plan.erasure();
            if erasure == Erasure::default() && plan.rewritten.is_empty() {
                return Ok(erasure);
            }
            self.store.leave_no_trace();
            if let Some(first) = plan.whole.first().filter(|_| actor == Actor::User) {
                self.store.history().mark_erasing(first.key)?;
            }
            self.purge_log(&erasure, &plan.rewritten)?;
            self.condense_again(&plan.derived)?;
            let visible = self.store.all_projects(None, None)?;
            for (key, (stored, ranges)) in &plan.cuts {
                let rest = echo::without(&stored.memory.content, ranges).unwrap_or_default();
                self.changes.apply(&visible, *key, actor, Change::Shorten(rest))?;
            }
            plan.whole.iter().try_for_each(|stored| self.changes.delete(stored))?;
            let touched = erasure.erased.iter().chain(erasure.shortened.iter().map(|cut| &cut.memory));
            touched
                .filter_map(|memory| memory.conversation.as_ref())
                .try_for_each(|id| self.store.turns().mark_gap(id))?;
            let ids: HashSet<&String> = erasure.erased.iter().map(|memory| &memory.id).collect();
            self.changes.end_disputes(&visible, actor, |id| ids.contains(id))?;
            Ok(erasure)
        })
    }

    /// A logged prompt is short and has no use but to be looked at, so it goes if it shares a word with what is erased.
    fn purge_log(&self, Erasure { erased, shortened }: &Erasure, rewritten: &[Memory]) -> store::Result<()> {
        let mut terms_by_user: HashMap<_, HashSet<String>> = HashMap::new();
        let of_whole = erased.iter().chain(rewritten).map(|memory| (memory, index_terms(memory)));
        for (memory, terms) in
            of_whole.chain(shortened.iter().map(|cut| (&cut.memory, terms(&cut.sentences.join(" ")))))
        {
            let telling = terms.into_iter().filter(|term| term.chars().count() > 1);
            terms_by_user.entry(memory.user.as_deref()).or_default().extend(telling);
        }
        let ids = erased.iter().map(|memory| &memory.id).collect();
        terms_by_user.into_iter().try_for_each(|(user, erased)| {
            self.store.log().purge(user, &ids, |prompt| terms(prompt).iter().any(|term| erased.contains(term)))
        })
    }

    /// What the other sources of these summaries say is not to be lost with them.
    fn condense_again(&self, derived: &[StoredMemory]) -> store::Result<()> {
        let summaries = derived.iter().filter(|summary| {
            summary.memory.kind == Kind::Summary && Provenance::of(&summary.memory) != Provenance::DIGEST
        });
        summaries
            .flat_map(|summary| &summary.memory.cites)
            .try_for_each(|cited| self.store.summaries().unmark_condensed(cited))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lookup;
    use crate::testing::TestEngine;

    #[test]
    fn a_summary_that_outlived_its_exchanges_goes_with_the_note_that_it_retells() {
        let engine = TestEngine::new();
        let said = |kind, text| engine.insert(kind, text, |memory| memory.conversation = Some("a".into()));
        let note = said(Kind::Fact, "The wombat host is in rack nine.");
        said(Kind::Summary, "They moved the wombat host to rack nine.");
        said(Kind::Summary, "They fixed the login page.");
        engine.forget().erase_target(&engine.scope, Target::Ids(&[note.id])).unwrap();
        assert_eq!(engine.texts(Status::Active), ["They fixed the login page."]);
    }

    #[test]
    fn one_unknown_id_erases_nothing() {
        let engine = TestEngine::new();
        let note = engine.remember(Kind::Fact, "The wombat host is in rack nine.");
        let erased = engine.forget().erase_target(&engine.scope, Target::Ids(&[note.id, "unknown".into()]));
        assert!(matches!(erased, Err(Error::Lookup(lookup::Error::NoSuchMemory(_)))));
        assert_eq!(engine.texts(Status::Active).len(), 1);
    }
}
