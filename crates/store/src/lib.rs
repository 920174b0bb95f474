//! One SQLite file with the text, the word index and the vectors, so that one transaction covers them all.
//! [`Store`] has the transactions, and hands out a repository for each group of tables.

mod backup;
mod error;
mod file;
pub mod key;
mod lock;
mod maintenance;
mod memory_row;
mod migrations;
mod open;
mod partitions;
pub mod replace;
mod rows;
mod schema;
mod tables;

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use claude_mem_platform::files;
use rusqlite::config::DbConfig;
use rusqlite::{Connection, OptionalExtension, Params, Row, Transaction, TransactionBehavior};

use crate::key::StoreKey;
use crate::lock::FolderLock;
pub use error::{Error, Result};
pub use file::open_read_only;
pub use open::Timeouts;
pub use partitions::ScopeFilter;
pub use tables::api_turns::{ApiTurn, Fingerprints, ReplyFingerprints};
pub use tables::browsing::{Counts, PageQuery};
pub use tables::conversations::ConversationFilter;
pub use tables::history::{Action, HistoryEntry};
pub use tables::log::{LogEntry, LoggedEvent};
pub use tables::memories::{ListFilter, Memories, SearchFilter};
pub use tables::notes::Dismissal;
pub use tables::notices::Notice;
pub use tables::projects::ProjectFolder;
pub use tables::soft_deletes::SoftDelete;
pub use tables::switches::{Reach, Switch};
pub use tables::team::{Link, Login, Rule, SyncState};
pub use tables::turns::TurnRecord;
pub use tables::vectors::PendingEmbedding;

pub const STORE_FILE: &str = "memory.db";
/// A shorter log is left for the next process, which reads it faster than this one could sync it to disk.
const LOG_BYTES_WORTH_A_CHECKPOINT: u64 = 256 * 1024;

pub struct Store {
    connection: Connection,
    path: PathBuf,
    file_mark: Option<String>,
    /// The blocks whose vectors this write has changed. Each sketch is rebuilt once, at its end.
    stale_sketches: RefCell<BTreeSet<i64>>,
    /// This write's row in `actions`, once it has one.
    action: Cell<Option<i64>>,
    /// Whether this write has taken away text that must be left in no byte.
    has_erased: Cell<bool>,
    key: Option<StoreKey>,
    /// Why nothing may be written, if that is so.
    read_only: Option<String>,
    /// It comes last, and so is released after the connection has closed.
    _lock: Option<FolderLock>,
}

impl Store {
    pub(crate) fn key(&self) -> Option<&StoreKey> {
        self.key.as_ref()
    }

    /// Returns how many memories the copy has.
    pub(crate) fn copy_to(&self, path: &Path, key: Option<&StoreKey>) -> Result<usize> {
        file::copy(&self.connection, path, key)
    }

    /// Each write fails with `reason`.
    pub fn read_only(self, reason: Option<String>) -> Self {
        Self { read_only: self.read_only.clone().or(reason), ..self }
    }

    pub fn is_read_only(&self) -> bool {
        self.read_only.is_some()
    }

    pub fn set_lock_timeout(&self, timeout: Duration) -> Result<()> {
        Ok(self.connection.busy_timeout(timeout)?)
    }

    pub fn should_close(&self) -> bool {
        self.is_read_only()
            || files::file_mark(&self.path) != self.file_mark
            || self.path.parent().is_some_and(FolderLock::is_wanted_alone)
    }

    /// For a hook that the user waits for. A power cut may lose its bookkeeping. It reads most pages once, so reusing a
    /// small cache is quicker than faulting in a large one, unless each page must be decrypted.
    pub fn relax_durability(&self) -> Result<()> {
        let log = std::fs::metadata(self.path.with_extension("db-wal"));
        let is_short = self.is_read_only() || log.is_ok_and(|log| log.len() < LOG_BYTES_WORTH_A_CHECKPOINT);
        self.connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, is_short)?;
        let pages = if self.key.is_some() { 1024 } else { 128 };
        Ok(self.connection.execute_batch(&format!("PRAGMA synchronous = NORMAL; PRAGMA cache_size = {pages}"))?)
    }

    /// All of `change` or none of it. The lock is taken first, so that what `change` reads stays true.
    pub fn write<T, E: From<Error>>(&self, change: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
        if !self.connection.is_autocommit() {
            return self.nested_write(change);
        } else if let Some(reason) = &self.read_only {
            return Err(Error::ReadOnly(reason.clone()).into());
        }
        self.action.set(None);
        self.has_erased.set(false);
        let result = self.transaction(TransactionBehavior::Immediate, || -> Result<T, E> {
            let result = change()?;
            self.stale_sketches.take().into_iter().try_for_each(|block| self.vectors().rebuild_sketch(block))?;
            if self.has_erased.get() {
                self.words().compact()?;
            }
            Ok(result)
        })?;
        if self.has_erased.get() {
            self.truncate_wal()?;
        }
        Ok(result)
    }

    /// It is kept only if the write around it is.
    fn nested_write<T, E: From<Error>>(&self, change: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
        let action = self.action.get();
        self.run("SAVEPOINT nested", [])?;
        let result = change();
        // After some errors, SQLite has rolled all of it back by itself.
        if !self.connection.is_autocommit() {
            if result.is_err() {
                self.action.set(action);
                self.run("ROLLBACK TO nested", [])?;
            }
            self.run("RELEASE nested", [])?;
        }
        result
    }

    /// When the running write ends, the text that it took away is in no byte of the store's files.
    pub fn leave_no_trace(&self) {
        self.has_erased.set(true);
    }

    /// As [`Store::write`], but nothing is kept.
    pub fn dry_run<T, E: From<Error>>(&self, change: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
        self.action.set(None);
        let _rolled_back =
            Transaction::new_unchecked(&self.connection, TransactionBehavior::Immediate).map_err(Error::from)?;
        change()
    }

    /// Everything in `reads` sees one state of the store.
    pub fn read<T, E: From<Error>>(&self, reads: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
        if self.connection.is_autocommit() { self.transaction(TransactionBehavior::Deferred, reads) } else { reads() }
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
