//! What differs between operating systems for a server.

use std::io;

/// On Windows it would let another program take the port.
pub const MAY_REUSE_ADDRESS: bool = cfg!(unix);

/// Ends at Ctrl-C, or at what a service manager sends, which it catches from now on.
#[cfg(unix)]
pub fn stop_signal() -> io::Result<impl Future<Output = ()> + Send> {
    let mut terminate = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate())?;
    Ok(async move {
        tokio::select! { _ = tokio::signal::ctrl_c() => (), _ = terminate.recv() => () }
    })
}

#[cfg(not(unix))]
pub fn stop_signal() -> io::Result<impl Future<Output = ()> + Send> {
    Ok(async { drop(tokio::signal::ctrl_c().await) })
}
