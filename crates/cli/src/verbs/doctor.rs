use anyhow::{Context as _, Result, bail, ensure};
use claude_mem_embed::Instructions;
use claude_mem_engine::vault::{Rescued, Vault};
use claude_mem_engine::{Engine, Error, STORE_FILE, platform};
use serde::Serialize;
use serde_json::json;

use super::reindex::embed_with_progress;
use crate::args::Common;
use crate::context::Context;
use crate::home::{self, Home};
use crate::output::{self, BAD, CAUTION, GOOD};
use crate::{hook, setup, trouble, worker};

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Health {
    Ok,
    Warning,
    Failed,
}

#[derive(Serialize)]
struct Check {
    name: &'static str,
    status: Health,
    detail: String,
}

type Finding = Result<(Health, String)>;

#[derive(clap::Args)]
pub struct Args {
    /// Rebuild the indexes and vectors first, and rescue what a damaged store still holds; its file is kept
    #[arg(long)]
    repair: bool,
}

pub fn run(args: Args, common: &Common) -> Result<()> {
    let home = Home::locate()?;
    let repaired = args.repair.then(|| ("repair", repair(&home).map(|done| (Health::Ok, done))));
    let settings = home.options().map(|_| (Health::Ok, home.config_file.display().to_string()));
    let context = settings.is_ok().then(|| Context::here(common));
    let mut findings = Vec::from_iter(repaired);
    findings.extend([("settings", settings), ("model", model(&home))]);
    match context {
        Some(Ok(context)) => findings.extend(
            [
                ("store", store(&context, &home)),
                ("round trip", round_trip(&context)),
                ("vectors", vectors(&context)),
                ("recording", recording(&context)),
            ]
            .into_iter()
            .chain(team(&context).transpose().map(|finding| ("team", finding))),
        ),
        Some(Err(error)) => {
            findings.push(("store", Err(error.context(home.data.join(STORE_FILE).display().to_string()))))
        }
        None => {}
    }
    findings.push(("hooks", hooks()));
    findings.extend(trouble::peek(&home).map(|line| ("last failure", Ok((Health::Warning, line)))));

    let check = |(name, finding): (&'static str, Finding)| {
        let (status, detail) = finding.unwrap_or_else(|error| (Health::Failed, format!("{error:#}")));
        Check { name, status, detail }
    };
    let checks: Vec<Check> = findings.into_iter().map(check).collect();
    let failed: Vec<&str> =
        checks.iter().filter(|check| check.status == Health::Failed).map(|check| check.name).collect();
    common.print(json!({"ok": failed.is_empty(), "checks": checks}), || checks.iter().map(line).collect())?;
    ensure!(failed.is_empty(), "these need mending, as the report says: {}", failed.join(", "));
    Ok(())
}

/// Says what it did.
fn repair(home: &Home) -> Result<String> {
    let reindex_if_sound =
        |engine: Engine| if engine.faults()?.is_empty() { engine.reindex().map(Some) } else { Ok(None) };
    let done = match Engine::open(home.options()?).and_then(reindex_if_sound) {
        Ok(Some(count)) => format!("the store was sound; rebuilt the indexes of {}", output::memories(count)),
        Ok(None) | Err(Error::Damaged(_) | Error::WrongKey | Error::Store(_) | Error::Unverified(_)) => {
            let Rescued { memories, original } = Vault::lock(&home.data)?.rescue()?;
            format!(
                "rescued {}, and others may be lost, so compare a backup; the damaged file is {}",
                output::memories(memories),
                original.display()
            )
        }
        Err(error) => return Err(error.into()),
    };
    embed_with_progress(&Engine::open(home.options()?)?).map(|()| done)
}

fn line(Check { name, status, detail }: &Check) -> String {
    let (style, mark) = match status {
        Health::Ok => (GOOD, "✓"),
        Health::Warning => (CAUTION, "!"),
        Health::Failed => (BAD, "✗"),
    };
    format!("{style}{mark}{style:#} {name:<13} {}\n", output::printable(detail))
}

