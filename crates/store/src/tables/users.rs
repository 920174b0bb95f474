//! A program's users, and what is kept of each beside their memories.

use claude_mem_core::id::Digest;
use rusqlite::params;

use crate::partitions::IN_SCOPE;
use crate::rows::{first_column, json_list};
use crate::{Result, ScopeFilter, Store};

/// ?1 is the user, and ?2 the names of their project, or NULL for all.
const OF_USER: &str = "user = ?1 AND (?2 IS NULL OR project IN (SELECT value FROM json_each(?2)))";

pub struct Users<'a> {
    pub(crate) store: &'a Store,
}

impl Users<'_> {
    /// Those that have a memory which the project sees, in order.
    pub fn names(&self, project: &str) -> Result<Vec<String>> {
        let sql = "SELECT DISTINCT user FROM shelves WHERE user NOT NULL
            AND (project IS NULL OR project IN (SELECT value FROM json_each(?)))
            AND EXISTS (SELECT 1 FROM memories WHERE shelf = shelves.id) ORDER BY user";
        self.store.all(sql, [json_list(self.store.projects().names_of(project)?)], first_column)
    }

    /// The user's memories in every role: the global ones, and those of the project or else of all projects.
    pub fn scope_filter(&self, user: &str, project: Option<&str>) -> Result<ScopeFilter> {
        let mut filter = self.store.all_projects(Some(user), None)?;
        filter.partitions.retain(|own| own.project.as_deref().zip(project).is_none_or(|(own, wanted)| own == wanted));
        Ok(filter)
    }

    pub fn add_turn(&self, user: &str, project: &str, turn: &Digest) -> Result<()> {
        self.store.run("INSERT OR IGNORE INTO user_turns VALUES (?, ?, ?)", params![user, project, turn]).map(drop)
    }

    /// Removes every row about the user, once the memories of `emptied` are deleted. `conversations` are theirs.
    pub fn remove(
        &self,
        user: &str,
        project: Option<&str>,
        emptied: &ScopeFilter,
        conversations: &[&String],
    ) -> Result<()> {
        let names = project.map(|name| self.store.projects().names_of(name)).transpose()?.map(json_list);
        let theirs = format!(
            "(SELECT value FROM json_each(?3) UNION SELECT id FROM sessions WHERE {OF_USER}
              UNION SELECT conversation FROM api_turns WHERE {OF_USER})"
        );
        for rows in [
            format!("corrections WHERE conversation IN {theirs}"),
            format!("hidden_secrets WHERE conversation IN {theirs}"),
            // A row of an older format may not name its user.
            format!("api_turns WHERE user IS NULL AND conversation IN {theirs}"),
        ] {
            self.store.run(&format!("DELETE FROM {rows}"), params![user, names, json_list(conversations)])?;
        }
        let turns = format!("DELETE FROM turns WHERE key IN (SELECT turn FROM user_turns WHERE {OF_USER})");
        self.store.run(&turns, params![user, names])?;
        for table in ["user_turns", "api_turns", "sessions", "log", "tag_lists"] {
            self.store.run(&format!("DELETE FROM {table} WHERE {OF_USER}"), params![user, names])?;
        }
        self.store.api_briefs().remove_unused()?;
        self.store.run(&format!("DELETE FROM actions WHERE {IN_SCOPE}"), [emptied.ids()])?;
        self.store.run("DELETE FROM shelves WHERE id IN (SELECT value FROM json_each(?))", [emptied.ids()]).map(drop)
    }
}
