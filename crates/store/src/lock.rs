//! Every open store holds a lock on a file beside it, so that whoever replaces the store's file can have it alone.
//! SQLite's own locks cannot do that: a process that had opened the old file would go on writing to it.

use std::fs::{File, TryLockError};
use std::path::Path;
use std::time::{Duration, Instant};

use claude_mem_platform::files;

use crate::{Error, Result};

const USERS_FILE: &str = "users.lock";
/// Newcomers pass through this one, and cannot while somebody waits for the users to leave.
const GATE_FILE: &str = "gate.lock";
const RETRY_AFTER: Duration = Duration::from_millis(5);

/// The system releases it however the process ends.
pub struct FolderLock {
    _locks: Vec<File>,
}

impl FolderLock {
    pub fn shared(folder: &Path, timeout: Duration) -> Result<Self> {
        // A store in a folder that cannot be written can still be read, and nobody can replace it.
        let Ok([gate, users]) = files(folder) else { return Ok(Self { _locks: Vec::new() }) };
        wait_for(timeout, || gate.try_lock_shared().and_then(|()| users.try_lock_shared())).ok_or(Error::Busy)?;
        Ok(Self { _locks: vec![users] })
    }

    pub fn exclusive(folder: &Path, timeout: Duration) -> Result<Self> {
        let [gate, users] = files(folder)?;
        wait_for(timeout, || gate.try_lock())
            .and_then(|()| wait_for(timeout, || users.try_lock()))
            .ok_or(Error::InUse)?;
        Ok(Self { _locks: vec![users, gate] })
    }

    pub fn is_wanted_alone(folder: &Path) -> bool {
        File::open(folder.join(GATE_FILE))
            .is_ok_and(|gate| matches!(gate.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }
}

fn files(folder: &Path) -> Result<[File; 2]> {
    let open = |name| files::open_private_file(&folder.join(name)).map_err(Error::at(folder));
    Ok([open(GATE_FILE)?, open(USERS_FILE)?])
}

/// A file system that has no locks counts as free.
fn wait_for(timeout: Duration, attempt: impl Fn() -> Result<(), TryLockError>) -> Option<()> {
    let started = Instant::now();
    while matches!(attempt(), Err(TryLockError::WouldBlock)) {
        timeout.checked_sub(started.elapsed())?;
        std::thread::sleep(RETRY_AFTER);
    }
    Some(())
}
