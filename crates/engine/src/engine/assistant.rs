//! What the model may do with its own memory. Unless the user has said otherwise, it can only propose.

use claude_mem_core::memory::{BY_MODEL, Confidence, Kind, Memory, Scope, Status};
use claude_mem_core::recall::pool::Candidate;
use claude_mem_core::team::documents;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use serde::Serialize;

use super::doubts::BLOCK_PATIENCE;
use super::notes::drafted;
use super::{Engine, Found, Note, Remembered, now};
use crate::store::{Narrowing, View};
use crate::{Error, Result};

const SOURCE: &str = "model:mcp";
const TURNS_AROUND: i64 = 2;

/// A memory with the warnings that the block would give it.
#[derive(Debug, Serialize)]
pub struct Told {
    pub id: String,
    pub kind: Kind,
    pub date: Date,
    pub text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from_teammate: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub unconfirmed: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub may_be_outdated: bool,
    /// The ids of the notes that dispute it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub see_newer: Vec<String>,
}

impl Engine {
    pub fn search_for_model(
        &self,
        scope: &Scope,
        query: &str,
        limit: usize,
        narrowing: &Narrowing,
    ) -> Result<Vec<Told>> {
        let found = self.search_within(scope, query, limit, narrowing, true)?;
        // A team's document is not in the store, so `get` could not fetch the rest of it.
        let shown = |Found { memory, excerpt, .. }| {
            let text = if documents::key_of(&memory.id).is_some() { memory.content.clone() } else { excerpt };
            (memory, text)
        };
        self.told(&self.store.view(scope)?, found.into_iter().map(shown).collect())
    }

    /// The memory first. Then, for an exchange, the turns around it in order, and for a summary, what it cites.
    pub fn get_for_model(&self, scope: &Scope, id: &str) -> Result<Vec<Told>> {
        let (view, stored) = (self.store.view(scope)?, self.recallable(scope, id)?);
        let mut keys = self.store.neighbours(&stored, TURNS_AROUND)?;
        for cited in stored.memory.cites.iter().take(2 * TURNS_AROUND as usize) {
            keys.extend(self.store.key_of(cited)?);
        }
        keys.sort_unstable();
        keys.dedup();
        let is_context = |other: &Candidate| {
            other.key != stored.key && !other.memory.kind.is_note() && self.is_recallable(&other.memory)
        };
        let around: Vec<Candidate> = self.load(&view, keys)?.into_iter().filter(is_context).collect();
        let _reading_must_go_on =
            self.store.write(|| self.store.mark_used(std::slice::from_ref(&stored.memory), now()));
        self.told(
            &view,
            [stored].into_iter().chain(around).map(|stored| (stored.memory.clone(), stored.memory.content)).collect(),
        )
    }

    pub fn remember_for_model(&self, scope: &Scope, mut note: Note) -> Result<Remembered> {
        if self.store.is_paused(&scope.project)? {
            return Err(Error::Invalid("the user has paused recording, so nothing was stored".into()));
        } else if note.kind.is_some_and(|kind| !kind.is_note()) {
            return Err(Error::Invalid("a note's kind is constraint, preference, decision, fact or progress".into()));
        }
        let old = note.replaces.as_ref().map(|id| self.changeable(scope, id)).transpose()?;
        if let Some(old) = &old {
            // Accepting a new wording must not quietly drop a guard.
            (note.guard_paths, note.guard_commands) = (old.guard_paths.clone(), old.guard_commands.clone());
            (note.kind, note.is_global) = (note.kind.or(Some(old.kind)), old.project.is_none());
            note.topic = note.topic.or(old.topic.clone());
        }
        let own_draft = old.filter(|old| old.status == Status::Proposed && old.source.starts_with(BY_MODEL));
        let status = if self.settings.notes.auto_accept { Status::Active } else { Status::Proposed };
        let memory = drafted(scope, &note, SOURCE, status)?;
        let kept = self.keep_unless_rejected(scope, &note, memory)?;
        let mut kept = kept.ok_or_else(|| {
            Error::Invalid("the user has rejected or archived this note, so it was not stored".into())
        })?;
        if let Some(draft) = own_draft.filter(|draft| status == Status::Proposed && draft.id != kept.memory.id) {
            kept = self.store.write(|| self.succeed(scope, &draft, kept))?;
        }
        Ok(kept)
    }

