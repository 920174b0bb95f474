use anyhow::{Result, bail};
use clap::ValueEnum;
use serde_json::json;

use crate::args::Common;
use crate::home::Home;
use crate::setup::{self, Client, ClientFile};

#[derive(clap::Args)]
pub struct Args {
    /// Only from this agent; may be repeated
    #[arg(long = "client", value_name = "CLIENT", ignore_case = true)]
    clients: Vec<Client>,
}

/// A file that cannot be changed does not hold up the others.
pub fn run(args: Args, common: &Common) -> Result<()> {
    let (home, launch) = (Home::locate()?, Client::ClaudeCode.launch(common)?);
    let clients = if args.clients.is_empty() { Client::value_variants() } else { &args.clients };
    let (mut changed, mut failures) = (Vec::new(), Vec::new());
    let mut unwire = |file: Result<ClientFile>| {
        let path = file.and_then(|file| Ok(file.unwire(&launch)?.then(|| file.path.display().to_string())));
        path.map_err(|error| failures.push(format!("{error:#}")))
            .ok()
            .flatten()
            .map(|path| changed.push(path))
            .is_some()
    };
    let removed_hooks = clients.contains(&Client::ClaudeCode) && unwire(setup::claude_settings());
    for client in clients {
        unwire(client.servers());
    }
    if clients.contains(&Client::ClaudeCode) {
        setup::commands::remove()?;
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
