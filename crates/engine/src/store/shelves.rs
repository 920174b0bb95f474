//! Turns a scope into ranges of keys. Every read of memories starts from a [`View`].

use std::ops::RangeInclusive;

use claude_mem_core::memory::{Memory, Scope};
use claude_mem_core::recall::pool::Key;
use rusqlite::{Row, params};

use super::{Store, json_list};
use crate::Result;

const SHELF_COLUMNS: &str = "SELECT id, project, user, role, keys_used, indexed_memories, indexed_terms FROM shelves";

#[derive(Debug, Clone)]
pub struct Shelf {
    pub id: i64,
    /// The project's present name, whatever it was called when the shelf was made.
    pub project: Option<String>,
    pub user: Option<String>,
    pub role: Option<String>,
    pub keys_used: i64,
    pub indexed_memories: i64,
    pub indexed_terms: i64,
}

impl Shelf {
    pub fn keys(&self) -> RangeInclusive<Key> {
        self.id << 32..=self.id << 32 | (self.keys_used - 1).max(0)
    }

    fn from_row(row: &Row) -> rusqlite::Result<Self> {
        let (id, project, user, role, keys_used, indexed_memories, indexed_terms) = row.try_into()?;
        Ok(Self { id, project, user, role, keys_used, indexed_memories, indexed_terms })
    }
}

pub fn shelf_of(key: Key) -> i64 {
    key >> 32
}

/// The shelves that a caller may see.
#[derive(Debug, Clone)]
pub struct View {
    pub(super) shelves: Vec<Shelf>,
}

impl View {
    pub(super) fn shelf(&self, key: Key) -> Option<&Shelf> {
        self.shelves.iter().find(|shelf| shelf.id == shelf_of(key))
    }

    pub fn holds(&self, key: Key) -> bool {
        self.shelf(key).is_some()
    }

    pub(super) fn ids(&self) -> String {
        json_list(self.shelves.iter().map(|shelf| shelf.id).collect::<Vec<_>>())
    }

    /// How many memories can be searched.
    pub fn size(&self) -> usize {
        self.shelves.iter().map(|shelf| shelf.indexed_memories as usize).sum()
    }

    pub fn mean_term_count(&self) -> f32 {
        self.shelves.iter().map(|shelf| shelf.indexed_terms as f32).sum::<f32>() / self.size().max(1) as f32
    }
}

impl Store {
    /// The user's memories of the project and the global ones, with the scope's role or none.
    pub fn view(&self, scope: &Scope) -> Result<View> {
        let project = self.present_name(&scope.project)?;
        let sql = format!(
            "{SHELF_COLUMNS} WHERE user IS ? AND (role IS NULL OR role = ?)
             AND (project IS NULL OR project IN (SELECT value FROM json_each(?))) ORDER BY id"
        );
        let mut shelves =
            self.all(&sql, params![scope.user, scope.role, json_list(self.names_of(&project)?)], Shelf::from_row)?;
        shelves.iter_mut().filter_map(|shelf| shelf.project.as_mut()).for_each(|name| name.clone_from(&project));
        Ok(View { shelves })
    }

    /// Every project, and every user and role but where one is named.
    pub fn view_of_all(&self, user: Option<&str>, role: Option<&str>) -> Result<View> {
        let sql = format!(
            "{SHELF_COLUMNS} WHERE (?1 IS NULL OR user = ?1) AND (?2 IS NULL OR role IS NULL OR role = ?2) ORDER BY id"
        );
        let mut shelves = self.all(&sql, params![user, role], Shelf::from_row)?;
        for name in shelves.iter_mut().filter_map(|shelf| shelf.project.as_mut()) {
            *name = self.present_name(name)?;
        }
        Ok(View { shelves })
    }

    /// Keys are never used twice, so nothing that refers to a forgotten memory can come to mean another.
    pub(super) fn take_key(&self, memory: &Memory) -> Result<Key> {
        let owner = params![memory.project, memory.user, memory.role];
        let find = "SELECT id, keys_used FROM shelves WHERE project IS ? AND user IS ? AND role IS ? ORDER BY id";
        let (shelf, used): (i64, i64) = match self.one(find, owner, |row| row.try_into())? {
            Some(found) => found,
            None => {
                self.run("INSERT INTO shelves (project, user, role) VALUES (?, ?, ?)", owner)?;
                (self.connection.last_insert_rowid(), 0)
            }
        };
        self.run("UPDATE shelves SET keys_used = keys_used + 1 WHERE id = ?", [shelf])?;
        Ok(shelf << 32 | used)
    }
}
