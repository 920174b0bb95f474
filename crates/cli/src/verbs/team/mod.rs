//! `claude-mem team`: a member's commands. Those of admins are beside them.

mod admin;

use std::io;

use anyhow::{Result, ensure};
use clap::{Subcommand, ValueEnum};
use claude_mem_core::memory::{Kind, Memory, NOTE_KINDS};
use claude_mem_core::team::{PRIVATE, WHOLE_TEAM};
use claude_mem_engine::Engine;
use claude_mem_engine::team::{Error, Synced, TeamStatus};
use serde_json::json;

use super::reindex::embed_with_progress;
use crate::args::{Common, choice};
use crate::context::Context;
use crate::output::{self, counted};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
    /// Join a team server; the token is asked for, or read from stdin
    Login {
        /// Such as https://memory.example.com
        url: String,
        /// The token that an admin gave you
        #[arg(long, env = "CLAUDE_MEM_TOKEN", hide_env_values = true)]
        token: Option<String>,
    },
    /// Leave it: teammates' notes are erased here, and your own stay
    Logout,
    /// Share notes with the project's team, or make a rule to share a kind
    Share(Sharing),
    /// Take notes back from every other machine, or end a rule
    Unshare(Sharing),
    /// Send and fetch changes now; it also happens in the background
    Sync,
    /// Show the login, your projects, and what waits (the default)
    Status,
    /// Search the team's documents for this project's prompts, which sends each one, redacted, to the server
    Documents {
        #[arg(ignore_case = true)]
        switch: Switch,
    },
    #[command(flatten)]
    Admin(admin::Action),
}

