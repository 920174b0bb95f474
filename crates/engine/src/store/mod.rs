//! One SQLite file with the text, the word index and the vectors, so that one transaction covers them all.
//! `migrations/` describes the tables.

mod api_turns;
mod chores;
mod log;
mod memories;
mod notes;
mod pauses;
mod projects;
mod rows;
mod sessions;
mod shelves;
mod summaries;
mod tags;
mod turns;
mod upkeep;
mod vectors;
mod withdrawn;
mod words;

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags, OptionalExtension, Params, Row, Transaction, TransactionBehavior};

use crate::{Error, Result, platform};
pub use api_turns::ApiTurn;
pub use log::{LogEntry, LoggedEvent};
pub use memories::{Filter, Narrowing};
pub use notes::Dismissal;
pub use sessions::Cursor;
pub use shelves::View;
pub use turns::TurnRecord;
pub use upkeep::Counts;
pub use vectors::Unembedded;
pub use withdrawn::Withdrawn;

pub const STORE_FILE: &str = "memory.db";
/// Only ever appended to. A store's `user_version` says how many it has had.
const MIGRATIONS: &[&str] =
    &[include_str!("../../migrations/0001_first.sql"), include_str!("../../migrations/0002_api_turns.sql")];
/// A shorter log is left for the next process, which reads it faster than this one could sync it to disk.
const LOG_BYTES_WORTH_A_CHECKPOINT: u64 = 256 * 1024;

pub struct Store {
    connection: Connection,
    path: PathBuf,
    file_mark: Option<String>,
    /// The blocks whose vectors this write has changed. Each sketch is rebuilt once, at its end.
    stale_sketches: RefCell<BTreeSet<i64>>,
}

impl Store {
    /// `patience` is how long to wait for another process's write.
    pub fn open(folder: &Path, patience: Duration) -> Result<Self> {
        let path = folder.join(STORE_FILE);
        if !path.exists() {
            platform::create_private_folder(folder).map_err(Error::at(folder))?;
            platform::open_private_file(&path).map_err(Error::at(&path))?;
        }
        let connection =
            Connection::open_with_flags(&path, OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
        connection.busy_timeout(patience)?;
        connection.set_prepared_statement_cache_capacity(64);
        let store =
            Self { connection, file_mark: platform::file_mark(&path), path, stale_sketches: RefCell::default() };
        let format = store.format()?;
        store
            .connection
            .execute_batch("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY")?;
        store.choose_journal(folder, patience)?;
        if format < MIGRATIONS.len() {
            store.write(|| store.migrate())?;
        }
        Ok(store)
    }

    pub fn set_patience(&self, patience: Duration) -> Result<()> {
        Ok(self.connection.busy_timeout(patience)?)
    }

    pub fn should_let_go(&self) -> bool {
        platform::file_mark(&self.path) != self.file_mark
    }

    /// For a hook that the user waits for. A power cut may lose its bookkeeping. It reads most pages once, so reusing a
    /// small cache is quicker than faulting in a large one.
    pub fn hurry(&self) -> Result<()> {
        let log = std::fs::metadata(self.path.with_extension("db-wal"));
        let is_short = log.is_ok_and(|log| log.len() < LOG_BYTES_WORTH_A_CHECKPOINT);
        self.connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, is_short)?;
        Ok(self.connection.execute_batch("PRAGMA synchronous = NORMAL; PRAGMA cache_size = 128")?)
    }

    /// All of `change` or none of it. The lock is taken first, so that what `change` reads stays true.
    pub fn write<T>(&self, change: impl FnOnce() -> Result<T>) -> Result<T> {
        self.transaction(TransactionBehavior::Immediate, || {
            let result = change()?;
            self.stale_sketches.take().into_iter().try_for_each(|block| self.rebuild_sketch(block))?;
            Ok(result)
        })
    }

    /// Everything in `reads` sees one state of the store.
    pub fn read<T, E: From<Error>>(&self, reads: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
        self.transaction(TransactionBehavior::Deferred, reads)
    }

    fn transaction<T, E: From<Error>>(
        &self,
        behavior: TransactionBehavior,
        work: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        let transaction = Transaction::new_unchecked(&self.connection, behavior).map_err(Error::from)?;
        let result = work()?;
        transaction.commit().map_err(Error::from)?;
        Ok(result)
    }

    fn format(&self) -> Result<usize> {
        let found = self.connection.pragma_query_value(None, "user_version", |row| row.get::<_, u32>(0))? as usize;
        if found > MIGRATIONS.len() { Err(Error::NewerFormat { found, known: MIGRATIONS.len() }) } else { Ok(found) }
    }

    fn migrate(&self) -> Result<()> {
        for migration in &MIGRATIONS[self.format()?..] {
            self.connection.execute_batch(migration)?;
        }
        Ok(self.connection.pragma_update(None, "user_version", MIGRATIONS.len() as u32)?)
    }

    fn choose_journal(&self, folder: &Path, patience: Duration) -> Result<()> {
        let mode = if platform::is_on_network(folder) { "delete" } else { "wal" };
        let started = Instant::now();
        loop {
            // A change of journal does not wait for locks as other statements do.
            match self.connection.pragma_update(None, "journal_mode", mode).map_err(Error::from) {
                Err(Error::Busy) if started.elapsed() < patience => std::thread::sleep(Duration::from_millis(5)),
                result => return result,
            }
        }
    }

    fn run(&self, sql: &str, params: impl Params) -> Result<usize> {
        Ok(self.connection.prepare_cached(sql)?.execute(params)?)
    }

    fn one<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnOnce(&Row) -> rusqlite::Result<T>,
    ) -> Result<Option<T>> {
        Ok(self.connection.prepare_cached(sql)?.query_row(params, read).optional()?)
    }

    fn all<T>(&self, sql: &str, params: impl Params, read: impl FnMut(&Row) -> rusqlite::Result<T>) -> Result<Vec<T>> {
        Ok(self.connection.prepare_cached(sql)?.query_map(params, read)?.collect::<rusqlite::Result<_>>()?)
    }
}

fn first_column<T: rusqlite::types::FromSql>(row: &Row) -> rusqlite::Result<T> {
    row.get(0)
}

/// A list as one parameter, for `IN (SELECT value FROM json_each(?))`.
fn json_list(items: impl serde::Serialize) -> String {
    serde_json::json!(items).to_string()
}