    /// An empty text or list of tags keeps the old one.
    pub fn update_for_model(&self, scope: &Scope, id: &str, mut note: Note) -> Result<Remembered> {
        let old = self.changeable(scope, id)?;
        note.text = if note.text.trim().is_empty() { old.content } else { note.text };
        note.tags = if note.tags.is_empty() { old.tags } else { note.tags };
        self.remember_for_model(scope, Note { replaces: Some(old.id), ..note })
    }

    /// They leave recall at once, and are erased only on the user's word.
    pub fn forget_for_model(&self, scope: &Scope, ids: &[String]) -> Result<Vec<Memory>> {
        let named = || ids.iter().map(|id| self.recallable(scope, id)).collect::<Result<Vec<_>>>();
        Ok(self.take_out(scope, true, |view| self.with_copies(view, &named()?))?.0)
    }

    /// The model's own proposal needs no review to be reworded. What it would have replaced, the new one would.
    fn succeed(&self, scope: &Scope, draft: &Memory, mut kept: Remembered) -> Result<Remembered> {
        let view = self.store.view(scope)?;
        kept.replaced.push(self.retire(&view, self.find(scope, &draft.id)?.key, Some(&kept.memory.id))?);
        kept.clashes.retain(|old| old.id != draft.id);
        if kept.memory.status == Status::Proposed {
            kept.memory = self.rewrite(&view, self.find(scope, &kept.memory.id)?.key, |new| {
                new.replaces.clone_from(&draft.replaces)
            })?;
        }
        let target = draft.replaces.as_ref().map(|id| self.store.find(&view, id)).transpose()?.flatten();
        self.dispute(&view, target.filter(|old| old.memory.id != kept.memory.id).as_slice(), &kept.memory.id)
            .map(|_| kept)
    }

    fn changeable(&self, scope: &Scope, id: &str) -> Result<Memory> {
        let memory = self.recallable(scope, id)?.memory;
        let is_note = memory.kind.is_note();
        is_note
            .then_some(memory)
            .ok_or_else(|| Error::Invalid(format!("{id} is a record, not a note; store a new note instead")))
    }

    /// To the model, what is archived, withheld or in another project does not exist. Its own proposals do.
    fn recallable(&self, scope: &Scope, id: &str) -> Result<Candidate> {
        super::team::refuse_document(id)?;
        let is_own = |memory: &Memory| memory.status == Status::Proposed && memory.source == SOURCE;
        let found = self.store.find(&self.store.view(scope)?, id.trim())?;
        found
            .filter(|stored| self.is_recallable(&stored.memory) || is_own(&stored.memory))
            .ok_or_else(|| Error::Invalid(format!("no memory has the id {id}; search gives ids")))
    }

    fn told(&self, view: &View, memories: Vec<(Memory, String)>) -> Result<Vec<Told>> {
        let (doubter, zone) = (self.doubter(view, BLOCK_PATIENCE), TimeZone::system());
        let told = |(memory, text): (Memory, String)| {
            let doubt = doubter(&memory)?;
            Ok(Told {
                kind: memory.kind,
                date: zone.to_datetime(memory.created_at).date(),
                from_teammate: memory.teammate().map(str::to_owned),
                unconfirmed: memory.status == Status::Proposed
                    || memory.confidence == Confidence::Low
                    || !memory.is_injectable(),
                may_be_outdated: doubt.exists(),
                see_newer: doubt.newer.into_iter().map(|newer| newer.memory.id).collect(),
                id: memory.id,
                text,
            })
        };
        memories.into_iter().map(told).collect()
    }
}
