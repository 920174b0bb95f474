//! The memories of one project, user and role form a partition, which the tables call a "shelf". A memory's key starts
//! with its partition's number, so a scope is a few ranges of keys. Every read of memories takes a [`ScopeFilter`].

use std::ops::RangeInclusive;

use claude_mem_core::memory::{Key, Memory, Scope};
use rusqlite::{Row, params};

use crate::rows::json_list;
use crate::{Result, Store};

pub(crate) const IN_SCOPE: &str = "shelf IN (SELECT value FROM json_each(?1))";
const PARTITION_COLUMNS: &str =
    "SELECT id, project, user, role, keys_used, indexed_memories, indexed_terms FROM shelves";

#[derive(Debug, Clone)]
pub struct Partition {
    pub id: i64,
    /// The project's present name, whatever it was called when the partition was made.
    pub project: Option<String>,
    pub user: Option<String>,
    pub role: Option<String>,
    pub keys_used: i64,
    pub indexed_memories: i64,
    pub indexed_terms: i64,
}

impl Partition {
    pub fn keys(&self) -> RangeInclusive<Key> {
        self.id << 32..=self.id << 32 | (self.keys_used - 1).max(0)
    }

    fn from_row(row: &Row) -> rusqlite::Result<Self> {
        let (id, project, user, role, keys_used, indexed_memories, indexed_terms) = row.try_into()?;
        Ok(Self { id, project, user, role, keys_used, indexed_memories, indexed_terms })
    }
}

pub fn partition_of(key: Key) -> i64 {
    key >> 32
}

/// The partitions that a caller may see.
#[derive(Debug, Clone)]
pub struct ScopeFilter {
    pub(crate) partitions: Vec<Partition>,
}

impl ScopeFilter {
    pub(crate) fn partition(&self, key: Key) -> Option<&Partition> {
        self.partitions.iter().find(|partition| partition.id == partition_of(key))
    }

    pub fn holds(&self, key: Key) -> bool {
        self.partition(key).is_some()
    }

    pub(crate) fn ids(&self) -> String {
        json_list(self.partitions.iter().map(|partition| partition.id).collect::<Vec<_>>())
    }

    pub fn key_ranges(&self) -> impl Iterator<Item = RangeInclusive<Key>> {
        self.partitions.iter().map(Partition::keys)
    }

    /// How many memories can be searched.
    pub fn size(&self) -> usize {
        self.partitions.iter().map(|partition| partition.indexed_memories as usize).sum()
    }

    pub fn mean_term_count(&self) -> f32 {
        self.partitions.iter().map(|partition| partition.indexed_terms as f32).sum::<f32>() / self.size().max(1) as f32
    }
}

impl Store {
    /// The user's memories of the project and the global ones, with the scope's role or none.
    pub fn scope_filter(&self, scope: &Scope) -> Result<ScopeFilter> {
        let project = self.projects().present_name(&scope.project)?;
        let sql = format!(
            "{PARTITION_COLUMNS} WHERE user IS ? AND (role IS NULL OR role = ?)
             AND (project IS NULL OR project IN (SELECT value FROM json_each(?))) ORDER BY id"
        );
        let mut partitions = self.all(
            &sql,
            params![scope.user, scope.role, json_list(self.projects().names_of(&project)?)],
            Partition::from_row,
        )?;
        partitions
            .iter_mut()
            .filter_map(|partition| partition.project.as_mut())
            .for_each(|name| name.clone_from(&project));
        Ok(ScopeFilter { partitions })
    }

    /// Every project, and every user and role but where one is named.
    pub fn all_projects(&self, user: Option<&str>, role: Option<&str>) -> Result<ScopeFilter> {
        // With "?1 IS NULL OR", SQLite would read every user's rows.
        let of_user = if user.is_some() { "user = ?1" } else { "?1 IS NULL" };
        let sql =
            format!("{PARTITION_COLUMNS} WHERE {of_user} AND (?2 IS NULL OR role IS NULL OR role = ?2) ORDER BY id");
        let mut partitions = self.all(&sql, params![user, role], Partition::from_row)?;
        for name in partitions.iter_mut().filter_map(|partition| partition.project.as_mut()) {
            *name = self.projects().present_name(name)?;
        }
        Ok(ScopeFilter { partitions })
    }

    /// Only the partition of one memory.
    pub fn partition_filter(&self, key: Key) -> Result<ScopeFilter> {
        let mut partitions =
            self.all(&format!("{PARTITION_COLUMNS} WHERE id = ?"), [partition_of(key)], Partition::from_row)?;
        for name in partitions.iter_mut().filter_map(|partition| partition.project.as_mut()) {
            *name = self.projects().present_name(name)?;
        }
        Ok(ScopeFilter { partitions })
    }

    /// As [`Store::scope_filter`], in every project.
    pub fn across_projects(&self, scope: &Scope) -> Result<ScopeFilter> {
        let mut all = self.all_projects(scope.user.as_deref(), None)?;
        all.partitions.retain(|partition| {
            partition.user == scope.user && (partition.role.is_none() || partition.role == scope.role)
        });
        Ok(all)
    }

    /// Keys are never used twice, so nothing that refers to a forgotten memory can come to mean another.
    pub(crate) fn take_key(&self, memory: &Memory) -> Result<Key> {
        let owner = params![memory.project, memory.user, memory.role];
        let find = "SELECT id, keys_used FROM shelves WHERE project IS ? AND user IS ? AND role IS ? ORDER BY id";
        let (partition, used): (i64, i64) = match self.one(find, owner, |row| row.try_into())? {
            Some(found) => found,
            None => {
                self.run("INSERT INTO shelves (project, user, role) VALUES (?, ?, ?)", owner)?;
                (self.connection.last_insert_rowid(), 0)
            }
        };
        self.run("UPDATE shelves SET keys_used = keys_used + 1 WHERE id = ?", [partition])?;
        Ok(partition << 32 | used)
    }
}
