//! What the MCP tools do. The model can only propose, unless it quotes the user or the user has said otherwise.

mod error;
mod quote;

use claude_mem_core::capture::exchange::credited;
use claude_mem_core::capture::redact::Redactor;
use claude_mem_core::memory::{Confidence, Kind, Memory, Provenance, Scope, Status, StoredMemory};
use claude_mem_core::settings::Settings;
use claude_mem_core::team::documents;
use claude_mem_core::work::overview::Overview;
use claude_mem_store::{ConversationFilter, ScopeFilter, SearchFilter, Store};
use jiff::civil::Date;
use serde::Serialize;

use crate::changes::{Actor, Change, Changes};
use crate::clock::Clock;
use crate::embedding::Embedder;
use crate::error::LogFailure;
use crate::forget::Forget;
use crate::history::History;
use crate::lookup::{self, Lookup};
use crate::notes::{Note, Notes, Remembered};

use crate::recall::{BLOCK_GIT_TIMEOUT, Found, Outlet, Reach, Reader, Recall};
pub use error::{Error, Result};
use quote::Proof;
pub use quote::{Caller, Unproven};

const TURNS_AROUND: i64 = 2;

/// A memory with the warnings that the block would give it.
#[derive(Debug, Serialize)]
pub struct ToolMemory {
    pub id: String,
    pub kind: Kind,
    pub date: Date,
    pub text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quote: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from_teammate: Option<String>,
    /// If that is not the current one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from_project: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub unconfirmed: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub written_by_model: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub may_be_outdated: bool,
    /// The ids of the notes that dispute it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub see_newer: Vec<String>,
}

#[derive(Clone, Copy)]
pub struct McpTools<'a> {
    pub(crate) store: &'a Store,
    pub(crate) settings: &'a Settings,
    pub(crate) clock: &'a dyn Clock,
    pub(crate) redactor: &'a Redactor,
    pub(crate) embedder: &'a Embedder,
    pub(crate) lookup: Lookup<'a>,
    pub(crate) changes: Changes<'a>,
    pub(crate) recall: Recall<'a>,
    pub(crate) forget: Forget<'a>,
    pub(crate) notes: Notes<'a>,
}

