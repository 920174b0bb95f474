//! Forgetting that a prompt or the model asks for. Words can be misread, so the memories leave recall at once, but are
//! erased a day later or on the user's word.

use std::collections::HashSet;

use claude_mem_core::memory::Status;
use claude_mem_core::memory::{Key, Kind, Memory, Scope, StoredMemory};
use claude_mem_core::notes::echo;
use claude_mem_store::{self as store, ScopeFilter, SoftDelete};
use jiff::SignedDuration;

use super::{Error, Forget, Result};
use crate::changes::{Actor, Change, id_of_rest};

const UNDO_TIME: SignedDuration = SignedDuration::from_hours(24);
/// More than this are erased only on the user's word.
const MAX_UNCONFIRMED: usize = 10;
/// What a prompt hook has time for.
const MAX_MATCHES: usize = 2000;

impl Forget<'_> {
    /// The ids that a request to forget `subject` would take.
    pub(crate) fn ids_about(&self, scope: &Scope, subject: &str) -> Result<Vec<String>> {
        let visible = self.store.scope_filter(scope)?;
        let matches = self.with_derived(&visible, self.holding(&visible, subject)?)?;
        check_count(&matches).map(|()| matches.into_iter().map(|stored| stored.memory.id).collect())
    }

    /// An exchange that would only lose some sentences is taken too, and a copy without them stands in for it.
    pub(crate) fn soft_delete_about(&self, scope: &Scope, subject: &str) -> Result<(Vec<Memory>, usize)> {
        self.soft_delete(scope, Actor::User, |visible| {
            let matches = self.holding(visible, subject)?;
            check_count(&matches)?;
            self.purge_prompts_about(scope, subject)?;
            let plan = self.about(subject, matches.clone())?;
            for (StoredMemory { memory, .. }, ranges) in matches.iter().filter_map(|stored| plan.cuts.get(&stored.key))
            {
                if let Some(content) = echo::without(&memory.content, ranges)
                    .filter(|_| memory.status == Status::Active && memory.kind == Kind::Exchange)
                {
                    let mut rest = memory.clone();
                    (rest.id, rest.content, rest.reference) = (id_of_rest(memory), content, None);
                    self.changes.add(&self.changes.redactor.stored_memory(rest))?;
                }
            }
            Ok(matches)
        })
    }

    /// Takes what `choose` returns, and what a model wrote from that. Returns them all, and how many wait for the user's word.
    pub(crate) fn soft_delete<E: From<Error> + From<store::Error>>(
        &self,
        scope: &Scope,
        actor: Actor,
        choose: impl FnOnce(&ScopeFilter) -> Result<Vec<StoredMemory>, E>,
    ) -> Result<(Vec<Memory>, usize), E> {
        self.store.write(|| {
            let (visible, at) = (self.store.scope_filter(scope)?, self.clock.now());
            let mut known: HashSet<Key> = self.store.soft_deletes().list()?.iter().map(|deleted| deleted.key).collect();
            let mut matches = self.with_derived(&visible, choose(&visible)?)?;
            matches.retain(|stored| known.insert(stored.key));
            check_count(&matches)?;
            let (mut memories, mut awaiting) = (Vec::new(), 0);
            for StoredMemory { key, memory, .. } in &matches {
                // A program's user has no review in which to confirm it.
                let is_grave =
                    matches.len() > MAX_UNCONFIRMED || matches!(memory.kind, Kind::Constraint | Kind::Preference);
                let needs_confirmation = actor == Actor::Model
                    || is_grave && scope.user.is_none()
                    || !self.store.team().links_of(*key)?.is_empty();
                awaiting += usize::from(needs_confirmation);
                memory.conversation.iter().try_for_each(|id| self.store.turns().mark_gap(id))?;
                memories.push(self.changes.apply(
                    &visible,
                    *key,
                    actor,
                    Change::SoftDelete { at, needs_confirmation },
                )?);
            }
            Ok((memories, awaiting))
        })
    }

    /// Brings back `ids` or, if there are none, what the scope's latest request took.
    pub fn undo(&self, scope: &Scope, ids: &[String]) -> Result<Vec<Memory>> {
        let restored: Vec<Memory> = self.store.write(|| -> Result<_> {
            let (visible, mut deleted) = (self.store.scope_filter(scope)?, self.store.soft_deletes().list()?);
            deleted.retain(|deleted| visible.holds(deleted.key) && !self.is_past_undo(deleted));
            let restore = |deleted: &SoftDelete| {
                Ok(self.changes.apply(&visible, deleted.key, Actor::User, Change::Undelete(deleted.status_before))?)
            };
            let named: Vec<_> = ids.iter().map(|id| Ok(self.lookup.find(scope, id)?.key)).collect::<Result<_>>()?;
            let is_wanted =
                |one: &&SoftDelete| if ids.is_empty() { one.at == deleted[0].at } else { named.contains(&one.key) };
            deleted.iter().filter(is_wanted).map(restore).collect()
        })?;
        restored.iter().for_each(|memory| self.embedding.try_to_embed(&memory.id));
        Ok(restored)
    }

    /// A list for each request.
    pub(crate) fn awaiting_confirmation(&self, visible: &ScopeFilter) -> store::Result<Vec<Vec<Memory>>> {
        let mut deleted = self.store.soft_deletes().list()?;
        deleted.retain(|deleted| deleted.needs_confirmation && visible.holds(deleted.key));
        let memories = |request| Ok(self.stored(visible, request)?.into_iter().map(|stored| stored.memory).collect());
        deleted.chunk_by(|one, next| one.at == next.at).map(memories).collect()
    }

    pub(crate) fn expired(&self, visible: &ScopeFilter) -> store::Result<Vec<StoredMemory>> {
        self.stored(
            visible,
            &self
                .store
                .soft_deletes()
                .list()?
                .into_iter()
                .filter(|deleted| self.is_past_undo(deleted))
                .collect::<Vec<_>>(),
        )
    }

    fn stored(&self, visible: &ScopeFilter, deleted: &[SoftDelete]) -> store::Result<Vec<StoredMemory>> {
        deleted.iter().filter_map(|deleted| self.store.memories().get(visible, deleted.key).transpose()).collect()
    }

    pub(super) fn has_expired(&self) -> store::Result<bool> {
        Ok(self.store.soft_deletes().list()?.iter().any(|deleted| self.is_past_undo(deleted)))
    }

    fn is_past_undo(&self, deleted: &SoftDelete) -> bool {
        !deleted.needs_confirmation && self.clock.now().duration_since(deleted.at) >= UNDO_TIME
    }
}

