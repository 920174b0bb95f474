//! The user's side of a team: logging in, and choosing what is shared. Nothing here waits for the server but the login
//! and an acceptance; the rest is noted, and a sync sends it.

mod documents;
mod pull;
mod push;
mod remote;
mod sync;

use std::time::Duration;

use claude_mem_core::memory::{Kind, Memory, Scope, Status};
use claude_mem_core::team::documents::key_of;
use claude_mem_core::team::notes::AcceptNote;
use claude_mem_core::team::people::{Level, Project, WhoAmI};
use claude_mem_core::team::{PRIVATE, WHOLE_TEAM};
use serde::Serialize;

use super::Engine;
use crate::store::{Link, Login, Rule, Tie};
use crate::{Error, Result, TeamClient};
pub use documents::Published;
pub use sync::Synced;

/// An import of a large document takes the longest.
const PATIENCE: Duration = Duration::from_secs(120);
const DOCUMENTS_RULE: &str = "documents";

#[derive(Serialize)]
pub struct TeamStatus {
    #[serde(flatten)]
    pub login: Login,
    pub projects: Vec<Project>,
    pub rules: Vec<Rule>,
    /// How many notes here are tied to the server's, and how many changes wait to be sent.
    pub shared: usize,
    pub queued: usize,
    /// The scope's shared notes that no admin has accepted.
    pub unaccepted: Vec<Memory>,
}

/// For a call that needs a memory of this store.
pub(super) fn refuse_document(id: &str) -> Result<()> {
    match key_of(id) {
        Some(_) => Err(Error::Invalid(format!(
            "{id} is part of a team document, which stays on the server; a search finds its text"
        ))),
        None => Ok(()),
    }
}

impl Engine {
    /// Changes that wait are kept if it is the same user at the same server.
    pub fn log_in(&self, url: &str, token: &str) -> Result<()> {
        let url = url.trim().trim_end_matches('/');
        let url = url.strip_suffix("/v1").unwrap_or(url);
        let user = TeamClient::new(url, token, PATIENCE).call(&WhoAmI {})?.user;
        let _no_sync_meanwhile = self.lock_sync()?;
        if let Some(earlier) =
            self.store.login()?.filter(|earlier| (earlier.url.as_str(), &earlier.user) != (url, &user))
        {
            return Err(Error::Invalid(format!(
                "you are logged in to {} as {}; run `claude-mem team logout` first",
                earlier.url, earlier.user
            )));
        }
        let login = Login { url: url.to_owned(), token: token.to_owned(), user, synced_at: None, problem: None };
        self.store.write(|| self.store.save_login(&login))
    }

    /// Teammates' notes are erased, and the user's own stay.
    pub fn log_out(&self) -> Result<()> {
        let _no_sync_meanwhile = self.lock_sync()?;
        self.store.team_projects()?.iter().try_for_each(|project| self.lose_access(&project.name).map(drop))?;
        self.store.write(|| self.store.leave_team())?;
        self.store.scrub()
    }

    pub fn team_client(&self) -> Result<TeamClient> {
        self.logged_in().map(|login| TeamClient::new(&login.url, &login.token, PATIENCE))
    }

    fn logged_in(&self) -> Result<Login> {
        self.store.login()?.ok_or_else(|| Error::Invalid("you are in no team; run `claude-mem team login URL`".into()))
    }

    /// What the server calls a project: any of its names here. `None` is the global memories.
    pub fn team_project(&self, project: Option<&str>) -> Result<Option<Project>> {
        let names = project.map_or_else(|| Ok(vec![WHOLE_TEAM.to_owned()]), |project| self.store.names_of(project))?;
        let mut known = self.store.team_projects()?;
        known.retain(|known| names.contains(&known.name) && known.name != PRIVATE);
        Ok(known.into_iter().max_by_key(|known| Some(known.name.as_str()) == project))
    }

    fn target(&self, project: Option<&str>, is_private: bool) -> Result<String> {
        self.logged_in()?;
        match self.team_project(project)? {
            _ if is_private => Ok(PRIVATE.into()),
            Some(found) if found.level >= Level::Writer => Ok(found.name),
            _ => Err(Error::Invalid(format!(
                "you are no writer in a team project called {}; `claude-mem team status` lists yours. An admin adds one with \
                 `claude-mem team project add`, and `claude-mem project link NAME` joins this folder to another",
                project.unwrap_or(WHOLE_TEAM)
            ))),
        }
    }

    /// With `is_private`, only with the user's other machines.
    pub fn share(&self, scope: &Scope, ids: &[String], is_private: bool) -> Result<Vec<Memory>> {
        let share = |id: &String| {
            let note = self.find(scope, id)?;
            let refuse = |why: &str| Err(Error::Invalid(format!("{id} cannot be shared: {why}")));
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
                self.store.links_of(note.key)?.into_iter().partition(|link| link.project == target);
            self.untie(others)?;
            let link = same.into_iter().next().unwrap_or_else(|| Link::new(&target, id, Some(note.key)));
            let digest = link.digest.filter(|_| link.tie == Tie::Shared);
            self.store.save_link(&Link { tie: Tie::Shared, digest, ..link }).map(|()| note.memory)
        };
        self.store.write(|| ids.iter().map(share).collect())
    }

