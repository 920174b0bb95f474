//! Runs a step so that neither a hang nor a panic can stop the hook from exiting in time.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{process, thread};

use anyhow::{Error, Result, anyhow};

/// If the step overruns, `give_up` is called and the process ends. SQLite rolls back what was not committed.
///
/// The step has the main thread, since glibc grows any other thread's heap by a system call for each page.
pub fn within<T>(
    deadline: Duration,
    step: impl FnOnce() -> Result<T>,
    give_up: impl FnOnce(Error) + Send,
) -> Result<T> {
    let (finished, waiting) = mpsc::channel::<()>();
    thread::scope(|threads| {
        thread::Builder::new().spawn_scoped(threads, move || {
            if waiting.recv_timeout(deadline) == Err(RecvTimeoutError::Timeout) {
                give_up(anyhow!("it ran out of time after {deadline:?}"));
                process::exit(0);
            }
        })?;
        let result = catch_unwind(AssertUnwindSafe(step));
        drop(finished);
        result.unwrap_or_else(|_| Err(anyhow!("it hit a bug in claude-mem; please report it")))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_an_error() {
        assert!(within::<()>(Duration::MAX, || panic!("a bug"), drop).unwrap_err().to_string().contains("bug"));
    }
}
