//! The user's side of a team: logging in, sharing notes, syncing them, and publishing documents.

mod error;
mod publish;
mod pull;
mod push;
mod reconcile;
mod share;
mod sync;

use std::path::Path;
use std::time::Duration;

use claude_mem_core::capture::redact::Redactor;
use claude_mem_core::memory::{Memory, Scope};
use claude_mem_core::team::people::{Project, WhoAmI};
use claude_mem_core::team::{PRIVATE, WHOLE_TEAM};
use claude_mem_store::{Login, Rule, Store, SyncState};
use serde::Serialize;

use crate::changes::Changes;
use crate::clock::Clock;
use crate::embedding::Embedder;
use crate::forget::Forget;
use crate::lookup::Lookup;
use crate::team_client::TeamClient;
use crate::team_documents::TeamDocuments;
pub use error::{Error, Result};
pub use publish::Published;
pub use sync::Synced;

/// An import of a large document takes the longest.
const TIMEOUT: Duration = Duration::from_secs(120);

#[derive(Serialize)]
pub struct TeamStatus {
    #[serde(flatten)]
    pub login: Login,
    pub projects: Vec<Project>,
    pub rules: Vec<Rule>,
    /// How many notes here are the same as on the server, and how many changes wait to be sent.
    pub shared: usize,
    pub queued: usize,
    /// How many teammates' notes the server has lost. They return when their authors sync.
    pub missing: usize,
    /// The scope's shared notes that no admin has accepted.
    pub unaccepted: Vec<Memory>,
}

#[derive(Clone, Copy)]
pub struct Team<'a> {
    pub(crate) store: &'a Store,
    pub(crate) redactor: &'a Redactor,
    pub(crate) clock: &'a dyn Clock,
    pub(crate) embedder: &'a Embedder,
    pub(crate) folder: &'a Path,
    pub(crate) lookup: Lookup<'a>,
    pub(crate) changes: Changes<'a>,
    pub(crate) forget: Forget<'a>,
    pub(crate) team_documents: TeamDocuments<'a>,
}

impl Team<'_> {
    /// Changes that wait are kept if it is the same user at the same server.
    pub fn log_in(&self, url: &str, token: &str) -> Result<()> {
        let url = url.trim().trim_end_matches('/');
        let url = url.strip_suffix("/v1").unwrap_or(url);
        let user = TeamClient::new(url, token, TIMEOUT).call(&WhoAmI {})?.user;
        let _no_sync_meanwhile = self.lock_sync()?;
        if let Some(earlier) =
            self.store.team().login()?.filter(|earlier| (earlier.url.as_str(), &earlier.user) != (url, &user))
        {
            return Err(Error::LoggedInElsewhere { url: earlier.url, user: earlier.user });
        }
        let login = Login { url: url.to_owned(), token: token.to_owned(), user, synced_at: None, problem: None };
        Ok(self.store.write(|| self.store.team().save_login(&login))?)
    }

    /// Teammates' notes are erased, and the user's own stay.
    pub fn log_out(&self) -> Result<()> {
        let _no_sync_meanwhile = self.lock_sync()?;
        self.store.team().projects()?.iter().try_for_each(|project| self.lose_access(&project.name).map(drop))?;
        self.store.write(|| self.store.team().leave())?;
        Ok(self.store.truncate_wal()?)
    }

    pub fn client(&self) -> Result<TeamClient> {
        self.logged_in().map(|login| TeamClient::new(&login.url, &login.token, TIMEOUT))
    }

    fn logged_in(&self) -> Result<Login> {
        self.store.team().login()?.ok_or(Error::NotLoggedIn)
    }

    /// What the server calls a project: any of its names here. `None` is the global memories.
    pub fn project_for(&self, project: Option<&str>) -> Result<Option<Project>> {
        let names = project
            .map_or_else(|| Ok(vec![WHOLE_TEAM.to_owned()]), |project| self.store.projects().names_of(project))?;
        let mut known = self.store.team().projects()?;
        known.retain(|known| names.contains(&known.name) && known.name != PRIVATE);
        Ok(known.into_iter().max_by_key(|known| Some(known.name.as_str()) == project))
    }

    /// `None` if the user is in no team.
    pub fn status(&self, scope: &Scope) -> Result<Option<TeamStatus>> {
        let Some(mut login) = self.store.team().login()? else { return Ok(None) };
        login.problem = login.problem.or_else(|| self.team_documents.search_problem());
        let (projects, visible) = (self.store.team().projects()?, self.store.scope_filter(scope)?);
        let (mut shared, mut queued, mut missing, mut unaccepted) = (0, 0, 0, Vec::new());
        for project in &projects {
            let changes = self.queued(&project.name)?;
            queued += changes.len();
            for link in
                self.store.team().links_in(&project.name)?.into_iter().filter(|link| link.state == SyncState::Shared)
            {
                let is_sent = link.memory.is_some() && changes.iter().all(|(other, _)| other.id != link.id);
                *(if link.version.is_some() { &mut shared } else { &mut missing }) += usize::from(is_sent);
                let waiting = link.memory.filter(|_| !link.is_accepted && project.name != PRIVATE);
                unaccepted
                    .extend(self.lookup.load(&visible, Vec::from_iter(waiting))?.into_iter().map(|note| note.memory));
            }
        }
        Ok(Some(TeamStatus {
            login,
            projects,
            rules: self.store.team().rules(Some(&scope.project))?,
            shared,
            queued,
            missing,
            unaccepted,
        }))
    }
}
