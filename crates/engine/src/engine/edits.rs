//! Changing, archiving and restoring what is stored.

use claude_mem_core::capture::redact::Redacted;
use claude_mem_core::memory::{Confidence, Kind, Memory, Scope, Status, normalise_tags};
use claude_mem_core::recall::pool::{Candidate, Key};
use claude_mem_core::upkeep::relation::Relation;

use super::notes::{check_guards, checked, patterns, topic_of};
use super::{Engine, now};
use crate::store::{Dismissal, View};
use crate::{Error, Result};

/// What is `None` stays as it is.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Change {
    pub content: Option<String>,
    pub kind: Option<Kind>,
    pub tags: Option<Vec<String>>,
    /// An empty one removes the topic.
    pub topic: Option<String>,
    pub importance: Option<f64>,
    pub confidence: Option<Confidence>,
    pub guard_paths: Option<Vec<String>>,
    pub guard_commands: Option<Vec<String>>,
}

impl Engine {
    /// The old text is erased, since people edit to take something out.
    pub fn edit(&self, scope: &Scope, id: &str, change: Change) -> Result<Memory> {
        if change.importance.is_some_and(|importance| !(0.0..=1.0).contains(&importance)) {
            return Err(Error::Invalid("importance is a number from 0 to 1".into()));
        }
        let redacted = |text: &String| self.redactor.message(&checked(text)?).ok_or(Error::HoldsSecret);
        let content = change.content.as_ref().map(redacted).transpose()?;

        let memory = self.store.write(|| {
            let Candidate { key, memory: before, .. } = self.find(scope, id)?;
            if content.as_ref().is_some_and(|content| **content != before.content) {
                self.store.strike_from_api_turns(key, id)?;
            }
            let memory = self.revise(&self.store.view(scope)?, key, |memory| {
                memory.content = content.map_or_else(|| memory.content.clone(), Redacted::into_inner);
                memory.kind = change.kind.unwrap_or(memory.kind);
                memory.tags = change.tags.map_or_else(|| memory.tags.clone(), normalise_tags);
                memory.topic = change.topic.map_or_else(|| memory.topic.clone(), |topic| topic_of(&topic));
                memory.importance = change.importance.unwrap_or(memory.importance);
                memory.confidence = change.confidence.unwrap_or(memory.confidence);

                memory.guard_paths = patterns(change.guard_paths.as_ref().unwrap_or(&memory.guard_paths));
                memory.guard_commands = patterns(change.guard_commands.as_ref().unwrap_or(&memory.guard_commands));
            })?;
            check_guards(&memory).map(|()| memory)
        })?;
        self.try_to_embed(id);
        if change.content.is_none() {
            return Ok(memory);
        }
        self.compare_again(scope, &memory)?;
        self.erase(|| {
            let derived = self.with_derived(&self.store.view(scope)?, vec![self.find(scope, id)?])?.split_off(1);
            self.condense_again(&derived).map(|()| derived)
        })?;
        self.store.write(|| self.store.compact_words())?;
        self.store.scrub()?;
        self.get(scope, id)
    }

    pub fn archive(&self, scope: &Scope, id: &str) -> Result<Memory> {
        self.store.write(|| self.retire(&self.store.view(scope)?, self.find(scope, id)?.key, None))
    }

    pub fn restore(&self, scope: &Scope, id: &str) -> Result<Memory> {
        self.restore_as(scope, id, Status::Active)
    }

    pub fn restore_as(&self, scope: &Scope, id: &str, status: Status) -> Result<Memory> {
        let memory = self.store.write(|| {
            let key = self.find(scope, id)?.key;
            self.store.remove_withdrawn(key)?;
            self.revise(&self.store.view(scope)?, key, |memory| (memory.status, memory.replaced_by) = (status, None))
        })?;
        self.try_to_embed(id);
        Ok(memory)
    }

    /// The notes that it replaced and that replaced it, however indirectly, the newest first.
    pub fn history(&self, scope: &Scope, id: &str) -> Result<Vec<Memory>> {
        let view = self.store.view(scope)?;
        let mut line =
            self.successors(&view, &self.get(scope, id)?)?.into_iter().map(|later| later.memory).collect::<Vec<_>>();
        let mut archived: Vec<Memory> =
            self.store.notes(&view, &[Status::Archived])?.into_iter().map(|note| note.memory).collect();
        archived.retain(|note| note.id != id && !line.contains(note));
        let mut frontier = vec![id.to_owned()];
        while let Some(id) = frontier.pop() {
            for earlier in archived.extract_if(.., |note| note.replaced_by.as_ref() == Some(&id)) {
                frontier.push(earlier.id.clone());
                line.push(earlier);
            }
        }
        line.sort_by_key(|note| std::cmp::Reverse(note.created_at));
        Ok(line)
    }

    /// A new text may settle old clashes, and start others.
    fn compare_again(&self, scope: &Scope, memory: &Memory) -> Result<()> {
        if !memory.kind.is_note() || memory.status == Status::Archived {
            return Ok(());
        }
        let related = self.related_to(scope, &self.with_vector(memory)?)?;
        let clashing = related.into_iter().filter(|(_, relation)| *relation == Relation::Clash).map(|(key, _)| key);
        self.store.write(|| {
            let view = self.store.view(scope)?;
            self.end_disputes(&view, |id| *id == memory.id)?;
            self.dispute(&view, &self.load(&view, clashing.collect())?, &memory.id).map(drop)
        })
    }

    pub(super) fn retire(&self, view: &View, key: Key, successor: Option<&String>) -> Result<Memory> {
        let memory = self.revise(view, key, |memory| {
            memory.status = Status::Archived;
            memory.replaced_by = successor.cloned().or(memory.replaced_by.take());
            memory.disputed_by.clear();
        })?;
        self.end_disputes(view, |id| *id == memory.id).map(|()| memory)
    }

    /// Every one in which a note with such an id is on either side.
    pub(super) fn end_disputes(&self, view: &View, is_party: impl Fn(&String) -> bool) -> Result<()> {
        for older in self.store.disputed_notes(view)? {
            let is_over = |newer: &String| is_party(&older.memory.id) || is_party(newer);
            if older.memory.disputed_by.iter().any(is_over) {
                self.rewrite(view, older.key, |older| older.disputed_by.retain(|newer| !is_over(newer)))?;
            }
        }
        Ok(())
    }

    /// For a change that the user made to this memory, and that so confirms it.
    pub(super) fn revise(&self, view: &View, key: Key, apply: impl FnOnce(&mut Memory)) -> Result<Memory> {
        self.store.undismiss(key, Dismissal::Currency)?;
        self.rewrite(view, key, |memory| {
            memory.updated_at = now();
            apply(memory);
        })
    }

    pub(super) fn rewrite(&self, view: &View, key: Key, apply: impl FnOnce(&mut Memory)) -> Result<Memory> {
        let stored = self.store.get(view, key)?.ok_or(Error::Busy)?;
        let mut memory = stored.memory.clone();
        apply(&mut memory);
        let memory = self.redactor.stored_memory(memory);
        self.store.update(&stored, &memory)?;
        Ok(memory.into_inner())
    }
}
