//! A copy of the store, made while it is in use.

use std::path::Path;

use super::Engine;
use crate::import::database::open_read_only;
use crate::store::file;
use crate::{Error, Result, platform};

impl Engine {
    pub fn is_encrypted(&self) -> bool {
        self.store.key().is_some()
    }

    /// It has the store's key, if there is one. Only an earlier backup is overwritten. Returns how many memories it has.
    pub fn backup(&self, path: &Path) -> Result<usize> {
        let folder = path.parent().and_then(|folder| dunce::canonicalize(folder).ok());
        let is_ours = dunce::canonicalize(path)
            .ok()
            .is_some_and(|path| path.parent() == dunce::canonicalize(&self.folder).ok().as_deref());
        if is_ours || folder.is_none() {
            let fault = if is_ours { "is one of the store's own files" } else { "is in no folder that exists" };
            return Err(Error::Invalid(format!("{} {fault}; choose another place", path.display())));
        }
        let open = |key: Option<&_>| file::with_key(open_read_only(path)?, key);
        let is_backup = || {
            file::unlock(open, || Ok(self.store.key().cloned()), false)
                .and_then(|(earlier, _)| file::count_memories(&earlier).and(file::format_of(&earlier)))
        };
        if path.metadata().is_ok_and(|file| file.len() > 0) && !is_backup().is_ok_and(|format| format > 0) {
            return Err(Error::Invalid(format!(
                "{} exists, and is no earlier backup of this store; choose another name",
                path.display()
            )));
        }
        let draft = path.with_added_extension("partial");
        let memories = self.store.copy_to(&draft, self.store.key())?;
        platform::put_in_place(&draft, path).map_err(Error::at(path)).map(|()| memories)
    }
}
