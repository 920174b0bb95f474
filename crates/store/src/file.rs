//! A store's file as a whole: unlocking it, checking it, and copying it with or without a key.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Once;
use std::time::Duration;

use claude_mem_platform::files;
use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, OpenFlags};

use crate::key::StoreKey;
use crate::rows::first_column;
use crate::{Error, Result};

const JOURNALS: [&str; 3] = ["-wal", "-shm", "-journal"];

/// As SQLite names the files that it keeps beside a database.
pub fn with_ending(path: &Path, ending: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(ending);
    name.into()
}

pub fn remove_journals(path: &Path) -> io::Result<()> {
    JOURNALS.iter().try_for_each(|ending| files::remove_if_there(&with_ending(path, ending)))
}

fn as_argument(key: Option<&StoreKey>) -> String {
    key.map(|key| format!("x'{}'", key.hex())).unwrap_or_default()
}

/// SQLite tells a second thread that it has started up while the first is still setting up SQLCipher. That thread's
/// connection would lack the cipher, so the first opening happens alone.
fn open(path: impl AsRef<Path>, flags: OpenFlags) -> rusqlite::Result<Connection> {
    static START_UP: Once = Once::new();
    let mut first = None;
    START_UP.call_once(|| first = Some(Connection::open_with_flags(&path, flags)));
    first.unwrap_or_else(|| Connection::open_with_flags(path, flags))
}

