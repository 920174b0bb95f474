//! What the user is to be told once.

use strum::{EnumString, IntoStaticStr};

use crate::{Result, Store, rows};

#[derive(Debug, Clone, Copy, PartialEq, Eq, EnumString, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Notice {
    /// The store holds memories from before the rules of redaction were widened.
    NewRedaction,
    /// This store was made where an earlier one had been emptied or removed.
    LostStore,
}

pub struct Notices<'a> {
    pub(crate) store: &'a Store,
}

impl Notices<'_> {
    pub(crate) fn add(&self, notice: Notice) -> Result<()> {
        self.store.run("INSERT OR IGNORE INTO notices VALUES (?)", [<&str>::from(notice)]).map(drop)
    }

    pub fn waiting(&self) -> Result<Vec<Notice>> {
        self.store.all("SELECT name FROM notices", [], |row| rows::parsed(row, 0))
    }

    /// Whether it was waiting.
    pub fn take(&self, notice: Notice) -> Result<bool> {
        self.store.write(|| Ok(self.store.run("DELETE FROM notices WHERE name = ?", [<&str>::from(notice)])? > 0))
    }
}
