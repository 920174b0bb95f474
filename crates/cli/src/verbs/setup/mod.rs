mod clients;
pub mod first_rules;
mod sources;

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use claude_mem_agents::install::{Changed, Launch, Part, Wiring};
use claude_mem_agents::{Agent, claude_desktop};

use claude_mem_embed::{Progress, Source};
use claude_mem_engine::Engine;
use claude_mem_engine::import::ImportOptions;
use claude_mem_platform::files::path_in;
use claude_mem_store::STORE_FILE;
use serde::Serialize;

use super::import;
use super::reindex::{embed_in_background, embed_with_progress};
use crate::args::Common;
use crate::context::{Context, current_folder};
use crate::home::{HOME_VARIABLE, Home, MODELS_VARIABLE};
use crate::output::{self, GOOD};
pub use clients::Client;

#[derive(clap::Args)]
pub struct Args {
    /// Ask nothing, wire up every agent that is found, and import past conversations and other tools' memories
    #[arg(long, short)]
    yes: bool,
    /// Import nothing
    #[arg(long)]
    no_import: bool,
    /// Wire up this agent, instead of those that are found; may be repeated
    #[arg(long = "client", value_name = "CLIENT", ignore_case = true, conflicts_with = "model_only")]
    clients: Vec<Client>,
    /// Only fetch the model
    #[arg(long)]
    model_only: bool,
    /// Take the model from a folder that holds model.safetensors and tokenizer.json, or from an installed one
    #[arg(long, value_name = "FOLDER")]
    model_from: Option<PathBuf>,
}

#[derive(Default, Serialize)]
struct Done {
    model: bool,
    hooks: bool,
    imported: usize,
}

/// A step that fails does not hold up the others: memory works without the model, and the model without the hooks.
pub fn run(args: Args, common: &Common) -> Result<()> {
    let (home, mut done, mut failures) = (Home::locate()?, Done::default(), Vec::new());
    let mut attempt = |step: Result<()>| step.map_err(|error| failures.push(format!("{error:#}"))).is_ok();
    done.model = attempt(
        fetch_model(&home.models(), args.model_from.clone()).and_then(|was_damaged| remake_vectors(&home, was_damaged)),
    );
    let agents = if args.model_only { Vec::new() } else { chosen(&args)? };
    for agent in &agents {
        let parts = agent.install(&launch(common, common.project.clone())?);
        let has_hooks = parts.iter().flatten().any(|changed| changed.part == Part::Hooks);
        for part in parts {
            attempt(part.map(report).map_err(Into::into));
        }
        if has_hooks {
            next_steps(*agent)?.iter().for_each(|step| output::note(format!("  {step}")));
        }
        done.hooks |= has_hooks;
    }
    if args.clients.contains(&Client::ClaudeDesktop) {
        attempt(register_with_desktop(common));
    }
    let has_only_desktop = !args.clients.is_empty() && args.clients.iter().all(|client| client.agent().is_none());
    if !args.model_only && !has_only_desktop {
        attempt(prepare_store(&args, &agents, common).map(|added| done.imported = added));
    }
    if !failures.is_empty() {
        bail!("{}", failures.join("\nand: "));
    }
    common.print(&done, || match (args.model_only, done.hooks) {
        (true, _) => "The model is ready.".to_owned(),
        (_, true) => "Ready. New sessions are recorded and remembered.".to_owned(),
        (_, false) if has_only_desktop => "Ready. Restart the agent to give it the memory tools.".to_owned(),
        (_, false) => "Ready for the command line. Try `claude-mem remember TEXT`.".to_owned(),
    })
}

fn step_done(what: String) {
    output::note(format!("{GOOD}✓{GOOD:#} {}", what.trim_end()));
}

fn remake_vectors(home: &Home, was_model_damaged: bool) -> Result<()> {
    if was_model_damaged && home.data.join(STORE_FILE).exists() {
        let engine = Engine::open(home.options()?)?;
        engine.maintenance().reindex()?;
        embed_with_progress(&engine)?;
        step_done("The model was damaged, so the vectors were made again".to_owned());
    }
    Ok(())
}

