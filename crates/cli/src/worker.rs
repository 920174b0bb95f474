//! The worker: a child process that runs the engine's background jobs, and exits.

use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};
use claude_mem_engine::{AnyError, Engine};
use claude_mem_platform::process;
use claude_mem_store::STORE_FILE;

use crate::home::Home;
use crate::trouble;

pub const VERB: &str = "catch-up";
const TIMEOUT: Duration = Duration::from_secs(5);
const SERVER_INTERVAL: Duration = Duration::from_secs(60);

pub fn start_if_embedding_waits(engine: &Engine) -> Result<()> {
    if engine.embedding().needs_worker()? { start() } else { Ok(()) }
}

/// For any job, and not only for embedding.
pub fn start_if_due(engine: &Engine) -> Result<()> {
    if engine.jobs().has_work()? { start() } else { Ok(()) }
}

pub fn start() -> Result<()> {
    let started =
        std::env::current_exe().and_then(|program| process::spawn_detached(Command::new(program).arg(VERB), &[]));
    started.context("cannot start the background work")
}

/// For a server, where no hook starts the work.
pub fn keep_up(home: Home) {
    let step = move || -> Result<()> {
        let engine = Engine::open(home.options()?)?;
        let has_work = engine.jobs().has_work()?;
        drop(engine);
        if has_work {
            Command::new(std::env::current_exe()?).arg(VERB).output()?;
        }
        Ok(())
    };
    std::thread::spawn(move || {
        loop {
            // Requests meet the same failure, and report its cause.
            if step().is_err() {
                tracing::warn!("could not run the background jobs");
            }
            std::thread::sleep(SERVER_INTERVAL);
        }
    });
}

pub fn run() -> Result<()> {
    process::lower_priority();
    let home = Home::locate()?;
    // If the store has gone since we were started, we must not make a new one.
    let is_there = || home.data.join(STORE_FILE).exists();
    if is_there()
        && let Err(error) = catch_up(&home)
        && is_there()
    {
        trouble::record(&home, "The background work", &error);
    }
    Ok(())
}

fn catch_up(home: &Home) -> Result<()> {
    let engine = Engine::open(home.options()?.with_lock_timeout(TIMEOUT)).map_err(AnyError::from)?;
    Ok(engine.jobs().run()?)
}
