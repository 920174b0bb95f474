//! Background processes.

use std::io::{self, Write};
use std::process::{Command, Stdio};

/// Starts a process that outlives this one, opens no window, and holds none of this one's pipes.
pub fn spawn_detached(command: &mut Command, input: &[u8]) -> io::Result<()> {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    #[cfg(windows)]
    {
        use windows_sys::Win32::System::Threading::{
            BELOW_NORMAL_PRIORITY_CLASS, CREATE_NEW_PROCESS_GROUP, CREATE_NO_WINDOW,
        };
        keep_standard_handles();
        let flags = CREATE_NO_WINDOW | CREATE_NEW_PROCESS_GROUP | BELOW_NORMAL_PRIORITY_CLASS;
        std::os::windows::process::CommandExt::creation_flags(command, flags);
    }
    let child = command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
    child.stdin.map_or(Ok(()), |mut stdin| stdin.write_all(input))
}

/// A child gets every inheritable handle, and an agent waits for a hook until all copies of its pipes are closed.
#[cfg(windows)]
#[allow(unsafe_code, reason = "the standard library has no stable way")]
fn keep_standard_handles() {
    use std::os::windows::io::AsRawHandle;

    use windows_sys::Win32::Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation};

    for handle in [io::stdin().as_raw_handle(), io::stdout().as_raw_handle(), io::stderr().as_raw_handle()] {
        // SAFETY: it changes a flag of this process's own handle, and fails harmlessly if there is none.
        unsafe { SetHandleInformation(handle, HANDLE_FLAG_INHERIT, 0) };
    }
}

/// Leaves a busy program three quarters of a shared core. At the lowest priority, a busy machine would never get the work
/// done. On Windows, [`spawn_detached`] has seen to it.
pub fn lower_priority() {
    #[cfg(unix)]
    if let Err(cause) = rustix::process::nice(5) {
        tracing::debug!(%cause, "the priority stays as it is");
    }
}
