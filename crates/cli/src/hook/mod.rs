//! `claude-mem hook`: one Claude Code event on stdin. Whatever happens, it ends in time and exits with 0.

mod deadline;
mod notices;
mod wire;

use std::io::{self, Read, Write};
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result, ensure};
use claude_mem_core::recall::block::Block;
use claude_mem_engine::{Engine, Error, Handled, Options, Patience, Session, ToolCall};

use crate::args::Common;
use crate::context::{Context, current_folder};
use crate::home::{self, Home};
use crate::{output, setup, trouble, worker};
pub use notices::tell_user;
use wire::{Action, Event, Reply};
pub use wire::{EVENTS, matcher};

const INPUT_DEADLINE: Duration = Duration::from_millis(1500);
const MAX_INPUT_BYTES: u64 = 64 << 20;

#[derive(Default)]
struct Outcome {
    reply: Reply,
    failure: Option<anyhow::Error>,
}

/// `common` is `None` if the hook's own flags could not be parsed.
pub fn run(common: Option<Common>, is_plugin: bool) {
    // A panic's message can quote the user's text, and Claude Code keeps stderr in its transcript.
    std::panic::set_hook(Box::new(|panic| output::error(format!("a bug at {:?}", panic.location()))));
    let unread = |error| record("A hook", &error);
    let event = match deadline::within(INPUT_DEADLINE, read_event, unread) {
        Ok(Some(event)) if !(is_plugin && setup::has_hook(&event.name)) => event,
        Ok(_) => return,
        Err(error) => return unread(error),
    };
    let (name, is_beginning) = (event.name.clone(), matches!(event.action, Action::Begin(_)));
    let fail = |error| finish(&name, is_beginning, Outcome { failure: Some(error), ..Outcome::default() });
    let (deadline, patience) = event.deadline_and_patience();
    deadline::within(deadline, || handle(event, common, patience), fail)
        .map_or_else(fail, |outcome| finish(&name, is_beginning, outcome));
}

fn finish(event: &str, is_beginning: bool, Outcome { mut reply, failure }: Outcome) {
    if matches!(failure.as_ref().and_then(|error| error.downcast_ref()), Some(Error::OlderFormat)) {
        let _reported_below = worker::start();
    }
    if is_beginning {
        let now = failure.map(|error| format!("Memory is not working: {error:#}"));
        let earlier = Home::locate().ok().as_ref().and_then(trouble::take);
        reply.notices.extend(now.or(earlier).map(|problem| format!("{problem}. Run `claude-mem doctor`.")));
    } else if let Some(error) = failure {
        record(&format!("The {event} hook"), &error);
    }
    if let Some(reply) = reply.to_json(event) {
        let _client_has_gone = writeln!(io::stdout(), "{reply}");
    }
}

fn record(what: &str, error: &anyhow::Error) {
    output::error(format!("{error:#}"));
    Home::locate().iter().for_each(|home| trouble::record(home, what, error));
}

fn read_event() -> Result<Option<Event>> {
    let mut input = Vec::new();
    io::stdin().take(MAX_INPUT_BYTES + 1).read_to_end(&mut input)?;
    ensure!(input.len() as u64 <= MAX_INPUT_BYTES, "its input was over the limit of {} MB", MAX_INPUT_BYTES >> 20);
    Event::parse(&input)
}

fn handle(event: Event, common: Option<Common>, patience: Duration) -> Result<Outcome> {
    let common = common.context("its command has an unknown flag; run `claude-mem setup` to mend it")?;
    let (began, home) = (Some(Instant::now()), Home::locate()?);
    // The event's own folder follows the model's `cd`.
    let folder = home::folder_in("CLAUDE_PROJECT_DIR").or(event.folder.clone()).map_or_else(current_folder, Ok)?;
    let options = Options { patience: Patience { for_lock: patience, for_upgrade: false }, began, ..home.options()? };
    if let Action::Prompt(prompt) = &event.action {
        options.embedder.expect(prompt);
    }
    let Context { engine, scope, branch, .. } = Context::open(&common, &home, options, &folder)?;
    let session = Session { id: event.session, scope, transcript: event.transcript, branch };

    let mut reply = Reply::default();
    let nothing = || (Block::default(), Ok(()));
    let (block, noted) = match event.action {
        Action::Capture { final_answer } => {
            engine.capture(&session, final_answer.as_deref())?;
            if event.name == "SessionEnd" {
                engine.end(&session)?;
            }
            return worker::start_if_due(&engine).map(|()| Outcome::default());
        }
        Action::Prompt(prompt) => {
            let handled = engine.carry_out(&session, &prompt);
            reply = handled.as_ref().map(|handled| notices::on_request(handled, &prompt)).unwrap_or_default();
            if matches!(handled, Some(Handled::Forgot(_))) { nothing() } else { engine.prompt(&session, &prompt)? }
        }
        Action::Tool { call, agent } => {
            let working_folder = event.folder.unwrap_or(folder.clone());
            reply.question =
                notices::on_guards(&engine.guards_against(&session.scope, &call, &folder, &working_folder)?);
            // A subagent has a context of its own.
            let session = match agent {
                Some(agent) => Session { id: format!("{}/{agent}", session.id), transcript: None, ..session },
                None => session,
            };
            match call {
                ToolCall::Read(path) | ToolCall::Edit(path) => {
                    // A failure here must not take the question with it.
                    engine.notes_on_file(&session, &path).unwrap_or_else(|error| (Block::default(), Err(error)))
                }
                ToolCall::Command(_) => nothing(),
            }
        }
        Action::BeginSubagent => engine.begin_subagent(&session)?,
        Action::Begin(beginning) => {
            let begun = engine.begin(&session, beginning)?;
            reply.notices = notices::at_start(&engine, &session.scope)?;
            catch_up(&engine)?;
            begun
        }
    };
    reply.context = [reply.context, block.text].join("\n").trim().to_owned();
    // A passing lock costs no more than a memory that may be given twice.
    let failure = noted.err().filter(|error| !matches!(error, Error::Busy)).map(Into::into);
    Ok(Outcome { reply, failure })
}

fn catch_up(engine: &Engine) -> Result<()> {
    let has_work = engine.needs_embedding_worker().unwrap_or(false)
        || engine.has_chores()?
        || !engine.abandoned_sessions()?.is_empty();
    if has_work { worker::start() } else { Ok(()) }
}
