//! Brings a store up to this version's format.

use std::path::Path;

use claude_mem_platform::files;

use crate::schema::{LATEST, MIGRATIONS};
use crate::{Error, Result, Store, file};

impl Store {
    /// An empty file gets all of them. Several processes may try that at once.
    pub(crate) fn create_tables(&self) -> Result<()> {
        self.write(|| self.apply_migrations())
    }

    /// The result is verified before it is committed, and a copy of the store stays until then.
    pub(crate) fn migrate(&self, copy: &Path) -> Result<()> {
        let memories = file::copy(&self.connection, copy, self.key.as_ref())?;
        self.write(|| self.apply_migrations().and_then(|()| file::verify(&self.connection, memories)))?;
        files::remove_if_there(copy).map_err(Error::at(copy))
    }

    fn apply_migrations(&self) -> Result<()> {
        for migration in &MIGRATIONS[file::format_of(&self.connection)?..] {
            self.connection.execute_batch(migration)?;
        }
        Ok(self.connection.pragma_update(None, "user_version", LATEST as u32)?)
    }
}
