//! What our servers need from the command: an address, the settings and a place for their troubles.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use claude_mem_engine::Options;
use claude_mem_engine::embedding::Embedder;
use claude_mem_server::{Host, Listener};

use crate::home::Home;
use crate::{output, settings};

/// A broken store fails every request in the same words.
const REPEAT_AFTER: Duration = Duration::from_secs(60);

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

pub struct Terminal {
    home: Home,
    embedder: Mutex<Embedder>,
    last_problem: Mutex<Option<(String, Instant)>>,
}

impl Terminal {
    pub fn new(home: Home) -> Self {
        Self { embedder: Mutex::new(Embedder::with_model_in(home.models())), home, last_problem: Mutex::default() }
    }
}

impl Host for Terminal {
    fn set(&self, setting: &str, value: &str) -> Result<(), String> {
        settings::set(&self.home.config_file, setting, value).map_err(|error| format!("{error:#}"))
    }

    fn options(&self) -> (Options, Option<String>) {
        let (mut options, problem) = match self.home.options() {
            Ok(options) => (options, None),
            Err(error) => (Options::new(self.home.data.clone(), Default::default()), Some(format!("{error:#}"))),
        };
        if let Ok(shared) = self.embedder.lock() {
            options.embedder = shared.clone();
        }
        (options, problem)
    }

    fn report(&self, problem: &str) {
        let Ok(mut last) = self.last_problem.lock() else { return };
        if !last.as_ref().is_some_and(|(said, at)| said == problem && at.elapsed() < REPEAT_AFTER) {
            output::warning(format!("memory failed for a request, which went on: {}", output::printable(problem)));
            *last = Some((problem.to_owned(), Instant::now()));
        }
    }
}
