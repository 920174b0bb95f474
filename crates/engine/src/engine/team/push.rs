//! Finds what has changed here since the last sync, and sends it.

use claude_mem_core::id;
use claude_mem_core::memory::{Memory, Status};
use claude_mem_core::recall::pool::Candidate;
use claude_mem_core::team::notes::{Put, PutNote, RemoveNote, SharedNote};
use claude_mem_core::team::people::Project;
use claude_mem_core::team::{PRIVATE, Problem};

use super::Synced;
use crate::engine::Engine;
use crate::store::{Dismissal, Link, Tie};
use crate::transcript::Digest;
use crate::{Error, Result, TeamClient};

pub(super) enum Queued {
    Edit(Box<SharedNote>),
    Removal,
}

/// A project may be renamed here without its notes changing.
pub(super) fn digest(note: &SharedNote) -> Digest {
    id::digest(&[&serde_json::json!(SharedNote { project: None, ..note.clone() }).to_string()])
}

impl Engine {
    pub(super) fn linked(&self, link: &Link) -> Result<Option<Candidate>> {
        Ok(link.memory.map(|key| self.store.get(&self.store.view_of_all(None, None)?, key)).transpose()?.flatten())
    }

    /// As the server should have it.
    pub(super) fn as_shared(&self, link: &Link, note: &Candidate) -> Result<SharedNote> {
        let rival = link.rival.as_ref().map(|rival| self.store.link(&link.project, rival)).transpose()?.flatten();
        let both_hold = match rival.map(|rival| self.linked(&rival)).transpose()?.flatten() {
            Some(rival) => self.store.is_dismissed(note.key, Dismissal::Pair(&rival.memory.id))?,
            None => false,
        };
        let mut shared = SharedNote::of(&note.memory);
        shared.project = note.memory.project.clone().filter(|_| link.project == PRIVATE);
        shared.conflicts_with = link.rival.clone().filter(|_| !both_hold);
        // A prompt's "forget about …" may have been misread, and must not reach the team while it can be undone.
        if let Some(withdrawn) = self.store.withdrawn()?.iter().find(|withdrawn| withdrawn.key == note.key) {
            shared.is_archived = withdrawn.status_before == Status::Archived;
        }
        shared.is_archived &= !self.is_replaced_only_here(link, &note.memory)?;
        Ok(shared)
    }

    /// A teammate's note stays in force for the team until what replaces it is shared too.
    pub(super) fn is_replaced_only_here(&self, link: &Link, note: &Memory) -> Result<bool> {
        let Some(successor) =
            note.replaced_by.as_ref().filter(|_| note.teammate().is_some() && note.status == Status::Archived)
        else {
            return Ok(false);
        };
        let links = self.store.key_of(successor)?.map(|key| self.store.links_of(key)).transpose()?.unwrap_or_default();
        Ok(!links.iter().any(|other| other.project == link.project && other.tie == Tie::Shared))
    }

    pub(super) fn change_of(&self, link: &Link) -> Result<Option<Queued>> {
        Ok(match (link.tie, self.linked(link)?) {
            (Tie::Leaving, _) | (Tie::Shared, None) => Some(Queued::Removal),
            (Tie::Shared, Some(note)) if note.memory.kind.is_note() => {
                let shared = self.as_shared(link, &note)?;
                (link.digest != Some(digest(&shared))).then(|| Queued::Edit(shared.into()))
            }
            _ => None,
        })
    }

    pub(super) fn queued(&self, project: &str) -> Result<Vec<(Link, Queued)>> {
        let with_change = |link: Link| self.change_of(&link).map(|change| Some((link, change?))).transpose();
        self.store.read(|| self.store.links_in(project)?.into_iter().filter_map(with_change).collect())
    }

    pub(super) fn push(&self, client: &TeamClient, me: &str, project: &Project, synced: &mut Synced) -> Result<()> {
        for (link, change) in self.queued(&project.name)? {
            let outcome = match &change {
                Queued::Edit(note) => self.send_edit(client, me, &link, note, synced),
                Queued::Removal => self.send_removal(client, &link),
            };
            match outcome {
                Ok(()) => synced.sent += 1,
                Err(Error::Team(Problem { code, message }))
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
            let Some(now) = self.store.link(&link.project, &link.id)? else { return Ok(()) };
            if current.note.is_none() && link.version.is_none() {
                // It was removed before this machine shared it, and so stays a note of this machine alone.
                return self.store.save_link(&Link { tie: Tie::Unshared, version: Some(current.version), ..now });
            }
            // The server has what was sent. An edit that was made meanwhile goes out next time, on top of that.
            let version =
                if kept_beside.is_none() && current.note.is_some() { Some(current.version) } else { now.version };
            self.store.save_link(&Link { version, digest: Some(digest(note)), ..now })
        })?;
        self.take_in(
            me,
            &link.project,
            &Vec::from_iter([current].into_iter().chain(kept_beside)),
            &mut Synced::default(),
        )
        .map(drop)
    }

    fn send_removal(&self, client: &TeamClient, link: &Link) -> Result<()> {
        let is_unshared = link.tie == Tie::Leaving && link.memory.is_some();
        let version = match client.call(&RemoveNote { project: link.project.clone(), id: link.id.clone(), is_unshared })
        {
            Err(Error::Team(Problem { code, .. })) if code == "not_found" && link.version.is_none() => None,
            removed => Some(removed?.version),
        };
        self.store.write(|| match self.store.link(&link.project, &link.id)? {
            Some(now) if now.memory.is_some() => {
                let tie = if now.tie == Tie::Leaving { Tie::Unshared } else { now.tie };
                self.store.save_link(&Link { tie, version, digest: None, is_accepted: false, ..now })
            }
            _ => self.store.remove_link(link),
        })
    }

    /// After a refusal nothing is lost, and nothing is sent again. Says what became of the change.
    fn take_back(&self, link: &Link, change: &Queued) -> Result<&'static str> {
        let Some(note) = self.linked(link)?.filter(|_| matches!(change, Queued::Edit(_))) else {
            let tie = if link.memory.is_some() { Tie::Unshared } else { Tie::Hidden };
            return self.store.save_link(&Link { tie, ..link.clone() }).map(|()| "The team still has the note");
        };
        if note.memory.status == Status::Archived || link.version.is_none() {
            let tie = if link.version.is_none() { Tie::Unshared } else { Tie::Hidden };
            return self
                .store
                .save_link(&Link { tie, ..link.clone() })
                .map(|()| "The change holds on this machine alone");
        }
        self.rewrite(&self.store.view_of_all(None, None)?, note.key, |own| {
            if own.is_injectable() {
                own.source = "user:edit".into();
            }
        })?;
        self.store.remove_link(link)?;
        let known = self.store.team_projects()?.into_iter().find(|project| project.name == link.project);
        known.map_or(Ok(()), |project| self.store.save_team_project(&Project { revision: 0, ..project }))?;
        Ok("Your version stays on this machine, beside the team's")
    }
}
