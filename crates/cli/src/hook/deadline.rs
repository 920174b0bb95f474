//! Runs a step so that neither a hang nor a panic can stop the hook from exiting in time.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use anyhow::{Result, bail};

/// A step that overruns is left to die with the process. SQLite rolls back what it had not committed.
pub fn within<T: Send + 'static>(deadline: Duration, step: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    let (sender, receiver) = mpsc::channel();
    thread::Builder::new().spawn(move || sender.send(step()).is_ok())?;
    match receiver.recv_timeout(deadline) {
        Ok(result) => result,
        Err(RecvTimeoutError::Timeout) => bail!("it ran out of time after {deadline:?}"),
        Err(RecvTimeoutError::Disconnected) => bail!("it hit a bug in claude-mem; please report it"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_and_a_hang_become_errors() {
        assert!(within::<()>(Duration::MAX, || panic!("a bug")).unwrap_err().to_string().contains("bug"));
        let hang = || loop {
            thread::park();
        };
        assert!(within::<()>(Duration::from_millis(1), hang).unwrap_err().to_string().contains("out of time"));
    }
}
