//! `claude-mem hook`: one event of an agent on stdin. Whatever happens, it ends in time and exits with 0.

mod deadline;
mod request;

use std::io::{self, Read, Write};
use std::time::Duration;

use anyhow::{Context as _, Result, ensure};
use claude_mem_agents::hook::{Action, Event, Reply};
use claude_mem_agents::{Agent, claude_code};
use claude_mem_engine::AnyError;

use crate::args::Common;
use crate::context::{Context, current_folder};
use crate::home::Home;
use crate::{output, trouble, worker};

const INPUT_DEADLINE: Duration = Duration::from_millis(1500);
const MAX_INPUT_BYTES: u64 = 64 << 20;

#[derive(Default, clap::Args)]
pub struct Args {
    /// The agent that is calling, if it is not Claude Code: codex, gemini, opencode, cursor or copilot
    #[arg(long, value_name = "NAME", value_parser = agent_called)]
    agent: Option<String>,
    /// The plugin is calling, and gives way to what `setup` has wired
    #[arg(long, hide = true)]
    plugin: bool,
    /// Carry out the prompt's request once the store is free
    #[arg(long, hide = true)]
    delayed: bool,
}

fn agent_called(name: &str) -> Result<String, &'static str> {
    claude_mem_agents::named(name).map(|_| name.to_owned()).ok_or("no agent has that name")
}

/// `common` is `None` if the hook's own flags could not be parsed.
pub fn run(common: Option<Common>, args: Args) {
    // A panic's message can quote the user's text, and an agent may keep stderr in its transcript.
    std::panic::set_hook(Box::new(|panic| output::error(format!("a bug at {:?}", panic.location()))));
    let agent = args.agent.as_deref().and_then(claude_mem_agents::named).unwrap_or(claude_mem_agents::DEFAULT);
    if let (Some(common), true) = (&common, args.delayed) {
        return request::run_delayed(agent, common);
    }
    let unread = |error| record("A hook", &error);
    let (event, input) = match deadline::within(INPUT_DEADLINE, || read_event(agent), unread) {
        Ok((Some(event), input)) if !(args.plugin && claude_code::install::has_hook(&event.name)) => (event, input),
        Ok(_) => return,
        Err(error) => return unread(error),
    };
    let (name, is_start) = (event.name.clone(), matches!(event.action, Action::Start(_)));
    let fail = |error: anyhow::Error| {
        finish(agent, (&name, &input), is_start, request::on_failure(agent, &input, &error), Some(error))
    };
    deadline::within(event.deadline, || handle(agent, event, common), fail)
        .map_or_else(fail, |(reply, failure)| finish(agent, (&name, &input), is_start, reply, failure));
}

fn read_event(agent: &dyn Agent) -> Result<(Option<Event>, Vec<u8>)> {
    let mut input = Vec::new();
    io::stdin().take(MAX_INPUT_BYTES + 1).read_to_end(&mut input)?;
    ensure!(input.len() as u64 <= MAX_INPUT_BYTES, "its input was over the limit of {} MB", MAX_INPUT_BYTES >> 20);
    Ok((agent.read_event(&input)?, input))
}

/// The reply, and a failure that did not spoil it.
fn handle(agent: &'static dyn Agent, event: Event, common: Option<Common>) -> Result<(Reply, Option<anyhow::Error>)> {
    let common = common.context("its command has an unknown flag; run `claude-mem setup` to mend it")?;
    let (home, folder) = (Home::locate()?, event.project_folder.clone().map_or_else(current_folder, Ok)?);
    let Context { engine, scope, branch, .. } =
        Context::open(&common, &home, home.options_for_reading().for_hook(&event), &folder)?;
    let outcome = engine.hooks().handle(agent, event, scope, branch, &folder).map_err(AnyError::from)?;
    let not_started = outcome.needs_worker.then(worker::start).and_then(Result::err);
    Ok((outcome.reply, outcome.failure.map(|error| AnyError::from(error).into()).or(not_started)))
}

/// Only the start of a session can show a failure. Any other event leaves word of it for the next start.
fn finish(
    agent: &dyn Agent,
    (event, input): (&str, &[u8]),
    is_start: bool,
    mut reply: Reply,
    failure: Option<anyhow::Error>,
) {
    let needs_upgrade =
        matches!(failure.as_ref().and_then(trouble::store_error), Some(claude_mem_store::Error::OlderFormat));
    if needs_upgrade && worker::start().is_err() {
        tracing::warn!("could not start the upgrade of the store");
    }
    if is_start {
        let now = failure.map(|error| format!("Memory is not working: {error:#}"));
        let earlier = Home::locate().ok().as_ref().and_then(trouble::take);
        reply.notices.extend(now.or(earlier).map(|problem| format!("{problem}. Run `claude-mem doctor`.")));
    } else if let Some(error) = failure {
        record(&format!("The {event} hook"), &error);
    }
    if let Some(Err(cause)) = agent.write_reply(event, input, &reply).map(|reply| writeln!(io::stdout(), "{reply}")) {
        tracing::warn!(cause = %cause.kind(), "the agent did not take the reply");
    }
}

fn record(what: &str, error: &anyhow::Error) {
    output::error(format!("{error:#}"));
    Home::locate().iter().for_each(|home| trouble::record(home, what, error));
}
