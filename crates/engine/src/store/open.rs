//! Opens the store, and makes or upgrades it if need be.

use std::path::Path;
use std::time::{Duration, Instant};

use rusqlite::Connection;

use super::migrations::LATEST;
use super::{Lease, STORE_FILE, Store, file};
use crate::key::{Keeper, Key};
use crate::{Error, Result, platform};

/// The file that is about to replace the store.
pub const DRAFT_FILE: &str = "memory.db.new";
const BEFORE_MIGRATION_FILE: &str = "memory.db.old";
/// A larger store cannot be copied and verified within a hook's deadline.
const QUICK_MIGRATION_BYTES: u64 = 8 << 20;

/// How long the caller can wait.
#[derive(Debug, Clone, Copy)]
pub struct Patience {
    /// For another process's write.
    pub for_lock: Duration,
    /// For the upgrade of a large store.
    pub for_upgrade: bool,
}

impl Store {
    pub fn open(folder: &Path, patience: Patience) -> Result<Self> {
        let path = folder.join(STORE_FILE);
        if !path.exists() {
            platform::create_private_folder(folder).map_err(Error::at(folder))?;
        }
        let lease = Lease::shared(folder, patience.for_lock)?;
        let store = Self::open_as_it_is(folder, patience.for_lock)?;
        if file::format_of(&store.connection)? == LATEST {
            // What a process that was killed has left. One of them may be plain text.
            let _may_be_read_only =
                [DRAFT_FILE, BEFORE_MIGRATION_FILE].map(|name| std::fs::remove_file(folder.join(name)));
            return Ok(Self { _lease: Some(lease), ..store });
        } else if !patience.for_upgrade && path.metadata().is_ok_and(|file| file.len() > QUICK_MIGRATION_BYTES) {
            return Err(Error::OlderFormat);
        }
        drop((store, lease));
        Self::open_alone(folder, &Lease::exclusive(folder, patience.for_lock)?).map(drop)?;
        Self::open(folder, patience)
    }

    /// For the holder of the exclusive lease.
    pub fn open_alone(folder: &Path, _: &Lease) -> Result<Self> {
        let store = Self::open_as_it_is(folder, Duration::from_secs(5))?;
        if file::format_of(&store.connection)? < LATEST {
            store.migrate(&folder.join(BEFORE_MIGRATION_FILE))?;
        }
        Ok(store)
    }

    /// A new store in a file that nobody else knows.
    pub fn create_at(path: &Path, key: Option<Key>) -> Result<Self> {
        platform::fresh_private_file(path).map_err(Error::at(path))?;
        let store = Self::over(file::connect(path, key.as_ref(), Duration::ZERO)?, path, key)?;
        store.create_tables().map(|()| store)
    }

    fn open_as_it_is(folder: &Path, patience: Duration) -> Result<Self> {
        let (path, is_said_encrypted) = (folder.join(STORE_FILE), Keeper::of(folder).is_some());
        if !path.exists() {
            is_said_encrypted.then(|| Key::find(folder)).transpose()?;
            platform::open_private_file(&path).map_err(Error::at(&path))?;
        }
        let (connection, key) =
            file::unlock(|key| file::connect(&path, key, patience), || Key::find(folder), is_said_encrypted)?;
        let store = Self::over(connection, &path, key)?;
        store.use_journal(if platform::is_on_network(folder) { "delete" } else { "wal" }, patience)?;
        if file::format_of(&store.connection)? == 0 {
            store.create_tables()?;
        }
        Ok(store)
    }

    fn over(connection: Connection, path: &Path, key: Option<Key>) -> Result<Self> {
        connection.set_prepared_statement_cache_capacity(64);
        connection.execute_batch("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY")?;
        let (path, file_mark) = (path.to_owned(), platform::file_mark(path));
        Ok(Self { connection, path, file_mark, key, stale_sketches: Default::default(), _lease: None })
    }

    /// Leaves all of it in its one file. That fails if any other program has it open.
    pub fn close_alone(self) -> Result<()> {
        self.use_journal("delete", Duration::from_secs(2))
            .map_err(|error| if matches!(error, Error::Busy) { Error::InUse } else { error })
    }

    fn use_journal(&self, mode: &str, patience: Duration) -> Result<()> {
        let started = Instant::now();
        loop {
            // A change of journal does not wait for locks as other statements do.
            match self.connection.pragma_update(None, "journal_mode", mode).map_err(Error::from) {
                Err(Error::Busy) if started.elapsed() < patience => std::thread::sleep(Duration::from_millis(5)),
                result => return result,
            }
        }
    }
}
