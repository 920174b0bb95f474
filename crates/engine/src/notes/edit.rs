//! Changing, archiving and restoring what is stored.

use claude_mem_core::capture::redact::Redacted;
use claude_mem_core::id;
use claude_mem_core::memory::{Memory, Scope, Status, StoredMemory};
use claude_mem_core::notes::relation::Relation;
use claude_mem_core::notes::standing::was_said_as_a_rule;
use claude_mem_core::text::words::wording;
use claude_mem_store as store;

use super::draft::{check_labels, checked};
use super::{Error, Notes, Result};
use crate::changes::{Actor, Change, Edit};
use crate::forget::Erasure;

impl Notes<'_> {
    /// The old text is erased wherever it stands, since people edit to take something out. Returns what else that took.
    pub fn edit(&self, scope: &Scope, id: &str, mut edit: Edit) -> Result<(Memory, Erasure)> {
        if edit.importance.is_some_and(|importance| !(0.0..=1.0).contains(&importance)) {
            return Err(Error::BadImportance);
        }
        let redacted = |text: String| self.redactor.message(&checked(&text)?).ok_or(Error::HoldsSecret);
        edit.content = edit.content.map(redacted).transpose()?.map(Redacted::into_inner);
        let mut has_new_text = false;
        let erasure = self.forget.erase(Actor::User, || -> Result<_> {
            let old = self.lookup.find(scope, id)?;
            let new_text = edit.content.as_deref().filter(|text| *text != old.memory.content);
            let plan = new_text.map(|new_text| self.forget.plan_edit(scope, old.clone(), new_text)).transpose()?;
            check_labels(&self.change(scope, id, Change::Edit(edit))?)?;
            has_new_text = plan.is_some();
            if has_new_text {
                self.store.history().mark_erasing(old.key)?;
            }
            Ok(plan.unwrap_or_default())
        })?;
        self.embedding.try_to_embed(id);
        if has_new_text {
            self.compare_again(scope, &self.lookup.get(scope, id)?)?;
        }
        Ok((self.lookup.get(scope, id)?, erasure))
    }

    pub fn archive(&self, scope: &Scope, id: &str) -> Result<Memory> {
        self.store.write(|| self.change(scope, id, Change::Archive { successor: None }))
    }

    /// A memory cannot leave its project, so a global copy takes its place. Returns the copy.
    pub fn make_global(&self, scope: &Scope, id: &str) -> Result<Memory> {
        let copy = self.store.write(|| -> Result<_> {
            let StoredMemory { key, memory: mut copy, .. } = self.lookup.find(scope, id)?;
            if copy.status == Status::Archived {
                return Err(Error::Archived(id.to_owned()));
            } else if !copy.kind.is_note() || copy.project.is_none() || !self.store.team().links_of(key)?.is_empty() {
                return Err(Error::NotOwnNote);
            }
            copy.id = id::derive(&[id, &self.clock.now().to_string()]);
            (copy.project, copy.branch, copy.replaces, copy.disputed_by) = (None, None, None, Vec::new());
            (copy.status, copy.updated_at) = (Status::Active, self.clock.now());
            self.changes.add_copy(&self.redactor.stored_memory(copy.clone()))?;
            self.change(scope, id, Change::Archive { successor: Some(&copy.id) }).map(|_| copy)
        })?;
        self.embedding.try_to_embed(&copy.id);
        Ok(copy)
    }

    /// Archives a note that should not have been kept, and brings back those that it replaced.
    pub fn reject(&self, scope: &Scope, id: &str) -> Result<(Memory, Vec<Memory>)> {
        let (rejected, restored) = self.store.write(|| -> Result<_> {
            let (was_in_force, mut restored) = (self.lookup.get(scope, id)?.status != Status::Archived, Vec::new());
            let rejected = self.change(scope, id, Change::Archive { successor: None })?;
            for old in
                self.store.notes().replaced_by(&self.store.scope_filter(scope)?, id)?.iter().filter(|_| was_in_force)
            {
                // An earlier wording of the same note goes with it.
                let is_rewording =
                    matches!(self.relation_of_texts(&old.memory.content, &rejected.content), Some(Relation::Alike))
                        || rejected
                            .quote
                            .as_ref()
                            .is_some_and(|quote| wording(quote).contains(&wording(&old.memory.content)));
                match self.store.notes().status_before_replacement(old.key)? {
                    Some(Status::Proposed) if is_rewording || !was_said_as_a_rule(&old.memory) => {}
                    Some(status @ (Status::Active | Status::Proposed)) => {
                        restored.push(self.change(scope, &old.memory.id, Change::Restore(status))?)
                    }
                    _ => {}
                }
            }
            Ok((rejected, restored))
        })?;
        restored.iter().for_each(|old| self.embedding.try_to_embed(&old.id));
        Ok((rejected, restored))
    }

    /// It is shown as possibly outdated until the user confirms or edits it.
    pub fn mark_outdated(&self, scope: &Scope, id: &str, is_outdated: bool) -> Result<Memory> {
        self.store.write(|| self.change(scope, id, Change::MarkOutdated(is_outdated)))
    }

    /// A change that the user makes, within a write.
    pub(super) fn change(&self, scope: &Scope, id: &str, change: Change) -> Result<Memory> {
        let key = self.lookup.find(scope, id)?.key;
        Ok(self.changes.apply(&self.store.scope_filter(scope)?, key, Actor::User, change)?)
    }

    /// A new text may settle old clashes, and start others.
    fn compare_again(&self, scope: &Scope, memory: &Memory) -> store::Result<()> {
        if !memory.kind.is_note() || memory.status == Status::Archived {
            return Ok(());
        }
        let related = self.related_to(scope, &self.embedding.with_vector(memory)?)?;
        let clashing = related.into_iter().filter(|(_, relation)| relation.is_clash()).map(|(key, _)| key);
        self.store.write(|| {
            let visible = self.store.scope_filter(scope)?;
            self.changes.end_disputes(&visible, Actor::Job, |id| *id == memory.id)?;
            self.changes
                .dispute(&visible, Actor::Job, &self.lookup.load(&visible, clashing.collect())?, &memory.id)
                .map(drop)
        })
    }
}
