use std::path::PathBuf;

use anyhow::{Result, bail};

use claude_mem_embed::{Progress, Source};
use claude_mem_engine::ImportOptions;
use serde::Serialize;

use super::import;
use super::reindex::embed_with_progress;
use crate::args::Common;
use crate::context::Context;
use crate::home::{self, HOME_VARIABLE, Home};
use crate::output::{self, GOOD};
use crate::setup::{self, Client, ClientFile};

#[derive(clap::Args)]
pub struct Args {
    /// Ask nothing, and import past conversations and other tools' memories
    #[arg(long, short)]
    yes: bool,
    /// Import nothing
    #[arg(long)]
    no_import: bool,
    /// Register the MCP server with this agent, instead of wiring up Claude Code; may be repeated
    #[arg(long = "client", value_name = "CLIENT", ignore_case = true, conflicts_with = "model_only")]
    clients: Vec<Client>,
    /// Only fetch the model
    #[arg(long)]
    model_only: bool,
    /// Take the model from a folder that holds model.safetensors and tokenizer.json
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
    let mut attempt = |step: Result<bool>| step.map_err(|error| failures.push(format!("{error:#}"))).unwrap_or(false);
    done.model = attempt(fetch_model(&home, args.model_from.clone()).map(|()| true));
    let has_claude_code = !args.model_only && (args.clients.is_empty() || args.clients.contains(&Client::ClaudeCode));
    if has_claude_code && home::has_claude_code() {
        done.hooks = attempt(wire_hooks(common).map(|()| true));
        attempt(register(Client::ClaudeCode, common).map(|()| true));
        attempt(setup::commands::install().map(|()| true));
    } else if has_claude_code {
        output::note("Claude Code was not found. Run `claude-mem setup` again once it is installed.");
    }
    for client in args.clients.iter().filter(|client| **client != Client::ClaudeCode) {
        attempt(register(*client, common).map(|()| true));
    }
    if has_claude_code {
        attempt(prepare_store(&args, common).map(|added| done.imported = added).map(|()| true));
    }
    if !failures.is_empty() {
        bail!("{}", failures.join("\nand: "));
    }
    common.print(&done, || match (args.model_only, done.hooks) {
        (true, _) => "The model is ready.".to_owned(),
        (_, true) => "Ready. New Claude Code sessions are recorded and remembered.".to_owned(),
        (_, false) if !has_claude_code => "Ready. Restart the agent to give it the memory tools.".to_owned(),
        (_, false) => "Ready for the command line. Try `claude-mem remember TEXT`.".to_owned(),
    })
}

fn step_done(what: String) {
    output::note(format!("{GOOD}✓{GOOD:#} {}", what.trim_end()));
}

fn fetch_model(home: &Home, folder: Option<PathBuf>) -> Result<()> {
    let mut bar = None;
    claude_mem_embed::install(&home.models(), &folder.map_or_else(Source::hub, Source::Folder), &mut |progress| {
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
    step_done(format!("The model is in {}", home.models().display()));
    Ok(())
}

fn wire_hooks(common: &Common) -> Result<()> {
    let settings = setup::claude_settings()?;
    wired("The hooks are", &settings, settings.wire(&Client::ClaudeCode.launch(common)?)?);
    if home::folder_in(HOME_VARIABLE).is_some() {
        output::note(format!("  Claude Code needs the same {HOME_VARIABLE} in its environment."));
    }
    Ok(())
}

fn register(client: Client, common: &Common) -> Result<()> {
    let (file, mut scope) = (client.servers()?, common.clone());
    if client == Client::ClaudeDesktop && scope.project.is_none() {
        let project = Context::here(common)?.scope.project;
        output::note(format!(
            "Claude Desktop has no working folder, so it gets the project {project}. --project names another."
        ));
        scope.project = Some(project);
    }
    wired("The MCP server is", &file, file.wire(&client.launch(&scope)?)?);
    Ok(())
}

fn wired(what: &str, file: &ClientFile, has_backup: bool) {
    let backup =
        if has_backup { format!("; the file as it was is {}", file.backup_path().display()) } else { String::new() };
    step_done(format!("{what} in {}{backup}", file.path.display()));
}

/// Returns how many memories were imported.
fn prepare_store(args: &Args, common: &Common) -> Result<usize> {
    let context = Context::here(common)?;
    let mut added = 0;
    for source in if args.no_import { Vec::new() } else { setup::sources::found()? } {
        let name = &source.name;
        if args.yes || output::confirm(&format!("Import {name}?{}", source.remark), true)? {
            let report = import::read_in(&context.engine, &source.files, &ImportOptions::new(context.scope.clone()))?;
            step_done(format!("Read {name}. {}", import::describe(&report, false)));
            added += report.added;
        } else {
            output::note(format!("Left out {name}. `claude-mem setup --yes` imports what it finds."));
        }
    }
    embed_with_progress(&context.engine).map(|()| added)
}
