use anyhow::{Result, ensure};
use std::collections::BTreeMap;

use clap::Subcommand;
use serde_json::json;

use crate::args::Common;
use crate::context::Context;
use crate::output;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
    /// Show this folder's project and its other names (the default)
    Show,
    /// List every project that has memories
    List,
    /// Make this folder part of the project NAME; link several to share one memory
    Link {
        /// An existing project, or a new name
        name: String,
    },
    /// Undo the link; what was stored while linked stays with the linked project
    Unlink {
        /// Instead, make this alias a project of its own again
        alias: Option<String>,
    },
}

pub fn run(args: Args, common: &Common) -> Result<()> {
    let Context { engine, scope, own_name, .. } = Context::here(common)?;
    match args.action.unwrap_or(Action::Show) {
        Action::Show => {}
        Action::Link { name } => {
            ensure!(!name.trim().is_empty(), "the name is empty; give the project to link to");
            engine.projects().link(&own_name, name.trim())?;
        }
        Action::Unlink { alias: None } => {
            ensure!(
                engine.projects().unlink(&own_name)?,
                "{own_name} is not linked; `claude-mem project` shows its names"
            )
        }
        Action::Unlink { alias: Some(alias) } => {
            ensure!(engine.projects().detach(&alias)?, "{alias} is no alias; `claude-mem project` lists them")
        }
        Action::List => {
            let counts = engine.projects().counts(&scope)?;
            let named = counts.iter().filter(|(name, _)| !name.is_empty());
            let projects: Vec<_> = named.map(|(name, count)| json!({"project": name, "memories": count})).collect();
            return common.print(json!({"projects": projects}), || {
                if counts.is_empty() { "Nothing is stored yet.".into() } else { tally(&counts) }
            });
        }
    }
    let project = engine.projects().named(&own_name)?;
    let aliases = engine.projects().aliases(&project)?;
    common.print(json!({"project": project, "aliases": aliases}), || {
        output::table(
            [("project", project.clone())]
                .into_iter()
                .chain(aliases.iter().map(|alias| ("also known as", alias.clone()))),
        )
    })
}

/// Counts by project, where global memories are under the empty name.
pub fn tally(counts: &BTreeMap<String, usize>) -> String {
    let line = |(name, count): (&String, &usize)| {
        format!("{count:>7}  {}\n", if name.is_empty() { "(global)".into() } else { output::printable(name) })
    };
    counts.iter().map(line).collect()
}
