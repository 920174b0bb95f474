use anyhow::{Result, bail};
use clap::ValueEnum;
use claude_mem_agents::claude_desktop;
use claude_mem_agents::install::{Changed, Part};
use serde_json::json;

use super::setup::Client;
use crate::args::Common;
use crate::home::Home;

#[derive(clap::Args)]
pub struct Args {
    /// Only from this agent; may be repeated
    #[arg(long = "client", value_name = "CLIENT", ignore_case = true)]
    clients: Vec<Client>,
}

/// A file that cannot be changed does not hold up the others.
pub fn run(args: Args, common: &Common) -> Result<()> {
    let home = Home::locate()?;
    let clients = if args.clients.is_empty() { Client::value_variants() } else { &args.clients };
    let uninstall = |client: &Client| match client.agent() {
        Some(agent) => agent.uninstall(),
        None => Vec::from_iter(claude_desktop::config_file().and_then(|file| file.uninstall()).transpose()),
    };
    let (mut changed, mut failures, mut removed_hooks) = (Vec::new(), Vec::new(), false);
    for outcome in clients.iter().flat_map(uninstall) {
        match outcome {
            // `changed` lists only the agents' own files.
            Ok(Changed { part: Part::SlashCommands, .. }) => {}
            Ok(Changed { part, path, .. }) => {
                removed_hooks |= part == Part::Hooks;
                changed.push(path.display().to_string());
            }
            Err(error) => failures.push(error.to_string()),
        }
    }
    if !failures.is_empty() {
        bail!("{}", failures.join("\nand: "));
    }
    common.print(json!({"removed_hooks": removed_hooks, "changed": changed}), || {
        let done = if changed.is_empty() {
            "Nothing of ours was wired up".to_owned()
        } else {
            format!("Removed our entries from {}", changed.join(", "))
        };
        format!("{done}.\nYour memories stay in {}, and the model in {}.", home.data.display(), home.models().display())
    })
}
