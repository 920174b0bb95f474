//! The address of one of our servers.

use std::net::{Ipv4Addr, SocketAddr};

use anyhow::{Context, Result};
use claude_mem_server::Listener;

/// A port alone is one on loopback.
pub fn address(text: &str) -> Result<SocketAddr, &'static str> {
    let port = text.trim_start_matches("localhost").trim_start_matches(':').parse::<u16>();
    (port.map(|port| (Ipv4Addr::LOCALHOST, port).into()).or_else(|_| text.parse()))
        .map_err(|_| "give an IP address and a port, such as 127.0.0.1:7741")
}

/// With the start of a URL by which this machine reaches it.
pub fn bind(wanted: SocketAddr) -> Result<(Listener, String)> {
    let listener =
        Listener::bind(wanted).with_context(|| format!("cannot listen on {wanted}; choose another with --listen"))?;
    let mut address = listener.address()?;
    if address.ip().is_unspecified() {
        address.set_ip(Ipv4Addr::LOCALHOST.into());
    }
    Ok((listener, format!("http://{address}")))
}
