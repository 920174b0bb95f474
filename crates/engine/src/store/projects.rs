//! The names of projects. Aliases form trees, and a project is known by the name at the root of its tree.

use rusqlite::{Row, params};

use super::{Store, first_column};
use crate::Result;
use crate::project::Place;

pub struct Alias {
    pub name: String,
    pub project: String,
    pub is_link: bool,
}

fn place(row: &Row) -> rusqlite::Result<Place> {
    let (path, name, file_mark, history_mark) = row.try_into()?;
    Ok(Place { path, name, file_mark, history_mark })
}

impl Store {
    /// The aliases that lead from `name` to the root.
    pub fn ancestry(&self, name: &str) -> Result<Vec<Alias>> {
        let sql = "WITH RECURSIVE up AS (SELECT * FROM aliases WHERE name = ? UNION SELECT aliases.* FROM aliases JOIN up ON aliases.name = up.project)
            SELECT name, project, is_link FROM up";
        self.all(sql, [name], |row| Ok(Alias { name: row.get(0)?, project: row.get(1)?, is_link: row.get(2)? }))
    }

    pub fn present_name(&self, name: &str) -> Result<String> {
        Ok(self.ancestry(name)?.pop().map_or_else(|| name.to_owned(), |alias| alias.project))
    }

    /// Every name in the tree of `name`.
    pub fn names_of(&self, name: &str) -> Result<Vec<String>> {
        let sql = "WITH RECURSIVE down (name) AS (SELECT ? UNION SELECT aliases.name FROM aliases JOIN down ON project = down.name)
            SELECT name FROM down";
        self.all(sql, [self.present_name(name)?], first_column)
    }

    /// `project` must not descend from `name`.
    pub fn add_alias(&self, name: &str, project: &str, is_link: bool) -> Result<()> {
        self.run(
            "INSERT OR REPLACE INTO aliases (name, project, is_link) VALUES (?, ?, ?)",
            params![name, project, is_link],
        )
        .map(drop)
    }

    pub fn remove_alias(&self, name: &str) -> Result<bool> {
        Ok(self.run("DELETE FROM aliases WHERE name = ?", [name])? > 0)
    }

    /// Moves everything from one name to another, which leaves the old name free. `old` must have no parent.
    pub fn rename_project(&self, old: &str, new: &str) -> Result<()> {
        for (table, column) in [
            ("shelves", "project"),
            ("sessions", "project"),
            ("log", "project"),
            ("api_turns", "project"),
            ("pauses", "project"),
            ("tag_lists", "project"),
            ("aliases", "project"),
            ("places", "name"),
        ] {
            self.run(&format!("UPDATE {table} SET {column} = ?2 WHERE {column} = ?1"), [old, new])?;
        }
        self.run("UPDATE OR REPLACE team_rules SET project = ?2 WHERE project = ?1", [old, new])?;
        self.run("DELETE FROM aliases WHERE name = project", []).map(drop)
    }

    pub fn place_at(&self, path: &str) -> Result<Option<Place>> {
        self.one("SELECT path, name, file_mark, history_mark FROM places WHERE path = ?", [path], place)
    }

    pub fn places(&self) -> Result<Vec<Place>> {
        self.all("SELECT path, name, file_mark, history_mark FROM places", [], place)
    }

    pub fn places_like(&self, like: &Place) -> Result<Vec<Place>> {
        let sql = "SELECT path, name, file_mark, history_mark FROM places WHERE path = ? OR file_mark = ? OR history_mark = ?";
        self.all(sql, params![like.path, like.file_mark, like.history_mark], place)
    }

    pub fn save_place(&self, place: &Place) -> Result<()> {
        let sql = "INSERT OR REPLACE INTO places (path, name, file_mark, history_mark) VALUES (?, ?, ?, ?)";
        self.run(sql, params![place.path, place.name, place.file_mark, place.history_mark]).map(drop)
    }
}
