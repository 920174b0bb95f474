//! Background processes.

use std::io::{self, Write};
use std::process::{Command, Stdio};

/// Starts a process that outlives this one and opens no window. On Unix, it holds none of this one's pipes.
pub fn spawn_detached(command: &mut Command, input: &[u8]) -> io::Result<()> {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    #[cfg(windows)]
    {
        const NO_WINDOW_OWN_GROUP_IDLE: u32 = 0x0800_0000 | 0x0200 | 0x0040;
        std::os::windows::process::CommandExt::creation_flags(command, NO_WINDOW_OWN_GROUP_IDLE);
    }
    let child = command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
    child.stdin.map_or(Ok(()), |mut stdin| stdin.write_all(input))
}

/// Lets every other program go first. On Windows, [`spawn_detached`] has seen to that.
pub fn lower_priority() {
    #[cfg(unix)]
    if let Err(cause) = rustix::process::nice(19) {
        tracing::debug!(%cause, "the priority stays as it is");
    }
}
