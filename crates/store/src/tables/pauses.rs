//! When recording was off. Past pauses are kept, so that a later import leaves out what was said in them.

use jiff::Timestamp;
use rusqlite::params;

use crate::rows::{first_column, json_list};
use crate::{Result, Store};

const CONCERNS: &str = "(project IS NULL OR project IN (SELECT value FROM json_each(?1)))";

pub struct Pauses<'a> {
    pub(crate) store: &'a Store,
}

impl Pauses<'_> {
    /// `None` pauses every project.
    pub fn pause(&self, project: Option<&str>, now: Timestamp) -> Result<()> {
        let sql = "INSERT INTO pauses (project, since) SELECT ?1, ?2
            WHERE NOT EXISTS (SELECT 1 FROM pauses WHERE project IS ?1 AND until IS NULL)";
        self.store.run(sql, params![project, now.as_microsecond()]).map(drop)
    }

    /// `None` ends every pause.
    pub fn resume(&self, project: Option<&str>, now: Timestamp) -> Result<()> {
        let names = project.map(|project| self.store.projects().names_of(project)).transpose()?.map(json_list);
        let sql = "UPDATE pauses SET until = ?2 WHERE until IS NULL AND (?1 IS NULL OR project IN (SELECT value FROM json_each(?1)))";
        self.store.run(sql, params![names, now.as_microsecond()]).map(drop)
    }

    pub fn is_paused(&self, project: &str) -> Result<bool> {
        let sql = format!("SELECT 1 FROM pauses WHERE {CONCERNS} AND until IS NULL");
        Ok(self.store.one(&sql, [json_list(self.store.projects().names_of(project)?)], first_column::<i64>)?.is_some())
    }

    /// Whether recording was off at any time from `from` to `to`.
    pub fn was_paused(&self, project: Option<&str>, from: Timestamp, to: Timestamp) -> Result<bool> {
        let names = project.map(|project| self.store.projects().names_of(project)).transpose()?.unwrap_or_default();
        let sql = format!("SELECT 1 FROM pauses WHERE {CONCERNS} AND since <= ?3 AND (until IS NULL OR until >= ?2)");
        Ok(self
            .store
            .one(&sql, params![json_list(names), from.as_microsecond(), to.as_microsecond()], first_column::<i64>)?
            .is_some())
    }
}