fn check_count(matches: &[StoredMemory]) -> Result<()> {
    if matches.len() > MAX_MATCHES {
        return Err(Error::TooMany(MAX_MATCHES));
    }
    Ok(())
}

#[cfg(test)]
mod tests {

    use super::*;
    use crate::testing::TestEngine;

    /// Returns how many wait for the user's word.
    fn soft_delete(engine: &TestEngine, actor: Actor, subject: &str) -> usize {
        engine
            .forget()
            .soft_delete(&engine.scope, actor, |visible| engine.forget().holding(visible, subject))
            .unwrap()
            .1
    }

    #[test]
    fn it_can_be_undone_for_a_day_and_is_then_erased() {
        let engine = TestEngine::new();
        let proposal = engine.insert(Kind::Fact, "Orion costs 4,700.", |note| note.status = Status::Proposed);
        assert_eq!(soft_delete(&engine, Actor::User, "Orion"), 0);
        engine.forget().tidy_if_due().unwrap();
        assert_eq!(engine.forget().undo(&engine.scope, &[]).unwrap(), [proposal]);

        soft_delete(&engine, Actor::User, "Orion");
        engine.let_days_pass(1);
        assert!(engine.forget().undo(&engine.scope, &[]).unwrap().is_empty());
        assert_eq!(engine.texts(Status::Archived).len(), 1);
        engine.jobs().run().unwrap();
        assert!(engine.texts(Status::Archived).is_empty());
    }

    #[test]
    fn rules_many_matches_and_the_models_requests_wait_for_the_user() {
        let engine = TestEngine::new();
        engine.insert(Kind::Constraint, "Never log salaries.", |_| ());
        engine.insert(Kind::Fact, "Orion costs 4,700.", |_| ());
        (0..=MAX_UNCONFIRMED).for_each(|at| drop(engine.insert(Kind::Fact, &format!("Quote {at} was sent."), |_| ())));
        let waiting = [(Actor::User, "salaries"), (Actor::Model, "Orion"), (Actor::User, "quote")]
            .map(|(actor, subject)| soft_delete(&engine, actor, subject));
        assert_eq!(waiting, [1, 1, MAX_UNCONFIRMED + 1]);
        engine.let_days_pass(30);
        engine.jobs().run().unwrap();
        assert_eq!(engine.texts(Status::Archived).len(), MAX_UNCONFIRMED + 3);
    }
}
