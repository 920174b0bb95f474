//! Makes a sound store from a damaged one.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use claude_mem_platform::files;

use super::carve::Pages;
use super::{LockedStore, TIMEOUT};
use crate::file::{self, with_ending};
use crate::key::{KeyLocation, StoreKey};
use crate::{Error, Result, STORE_FILE, Store};

/// SQLite may write to a file that it reads, so it gets a copy.
const WORKING_FILE: &str = "memory.db.damaged";

pub struct Rescued {
    pub memories: usize,
    /// The file as it was.
    pub original: PathBuf,
}

impl LockedStore {
    pub fn rescue(&self) -> Result<Rescued> {
        let (path, working) = (self.folder.join(STORE_FILE), self.folder.join(WORKING_FILE));
        let remove_working = || files::remove_if_there(&working).and_then(|()| file::remove_journals(&working));
        remove_working().map_err(Error::at(&working))?;
        let copy = |ending| fs::copy(with_ending(&path, ending), with_ending(&working, ending));
        if let Err(cause) = copy("-wal") {
            tracing::debug!(cause = %cause.kind(), "no write-ahead log is read");
        }
        let drafted = copy("").map_err(Error::at(&path)).and_then(|_| self.draft_from(&working));
        remove_working().map_err(Error::at(&working))?;
        let memories = drafted.inspect_err(|_| drop(fs::remove_file(self.draft())))?;
        let original = self.set_aside("damaged")?;
        self.put_draft_at(&path).map(|()| Rescued { memories, original })
    }

    fn draft_from(&self, damaged: &Path) -> Result<usize> {
        let is_said_encrypted = KeyLocation::of(&self.folder).is_some();
        let mut keys = vec![StoreKey::find(&self.folder)?];
        keys.extend((keys[0].is_some() && !is_said_encrypted).then_some(None));
        for key in keys {
            let (store, source) =
                (Store::create_at(&self.draft(), key.clone())?, file::connect(damaged, key.as_ref(), TIMEOUT).ok());
            // This makes SQLite put up with a file that is shorter than its header says.
            let opened = source
                .as_ref()
                .map(|source| source.execute_batch("PRAGMA writable_schema = ON; PRAGMA wal_checkpoint"));
            if !matches!(opened, Some(Ok(()))) {
                tracing::warn!("SQLite cannot read the damaged file, so only its pages are searched");
            }
            let mut pages = Pages { file: File::open(damaged).map_err(Error::at(damaged))?, key: key.as_ref() };
            store.rescue(source.as_ref(), |visit| pages.carve(visit))?;
            match store.all_projects(None, None).and_then(|visible| store.browsing().counts(&visible))?.memories {
                0 => {}
                memories => return Ok(memories),
            }
        }
        Err(Error::NothingRescued)
    }
}
