//! Makes a sound store from a damaged one.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use super::carve::Pages;
use super::{PATIENCE, Vault};
use crate::key::{Keeper, Key};
use crate::store::file::with_ending;
use crate::store::{STORE_FILE, Store, file};
use crate::{Error, Result, platform};

/// SQLite may write to a file that it reads, so it gets a copy.
const WORKING_FILE: &str = "memory.db.damaged";

pub struct Rescued {
    pub memories: usize,
    /// The file as it was.
    pub original: PathBuf,
}

impl Vault {
    pub fn rescue(&self) -> Result<Rescued> {
        let (path, working) = (self.folder.join(STORE_FILE), self.folder.join(WORKING_FILE));
        let remove_working = || platform::remove_if_there(&working).and_then(|()| file::remove_journals(&working));
        remove_working().map_err(Error::at(&working))?;
        let copy = |ending| fs::copy(with_ending(&path, ending), with_ending(&working, ending));
        let _mostly_there_is_none = copy("-wal");
        let drafted = copy("").map_err(Error::at(&path)).and_then(|_| self.draft_from(&working));
        remove_working().map_err(Error::at(&working))?;
        let memories = drafted.inspect_err(|_| drop(fs::remove_file(self.draft())))?;
        let original = self.set_aside("damaged")?;
        self.put_draft_at(&path).map(|()| Rescued { memories, original })
    }

    fn draft_from(&self, damaged: &Path) -> Result<usize> {
        let is_said_encrypted = Keeper::of(&self.folder).is_some();
        let mut keys = vec![Key::find(&self.folder)?];
        keys.extend((keys[0].is_some() && !is_said_encrypted).then_some(None));
        for key in keys {
            let (store, source) =
                (Store::create_at(&self.draft(), key.clone())?, file::connect(damaged, key.as_ref(), PATIENCE).ok());
            // This makes SQLite put up with a file that is shorter than its header says.
            let _its_first_page_may_be_gone = source
                .as_ref()
                .map(|source| source.execute_batch("PRAGMA writable_schema = ON; PRAGMA wal_checkpoint"));
            let mut pages = Pages { file: File::open(damaged).map_err(Error::at(damaged))?, key: key.as_ref() };
            store.rescue(source.as_ref(), |visit| pages.carve(visit))?;
            match store.view_of_all(None, None).and_then(|view| store.counts(&view))?.memories {
                0 => {}
                memories => return Ok(memories),
            }
        }
        Err(Error::Invalid(
            "no memory could be rescued, so the store was left as it is. If it is encrypted, put its key in CLAUDE_MEM_KEY; \
             otherwise use `claude-mem backup --restore`, or move the file aside to start anew"
                .into(),
        ))
    }
}