/// Returns whether it was damaged.
pub fn fetch_model(models: &Path, folder: Option<PathBuf>) -> Result<bool> {
    let mut bar = None;
    let was_damaged =
        claude_mem_embed::install(models, &folder.map_or_else(Source::hub, Source::Folder), &mut |progress| {
            match progress {
                Progress::Fetching { bytes, total } => {
                    let start = || {
                        output::note(format!(
                            "Fetching {} ({} MB). It resumes if it is interrupted.",
                            claude_mem_embed::NAME,
                            total / 1_000_000
                        ));
                        output::progress_bar("Fetching", "{decimal_bytes}/{decimal_total_bytes}", total as usize)
                    };
                    bar.get_or_insert_with(start).set_position(bytes);
                }
                Progress::Preparing => bar = None,
            }
        })?;
    step_done(format!("The model is in {}", models.display()));
    Ok(was_damaged)
}

/// Those that were named. Otherwise Claude Code, and each other that is found and that the user wants.
fn chosen(args: &Args) -> Result<Vec<&'static dyn Agent>> {
    let mut agents = Vec::new();
    for agent in claude_mem_agents::ALL {
        let (title, is_default) = (agent.title(), agent.name() == claude_mem_agents::DEFAULT.name());
        let is_named =
            args.clients.iter().any(|client| client.agent().is_some_and(|named| named.name() == agent.name()));
        if is_default && (is_named || args.clients.is_empty()) && !agent.is_present() {
            output::note(format!("{title} was not found. Run `claude-mem setup` again once it is installed."));
        } else if !args.clients.is_empty() || !agent.is_present() {
            agents.extend(is_named.then_some(agent));
        } else if is_default || args.yes || output::confirm(&format!("Give {title} the same memory?"), true)? {
            agents.push(agent);
        } else {
            output::note(format!("Left out {title}. `claude-mem setup --client {}` wires it up.", agent.name()));
        }
    }
    Ok(agents)
}

/// Trust is the user's to grant, so they are only told how.
fn next_steps(agent: &dyn Agent) -> Result<Vec<String>> {
    let own = match agent.check_wiring(&current_folder()?) {
        _ if agent.name() == claude_mem_agents::DEFAULT.name() => Some(
            "Claude may use the tools search, get and remember without asking. `claude-mem uninstall` undoes that."
                .to_owned(),
        ),
        Ok(Wiring::Incomplete(step)) => Some(format!("{step}.")),
        _ => None,
    };
    let variable =
        path_in(HOME_VARIABLE).map(|_| format!("{} needs the same {HOME_VARIABLE} in its environment.", agent.title()));
    Ok(own.into_iter().chain(variable).collect())
}

fn register_with_desktop(common: &Common) -> Result<()> {
    let project = Context::here(common)?.scope.project;
    if common.project.is_none() {
        output::note(format!(
            "Claude Desktop has no working folder, so it gets the project {project}. --project names another."
        ));
    }
    Ok(claude_desktop::config_file()?
        .install(&launch(common, common.project.clone().or(Some(project)))?)
        .map(report)?)
}

/// Most agents do not pass their environment on to a server, so their files get the scope and our folders.
fn launch(common: &Common, project: Option<String>) -> Result<Launch> {
    let mut launch = Launch::plain()?;
    for (flag, value) in [("--project", &project), ("--user", &common.user), ("--role", &common.role)] {
        launch.arguments.extend(value.iter().flat_map(|value| [flag.to_owned(), value.clone()]));
    }
    for variable in [HOME_VARIABLE, MODELS_VARIABLE] {
        path_in(variable).map(|folder| launch.set_folder(variable, folder)).transpose()?;
    }
    Ok(launch)
}

fn report(Changed { part, path, backup }: Changed) {
    let what = match part {
        Part::Hooks => "The hooks are",
        Part::McpServer => "The MCP server is",
        Part::SlashCommands => "The slash commands are",
    };
    let backup = backup.map(|backup| format!("; the file as it was is {}", backup.display())).unwrap_or_default();
    step_done(format!("{what} in {}{backup}", path.display()));
}

/// Returns how many memories were imported.
fn prepare_store(args: &Args, agents: &[&dyn Agent], common: &Common) -> Result<usize> {
    let context = Context::here(common)?;
    let mut added = 0;
    for source in if args.no_import { Vec::new() } else { sources::found(agents)? } {
        let name = &source.name;
        if args.yes || output::confirm(&format!("Import {name}?{}", source.remark), true)? {
            let report = import::read_in(&context.engine, &source.files, &ImportOptions::new(context.scope.clone()))?;
            step_done(format!("Read {name}. {}", import::describe(&report, false)));
            added += report.added;
        } else {
            output::note(format!("Left out {name}. `claude-mem setup --yes` imports what it finds."));
        }
    }
    if added > 0 && !common.json {
        first_rules::offer(&context, !args.yes && output::has_terminal())?;
    }
    embed_in_background(&context).map(|()| added)
}
