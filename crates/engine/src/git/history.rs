//! Asks git whether a file is gone. Where git is missing or too slow, the answer is no.

use std::io::Read;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Instant;

/// `path` is relative to the root or to any folder below it, and names a folder if it ends in a slash.
pub fn has_lost(root: &Path, path: &str, deadline: Instant) -> bool {
    if path.starts_with(['/', '~']) || path.contains("..") || root.join(path).exists() {
        return false;
    }
    let anywhere = format!(":(glob)**/{path}{}", if path.ends_with('/') { "**" } else { "" });
    let Some(tracked) = git(root, &["ls-files", "-z", "--", &anywhere], deadline) else { return false };
    match tracked.is_empty() {
        true => {
            git(root, &["rev-list", "-1", "HEAD", "--", &anywhere], deadline).is_some_and(|commit| !commit.is_empty())
        }
        false => !tracked.split_terminator('\0').any(|file| root.join(file).exists()),
    }
}

fn git(root: &Path, arguments: &[&str], deadline: Instant) -> Option<String> {
    let timeout = deadline.checked_duration_since(Instant::now())?;
    let mut command = Command::new("git");
    // A repository's settings can name a program to run as its monitor, and a partial clone would fetch.
    command.args(["-c", "core.fsmonitor=false"]).args(arguments).current_dir(root).env("GIT_NO_LAZY_FETCH", "1");
    let mut child = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().ok()?;
    let (mut stdout, (sender, receiver)) = (child.stdout.take()?, mpsc::channel());
    std::thread::spawn(move || {
        let mut text = String::new();
        sender.send(stdout.read_to_string(&mut text).map(|_| text)).is_ok()
    });
    let output = receiver.recv_timeout(timeout);
    if let Err(cause) = child.kill().and_then(|()| child.wait()) {
        tracing::debug!(cause = %cause.kind(), "git could not be stopped");
    }
    output.ok()?.ok()
}