#[derive(clap::Args)]
struct Sharing {
    /// As `list` and `search` show them
    #[arg(value_name = "ID", required_unless_present_any = ["kinds", "all"])]
    ids: Vec<String>,
    /// The rule for every confirmed note of this kind in the project, present and future; may be repeated
    #[arg(long = "kind", value_name = "KIND", value_parser = choice::<Kind>(), ignore_case = true)]
    kinds: Vec<Kind>,
    /// As --kind, for all five kinds of note
    #[arg(long, conflicts_with = "kinds")]
    all: bool,
    /// Between your own machines only, and not with the team
    #[arg(long)]
    private: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Switch {
    On,
    Off,
}

pub fn run(args: Args, common: &Common) -> Result<()> {
    let action = match args.action.unwrap_or(Action::Status) {
        Action::Admin(action) => return admin::run(action, common),
        action => action,
    };
    let context = Context::here(common)?;
    let Context { engine, scope, .. } = &context;
    match action {
        Action::Share(sharing) => return share(sharing, true, &context, common),
        Action::Unshare(sharing) => return share(sharing, false, &context, common),
        Action::Sync => return sync(engine).and_then(|synced| common.print(&synced, || describe_sync(&synced))),
        Action::Login { url, token } => {
            ensure!(
                url.starts_with("https://") || url.starts_with("http://"),
                "give the whole address, such as https://memory.example.com"
            );
            if url.starts_with("http://")
                && !["127.0.0.1", "localhost", "[::1]"].iter().any(|own| url.starts_with(&format!("http://{own}:")))
            {
                output::warning("this address is not https, so your token and notes travel unencrypted");
            }
            engine.team().log_in(&url, token.map_or_else(ask_for_token, Ok)?.trim())?;
            sync(engine)?;
        }
        Action::Logout => engine.team().log_out()?,
        Action::Documents { switch } => {
            sync_if_online(engine)?;
            engine.team().set_document_search(scope, switch == Switch::On)?;
        }
        Action::Status | Action::Admin(_) => {}
    }
    let status = engine.team().status(scope)?;
    common.print(json!({"team": status}), || {
        status.as_ref().map_or_else(|| "You are in no team. `claude-mem team login URL` joins one.".into(), describe)
    })
}

fn ask_for_token() -> Result<String> {
    let token = match output::has_terminal() {
        true => {
            output::note("Paste your token; it is not shown:");
            console::Term::stderr().read_secure_line()?
        }
        false => io::stdin().lines().next().transpose()?.unwrap_or_default(),
    };
    ensure!(!token.trim().is_empty(), "there is no token; ask an admin for one, and give it with --token or on stdin");
    Ok(token)
}

fn sync(engine: &Engine) -> Result<Synced> {
    let synced = engine.team().sync()?;
    synced.refused.iter().for_each(|refusal| output::warning(output::printable(refusal)));
    if synced.received > 0 {
        embed_with_progress(engine)?;
    }
    Ok(synced)
}

/// Returns whether it was.
fn sync_if_online(engine: &Engine) -> Result<bool> {
    match sync(engine) {
        Err(error) if matches!(error.downcast_ref(), Some(Error::Server(problem)) if problem.code == "unavailable") => {
            Ok(false)
        }
        synced => synced.map(|synced| synced.refused.is_empty()),
    }
}

fn share(
    Sharing { ids, kinds, all, private }: Sharing,
    is_on: bool,
    Context { engine, scope, .. }: &Context,
    common: &Common,
) -> Result<()> {
    let kinds = if all { NOTE_KINDS.to_vec() } else { kinds };
    let note = || -> claude_mem_engine::team::Result<Vec<Memory>> {
        if !kinds.is_empty() {
            engine.team().set_sharing_rule(scope, &kinds, private, is_on)?;
        }
        if is_on { engine.team().share(scope, &ids, private) } else { engine.team().unshare(scope, &ids) }
    };
    // Access may have been given since the last sync.
    let memories = note().or_else(|_| sync_if_online(engine).and_then(|_| Ok(note()?)))?;
    let is_sent = sync_if_online(engine)?;
    common.print(json!({"memories": memories, "sent": is_sent}), || {
        let outcome = match (is_on, private) {
            _ if !is_sent => "Noted, but not with the server yet; `claude-mem team status` says why.",
            (true, _) if ids.is_empty() => "The rule is on; `claude-mem team status` shows what it has shared.",
            (true, true) => "Synced with your other machines.",
            (true, false)
                if engine.team().status(scope).is_ok_and(|status| {
                    status.is_some_and(|status| !status.unaccepted.iter().any(|note| ids.contains(&note.id)))
                }) =>
            {
                "Shared. It holds for your teammates from their next sync."
            }
            (true, false) => "Shared. Teammates can search for it, and their Claude is told once an admin accepts it.",
            (false, _) if ids.is_empty() => "The rule has ended. What it shared stays so.",
            (false, _) => "Unshared. It stays on this machine, and leaves the others at their next sync.",
        };
        format!("{outcome}\n{}", output::rows(&memories))
    })
}

fn describe_sync(Synced { sent, received, removed, clashes, .. }: &Synced) -> String {
    let clashes = (*clashes > 0)
        .then(|| format!(" {} met another; see `claude-mem review`.", counted(*clashes, "edit", "edits")));
    format!("Sent {sent}, received {received} and removed {removed}.{}", clashes.unwrap_or_default())
}

fn describe(TeamStatus { login, projects, rules, shared, queued, missing, unaccepted }: &TeamStatus) -> String {
    let called = |name: &str| match name {
        WHOLE_TEAM => "the whole team".to_owned(),
        PRIVATE => "your other machines".to_owned(),
        name => name.to_owned(),
    };
    let projects = projects
        .iter()
        .filter(|project| project.name != PRIVATE)
        .map(|project| ("project", format!("{}, as {}", called(&project.name), project.level)));
    let rules = rules.iter().map(|rule| match rule.rule.as_str() {
        "documents" => {
            ("rule here", format!("prompts are sent, redacted, to search the documents of {}", called(&rule.target)))
        }
        kind => ("rule here", format!("each {kind} is shared with {}", called(&rule.target))),
    });
    let to_send = counted(*queued, "change", "changes");
    let notes = match (&login.problem, missing) {
        (Some(_), _) => format!("not known to match the server; {to_send} to send"),
        (None, 0) => format!("{shared} in sync, {to_send} to send"),
        (None, _) => format!("the server has lost {missing}, which return when their authors sync; {to_send} to send"),
    };
    let lines = [
        ("logged in", format!("to {} as {}", login.url, login.user)),
        ("last sync", login.synced_at.map_or_else(|| "never".into(), output::local_time)),
        ("notes", notes),
    ];
    let table = output::table(
        lines.into_iter().chain(login.problem.clone().map(|problem| ("problem", problem))).chain(projects).chain(rules),
    );
    // They are shown whole, since an admin is about to vouch for them.
    let waiting: String = unaccepted.iter().map(output::note_in_full).collect();
    if waiting.is_empty() {
        table
    } else {
        format!("{table}\nThese wait for an admin's `claude-mem team accept ID`:\n{waiting}")
    }
}