    /// It stays on this machine, and leaves every other.
    pub fn unshare(&self, scope: &Scope, ids: &[String]) -> Result<Vec<Memory>> {
        let unshare = |id: &String| {
            let note = self.find(scope, id)?;
            match (self.store.links_of(note.key)?, note.memory.teammate()) {
                (_, Some(author)) => Err(Error::Invalid(format!(
                    "{id} is {author}'s; `claude-mem forget {id}` erases it here, and for the team if you are an admin"
                ))),
                (links, _) if links.is_empty() => {
                    Err(Error::Invalid(format!("{id} is not shared; `claude-mem team status` shows what is")))
                }
                (links, _) => self.untie(links).map(|()| note.memory),
            }
        };
        self.store.write(|| ids.iter().map(unshare).collect())
    }

    fn untie(&self, links: Vec<Link>) -> Result<()> {
        links
            .into_iter()
            .filter(|link| link.tie == Tie::Shared)
            .try_for_each(|link| self.store.save_link(&Link { tie: Tie::Leaving, ..link }))
    }

    /// While it is on, each sync shares the project's confirmed notes of these kinds.
    pub fn set_sharing_rule(&self, scope: &Scope, kinds: &[Kind], is_private: bool, is_on: bool) -> Result<()> {
        if kinds.iter().any(|kind| !kind.is_note()) {
            return Err(Error::Invalid("only notes can be shared, and conversations never leave this machine".into()));
        }
        let target = is_on.then(|| self.target(Some(&scope.project), is_private)).transpose()?;
        self.store.write(|| {
            kinds.iter().try_for_each(|kind| self.set_rule(scope, kind.into(), is_private, target.as_deref()))
        })
    }

    /// While it is on, the project's prompts and searches are sent to the server, redacted.
    pub fn set_document_search(&self, scope: &Scope, is_on: bool) -> Result<()> {
        self.logged_in()?;
        let target = self.team_project(Some(&scope.project))?.map_or_else(|| WHOLE_TEAM.to_owned(), |found| found.name);
        self.store.write(|| self.set_rule(scope, DOCUMENTS_RULE, false, is_on.then_some(&target)))
    }

    /// With no target, it only ends the rule.
    fn set_rule(&self, scope: &Scope, rule: &str, is_private: bool, target: Option<&str>) -> Result<()> {
        let mut earlier = self.store.team_rules(Some(&scope.project))?;
        earlier.retain(|earlier| earlier.rule == rule && (earlier.target == PRIVATE) == is_private);
        earlier.iter().try_for_each(|earlier| self.store.set_team_rule(earlier, false))?;
        let new =
            |target: &str| Rule { project: scope.project.clone(), rule: rule.to_owned(), target: target.to_owned() };
        target.map_or(Ok(()), |target| self.store.set_team_rule(&new(target), true))
    }

    /// How it stands with the team, in a few words, if it is shared.
    pub fn sharing_of(&self, scope: &Scope, id: &str) -> Result<Option<&'static str>> {
        let links = self.store.links_of(self.find(scope, id)?.key)?;
        Ok(links.iter().find(|link| link.tie == Tie::Shared).map(|link| match link.is_accepted {
            _ if link.project == PRIVATE => "with your other machines",
            true => "with the team, and accepted",
            false => "with the team, and not accepted yet",
        }))
    }

    /// The version that this machine has, and so the one that the admin has read.
    pub fn accept_for_team(&self, scope: &Scope, id: &str) -> Result<()> {
        let note = self.find(scope, id)?;
        let link =
            self.store.links_of(note.key)?.into_iter().find(|link| link.tie == Tie::Shared && link.project != PRIVATE);
        let Some(Link { project, id: shared_id, version: Some(version), .. }) = link else {
            return Err(Error::Invalid(format!("{id} is not with the team; run `claude-mem team share {id}`")));
        };
        self.team_client()?.call(&AcceptNote { project, id: shared_id, version }).map(drop)
    }

    /// `None` if the user is in no team.
    pub fn team_status(&self, scope: &Scope) -> Result<Option<TeamStatus>> {
        let Some(mut login) = self.store.login()? else { return Ok(None) };
        login.problem = login.problem.or_else(|| self.search_problem());
        let (projects, view) = (self.store.team_projects()?, self.store.view(scope)?);
        let (mut shared, mut queued, mut unaccepted) = (0, 0, Vec::new());
        for project in &projects {
            queued += self.queued(&project.name)?.len();
            for link in self.store.links_in(&project.name)?.into_iter().filter(|link| link.tie == Tie::Shared) {
                shared += usize::from(link.memory.is_some());
                let waiting = link.memory.filter(|_| !link.is_accepted && project.name != PRIVATE);
                unaccepted.extend(self.load(&view, Vec::from_iter(waiting))?.into_iter().map(|note| note.memory));
            }
        }
        Ok(Some(TeamStatus {
            login,
            projects,
            rules: self.store.team_rules(Some(&scope.project))?,
            shared,
            queued,
            unaccepted,
        }))
    }
}
