//! The login to a team server, and which notes are linked to its own.

use claude_mem_core::id::Digest;
use claude_mem_core::memory::Key;
use claude_mem_core::team::PRIVATE;
use claude_mem_core::team::people::{Level, Project};
use jiff::Timestamp;
use rusqlite::{Params, params};
use serde::Serialize;
use strum::{Display, EnumString};

use crate::rows::{self, json_list};
use crate::{Result, Store};

#[derive(Debug, Clone, Serialize)]
pub struct Login {
    pub url: String,
    #[serde(skip)]
    pub token: String,
    pub user: String,
    pub synced_at: Option<Timestamp>,
    /// Why the latest sync failed.
    pub problem: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Display, EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum SyncState {
    Shared,
    Leaving,
    Unshared,
    Hidden,
}

/// The migration describes the fields.
#[derive(Debug, Clone, PartialEq)]
pub struct Link {
    pub project: String,
    pub id: String,
    pub memory: Option<Key>,
    pub version: Option<i64>,
    pub digest: Option<Digest>,
    pub state: SyncState,
    pub rival: Option<String>,
    pub is_accepted: bool,
}

impl Link {
    pub fn new(project: &str, id: &str, memory: Option<Key>) -> Self {
        let (project, id) = (project.to_owned(), id.to_owned());
        Self {
            project,
            id,
            memory,
            version: None,
            digest: None,
            state: SyncState::Shared,
            rival: None,
            is_accepted: false,
        }
    }
}

#[derive(Debug, Clone, Serialize)]
pub struct Rule {
    pub project: String,
    pub rule: String,
    pub target: String,
}

pub struct Team<'a> {
    pub(crate) store: &'a Store,
}

impl Team<'_> {
    pub fn login(&self) -> Result<Option<Login>> {
        self.store.one("SELECT url, token, user, synced_at, problem FROM team", [], |row| {
            let synced_at = row.get::<_, Option<i64>>(3)?.and_then(|time| Timestamp::from_microsecond(time).ok());
            Ok(Login { url: row.get(0)?, token: row.get(1)?, user: row.get(2)?, synced_at, problem: row.get(4)? })
        })
    }

    pub fn save_login(&self, Login { url, token, user, synced_at, problem }: &Login) -> Result<()> {
        self.store.run("DELETE FROM team", [])?;
        let values = params![url, token, user, synced_at.map(Timestamp::as_microsecond), problem];
        self.store.run("INSERT INTO team VALUES (?, ?, ?, ?, ?)", values).map(drop)
    }

    pub fn leave(&self) -> Result<()> {
        Ok(self.store.connection.execute_batch(
            "DELETE FROM team; DELETE FROM team_projects; DELETE FROM shared_notes; DELETE FROM team_rules",
        )?)
    }

    /// Each one's revision is how far it has been taken in.
    pub fn projects(&self) -> Result<Vec<Project>> {
        self.store.all("SELECT name, id, level, cursor FROM team_projects ORDER BY name", [], |row| {
            Ok(Project { name: row.get(0)?, id: row.get(1)?, level: rows::parsed(row, 2)?, revision: row.get(3)? })
        })
    }

    pub fn save_project(&self, Project { name, id, level, revision }: &Project) -> Result<()> {
        self.store
            .run(
                "INSERT OR REPLACE INTO team_projects VALUES (?, ?, ?, ?)",
                params![name, id, level.to_string(), revision],
            )
            .map(drop)
    }

    pub fn remove_project(&self, name: &str) -> Result<()> {
        self.store.run("DELETE FROM team_projects WHERE name = ?", [name]).map(drop)
    }

    pub fn link(&self, project: &str, id: &str) -> Result<Option<Link>> {
        Ok(self.links_where("project = ? AND id = ?", [project, id])?.pop())
    }

    pub fn links_in(&self, project: &str) -> Result<Vec<Link>> {
        self.links_where("project = ?", [project])
    }

    pub fn links_of(&self, memory: Key) -> Result<Vec<Link>> {
        self.links_where("memory = ?", [memory])
    }

    /// The notes that wait for an admin, in the projects in which the user is one.
    pub fn awaiting_own_acceptance(&self) -> Result<Vec<Key>> {
        let mut waiting = Vec::new();
        for project in
            self.projects()?.iter().filter(|project| project.level == Level::Admin && project.name != PRIVATE)
        {
            let is_waiting =
                |link: &Link| link.state == SyncState::Shared && link.version.is_some() && !link.is_accepted;
            waiting.extend(self.links_in(&project.name)?.into_iter().filter(is_waiting).filter_map(|link| link.memory));
        }
        Ok(waiting)
    }

    /// Its memory may have been erased since it was read.
    pub fn save_link(&self, link: &Link) -> Result<()> {
        let Link { project, id, memory, version, digest, state, rival, is_accepted } = link;
        let sql = "INSERT OR REPLACE INTO shared_notes VALUES (?, ?, (SELECT key FROM memories WHERE key = ?), ?, ?, ?, ?, ?)";
        self.store
            .run(sql, params![project, id, memory, version, digest, state.to_string(), rival, is_accepted])
            .map(drop)
    }

    pub fn remove_link(&self, link: &Link) -> Result<()> {
        self.store.run("DELETE FROM shared_notes WHERE project = ? AND id = ?", [&link.project, &link.id]).map(drop)
    }

    /// Those of one project under all of its names, or of all projects.
    pub fn rules(&self, project: Option<&str>) -> Result<Vec<Rule>> {
        let names = project.map(|project| self.store.projects().names_of(project)).transpose()?.map(json_list);
        // What is shared with a team is not also synced privately, so those rules come first.
        let sql = "SELECT project, rule, target FROM team_rules WHERE ?1 IS NULL OR project IN (SELECT value FROM json_each(?1)) ORDER BY target = '~'";
        self.store.all(sql, [names], |row| Ok(Rule { project: row.get(0)?, rule: row.get(1)?, target: row.get(2)? }))
    }

    pub fn set_rule(&self, Rule { project, rule, target }: &Rule, is_on: bool) -> Result<()> {
        let sql = match is_on {
            true => "INSERT OR IGNORE INTO team_rules VALUES (?, ?, ?)",
            false => "DELETE FROM team_rules WHERE project = ? AND rule = ? AND target = ?",
        };
        self.store.run(sql, [project, rule, target]).map(drop)
    }

    fn links_where(&self, condition: &str, params: impl Params) -> Result<Vec<Link>> {
        self.store.all(&format!("SELECT * FROM shared_notes WHERE {condition}"), params, |row| {
            let (project, id, memory, version, digest, _, rival, is_accepted): (_, _, _, _, _, String, _, _) =
                row.try_into()?;
            Ok(Link { project, id, memory, version, digest, state: rows::parsed(row, 5)?, rival, is_accepted })
        })
    }
}
