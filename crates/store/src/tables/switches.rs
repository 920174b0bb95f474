//! Where the user has turned memory off or on.

use rusqlite::params;
use serde::Serialize;
use strum::{EnumString, IntoStaticStr};

use crate::{Result, Store, rows};

/// Of two switches that apply, the one whose reach comes first here decides.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, EnumString, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Reach {
    Conversation,
    Project,
    Folders,
    All,
}

#[derive(Debug, Clone, Serialize)]
pub struct Switch {
    pub reach: Reach,
    /// A conversation's id, a project's name, a glob, or nothing.
    pub name: String,
    #[serde(rename = "on")]
    pub is_on: bool,
}

pub struct Switches<'a> {
    pub(crate) store: &'a Store,
}

impl Switches<'_> {
    pub fn set(&self, Switch { reach, name, is_on }: &Switch) -> Result<()> {
        self.store
            .run("INSERT OR REPLACE INTO switches VALUES (?, ?, ?)", params![<&str>::from(reach), name, is_on])
            .map(drop)
    }

    /// The latest first. Of those for conversations, only this one's.
    pub fn all(&self, conversation: Option<&str>) -> Result<Vec<Switch>> {
        let sql =
            "SELECT reach, name, is_on FROM switches WHERE reach != 'conversation' OR name = ? ORDER BY rowid DESC";
        self.store.all(sql, [conversation], |row| {
            Ok(Switch { reach: rows::parsed(row, 0)?, name: row.get(1)?, is_on: row.get(2)? })
        })
    }
}
