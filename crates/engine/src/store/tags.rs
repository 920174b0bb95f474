//! Each project's list of tags, and the tags that are in use.

use std::collections::BTreeMap;

use claude_mem_core::memory::Scope;
use claude_mem_core::recall::pool::Key;
use rusqlite::params;

use super::memories::IN_VIEW;
use super::{Store, View, json_list, rows};
use crate::Result;

const OF_SCOPE: &str = "project IN (SELECT value FROM json_each(?)) AND user IS ?";

impl Store {
    /// Linked projects can have one each.
    pub fn tag_lists(&self, scope: &Scope) -> Result<Vec<Vec<String>>> {
        let owner = params![json_list(self.names_of(&scope.project)?), scope.user];
        self.all(&format!("SELECT tags FROM tag_lists WHERE {OF_SCOPE}"), owner, |row| rows::list(row, 0))
    }

    pub fn save_tag_list(&self, scope: &Scope, tags: &[String]) -> Result<()> {
        let owner = params![json_list(self.names_of(&scope.project)?), scope.user];
        self.run(&format!("DELETE FROM tag_lists WHERE {OF_SCOPE}"), owner)?;
        self.run("INSERT INTO tag_lists VALUES (?, ?, ?)", params![scope.project, scope.user, json_list(tags)])
            .map(drop)
    }

    pub fn tagged(&self, view: &View) -> Result<BTreeMap<String, Vec<Key>>> {
        let mut tagged: BTreeMap<String, Vec<Key>> = BTreeMap::new();
        let sql = format!("SELECT key, tags FROM memories WHERE {IN_VIEW} AND tags != '[]'");
        for (key, tags) in self.all(&sql, [view.ids()], |row| Ok((row.get(0)?, rows::list(row, 1)?)))? {
            tags.into_iter().for_each(|tag| tagged.entry(tag).or_default().push(key));
        }
        Ok(tagged)
    }
}
