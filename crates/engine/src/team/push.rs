//! Finds what has changed here since the last sync, and sends it.

use claude_mem_core::id::{self, Digest};
use claude_mem_core::memory::{Memory, Status, StoredMemory};
use claude_mem_core::team::notes::{Put, PutNote, RemoveNote, SharedNote};
use claude_mem_core::team::people::Project;
use claude_mem_core::team::{PRIVATE, Problem};
use claude_mem_store::{self as store, Dismissal, Link, SyncState};

use super::sync::Synced;
use super::{Error, Result, Team};
use crate::changes::{Actor, Change};
use crate::team_client::TeamClient;

pub(super) enum Queued {
    Edit(Box<SharedNote>),
    Removal,
}

/// A project may be renamed here without its notes changing.
pub(super) fn digest(note: &SharedNote) -> Digest {
    id::digest(&[&serde_json::json!(SharedNote { project: None, ..note.clone() }).to_string()])
}

impl Team<'_> {
    pub(super) fn linked(&self, link: &Link) -> store::Result<Option<StoredMemory>> {
        Ok(link
            .memory
            .map(|key| self.store.memories().get(&self.store.all_projects(None, None)?, key))
            .transpose()?
            .flatten())
    }

    /// As the server should have it.
    pub(super) fn as_shared(&self, link: &Link, note: &StoredMemory) -> store::Result<SharedNote> {
        let rival =
            link.rival.as_ref().map(|rival| self.store.team().link(&link.project, rival)).transpose()?.flatten();
        let both_hold = match rival.map(|rival| self.linked(&rival)).transpose()?.flatten() {
            Some(rival) => self.store.notes().is_dismissed(note.key, Dismissal::Pair(&rival.memory.id))?,
            None => false,
        };
        let mut shared = SharedNote::of(&note.memory);
        shared.project = note.memory.project.clone().filter(|_| link.project == PRIVATE);
        shared.conflicts_with = link.rival.clone().filter(|_| !both_hold);
        // A prompt's "forget about …" may have been misread, and must not reach the team while it can be undone.
        if let Some(deleted) = self.store.soft_deletes().list()?.iter().find(|deleted| deleted.key == note.key) {
            shared.is_archived = deleted.status_before == Status::Archived;
        }
        shared.is_archived &= !self.is_replaced_only_here(link, &note.memory)?;
        Ok(shared)
    }

    /// A teammate's note stays in force for the team until what replaces it is shared too.
    pub(super) fn is_replaced_only_here(&self, link: &Link, note: &Memory) -> store::Result<bool> {
        let Some(successor) =
            note.replaced_by.as_ref().filter(|_| note.teammate().is_some() && note.status == Status::Archived)
        else {
            return Ok(false);
        };
        let links = self
            .store
            .memories()
            .key_of(successor)?
            .map(|key| self.store.team().links_of(key))
            .transpose()?
            .unwrap_or_default();
        Ok(!links.iter().any(|other| other.project == link.project && other.state == SyncState::Shared))
    }

    pub(super) fn change_of(&self, link: &Link) -> store::Result<Option<Queued>> {
        Ok(match (link.state, self.linked(link)?) {
            (SyncState::Leaving, _) | (SyncState::Shared, None) => Some(Queued::Removal),
            (SyncState::Shared, Some(note)) if note.memory.kind.is_note() => {
                let shared = self.as_shared(link, &note)?;
                (link.digest != Some(digest(&shared))).then(|| Queued::Edit(shared.into()))
            }
            _ => None,
        })
    }

    pub(super) fn queued(&self, project: &str) -> store::Result<Vec<(Link, Queued)>> {
        let with_change = |link: Link| self.change_of(&link).map(|change| Some((link, change?))).transpose();
        self.store.read(|| self.store.team().links_in(project)?.into_iter().filter_map(with_change).collect())
    }

    pub(super) fn push(&self, client: &TeamClient, me: &str, project: &Project, synced: &mut Synced) -> Result<()> {
        for (link, change) in self.queued(&project.name)? {
            let outcome = match &change {
                Queued::Edit(note) => self.send_edit(client, me, &link, note, synced),
                Queued::Removal => self.send_removal(client, &link),
            };
            match outcome {
                Ok(()) => synced.sent += 1,
                Err(Error::Server(Problem { code, message }))
                    if matches!(&*code, "forbidden" | "invalid" | "too_large") =>
                {
                    let kept = self.store.write(|| self.take_back(&link, &change))?;
                    synced.refused.push(format!("{}: {message}. {kept}", link.id));
                }
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    fn send_edit(
        &self,
        client: &TeamClient,
        me: &str,
        link: &Link,
        note: &SharedNote,
        synced: &mut Synced,
    ) -> Result<()> {
        let put =
            PutNote { project: link.project.clone(), id: link.id.clone(), base: link.version, note: note.clone() };
        let Put { current, kept_beside } = client.call(&put)?;
        synced.clashes += usize::from(kept_beside.is_some());
        self.store.write(|| {
            let Some(now) = self.store.team().link(&link.project, &link.id)? else { return Ok(()) };
            if current.note.is_none() && link.version.is_none() {
                // It was removed before this machine shared it, and so stays a note of this machine alone.
                return self.store.team().save_link(&Link {
                    state: SyncState::Unshared,
                    version: Some(current.version),
                    ..now
                });
            }
            // The server has what was sent. An edit that was made meanwhile goes out next time, on top of that.
            let version =
                if kept_beside.is_none() && current.note.is_some() { Some(current.version) } else { now.version };
            self.store.team().save_link(&Link { version, digest: Some(digest(note)), ..now })
        })?;
        Ok(self
            .take_in(
                me,
                &link.project,
                &Vec::from_iter([current].into_iter().chain(kept_beside)),
                &mut Synced::default(),
            )
            .map(drop)?)
    }

    fn send_removal(&self, client: &TeamClient, link: &Link) -> Result<()> {
        let is_unshared = link.state == SyncState::Leaving && link.memory.is_some();
        let version = match client.call(&RemoveNote { project: link.project.clone(), id: link.id.clone(), is_unshared })
        {
            Err(Problem { code, .. }) if code == "not_found" && link.version.is_none() => None,
            removed => Some(removed?.version),
        };
        Ok(self.store.write(|| match self.store.team().link(&link.project, &link.id)? {
            Some(now) if now.memory.is_some() => {
                let state = if now.state == SyncState::Leaving { SyncState::Unshared } else { now.state };
                self.store.team().save_link(&Link { state, version, digest: None, is_accepted: false, ..now })
            }
            _ => self.store.team().remove_link(link),
        })?)
    }

    /// After a refusal nothing is lost, and nothing is sent again. Says what became of the change.
    fn take_back(&self, link: &Link, change: &Queued) -> store::Result<&'static str> {
        let Some(note) = self.linked(link)?.filter(|_| matches!(change, Queued::Edit(_))) else {
            let state = if link.memory.is_some() { SyncState::Unshared } else { SyncState::Hidden };
            return self
                .store
                .team()
                .save_link(&Link { state, ..link.clone() })
                .map(|()| "The team still has the note");
        };
        if note.memory.status == Status::Archived || link.version.is_none() {
            let state = if link.version.is_none() { SyncState::Unshared } else { SyncState::Hidden };
            return self
                .store
                .team()
                .save_link(&Link { state, ..link.clone() })
                .map(|()| "The change holds on this machine alone");
        }
        self.changes.apply(&self.store.all_projects(None, None)?, note.key, Actor::Team, Change::KeepRefusedEdit)?;
        self.store.team().remove_link(link)?;
        let known = self.store.team().projects()?.into_iter().find(|project| project.name == link.project);
        known.map_or(Ok(()), |project| self.store.team().save_project(&Project { revision: 0, ..project }))?;
        Ok("Your version stays on this machine, beside the team's")
    }
}
