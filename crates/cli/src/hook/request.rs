//! A request to remember or forget that the prompt hook could not carry out. After a lock, a process that can wait takes
//! it over, and gets the event through a pipe, so that no plain text lies beside an encrypted store.

use std::process::Command;
use std::time::Duration;

use anyhow::{Context as _, Result};
use claude_mem_agents::Agent;
use claude_mem_agents::hook::{Action, Event, Reply};
use claude_mem_engine::AnyError;
use claude_mem_engine::hooks::{on_delayed_request, on_failed_request};
use claude_mem_platform::process;
use claude_mem_store::Error;

use crate::args::Common;
use crate::context::{Context, current_folder};
use crate::home::Home;
use crate::trouble;

const PATIENCE: Duration = Duration::from_secs(600);

/// The reply for an event that failed. It is empty unless `input` holds such a request.
pub fn on_failure(agent: &dyn Agent, input: &[u8], error: &anyhow::Error) -> Reply {
    let Ok(Some(Event { action: Action::Prompt(prompt), .. })) = agent.read_event(input) else {
        return Reply::default();
    };
    let hand_over = || {
        process::spawn_detached(
            Command::new(std::env::current_exe()?).args(std::env::args_os().skip(1)).arg("--delayed"),
            input,
        )
    };
    let can_wait = matches!(trouble::store_error(error), Some(Error::Busy | Error::InUse | Error::OlderFormat));
    let delayed = on_delayed_request(&prompt).filter(|_| can_wait && hand_over().is_ok());
    delayed.or_else(|| on_failed_request(&prompt, &format!("{error:#}"))).unwrap_or_default()
}

pub fn run_delayed(agent: &'static dyn Agent, common: &Common) {
    let carry_out = || -> Result<()> {
        let event = super::read_event(agent)?.0.context("its event is not known")?;
        let (home, folder) = (Home::locate()?, event.project_folder.clone().map_or_else(current_folder, Ok)?);
        let Context { engine, scope, branch, .. } =
            Context::open(common, &home, home.options()?.with_lock_timeout(PATIENCE), &folder)?;
        Ok(engine.hooks().carry_out(agent, event, scope, branch).map_err(AnyError::from)?)
    };
    carry_out().unwrap_or_else(|error| super::record("A request to remember or forget", &error));
}
