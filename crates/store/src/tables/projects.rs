//! The names of projects. Aliases form trees, and a project is known by the name at the root of its tree.

use rusqlite::{Row, params};

use crate::rows::first_column;
use crate::{Result, Store};

/// A folder, with the marks by which it is known again.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ProjectFolder {
    /// Of the main checkout, for a worktree or a subfolder.
    pub path: String,
    /// The normalised remote, or else the path.
    pub name: String,
    /// Survives a rename and a change of remote.
    pub file_mark: Option<String>,
    /// Survives a move to another disk. Copies share it.
    pub history_mark: Option<String>,
}

impl ProjectFolder {
    pub fn is_named_by_path(&self) -> bool {
        self.name == self.path
    }
}

pub struct Alias {
    pub name: String,
    pub project: String,
    pub is_link: bool,
}

fn folder(row: &Row) -> rusqlite::Result<ProjectFolder> {
    let (path, name, file_mark, history_mark) = row.try_into()?;
    Ok(ProjectFolder { path, name, file_mark, history_mark })
}

pub struct Projects<'a> {
    pub(crate) store: &'a Store,
}

impl Projects<'_> {
    /// The aliases that lead from `name` to the root.
    pub fn ancestry(&self, name: &str) -> Result<Vec<Alias>> {
        let sql = "WITH RECURSIVE up AS (SELECT * FROM aliases WHERE name = ? UNION SELECT aliases.* FROM aliases JOIN up ON aliases.name = up.project)
            SELECT name, project, is_link FROM up";
        self.store.all(sql, [name], |row| Ok(Alias { name: row.get(0)?, project: row.get(1)?, is_link: row.get(2)? }))
    }

    pub fn present_name(&self, name: &str) -> Result<String> {
        Ok(self.ancestry(name)?.pop().map_or_else(|| name.to_owned(), |alias| alias.project))
    }

    /// Every name in the tree of `name`.
    pub fn names_of(&self, name: &str) -> Result<Vec<String>> {
        let sql = "WITH RECURSIVE down (name) AS (SELECT ? UNION SELECT aliases.name FROM aliases JOIN down ON project = down.name)
            SELECT name FROM down";
        self.store.all(sql, [self.present_name(name)?], first_column)
    }

    /// `project` must not descend from `name`.
    pub fn add_alias(&self, name: &str, project: &str, is_link: bool) -> Result<()> {
        self.store
            .run(
                "INSERT OR REPLACE INTO aliases (name, project, is_link) VALUES (?, ?, ?)",
                params![name, project, is_link],
            )
            .map(drop)
    }

    pub fn remove_alias(&self, name: &str) -> Result<bool> {
        Ok(self.store.run("DELETE FROM aliases WHERE name = ?", [name])? > 0)
    }

    /// Moves everything from one name to another, which leaves the old name free. `old` must have no parent.
    pub fn rename(&self, old: &str, new: &str) -> Result<()> {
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
            self.store.run(&format!("UPDATE {table} SET {column} = ?2 WHERE {column} = ?1"), [old, new])?;
        }
        self.store.run("UPDATE OR REPLACE team_rules SET project = ?2 WHERE project = ?1", [old, new])?;
        self.store.run("DELETE FROM aliases WHERE name = project", []).map(drop)
    }

    pub fn folder_at(&self, path: &str) -> Result<Option<ProjectFolder>> {
        self.store.one("SELECT path, name, file_mark, history_mark FROM places WHERE path = ?", [path], folder)
    }

    pub fn folders(&self) -> Result<Vec<ProjectFolder>> {
        self.store.all("SELECT path, name, file_mark, history_mark FROM places", [], folder)
    }

    pub fn folders_like(&self, like: &ProjectFolder) -> Result<Vec<ProjectFolder>> {
        let sql = "SELECT path, name, file_mark, history_mark FROM places WHERE path = ? OR file_mark = ? OR history_mark = ?";
        self.store.all(sql, params![like.path, like.file_mark, like.history_mark], folder)
    }

    pub fn save_folder(&self, folder: &ProjectFolder) -> Result<()> {
        let sql = "INSERT OR REPLACE INTO places (path, name, file_mark, history_mark) VALUES (?, ?, ?, ?)";
        self.store.run(sql, params![folder.path, folder.name, folder.file_mark, folder.history_mark]).map(drop)
    }
}
