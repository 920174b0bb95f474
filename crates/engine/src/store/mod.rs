//! One SQLite file with the text, the word index and the vectors, so that one transaction covers them all.
//! `migrations/` describes the tables.

mod api_turns;
mod browsing;
mod chores;
pub mod file;
mod lease;
mod log;
mod memories;
mod migrations;
mod notes;
mod open;
mod pauses;
mod projects;
mod rescue;
mod rows;
mod sessions;
mod shelves;
mod summaries;
mod tags;
mod team;
mod turns;
mod upkeep;
mod vectors;
mod withdrawn;
mod words;

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::config::DbConfig;
use rusqlite::{Connection, OptionalExtension, Params, Row, Transaction, TransactionBehavior};

use crate::key::Key;
use crate::{Error, Result, platform};
pub use api_turns::ApiTurn;
pub use browsing::Browsing;
pub use lease::Lease;
pub use log::{LogEntry, LoggedEvent};
pub use memories::{Filter, Narrowing};
pub use notes::Dismissal;
pub use open::{DRAFT_FILE, Patience};
pub use sessions::Cursor;
pub use shelves::View;
pub use team::{Link, Login, Rule, Tie};
pub use turns::TurnRecord;
pub use upkeep::Counts;
pub use vectors::Unembedded;
pub use withdrawn::Withdrawn;

pub const STORE_FILE: &str = "memory.db";
/// A shorter log is left for the next process, which reads it faster than this one could sync it to disk.
const LOG_BYTES_WORTH_A_CHECKPOINT: u64 = 256 * 1024;

pub struct Store {
    connection: Connection,
    path: PathBuf,
    file_mark: Option<String>,
    /// The blocks whose vectors this write has changed. Each sketch is rebuilt once, at its end.
    stale_sketches: RefCell<BTreeSet<i64>>,
    key: Option<Key>,
    /// It comes last, and so is released after the connection has closed.
    _lease: Option<Lease>,
}

impl Store {
    pub fn key(&self) -> Option<&Key> {
        self.key.as_ref()
    }

    /// Returns how many memories the copy has.
    pub fn copy_to(&self, path: &Path, key: Option<&Key>) -> Result<usize> {
        file::copy(&self.connection, path, key)
    }

    pub fn set_patience(&self, patience: Duration) -> Result<()> {
        Ok(self.connection.busy_timeout(patience)?)
    }

    pub fn should_let_go(&self) -> bool {
        platform::file_mark(&self.path) != self.file_mark || self.path.parent().is_some_and(Lease::is_wanted_alone)
    }

    /// For a hook that the user waits for. A power cut may lose its bookkeeping. It reads most pages once, so reusing a
    /// small cache is quicker than faulting in a large one, unless each page must be decrypted.
    pub fn hurry(&self) -> Result<()> {
        let log = std::fs::metadata(self.path.with_extension("db-wal"));
        let is_short = log.is_ok_and(|log| log.len() < LOG_BYTES_WORTH_A_CHECKPOINT);
        self.connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, is_short)?;
        let pages = if self.key.is_some() { 1024 } else { 128 };
        Ok(self.connection.execute_batch(&format!("PRAGMA synchronous = NORMAL; PRAGMA cache_size = {pages}"))?)
    }

    /// All of `change` or none of it. The lock is taken first, so that what `change` reads stays true.
    pub fn write<T>(&self, change: impl FnOnce() -> Result<T>) -> Result<T> {
        self.transaction(TransactionBehavior::Immediate, || {
            let result = change()?;
            self.stale_sketches.take().into_iter().try_for_each(|block| self.rebuild_sketch(block))?;
            Ok(result)
        })
    }

    /// As [`Store::write`], but nothing is kept.
    pub fn rehearse<T>(&self, change: impl FnOnce() -> Result<T>) -> Result<T> {
        let _rolled_back = Transaction::new_unchecked(&self.connection, TransactionBehavior::Immediate)?;
        change()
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