pub fn connect(path: &Path, key: Option<&StoreKey>, timeout: Duration) -> Result<Connection> {
    let connection = open(path, OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
    connection.busy_timeout(timeout)?;
    with_key(connection, key)
}

/// Even a reader makes files beside a database that uses a write-ahead log, unless it is told that nobody writes.
pub fn open_read_only(path: &Path) -> rusqlite::Result<Connection> {
    let is_in_use = ["-wal", "-journal"].iter().any(|ending| with_ending(path, ending).exists());
    open_with_options(path, &format!("immutable={}", u8::from(!is_in_use)))
}

fn open_with_options(path: &Path, options: &str) -> rusqlite::Result<Connection> {
    let name = percent_encode(path.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
    let uri = format!("file:{name}?mode=ro&{options}");
    open(uri, OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_URI)
}

/// For a full or read-only disk, on which the shared index of the write-ahead log cannot be made. It takes no lock, and
/// keeps that index in memory.
pub fn open_without_locks(path: &Path, key: Option<&StoreKey>) -> Result<Connection> {
    if !with_ending(path, "-wal").metadata().is_ok_and(|log| log.len() > 0) {
        return with_key(open_with_options(path, "immutable=1")?, key);
    }
    let connection =
        with_key(open_with_options(path, if cfg!(windows) { "vfs=win32-none" } else { "vfs=unix-none" })?, key)?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    connection.execute_batch("PRAGMA main.locking_mode = EXCLUSIVE")?;
    Ok(connection)
}

/// Nothing has been read yet, so the key may be wrong.
pub fn with_key(connection: Connection, key: Option<&StoreKey>) -> Result<Connection> {
    if key.is_some() && !cfg!(feature = "encryption") {
        return Err(Error::NoEncryption);
    } else if key.is_some() {
        // SQLCipher would write its own account of a wrong key to stderr.
        connection.execute_batch(&format!("PRAGMA cipher_log_level = NONE; PRAGMA key = \"{}\"", as_argument(key)))?;
    }
    Ok(connection)
}

/// How many migrations it has had. After an error, closing the connection leaves the files as they are.
pub fn format_of(connection: &Connection) -> Result<usize> {
    let found = connection.pragma_query_value(None, "user_version", first_column::<u32>);
    if found.is_err() {
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    }
    let (found, known) = (found? as usize, crate::schema::LATEST);
    if found > known { Err(Error::NewerFormat { found, known }) } else { Ok(found) }
}

/// Opens a file that may or may not be encrypted, by trying. Reading its first bytes instead would release the locks
/// that this process's other connections hold on it.
pub fn unlock(
    open: impl Fn(Option<&StoreKey>) -> Result<Connection>,
    find_key: impl FnOnce() -> Result<Option<StoreKey>>,
    is_said_encrypted: bool,
) -> Result<(Connection, Option<StoreKey>)> {
    let attempt = |key: Option<StoreKey>| {
        open(key.as_ref()).and_then(|connection| format_of(&connection).map(|_| (connection, key)))
    };
    let is_sealed = |result: &Result<_>| matches!(result, Err(Error::Damaged(cause)) if cause.sqlite_error_code() == Some(ErrorCode::NotADatabase));
    let plain = (!is_said_encrypted).then(|| attempt(None));
    let plain = match plain {
        Some(opened) if !is_sealed(&opened) => return opened,
        other => other,
    };
    let failure = match find_key().transpose() {
        Some(Ok(key)) => match attempt(Some(key)) {
            opened if is_sealed(&opened) => Error::WrongKey,
            opened => return opened,
        },
        Some(Err(error)) => error,
        None => return plain.unwrap_or_else(|| attempt(None)),
    };
    // A conversion may have been killed between its two last steps.
    match plain.unwrap_or_else(|| attempt(None)) {
        Ok(opened) if format_of(&opened.0)? > 0 => Ok(opened),
        Err(error @ Error::Busy) => Err(error),
        _ => Err(failure),
    }
}

/// It fails for another program's table of that name.
pub fn count_memories(connection: &Connection) -> Result<usize> {
    Ok(connection.query_row(
        "SELECT count(*) FROM main.memories WHERE (SELECT count(*) FROM main.shelves) >= 0",
        [],
        first_column::<u32>,
    )? as usize)
}

/// Fails unless SQLite finds it sound and it has so many memories.
pub fn verify(connection: &Connection, memories: usize) -> Result<()> {
    let finding: String = connection.query_row("PRAGMA main.integrity_check(1)", [], first_column)?;
    match count_memories(connection)? {
        _ if finding != "ok" => Err(Error::Unverified(finding)),
        found if found != memories => Err(Error::Unverified(format!("it has {found} memories of {memories}"))),
        _ => Ok(()),
    }
}

/// Writes one state of `source` to a new file, and checks that. Nothing is left of it if this fails. Returns how many
/// memories it has.
pub fn copy(source: &Connection, path: &Path, key: Option<&StoreKey>) -> Result<usize> {
    files::fresh_private_file(path).map_err(Error::at(path))?;
    let copied = export(source, path, key)
        .and_then(|memories| verify(&connect(path, key, Duration::ZERO)?, memories).map(|()| memories));
    copied.inspect_err(|_| drop(files::remove_if_there(path)))
}

#[cfg(feature = "encryption")]
fn export(source: &Connection, path: &Path, key: Option<&StoreKey>) -> Result<usize> {
    let name = path.to_str().ok_or(Error::PathNotUnicode)?;
    source.execute("ATTACH ? AS copy KEY ?", [name, &as_argument(key)])?;
    let exported = (|| {
        source.execute_batch("PRAGMA copy.journal_mode = OFF; PRAGMA foreign_keys = OFF")?;
        let snapshot = source.unchecked_transaction()?;
        let memories = count_memories(source)?;
        source.query_row("SELECT sqlcipher_export('copy')", [], |_| Ok(()))?;
        source.pragma_update(Some("copy"), "user_version", format_of(source)? as u32)?;
        Ok(snapshot.commit().map(|()| memories)?)
    })();
    source.execute_batch("DETACH copy; PRAGMA foreign_keys = ON")?;
    exported
}

#[cfg(not(feature = "encryption"))]
fn export(source: &Connection, path: &Path, key: Option<&StoreKey>) -> Result<usize> {
    // This refuses a key before any plain text is written.
    let copy = connect(path, key, Duration::ZERO)?;
    source.execute("VACUUM INTO ?", [path.to_str().ok_or(Error::PathNotUnicode)?])?;
    count_memories(&copy)
}
