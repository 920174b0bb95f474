//! `claude-mem hook`: one Claude Code event on stdin. Whatever happens, it ends in time and exits with 0.

mod guard;
mod wire;

use std::io::{self, Read, Write};
use std::time::Duration;

use anyhow::{Context as _, Result, ensure};
use claude_mem_engine::{Error, Options, Session};

use crate::args::Common;
use crate::context::{Context, current_folder};
use crate::home::{self, Home};
use crate::{output, trouble, worker};
pub use wire::EVENTS;
use wire::{Action, Event};

const INPUT_DEADLINE: Duration = Duration::from_millis(1500);
const MAX_INPUT_BYTES: u64 = 64 << 20;

#[derive(Default)]
struct Outcome {
    context: String,
    notices: Vec<String>,
    failure: Option<anyhow::Error>,
}

/// `common` is `None` if the hook's own flags could not be parsed.
pub fn run(common: Option<Common>) {
    // A panic's message can quote the user's text, and Claude Code keeps stderr in its transcript.
    std::panic::set_hook(Box::new(|panic| output::error(format!("a bug at {:?}", panic.location()))));
    let fail = |what: &str, error: anyhow::Error| {
        output::error(format!("{error:#}"));
        Home::locate().iter().for_each(|home| trouble::record(home, what, &format!("{error:#}")));
    };
    let event = match guard::within(INPUT_DEADLINE, read_event) {
        Ok(Some(event)) => event,
        Ok(None) => return,
        Err(error) => return fail("A hook", error),
    };
    let (name, is_beginning) = (event.name.clone(), matches!(event.action, Action::Begin(_)));
    let (deadline, patience) = event.deadline_and_patience();
    let outcome = guard::within(deadline, move || handle(event, common, patience));
    let mut outcome = outcome.unwrap_or_else(|error| Outcome { failure: Some(error), ..Outcome::default() });

    if is_beginning {
        let now = outcome.failure.map(|error| format!("Memory is not working: {error:#}"));
        let earlier = Home::locate().ok().as_ref().and_then(trouble::take);
        outcome.notices.extend(now.or(earlier).map(|problem| format!("{problem}. Run `claude-mem doctor`.")));
    } else if let Some(error) = outcome.failure {
        fail(&format!("The {name} hook"), error);
    }
    if let Some(reply) = wire::reply(&name, &outcome.context, &outcome.notices) {
        let _client_has_gone = writeln!(io::stdout(), "{reply}");
    }
}

fn read_event() -> Result<Option<Event>> {
    let mut input = Vec::new();
    io::stdin().take(MAX_INPUT_BYTES + 1).read_to_end(&mut input)?;
    ensure!(input.len() as u64 <= MAX_INPUT_BYTES, "its input was over the limit of {} MB", MAX_INPUT_BYTES >> 20);
    Event::parse(&input)
}

fn handle(event: Event, common: Option<Common>, patience: Duration) -> Result<Outcome> {
    let common = common.context("its command has an unknown flag; run `claude-mem setup` to mend it")?;
    let home = Home::locate()?;
    // The event's own folder follows the model's `cd`.
    let folder = home::folder_in("CLAUDE_PROJECT_DIR").or(event.folder).map_or_else(current_folder, Ok)?;
    let Context { engine, scope, branch, .. } =
        Context::open(&common, &home, Options { patience, ..home.options()? }, &folder)?;
    let session = Session { id: event.session, scope, transcript: event.transcript, branch };

    let mut notices = Vec::new();
    let (block, noted) = match event.action {
        Action::Capture { final_answer } => {
            engine.capture(&session, final_answer.as_deref())?;
            return worker::start_if_needed(&engine).map(|()| Outcome::default());
        }
        Action::Prompt(prompt) => engine.prompt(&session, &prompt)?,
        Action::BeginSubagent => engine.begin_subagent(&session)?,
        Action::Begin(beginning) => {
            let begun = engine.begin(&session, beginning)?;
            notices.extend(
                engine
                    .embedder()
                    .encoder()
                    .err()
                    .map(|error| format!("Recall matches on words alone, because {error}.")),
            );
            if engine.is_paused(&session.scope.project)? {
                notices.push("Recording is paused. `claude-mem resume` restarts it.".to_owned());
            }
            if engine.needs_embedding_worker().unwrap_or(false) || !engine.abandoned_sessions()?.is_empty() {
                worker::start()?;
            }
            begun
        }
    };
    // A passing lock costs no more than a memory that may be given twice.
    let failure = noted.err().filter(|error| !matches!(error, Error::Busy)).map(Into::into);
    Ok(Outcome { context: block.text, notices, failure })
}