fn model(home: &Home) -> Finding {
    claude_mem_embed::verify(&home.models())?;
    Ok((
        Health::Ok,
        format!("{}, checksums hold, on {} instructions", claude_mem_embed::NAME, Instructions::best().name()),
    ))
}

fn store(context: &Context, home: &Home) -> Finding {
    let path = home.data.join(STORE_FILE).display().to_string();
    let faults = context.engine.faults().context(path.clone())?;
    ensure!(faults.is_empty(), "{path}: {}; run `claude-mem doctor --repair`", faults.join("; "));
    Ok(match () {
        () if platform::is_on_network(&home.data) => {
            (Health::Warning, format!("{path} is on a network, which is slow; set CLAUDE_MEM_HOME"))
        }
        () if home.is_temporary() => {
            (Health::Warning, format!("{path} is sound, but in a temporary folder; set CLAUDE_MEM_HOME"))
        }
        () if context.engine.is_encrypted() => {
            (Health::Ok, format!("{path} is encrypted, and passes its integrity checks"))
        }
        () => (Health::Ok, format!("{path} passes its integrity checks")),
    })
}

fn round_trip(context: &Context) -> Finding {
    ensure!(context.engine.try_round_trip()?, "a test memory was stored but not found; run `claude-mem reindex`");
    Ok((Health::Ok, "a test memory was stored, found and deleted".to_owned()))
}

fn vectors(context: &Context) -> Finding {
    worker::start_if_needed(&context.engine)?;
    Ok(match context.engine.awaiting_vectors()? {
        0 => (Health::Ok, "every memory has one".to_owned()),
        waiting => (
            Health::Warning,
            format!("{} without one; they follow in the background, given the model", output::memories(waiting)),
        ),
    })
}

fn recording(Context { engine, scope, .. }: &Context) -> Finding {
    Ok(match engine.is_paused(&scope.project)? {
        true => (Health::Warning, format!("paused in {}; `claude-mem resume` restarts it", scope.project)),
        false => (Health::Ok, format!("on in {}", scope.project)),
    })
}

fn team(Context { engine, scope, .. }: &Context) -> Result<Option<(Health, String)>> {
    Ok(engine.team_status(scope)?.map(|status| match status.login.problem {
        Some(problem) => (Health::Warning, format!("{problem}; `claude-mem team sync` tries again")),
        None => (Health::Ok, format!("logged in to {} as {}", status.login.url, status.login.user)),
    }))
}

fn hooks() -> Finding {
    let settings = setup::claude_settings()?;
    let (wired, path) = (setup::wired_hooks(&settings)?, settings.path.display());
    if wired.is_empty() && setup::uses_plugin(&settings) {
        return Ok((Health::Ok, "the plugin supplies them".to_owned()));
    } else if wired.is_empty() {
        let why = if home::has_claude_code() {
            format!("none of ours is in {path}")
        } else {
            "Claude Code was not found".to_owned()
        };
        return Ok((Health::Warning, format!("{why}; `claude-mem setup` wires it up")));
    }
    if let Some(event) = hook::EVENTS.iter().find(|event| !wired.iter().any(|(wired, _)| wired == *event)) {
        bail!("{path} has no {event} hook of ours; run `claude-mem setup`");
    }
    if let Some((_, program)) = wired.iter().find(|(_, program)| which::which(program).is_err()) {
        bail!("they run {}, which is gone; run `claude-mem setup`", program.display());
    }
    ensure!(!setup::disables_hooks(&settings), "{path} sets disableAllHooks; remove that");
    Ok(match setup::has_server() {
        true => (Health::Ok, format!("all are in {path}, and the MCP server is registered")),
        false => (Health::Warning, format!("all are in {path}, but the MCP server is missing; run `claude-mem setup`")),
    })
}
