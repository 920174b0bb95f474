//! Takes the server's versions of notes into the store.

use claude_mem_core::capture::classify::importance_of_kind;
use claude_mem_core::id;
use claude_mem_core::memory::{Provenance, Scope, Status, StoredMemory};
use claude_mem_core::notes::echo::Echoes;
use claude_mem_core::team::notes::{ListChanges, SharedNote, Version};
use claude_mem_core::team::people::Project;
use claude_mem_core::team::{PRIVATE, WHOLE_TEAM};
use claude_mem_store::{self as store, Dismissal, Link, SyncState};

use super::push::digest;
use super::sync::Synced;
use super::{Result, Team};
use crate::changes::{Actor, Change};
use crate::forget::Plan;
use crate::team_client::TeamClient;

impl Team<'_> {
    /// From the project's revision on.
    pub(super) fn pull(&self, client: &TeamClient, me: &str, mut project: Project, synced: &mut Synced) -> Result<()> {
        let mut is_complete = true;
        loop {
            let changes = client.call(&ListChanges { project: project.name.clone(), since: project.revision })?.changes;
            let Some(last) = changes.last().filter(|last| last.version > project.revision) else { break };
            project.revision = last.version;
            is_complete &= self.take_in(me, &project.name, &changes, synced)?;
            if is_complete {
                self.store.write(|| self.store.team().save_project(&project))?;
            }
        }
        Ok(self.store.write(|| self.mark_conflicts(&project.name))?)
    }

    /// False if one was passed over, because an edit here has yet to be sent.
    pub(super) fn take_in(
        &self,
        me: &str,
        project: &str,
        versions: &[Version],
        synced: &mut Synced,
    ) -> store::Result<bool> {
        let mut is_complete = true;
        self.forget.erase(Actor::Team, || -> store::Result<_> {
            let (mut removed, mut rewritten) = (Vec::new(), Vec::new());
            for version in versions.iter().filter(|version| id::is_valid(&version.id)) {
                match (self.store.team().link(project, &version.id)?, &version.note) {
                    (None, None) => {}
                    (Some(Link { state: SyncState::Unshared | SyncState::Leaving, .. }), _) => {}
                    // This is our own unsharing, and the note is about to be shared again.
                    (Some(link), None) if link.version == Some(version.version) => {}
                    (Some(link), None) => {
                        self.store.team().remove_link(&link)?;
                        let is_shared_elsewhere = |note: &StoredMemory| {
                            self.store
                                .team()
                                .links_of(note.key)
                                .is_ok_and(|links| links.iter().any(|link| link.state == SyncState::Shared))
                        };
                        removed.extend(self.linked(&link)?.filter(|note| !is_shared_elsewhere(note)));
                    }
                    (Some(Link { state: SyncState::Hidden, .. }), _) => {}
                    (Some(link), Some(_)) if self.change_of(&link)?.is_some() => is_complete = false,
                    (link, Some(note)) if note.kind.is_note() => {
                        let old = link.as_ref().map(|link| self.linked(link)).transpose()?.flatten();
                        rewritten.extend(
                            old.filter(|old| old.memory.content != note.content).map(|old| (old, &note.content)),
                        );
                        synced.received += usize::from(self.apply(me, project, link, version, note)?)
                    }
                    _ => {}
                }
            }
            synced.removed += removed.len();
            // A teammate can take back what Claude repeated of their accepted note, but never the user's own words.
            let gone = removed.iter().map(|note| (note, Echoes::of(&note.memory)));
            let claims =
                gone.chain(rewritten.iter().map(|(old, text)| (old, Echoes::of(&old.memory).apart_from(text))));
            let claims = claims
                .filter(|(note, _)| note.memory.is_injectable())
                .map(|(note, echoes)| (note, echoes.in_answers_only()));
            let mut plan =
                Plan { rewritten: rewritten.iter().map(|(old, _)| old.memory.clone()).collect(), ..Plan::default() };
            self.forget.add_echoes(&mut plan, &claims.collect::<Vec<_>>())?;
            Ok(Plan { whole: removed, ..plan })
        })?;
        Ok(is_complete)
    }

    /// Returns whether anything changed.
    fn apply(
        &self,
        me: &str,
        project: &str,
        link: Option<Link>,
        version: &Version,
        note: &SharedNote,
    ) -> store::Result<bool> {
        let visible = self.store.all_projects(None, None)?;
        let is_mine = version.author == me;
        let mut link = link.unwrap_or_else(|| Link::new(project, &version.id, None));
        // The user's own note may be here from an earlier login. Any other memory with that id is not this one.
        let is_same = |old: &StoredMemory| is_mine && old.memory.user.is_none() && old.memory.content == note.content;
        let old = match self.linked(&link)? {
            None => self.store.memories().find(&visible, &version.id)?.filter(is_same),
            linked => linked,
        };
        let author =
            (!is_mine).then_some(Provenance::Teammate { name: &version.author, is_accepted: version.is_accepted });
        let receive = |stays_archived| Change::Receive { note, updated_at: version.updated_at, author, stays_archived };
        let key = match &old {
            Some(old) => {
                let stays_archived = self.is_replaced_only_here(&link, &old.memory)?
                    || self.store.soft_deletes().list()?.iter().any(|deleted| deleted.key == old.key);
                self.changes.apply(&visible, old.key, Actor::Team, receive(stays_archived))?;
                Some(old.key)
            }
            None => {
                let is_taken = self.store.memories().key_of(&version.id)?.is_some();
                let id = if is_taken {
                    id::derive(&[project, &version.id, &self.clock.now().to_string()])
                } else {
                    version.id.clone()
                };
                let owner = Scope { project: project.to_owned(), user: None, role: note.role.clone() };
                let mut memory = owner.memory(id, note.kind, String::new(), Provenance::SYNCED, note.created_at);
                memory.project = if project == PRIVATE {
                    note.project.clone()
                } else {
                    memory.project.filter(|_| project != WHOLE_TEAM)
                };
                memory.importance = importance_of_kind(note.kind);
                receive(false).apply_to(&mut memory, Actor::Team);
                self.changes.add(&self.redactor.stored_memory(memory))?
            }
        };
        if note.conflicts_with.is_none() {
            self.set_conflict(&link, false)?;
        }
        let has_changed = link.version != Some(version.version);
        (link.memory, link.version, link.is_accepted) = (key, Some(version.version), version.is_accepted);
        link.rival.clone_from(&note.conflicts_with);
        // Of the note as it is here, since our own redaction may have hidden more.
        link.digest =
            self.linked(&link)?.map(|stored| self.as_shared(&link, &stored)).transpose()?.as_ref().map(digest);
        self.store.team().save_link(&link).map(|()| has_changed)
    }

    fn mark_conflicts(&self, project: &str) -> store::Result<()> {
        self.store.team().links_in(project)?.iter().try_for_each(|link| self.set_conflict(link, true))
    }

    /// A conflict is a clash like any other, for as long as both notes are in force.
    fn set_conflict(&self, link: &Link, is_open: bool) -> store::Result<()> {
        let Some(rival) =
            link.rival.as_ref().map(|rival| self.store.team().link(&link.project, rival)).transpose()?.flatten()
        else {
            return Ok(());
        };
        let Some((older, newer)) = self.linked(&rival)?.zip(self.linked(link)?) else { return Ok(()) };
        let is_open = is_open
            && [&older, &newer].iter().all(|note| note.memory.status != Status::Archived)
            && !self.store.notes().is_dismissed(newer.key, Dismissal::Pair(&older.memory.id))?;
        if is_open != older.memory.disputed_by.contains(&newer.memory.id) {
            let mut ids = older.memory.disputed_by;
            ids.retain(|id| *id != newer.memory.id);
            ids.extend(is_open.then_some(newer.memory.id));
            self.changes.apply(
                &self.store.all_projects(None, None)?,
                older.key,
                Actor::Team,
                Change::SetDisputes(ids),
            )?;
        }
        Ok(())
    }
}
