//! Each project's list of tags, and the tags that are in use.

use std::collections::BTreeMap;

use claude_mem_core::memory::{Key, Scope};
use rusqlite::params;

use crate::partitions::IN_SCOPE;
use crate::rows::{self, json_list};
use crate::{Result, ScopeFilter, Store};

const OF_SCOPE: &str = "project IN (SELECT value FROM json_each(?)) AND user IS ?";

pub struct Tags<'a> {
    pub(crate) store: &'a Store,
}

impl Tags<'_> {
    /// Linked projects can have one each.
    pub fn lists(&self, scope: &Scope) -> Result<Vec<Vec<String>>> {
        let owner = params![json_list(self.store.projects().names_of(&scope.project)?), scope.user];
        self.store.all(&format!("SELECT tags FROM tag_lists WHERE {OF_SCOPE}"), owner, |row| rows::list(row, 0))
    }

    pub fn save_list(&self, scope: &Scope, tags: &[String]) -> Result<()> {
        let owner = params![json_list(self.store.projects().names_of(&scope.project)?), scope.user];
        self.store.run(&format!("DELETE FROM tag_lists WHERE {OF_SCOPE}"), owner)?;
        self.store
            .run("INSERT INTO tag_lists VALUES (?, ?, ?)", params![scope.project, scope.user, json_list(tags)])
            .map(drop)
    }

    pub fn tagged(&self, visible: &ScopeFilter) -> Result<BTreeMap<String, Vec<Key>>> {
        let mut tagged: BTreeMap<String, Vec<Key>> = BTreeMap::new();
        let sql = format!("SELECT key, tags FROM memories WHERE {IN_SCOPE} AND tags != '[]'");
        for (key, tags) in self.store.all(&sql, [visible.ids()], |row| Ok((row.get(0)?, rows::list(row, 1)?)))? {
            tags.into_iter().for_each(|tag| tagged.entry(tag).or_default().push(key));
        }
        Ok(tagged)
    }
}
