//! Opens the store, and makes or upgrades it if need be.

use std::path::Path;
use std::time::{Duration, Instant};

use claude_mem_platform::files;
use rusqlite::Connection;

use crate::key::{KeyLocation, StoreKey};
use crate::lock::FolderLock;
use crate::schema::LATEST;
use crate::{Error, Notice, Result, STORE_FILE, Store, file};

/// The file that is about to replace the store.
pub const DRAFT_FILE: &str = "memory.db.new";
/// It stays when the store is emptied or removed, which is thus noticed.
const MADE_FILE: &str = "store.made";
const BEFORE_MIGRATION_FILE: &str = "memory.db.old";
/// A larger store cannot be copied and verified within a hook's deadline.
const QUICK_MIGRATION_BYTES: u64 = 8 << 20;

/// How long the caller can wait.
#[derive(Debug, Clone, Copy)]
pub struct Timeouts {
    /// For another process's write.
    pub lock: Duration,
    /// Whether it can wait while a large store is migrated.
    pub allows_slow_upgrade: bool,
}

impl Store {
    /// On a full or read-only disk, it is opened for reading.
    pub fn open(folder: &Path, timeouts: Timeouts) -> Result<Self> {
        Self::open_for_writing(folder, timeouts).or_else(|error| match error {
            Error::Unwritable(_) => Self::open_for_reading(folder, &error).ok_or(error),
            other => Err(other),
        })
    }

    fn open_for_reading(folder: &Path, cause: &Error) -> Option<Self> {
        let path = folder.join(STORE_FILE);
        let open = |key: Option<&StoreKey>| file::open_without_locks(&path, key);
        let (connection, key) =
            file::unlock(open, || StoreKey::find(folder), KeyLocation::of(folder).is_some()).ok()?;
        let store = Self::over(connection, &path, key).ok()?.read_only(Some(cause.to_string()));
        (file::format_of(&store.connection).ok()? == LATEST).then_some(store)
    }

    fn open_for_writing(folder: &Path, timeouts: Timeouts) -> Result<Self> {
        let path = folder.join(STORE_FILE);
        if !path.exists() {
            files::create_private_folder(folder).map_err(Error::at(folder))?;
        }
        let lock = FolderLock::shared(folder, timeouts.lock)?;
        let store = Self::open_as_it_is(folder, timeouts.lock)?;
        if file::format_of(&store.connection)? == LATEST {
            // What a process that was killed has left. One of them may be plain text.
            for name in [DRAFT_FILE, BEFORE_MIGRATION_FILE] {
                if let Err(cause) = files::remove_if_there(&folder.join(name)) {
                    tracing::warn!(name, cause = %cause.kind(), "a leftover file cannot be removed");
                }
            }
            return Ok(Self { _lock: Some(lock), ..store });
        } else if !timeouts.allows_slow_upgrade && path.metadata().is_ok_and(|file| file.len() > QUICK_MIGRATION_BYTES)
        {
            return Err(Error::OlderFormat);
        }
        drop((store, lock));
        Self::open_alone(folder, &FolderLock::exclusive(folder, timeouts.lock)?).map(drop)?;
        Self::open(folder, timeouts)
    }

    /// For the holder of the exclusive lock.
    pub(crate) fn open_alone(folder: &Path, _: &FolderLock) -> Result<Self> {
        let store = Self::open_as_it_is(folder, Duration::from_secs(5))?;
        if file::format_of(&store.connection)? < LATEST {
            store.migrate(&folder.join(BEFORE_MIGRATION_FILE))?;
        }
        Ok(store)
    }

    /// A new store in a file that nobody else knows.
    pub(crate) fn create_at(path: &Path, key: Option<StoreKey>) -> Result<Self> {
        files::fresh_private_file(path).map_err(Error::at(path))?;
        let store = Self::over(file::connect(path, key.as_ref(), Duration::ZERO)?, path, key)?;
        store.create_tables().map(|()| store)
    }

    fn open_as_it_is(folder: &Path, timeout: Duration) -> Result<Self> {
        let (path, is_said_encrypted) = (folder.join(STORE_FILE), KeyLocation::of(folder).is_some());
        if !path.exists() {
            is_said_encrypted.then(|| StoreKey::find(folder)).transpose()?;
            files::open_private_file(&path).map_err(Error::at(&path))?;
        }
        let (connection, key) =
            file::unlock(|key| file::connect(&path, key, timeout), || StoreKey::find(folder), is_said_encrypted)?;
        let store = Self::over(connection, &path, key)?;
        store.use_journal(if files::is_on_network(folder) { "delete" } else { "wal" }, timeout)?;
        // It is looked for first, since another process makes it just after the tables.
        let was_made = folder.join(MADE_FILE).exists();
        if file::format_of(&store.connection)? == 0 {
            store.write(|| {
                store
                    .create_tables()
                    .and_then(|()| if was_made { store.notices().add(Notice::LostStore) } else { Ok(()) })
            })?;
        }
        if !was_made && let Err(cause) = files::open_private_file(&folder.join(MADE_FILE)) {
            tracing::warn!(cause = %cause.kind(), "the store cannot be marked as made");
        }
        Ok(store)
    }

    fn over(connection: Connection, path: &Path, key: Option<StoreKey>) -> Result<Self> {
        connection.set_prepared_statement_cache_capacity(64);
        connection.execute_batch("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY")?;
        let (path, file_mark) = (path.to_owned(), files::file_mark(path));
        Ok(Self {
            connection,
            path,
            file_mark,
            key,
            stale_sketches: Default::default(),
            action: Default::default(),
            has_erased: Default::default(),
            read_only: None,
            _lock: None,
        })
    }

    /// Leaves all of it in its one file. That fails if any other program has it open.
    pub(crate) fn close_alone(self) -> Result<()> {
        self.use_journal("delete", Duration::from_secs(2))
            .map_err(|error| if matches!(error, Error::Busy) { Error::InUse } else { error })
    }

    fn use_journal(&self, mode: &str, timeout: Duration) -> Result<()> {
        let started = Instant::now();
        loop {
            // A change of journal does not wait for locks as other statements do.
            match self.connection.pragma_update(None, "journal_mode", mode).map_err(Error::from) {
                Err(Error::Busy) if started.elapsed() < timeout => std::thread::sleep(Duration::from_millis(5)),
                result => return result,
            }
        }
    }
}
