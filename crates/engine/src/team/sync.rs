//! One round with the server: what the user may see, then our changes out, then theirs in.

use std::collections::HashMap;
use std::fs::File;
use std::time::{Duration, SystemTime};

use claude_mem_core::memory::{Confidence, Provenance, Scope, Status};
use claude_mem_core::team::people::{Level, Project, WhoAmI};
use claude_mem_core::team::{PRIVATE, Problem};
use claude_mem_platform::files::{self, FileError};
use claude_mem_store::{self as store, Link, ListFilter, Login, SyncState};
use serde::Serialize;

use super::{Error, Result, Team};
use crate::changes::Actor;
use crate::team_client::TeamClient;

const LOCK_FILE: &str = "team.lock";
/// Its time is that of the latest attempt. A file can be read and written while the store is locked.
const ATTEMPT_FILE: &str = "team.attempt";
/// A larger project is checked against the server daily, and by `team sync`.
const MAX_ALWAYS_CHECKED: usize = 1000;
const CHECK_JOB: &str = "check shared notes";
const INTERVAL: Duration = Duration::from_secs(60);
const TIMEOUT: Duration = Duration::from_secs(15);

#[derive(Debug, Default, Serialize)]
pub struct Synced {
    pub sent: usize,
    pub received: usize,
    pub removed: usize,
    /// Edits that met another, and were kept beside it.
    pub clashes: usize,
    /// Why the server would not take a change.
    pub refused: Vec<String>,
}

