//! Replaces the store's file: to encrypt it, decrypt it, restore a backup or repair it. Each writes a new file beside the
//! old one, verifies it, and then renames it, so that a kill at any point leaves one whole store.

mod carve;
mod repair;
mod rescue;

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use claude_mem_platform::files;
use jiff::Timestamp;

use crate::file::{self, with_ending};
use crate::key::{KeyLocation, StoreKey};
use crate::lock::FolderLock;
use crate::open::DRAFT_FILE;
use crate::{Error, Result, STORE_FILE, Store};
pub use repair::Rescued;

/// Stores that were replaced. They are the user's to delete.
const ASIDE_FOLDER: &str = "set-aside";
const TIMEOUT: Duration = Duration::from_secs(20);

/// The store's folder, which no other process of ours uses meanwhile.
pub struct LockedStore {
    folder: PathBuf,
    lock: FolderLock,
}

pub struct Restored {
    pub memories: usize,
    /// `None` if it is not encrypted.
    pub location: Option<KeyLocation>,
    pub set_aside: Option<PathBuf>,
}

impl LockedStore {
    pub fn lock(folder: &Path) -> Result<Self> {
        files::create_private_folder(folder).map_err(Error::at(folder))?;
        Ok(Self { folder: folder.to_owned(), lock: FolderLock::exclusive(folder, TIMEOUT)? })
    }

    /// `None` if the store is not encrypted.
    pub fn key(&self) -> Result<Option<StoreKey>> {
        Ok(Store::open_alone(&self.folder, &self.lock)?.key().cloned())
    }

    /// The key must be at `location` already. A store that has this key only gets the new location.
    pub fn encrypt(&self, key: &StoreKey, location: &KeyLocation) -> Result<()> {
        let store = Store::open_alone(&self.folder, &self.lock)?;
        if store.key().is_some() {
            return location.save_in(&self.folder);
        }
        self.convert(store, Some(key), || location.save_in(&self.folder))
    }

    /// Returns whether it was encrypted.
    pub fn decrypt(&self) -> Result<bool> {
        let store = Store::open_alone(&self.folder, &self.lock)?;
        let was_encrypted = store.key().is_some();
        if was_encrypted {
            self.convert(store, None, || Ok(()))?;
        }
        KeyLocation::remove_from(&self.folder).map(|()| was_encrypted)
    }

    /// Returns those that are plain text still, because they are damaged.
    pub fn encrypt_set_aside(&self, key: &StoreKey) -> Result<Vec<PathBuf>> {
        let files = files::paths_in(&self.folder.join(ASIDE_FOLDER));
        let mut left = Vec::new();
        for path in files.filter(|path| path.extension().is_some_and(|ending| ending == "db")) {
            let copied = file::connect(&path, None, TIMEOUT)
                .and_then(|plain| file::format_of(&plain).and_then(|_| file::copy(&plain, &self.draft(), Some(key))));
            match copied {
                Ok(_) => self.put_draft_at(&path)?,
                Err(_) if is_plain_text(&path) => left.push(path),
                Err(_) => {}
            }
        }
        Ok(left)
    }

    /// The result is encrypted if the backup or the present store is.
    pub fn restore(&self, backup: &Path) -> Result<Restored> {
        let path = self.folder.join(STORE_FILE);
        if dunce::canonicalize(backup).map_err(Error::at(backup))? == dunce::canonicalize(&path).unwrap_or_default() {
            return Err(Error::BackupIsStore);
        }
        let unusable = |error| match error {
            Error::Damaged(_) | Error::Sqlite(_) | Error::Unverified(_) | Error::WrongKey => {
                Error::UnusableBackup(backup.to_owned())
            }
            other => other,
        };
        let open = |key: Option<&StoreKey>| file::with_key(file::open_read_only(backup)?, key);
        let (source, its_key) = file::unlock(open, || StoreKey::find(&self.folder), false).map_err(unusable)?;
        if file::format_of(&source)? == 0 {
            return Err(unusable(Error::Unverified(String::new())));
        }
        let location = KeyLocation::of(&self.folder);
        let key = match (its_key, &location) {
            (None, Some(location)) => {
                Some(location.key().or_else(|missing| StoreKey::from_environment()?.ok_or(missing))?)
            }
            (its_key, _) => its_key,
        };
        let memories = file::copy(&source, &self.draft(), key.as_ref()).map_err(unusable)?;

        if path.exists()
            && let Err(error) = Store::open_alone(&self.folder, &self.lock).and_then(Store::close_alone)
        {
            tracing::warn!(cause = error.name(), "the store is set aside without being closed");
        }
        let set_aside = path.exists().then(|| self.set_aside("before-restore")).transpose()?;
        let has_key = |location: &KeyLocation| location.key().ok() == key;
        let location = key.is_some().then(|| location.filter(has_key).unwrap_or(KeyLocation::Environment));
        location.iter().try_for_each(|location| location.save_in(&self.folder))?;
        self.put_draft_at(&path)?;
        key.iter().try_for_each(|key| self.encrypt_set_aside(key).map(drop))?;
        Ok(Restored { memories, location, set_aside })
    }

    fn convert(
        &self,
        store: Store,
        key: Option<&StoreKey>,
        before_renaming: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        store.copy_to(&self.draft(), key)?;
        let ready = store.close_alone().and_then(|()| before_renaming());
        ready
            .and_then(|()| self.put_draft_at(&self.folder.join(STORE_FILE)))
            .inspect_err(|_| drop(fs::remove_file(self.draft())))
    }

    fn draft(&self) -> PathBuf {
        self.folder.join(DRAFT_FILE)
    }

    /// The old file's journal would be played into the new one.
    fn put_draft_at(&self, path: &Path) -> Result<()> {
        file::remove_journals(path).and_then(|()| files::put_in_place(&self.draft(), path)).map_err(Error::at(path))
    }

    /// A copy, byte for byte, with its journal.
    fn set_aside(&self, reason: &str) -> Result<PathBuf> {
        let folder = self.folder.join(ASIDE_FOLDER);
        let aside = folder.join(format!("{}-{reason}.db", Timestamp::now().strftime("%Y%m%d-%H%M%S-%3f")));
        files::create_private_folder(&folder).map_err(Error::at(&folder))?;
        for ending in ["-wal", "-journal", ""] {
            let (own, copy) = (with_ending(&self.folder.join(STORE_FILE), ending), with_ending(&aside, ending));
            if own.metadata().is_ok_and(|file| file.len() > 0 || ending.is_empty()) {
                let copied = fs::copy(&own, &copy).and_then(|_| files::open_private_file(&copy)?.sync_all());
                copied.inspect_err(|_| drop(fs::remove_file(&copy))).map_err(Error::at(&copy))?;
            }
        }
        Ok(aside)
    }
}

/// Encrypted bytes have no run of zeros, and every plain store has.
fn is_plain_text(path: &Path) -> bool {
    use std::io::Read;
    let mut start = Vec::new();
    fs::File::open(path).and_then(|file| file.take(1 << 16).read_to_end(&mut start)).is_ok()
        && start.chunks(64).filter(|piece| piece.iter().all(|byte| *byte == 0)).count() > start.len() / 64 / 8
}
