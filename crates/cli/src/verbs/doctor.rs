use anyhow::{Context as _, Result, ensure};
use claude_mem_agents::Agent;
use claude_mem_agents::install::Wiring;
use claude_mem_embed::Instructions;
use claude_mem_engine::switches::{OFF_VARIABLE, is_off_for_this_run};
use claude_mem_engine::{Engine, OpenError};
use claude_mem_platform::files;
use claude_mem_store::replace::{LockedStore, Rescued};
use claude_mem_store::{Error, STORE_FILE};
use serde::Serialize;
use serde_json::json;

use super::reindex::{embed_with_progress, progress};
use crate::args::Common;
use crate::context::{Context, current_folder};
use crate::home::Home;
use crate::output::{self, BAD, CAUTION, GOOD};
use crate::{trouble, worker};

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
    findings.push(("hooks", hooks(claude_mem_agents::DEFAULT)));
    let others = claude_mem_agents::ALL
        .into_iter()
        .filter(|agent| agent.name() != claude_mem_agents::DEFAULT.name() && agent.is_present());
    findings.extend(others.map(|agent| (agent.name(), hooks(agent))));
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
    let reindex_if_sound = |engine: Engine| -> Result<_, Error> {
        if engine.maintenance().integrity_errors()?.is_empty() {
            engine.maintenance().reindex().map(Some)
        } else {
            Ok(None)
        }
    };
    let done = match Engine::open(home.options()?).and_then(|engine| Ok(reindex_if_sound(engine)?)) {
        Ok(Some(count)) => format!("the store was sound; rebuilt the indexes of {}", output::memories(count)),
        Ok(None)
        | Err(OpenError::Store(Error::Damaged(_) | Error::WrongKey | Error::Sqlite(_) | Error::Unverified(_))) => {
            let Rescued { memories, original } = LockedStore::lock(&home.data)?.rescue()?;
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
    let faults = context.engine.maintenance().integrity_errors().context(path.clone())?;
    ensure!(faults.is_empty(), "{path}: {}; run `claude-mem doctor --repair`", faults.join("; "));
    Ok(match () {
        () if files::is_on_network(&home.data) => {
            (Health::Warning, format!("{path} is on a network, which is slow; set CLAUDE_MEM_HOME"))
        }
        () if home.is_temporary() => {
            (Health::Warning, format!("{path} is sound, but in a temporary folder; set CLAUDE_MEM_HOME"))
        }
        () if context.engine.maintenance().is_encrypted() => {
            (Health::Ok, format!("{path} is encrypted, and passes its integrity checks"))
        }
        () => (Health::Ok, format!("{path} passes its integrity checks")),
    })
}

fn round_trip(context: &Context) -> Finding {
    ensure!(
        context.engine.maintenance().try_round_trip()?,
        "a test memory was stored but not found; run `claude-mem reindex`"
    );
    Ok((Health::Ok, "a test memory was stored, found and deleted".to_owned()))
}

fn vectors(context: &Context) -> Finding {
    worker::start_if_embedding_waits(&context.engine)?;
    Ok(match progress(&context.engine)? {
        None => (Health::Ok, "every memory has one".to_owned()),
        Some(progress) => (Health::Warning, format!("none yet for {progress}")),
    })
}

fn recording(Context { engine, scope, .. }: &Context) -> Finding {
    if is_off_for_this_run() {
        return Ok((Health::Warning, format!("off, because {OFF_VARIABLE} is set")));
    } else if let Some(switch) = engine.switches().off_in(&scope.project, Some(&current_folder()?), None)? {
        return Ok((
            Health::Warning,
            format!("off {}; `claude-mem on` turns it on here", super::switch::place(&switch)),
        ));
    }
    Ok(match engine.projects().is_paused(&scope.project)? {
        true => (Health::Warning, format!("paused in {}; `claude-mem resume` restarts it", scope.project)),
        false => (Health::Ok, format!("on in {}", scope.project)),
    })
}

fn team(Context { engine, scope, .. }: &Context) -> Result<Option<(Health, String)>> {
    Ok(engine.team().status(scope)?.map(|status| match status.login.problem {
        Some(problem) => (Health::Warning, format!("{problem}; `claude-mem team sync` tries again")),
        None => (Health::Ok, format!("logged in to {} as {}", status.login.url, status.login.user)),
    }))
}

fn hooks(agent: &dyn Agent) -> Finding {
    // Claude Code's plugin needs no entries.
    let is_default = agent.name() == claude_mem_agents::DEFAULT.name();
    let lacking =
        || agent.config_files().into_iter().flatten().find(|file| !is_default && !file.has_ours().unwrap_or(false));
    Ok(match agent.check_wiring(&current_folder()?)? {
        Wiring::Working(_) if let Some(file) = lacking() => {
            (Health::Warning, format!("our MCP server is not in {}; run `claude-mem setup`", file.path.display()))
        }
        Wiring::Working(detail) => (Health::Ok, detail),
        Wiring::Incomplete(detail) => (Health::Warning, detail),
        Wiring::Broken(detail) => (Health::Failed, detail),
    })
}