impl McpTools<'_> {
    pub fn search(&self, scope: &Scope, query: &str, limit: usize, filter: &SearchFilter) -> Result<Vec<ToolMemory>> {
        let reach = if self.settings.recall.tools_reach_all_projects { Reach::AllProjects } else { Reach::Team };
        let found = self.recall.search_within(scope, query, limit, filter, reach, Reader::Tool)?;
        // A team's document is not in the store, so `get` could not fetch the rest of it.
        let shown = |Found { memory, excerpt, .. }| {
            let text = if documents::key_of(&memory.id).is_some() { memory.content.clone() } else { excerpt };
            (memory, text)
        };
        self.with_warnings(scope, &self.readable(scope)?, found.into_iter().map(shown).collect())
    }

    /// The memory first. Then, for an exchange, the turns around it in order, and for a summary, what it cites.
    pub fn get(&self, scope: &Scope, id: &str) -> Result<Vec<ToolMemory>> {
        let visible = self.readable(scope)?;
        let stored = self.recallable(&visible, id)?;
        let mut keys = self.store.memories().neighbours(&stored, TURNS_AROUND)?;
        for cited in stored.memory.cites.iter().take(2 * TURNS_AROUND as usize) {
            keys.extend(self.store.memories().key_of(cited)?);
        }
        keys.sort_unstable();
        keys.dedup();
        let is_context = |other: &StoredMemory| {
            other.key != stored.key
                && !other.memory.kind.is_note()
                && self.recall.may_tell(&other.memory, Outlet::Search)
        };
        let around: Vec<StoredMemory> = self.lookup.load(&visible, keys)?.into_iter().filter(is_context).collect();

        self.store
            .write(|| {
                self.store.feedback().count_fetch(stored.key)?;
                self.store.memories().mark_used(std::slice::from_ref(&stored.memory), self.clock.now())
            })
            .or_log("mark a memory as used");
        let check = self.recall.echo_check(&visible);
        let tellable = |stored: &StoredMemory| check.of(&stored.memory).map(|found| found.tellable(&stored.memory));
        let mut memories = vec![tellable(&stored)?.ok_or_else(|| Error::NoSuchMemory(id.to_owned()))?];
        for other in &around {
            memories.extend(tellable(other)?);
        }
        self.with_warnings(
            scope,
            &visible,
            memories.into_iter().map(|memory| (memory.clone(), memory.content)).collect(),
        )
    }

    /// It fails if none of them is known.
    pub fn known_and_unknown(&self, scope: &Scope, ids: Vec<String>) -> Result<(Vec<String>, Vec<String>)> {
        let visible = self.readable(scope)?;
        let (known, unknown): (Vec<_>, Vec<_>) = ids.into_iter().partition(|id| self.recallable(&visible, id).is_ok());
        unknown.iter().filter(|_| known.is_empty()).try_for_each(|id| self.recallable(&visible, id).map(drop))?;
        Ok((known, unknown))
    }

    pub fn conversations(&self, scope: &Scope, filter: &ConversationFilter, limit: usize) -> Result<Vec<Overview>> {
        let visible = self.store.scope_filter(scope)?;
        Ok(History { store: self.store }.list_within(&visible, filter, limit, &self.recall.without_echoes(&visible))?)
    }

    pub fn conversation(&self, scope: &Scope, id: &str) -> Result<(Overview, Vec<ToolMemory>)> {
        let visible = self.store.scope_filter(scope)?;
        let (overview, memories) =
            History { store: self.store }.read_within(&visible, id, &self.recall.without_echoes(&visible))?;
        Ok((
            overview,
            self.with_warnings(
                scope,
                &visible,
                memories.into_iter().map(|memory| (memory.clone(), memory.content)).collect(),
            )?,
        ))
    }

    pub fn remember(&self, scope: &Scope, note: Note) -> Result<Remembered> {
        self.store_note(scope, note, None)
    }

    /// The note is active if the quote proves it. Otherwise it is stored as without one, and the reason comes with it.
    pub fn remember_quoted(
        &self,
        scope: &Scope,
        caller: Option<&Caller>,
        note: Note,
        quote: &str,
    ) -> Result<(Remembered, Option<Unproven>)> {
        let mut proof = self.prove(scope, caller, &note, quote)?;
        if let Ok(proven) = &proof {
            let draft = self.notes.draft(scope, &note, Provenance::QUOTED, Status::Active)?;
            let of_topic = self.notes.notes_of_same_topic(&self.store.scope_filter(scope)?, &draft)?;
            let named = note.replaces.as_ref().map(|id| self.changeable(scope, id)).transpose()?;
            let mut may_replace = true;
            for old in of_topic.iter().map(|old| &old.memory).chain(&named) {
                may_replace &= self.may_replace(scope, old, proven)?;
            }
            proof = if may_replace { proof } else { Err(Unproven::MayNotReplace) };
        }
        let unproven = proof.as_ref().err().copied();
        Ok((self.store_note(scope, note, proof.ok())?, unproven))
    }

    fn store_note(&self, scope: &Scope, mut note: Note, proof: Option<Proof>) -> Result<Remembered> {
        if self.store.pauses().is_paused(&scope.project)? {
            return Err(Error::Paused);
        } else if note.kind.is_some_and(|kind| !kind.is_note()) {
            return Err(Error::NotANoteKind);
        }
        let old = note.replaces.as_ref().map(|id| self.changeable(scope, id)).transpose()?;
        if let Some(old) = &old {
            // Accepting a new wording must not quietly drop a guard.
            (note.guard_paths, note.guard_commands) = (old.guard_paths.clone(), old.guard_commands.clone());
            (note.kind, note.is_global) = (note.kind.or(Some(old.kind)), old.project.is_none());
            note.topic = note.topic.or(old.topic.clone());
        }
        if let Some(proof) = proof {
            return self.store_proven(scope, note, proof);
        }
        let own_draft = old.filter(|old| old.status == Status::Proposed && Provenance::of(old).is_model());
        let status = if self.settings.notes.auto_accept { Status::Active } else { Status::Proposed };
        let memory = self.notes.draft(scope, &note, Provenance::MCP_TOOL, status)?;
        let kept = self.notes.keep_unless_rejected(scope, &note, memory)?;
        let mut kept = kept.ok_or(Error::Rejected)?;
        if let Some(draft) = own_draft.filter(|draft| status == Status::Proposed && draft.id != kept.memory.id) {
            kept = self.store.write(|| self.reword_proposal(scope, &draft, kept))?;
        }
        Ok(kept)
    }

    fn store_proven(&self, scope: &Scope, mut note: Note, Proof { words, session, at }: Proof) -> Result<Remembered> {
        note.conversation = Some(session.clone());
        let mut memory = self.notes.draft(scope, &note, Provenance::QUOTED, Status::Active)?;
        (memory.quote, memory.created_at) = (Some(words), at);
        let kept = self.notes.keep_unless_rejected(scope, &note, memory)?.ok_or(Error::Rejected)?;
        self.store.write(|| -> Result<_> {
            let key = self.lookup.find(scope, &kept.memory.id)?.key;
            if !kept.was_in_force || !kept.replaced.is_empty() {
                self.store.notes().announce_later(key, &session)?;
            }
            Ok(self.store.sessions().mark_seen(&session, key, self.store.sessions().cursor(&session)?.read_until)?)
        })?;
        Ok(kept)
    }

    /// An empty text or list of tags keeps the old one.
    pub fn update(&self, scope: &Scope, id: &str, mut note: Note) -> Result<Remembered> {
        let old = self.changeable(scope, id)?;
        note.text = if note.text.trim().is_empty() { old.content } else { note.text };
        note.tags = if note.tags.is_empty() { old.tags } else { note.tags };
        self.remember(scope, Note { replaces: Some(old.id), ..note })
    }

    /// They leave recall at once, and are erased only on the user's word.
    pub fn forget(&self, scope: &Scope, ids: &[String]) -> Result<Vec<Memory>> {
        let choose = |visible: &ScopeFilter| -> Result<_> {
            let named: Vec<StoredMemory> = ids.iter().map(|id| self.recallable(visible, id)).collect::<Result<_>>()?;
            Ok(self.forget.with_notes_taken(visible, named)?)
        };
        Ok(self.forget.soft_delete(scope, Actor::Model, choose)?.0)
    }

    /// The model's own proposal needs no review to be reworded. What it would have replaced, the new one would.
    fn reword_proposal(&self, scope: &Scope, draft: &Memory, mut kept: Remembered) -> Result<Remembered> {
        let visible = self.store.scope_filter(scope)?;
        let change = |id: &str, change| -> Result<_> {
            Ok(self.changes.apply(&visible, self.lookup.find(scope, id)?.key, Actor::Model, change)?)
        };
        let id = kept.memory.id.clone();
        kept.replaced.push(change(&draft.id, Change::Archive { successor: Some(&id) })?);
        kept.clashes.retain(|old| old.id != draft.id);
        if kept.memory.status == Status::Proposed {
            kept.memory = change(&id, Change::SetReplaces(draft.replaces.clone()))?;
        }
        let target = draft.replaces.as_ref().map(|id| self.store.memories().find(&visible, id)).transpose()?.flatten();
        self.changes.dispute(&visible, Actor::Model, target.filter(|old| old.memory.id != id).as_slice(), &id)?;
        Ok(kept)
    }

    fn changeable(&self, scope: &Scope, id: &str) -> Result<Memory> {
        let memory = self.recallable(&self.store.scope_filter(scope)?, id)?.memory;
        let is_note = memory.kind.is_note();
        is_note.then_some(memory).ok_or_else(|| Error::NotANote(id.to_owned()))
    }

    /// To the model, what is archived, withheld or in another project does not exist. Its own proposals do.
    fn recallable(&self, visible: &ScopeFilter, id: &str) -> Result<StoredMemory> {
        lookup::refuse_document(id)?;

        let found = self.store.memories().find(visible, id.trim())?;
        found
            .filter(|stored| self.recall.may_tell(&stored.memory, Outlet::ById))
            .ok_or_else(|| Error::NoSuchMemory(id.to_owned()))
    }

    fn readable(&self, scope: &Scope) -> Result<ScopeFilter> {
        Ok(if self.settings.recall.tools_reach_all_projects {
            self.store.across_projects(scope)
        } else {
            self.store.scope_filter(scope)
        }?)
    }

    fn with_warnings(
        &self,
        scope: &Scope,
        visible: &ScopeFilter,
        memories: Vec<(Memory, String)>,
    ) -> Result<Vec<ToolMemory>> {
        let (staleness_of, zone) = (self.recall.staleness_check(visible, BLOCK_GIT_TIMEOUT), self.clock.zone());
        let with_warning = |(memory, text): (Memory, String)| {
            let text = credited(&memory, &text);
            let staleness = staleness_of(&memory)?;
            Ok(ToolMemory {
                kind: memory.kind,
                date: zone.to_datetime(memory.created_at).date(),
                from_project: memory.project.clone().filter(|project| *project != scope.project),
                from_teammate: memory.teammate().map(str::to_owned),
                unconfirmed: memory.status == Status::Proposed
                    || memory.confidence == Confidence::Low
                    || !memory.is_injectable(),
                written_by_model: Provenance::of(&memory).is_report(),
                may_be_outdated: staleness.exists(),
                see_newer: staleness.newer.into_iter().map(|newer| newer.memory.id).collect(),
                id: memory.id,
                quote: memory.quote,
                text,
            })
        };
        memories.into_iter().map(with_warning).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{TestEngine, note};

    #[test]
    fn the_model_only_proposes_and_cannot_bring_back_what_was_rejected() {
        let (engine, text) = (TestEngine::new(), "Handlers never import storage.");
        let proposal = engine.mcp_tools().remember(&engine.scope, note(Kind::Constraint, text)).unwrap().memory;
        assert_eq!((proposal.status, engine.brief()), (Status::Proposed, String::new()));
        engine.notes().archive(&engine.scope, &proposal.id).unwrap();
        assert!(matches!(
            engine.mcp_tools().remember(&engine.scope, note(Kind::Constraint, text)),
            Err(Error::Rejected)
        ));
        assert!(matches!(engine.mcp_tools().get(&engine.scope, &proposal.id), Err(Error::NoSuchMemory(_))));
    }
}
