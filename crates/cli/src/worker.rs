//! The only background work: a child that records abandoned sessions, tidies, syncs, embeds what is waiting, and exits.

use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};
use claude_mem_engine::{Engine, STORE_FILE, platform};

use crate::home::Home;
use crate::trouble;

pub const VERB: &str = "catch-up";
const PATIENCE: Duration = Duration::from_secs(5);
const SERVER_INTERVAL: Duration = Duration::from_secs(60);

pub fn start_if_needed(engine: &Engine) -> Result<()> {
    if engine.needs_embedding_worker()? { start() } else { Ok(()) }
}

/// For chores too.
pub fn start_if_due(engine: &Engine) -> Result<()> {
    if engine.has_chores()? { start() } else { start_if_needed(engine) }
}

pub fn start() -> Result<()> {
    let started = std::env::current_exe().and_then(|program| platform::spawn_detached(Command::new(program).arg(VERB)));
    started.context("cannot start the background work")
}

/// For a server, where no hook starts the work.
pub fn keep_up(home: Home) {
    let step = move || -> Result<()> {
        let engine = Engine::open(home.options()?)?;
        let has_work = engine.has_chores()? || engine.needs_embedding_worker()?;
        drop(engine);
        if has_work {
            Command::new(std::env::current_exe()?).arg(VERB).output()?;
        }
        Ok(())
    };
    std::thread::spawn(move || {
        loop {
            let _requests_report_it_too = step();
            std::thread::sleep(SERVER_INTERVAL);
        }
    });
}

pub fn run() -> Result<()> {
    platform::lower_priority();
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
    let engine = Engine::open(home.options()?.waiting(PATIENCE))?;
    let captured: Vec<_> = engine.abandoned_sessions()?.iter().map(|session| engine.capture(session, None)).collect();
    let tidied = engine.summarise_if_due().and(engine.tidy_if_due()).and(engine.sync_if_due());
    if engine.embedder().encoder().is_ok() {
        engine.embed_politely()?;
    }
    Ok(captured.into_iter().chain([tidied]).collect::<Result<(), _>>()?)
}