impl Team<'_> {
    pub fn is_sync_due(&self) -> store::Result<bool> {
        let attempted = self.folder.join(ATTEMPT_FILE).metadata().and_then(|file| file.modified());
        Ok(self.store.team().login()?.is_some()
            && !attempted.is_ok_and(|time| time.elapsed().is_ok_and(|since| since < INTERVAL)))
    }

    /// Being offline is no failure; `team status` tells of it.
    pub fn sync_if_due(&self) -> Result<()> {
        match self
            .is_sync_due()?
            .then(|| files::try_lock(&self.folder.join(LOCK_FILE)))
            .transpose()?
            .flatten()
            .map(|_lock| self.sync_alone(self.store.jobs().claim(CHECK_JOB, self.clock.now())?))
        {
            Some(Err(Error::Server(Problem { code, .. }))) if code == "unavailable" => Ok(()),
            outcome => outcome.transpose().map(drop),
        }
    }

    pub fn sync(&self) -> Result<Synced> {
        let _lock = self.lock_sync()?;
        self.sync_alone(true)
    }

    pub(super) fn lock_sync(&self) -> Result<File> {
        let path = self.folder.join(LOCK_FILE);
        Ok(files::open_private_file(&path).and_then(|file| file.lock().map(|()| file)).map_err(FileError::at(&path))?)
    }

    /// If it `is_thorough`, it checks every project against the server, however large.
    fn sync_alone(&self, is_thorough: bool) -> Result<Synced> {
        let (login, path, mut synced) = (self.logged_in()?, self.folder.join(ATTEMPT_FILE), Synced::default());
        files::open_private_file(&path)
            .and_then(|file| file.set_modified(SystemTime::now()))
            .map_err(FileError::at(&path))?;
        let outcome = self.exchange(&login, is_thorough, &mut synced);
        let (synced_at, problem) = match &outcome {
            Ok(()) => (Some(self.clock.now()), None),
            Err(error) => (login.synced_at, Some(error.to_string())),
        };
        self.store.write(|| self.store.team().save_login(&Login { synced_at, problem, ..login }))?;
        outcome.map(|()| self.team_documents.resume_searching()).map(|()| synced)
    }

    fn exchange(&self, login: &Login, is_thorough: bool, synced: &mut Synced) -> Result<()> {
        let client = TeamClient::new(&login.url, &login.token, TIMEOUT);
        let me = client.call(&WhoAmI {});
        let visible = match &me {
            Ok(me) => &me.projects[..],
            Err(Problem { code, .. }) if code == "unauthorised" => &[],
            Err(_) => return Ok(me.map(drop)?),
        };
        let known = self.store.team().projects()?;
        for lost in known
            .iter()
            .filter(|known| visible.iter().all(|project| (project.id, &project.name) != (known.id, &known.name)))
        {
            synced.removed += self.lose_access(&lost.name)?;
        }
        let (me, known) = (me?, self.store.team().projects()?);
        let mut cursors = HashMap::new();
        for project in &me.projects {
            let cursor = known.iter().find(|known| known.id == project.id).map_or(0, |known| known.revision);
            let links = self.store.team().links_in(&project.name)?.len();
            let is_checked = (links > 0 || cursor > 0)
                && (is_thorough || links <= MAX_ALWAYS_CHECKED || cursor == 0 || cursor > project.revision);
            let differs = is_checked
                && self.reconcile(&client, &Project { revision: cursor, ..project.clone() }, login.synced_at)?;
            cursors.insert(project.id, if differs || cursor > project.revision { 0 } else { cursor });
        }
        let cursor = |project: &Project| cursors[&project.id];
        self.store.write(|| {
            me.projects.iter().try_for_each(|project| {
                self.store.team().save_project(&Project { revision: cursor(project), ..project.clone() })
            })?;
            self.follow_rules(&me.projects)
        })?;
        // A note that moves leaves its old place before it is met in the new.
        for project in &me.projects {
            self.push(&client, &me.user, project, synced)?;
        }
        let mut projects: Vec<&Project> = me.projects.iter().collect();
        projects.sort_by_key(|project| project.name != PRIVATE);
        for project in projects {
            if synced.sent > 0 || project.revision != cursor(project) {
                self.pull(&client, &me.user, Project { revision: cursor(project), ..project.clone() }, synced)?;
            }
        }
        Ok(())
    }

    /// Erases teammates' notes of a project. Returns how many.
    pub(super) fn lose_access(&self, project: &str) -> Result<usize> {
        let erased = self.forget.erase(Actor::Team, || -> Result<_> {
            let mut theirs = Vec::new();
            for link in self.store.team().links_in(project)? {
                // The user's own stay linked, so that their edits go out if access comes back.
                if let Some(note) = self.linked(&link)?.filter(|note| note.memory.teammate().is_some()) {
                    self.store.team().remove_link(&link)?;
                    theirs.push(note);
                }
            }
            self.store.team().remove_project(project)?;
            Ok(theirs)
        });
        erased.map(|erasure| erasure.erased.len())
    }

    fn follow_rules(&self, projects: &[Project]) -> store::Result<()> {
        for rule in self.store.team().rules(None)? {
            let may_write =
                projects.iter().any(|project| project.name == rule.target && project.level >= Level::Writer);
            let Some(kind) = rule.rule.parse().ok().filter(|_| may_write) else { continue };
            let visible = self.store.scope_filter(&Scope { project: rule.project, user: None, role: None })?;
            for note in self
                .store
                .memories()
                .list(&visible, &ListFilter { kinds: vec![kind], statuses: vec![Status::Active], limit: None })?
            {
                let (memory, links) = (&note.memory, self.store.team().links_of(note.key)?);
                let is_guess = Provenance::of(memory).is_model() && memory.confidence == Confidence::Low;
                let is_ours =
                    memory.teammate().is_none() && !is_guess && (memory.project.is_some() || rule.target == PRIVATE);
                // What was unshared stays so.
                let is_free = links.iter().all(|link| link.project != rule.target && link.state != SyncState::Shared);
                if is_ours && is_free && self.store.team().link(&rule.target, &memory.id)?.is_none() {
                    self.store.team().save_link(&Link::new(&rule.target, &memory.id, Some(note.key)))?;
                }
            }
        }
        Ok(())
    }
}
