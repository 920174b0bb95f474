//! Keeps other users of this machine, and web pages in its browser, away from a local server.

use std::io::{self, Write};
use std::net::IpAddr;
use std::path::Path;

use axum::http::HeaderMap;
use axum::http::header::{HOST, ORIGIN};
use axum::http::uri::Authority;
use claude_mem_platform::files;
use subtle::ConstantTimeEq;

const TOKEN_BYTES: usize = 24;

pub struct Guard {
    pub token: String,
    /// Otherwise any IP address may stand in `Host`, since no page can rebind one.
    pub is_on_loopback: bool,
    /// The names by which the server may be called, beside `localhost`.
    pub hosts: Vec<String>,
}

impl Guard {
    /// An error says what is wrong with the request's `Host` or `Origin`.
    pub(crate) fn check_source(&self, headers: &HeaderMap) -> Result<(), &'static str> {
        let host = headers.get(HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
        if !host.parse().is_ok_and(|authority: Authority| self.is_own(authority.host())) {
            return Err("this server is not known by the name in the Host header");
        }
        match headers.get(ORIGIN) {
            Some(origin) if origin.as_bytes().strip_prefix(b"http://") != Some(host.as_bytes()) => {
                Err("a web page of another origin may not call this server")
            }
            _ => Ok(()),
        }
    }

    pub(crate) fn is_token(&self, given: &str) -> bool {
        given.as_bytes().ct_eq(self.token.as_bytes()).into()
    }

    fn is_own(&self, name: &str) -> bool {
        match name.trim_matches(['[', ']']).parse::<IpAddr>() {
            Ok(address) => address.is_loopback() || !self.is_on_loopback,
            Err(_) => {
                self.hosts.iter().map(String::as_str).chain(["localhost"]).any(|own| own.eq_ignore_ascii_case(name))
            }
        }
    }
}

pub fn new_token() -> io::Result<String> {
    let mut bytes = [0; TOKEN_BYTES];
    getrandom::fill(&mut bytes).map_err(io::Error::other)?;
    Ok(hex::encode(bytes))
}

/// The token in this file, which is made on first use. Of two servers that start at once, both get the first one's.
pub fn token_in(path: &Path) -> io::Result<String> {
    if let (false, Some(folder)) = (path.exists(), path.parent()) {
        files::create_private_folder(folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(new_token()?.as_bytes())?;
        file.as_file().sync_all()?;
        if file.persist_noclobber(path).is_err() {
            tracing::debug!("another server wrote the token first");
        }
    }
    let token = std::fs::read_to_string(path)?.trim().to_owned();
    match token.len() >= TOKEN_BYTES && token.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
        true => Ok(token),
        false => Err(io::Error::other("it holds no token")),
    }
}
