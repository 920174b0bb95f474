//! Chooses what is shared. Only an acceptance waits for the server; the rest is noted, and a sync sends it.

use claude_mem_core::memory::{Kind, Memory, Scope, Status};
use claude_mem_core::team::notes::AcceptNote;
use claude_mem_core::team::people::Level;
use claude_mem_core::team::{PRIVATE, WHOLE_TEAM};
use claude_mem_store::{self as store, Link, Rule, SyncState};

use super::{Error, Result, Team};

use crate::team_documents::DOCUMENTS_RULE;

impl Team<'_> {
    /// With `is_private`, only with the user's other machines.
    pub fn share(&self, scope: &Scope, ids: &[String], is_private: bool) -> Result<Vec<Memory>> {
        let share = |id: &String| {
            let note = self.lookup.find(scope, id)?;
            let refuse = |why| Err(Error::Unshareable { id: id.clone(), why });
            match &note.memory {
                memory if !memory.kind.is_note() => {
                    return refuse("only notes can, and conversations never leave this machine");
                }
                memory if memory.status == Status::Proposed => return refuse("accept it in `claude-mem review` first"),
                memory if memory.user.is_some() || memory.teammate().is_some() => {
                    return refuse("it is somebody else's");
                }
                _ => {}
            }
            let target = self.target(note.memory.project.as_deref(), is_private)?;
            let (same, others): (Vec<Link>, _) =
                self.store.team().links_of(note.key)?.into_iter().partition(|link| link.project == target);
            self.leave(others)?;
            let link = same.into_iter().next().unwrap_or_else(|| Link::new(&target, id, Some(note.key)));
            let digest = link.digest.filter(|_| link.state == SyncState::Shared);
            Ok(self.store.team().save_link(&Link { state: SyncState::Shared, digest, ..link }).map(|()| note.memory)?)
        };
        self.store.write(|| ids.iter().map(share).collect())
    }

    /// It stays on this machine, and leaves every other.
    pub fn unshare(&self, scope: &Scope, ids: &[String]) -> Result<Vec<Memory>> {
        let unshare = |id: &String| {
            let note = self.lookup.find(scope, id)?;
            match (self.store.team().links_of(note.key)?, note.memory.teammate()) {
                (_, Some(author)) => Err(Error::OfTeammate { id: id.clone(), author: author.to_owned() }),
                (links, _) if links.is_empty() => Err(Error::NotShared(id.clone())),
                (links, _) => self.leave(links).map(|()| note.memory),
            }
        };
        self.store.write(|| ids.iter().map(unshare).collect())
    }

    fn leave(&self, links: Vec<Link>) -> Result<()> {
        Ok(links
            .into_iter()
            .filter(|link| link.state == SyncState::Shared)
            .try_for_each(|link| self.store.team().save_link(&Link { state: SyncState::Leaving, ..link }))?)
    }

    /// While it is on, each sync shares the project's confirmed notes of these kinds.
    pub fn set_sharing_rule(&self, scope: &Scope, kinds: &[Kind], is_private: bool, is_on: bool) -> Result<()> {
        if kinds.iter().any(|kind| !kind.is_note()) {
            return Err(Error::NotANoteKind);
        }
        let target = is_on.then(|| self.target(Some(&scope.project), is_private)).transpose()?;
        Ok(self.store.write(|| {
            kinds.iter().try_for_each(|kind| self.set_rule(scope, kind.into(), is_private, target.as_deref()))
        })?)
    }

    /// While it is on, the project's prompts and searches are sent to the server, redacted.
    pub fn set_document_search(&self, scope: &Scope, is_on: bool) -> Result<()> {
        self.logged_in()?;
        let target = self.project_for(Some(&scope.project))?.map_or_else(|| WHOLE_TEAM.to_owned(), |found| found.name);
        Ok(self.store.write(|| self.set_rule(scope, DOCUMENTS_RULE, false, is_on.then_some(&target)))?)
    }

    /// With no target, it only ends the rule.
    fn set_rule(&self, scope: &Scope, rule: &str, is_private: bool, target: Option<&str>) -> store::Result<()> {
        let mut earlier = self.store.team().rules(Some(&scope.project))?;
        earlier.retain(|earlier| earlier.rule == rule && (earlier.target == PRIVATE) == is_private);
        earlier.iter().try_for_each(|earlier| self.store.team().set_rule(earlier, false))?;
        let new =
            |target: &str| Rule { project: scope.project.clone(), rule: rule.to_owned(), target: target.to_owned() };
        target.map_or(Ok(()), |target| self.store.team().set_rule(&new(target), true))
    }

    /// How it stands with the team, in a few words, if it is shared.
    pub fn sharing_of(&self, scope: &Scope, id: &str) -> Result<Option<&'static str>> {
        let links = self.store.team().links_of(self.lookup.find(scope, id)?.key)?;
        Ok(links.iter().find(|link| link.state == SyncState::Shared).map(|link| match link.is_accepted {
            _ if link.project == PRIVATE => "with your other machines",
            true => "with the team, and accepted",
            false => "with the team, and not accepted yet",
        }))
    }

    /// The version that this machine has, and so the one that the admin has read.
    pub fn accept(&self, scope: &Scope, id: &str) -> Result<()> {
        let note = self.lookup.find(scope, id)?;
        let link = self
            .store
            .team()
            .links_of(note.key)?
            .into_iter()
            .find(|link| link.state == SyncState::Shared && link.project != PRIVATE);
        let Some(Link { project, id: shared_id, version: Some(version), .. }) = link else {
            return Err(Error::NotWithTeam(id.to_owned()));
        };
        Ok(self.client()?.call(&AcceptNote { project, id: shared_id, version }).map(drop)?)
    }

    fn target(&self, project: Option<&str>, is_private: bool) -> Result<String> {
        self.logged_in()?;
        match self.project_for(project)? {
            _ if is_private => Ok(PRIVATE.into()),
            Some(found) if found.level >= Level::Writer => Ok(found.name),
            _ => Err(Error::NoWriter(project.unwrap_or(WHOLE_TEAM).to_owned())),
        }
    }
}
