use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use super::setup::first_rules;
use crate::args::Common;
use crate::context::Context;
use crate::output::{self, counted};

#[derive(clap::Args)]
pub struct Args {
    /// Add the rules to a marked section of this file, such as CLAUDE.md or AGENTS.md
    #[arg(long, value_name = "FILE")]
    write: Option<PathBuf>,
    /// The notes to write; with none, all of this project's confirmed rules
    #[arg(value_name = "ID", requires = "write")]
    ids: Vec<String>,
    /// Offer the rules that you repeated most in past conversations
    #[arg(long, conflicts_with = "write")]
    suggest: bool,
}

pub fn run(args: Args, common: &Common) -> Result<()> {
    let context = Context::here(common)?;
    let Context { engine, scope, .. } = &context;
    if let Some(path) = args.write {
        let added = engine.rules().write(scope, &args.ids, &path)?;
        common.print(json!({"added": added}), || match added {
            0 => format!("There was nothing to add to {}. `claude-mem rules` gives ids to name.", path.display()),
            _ => format!("Added {} to {}. Commit it to share them.", counted(added, "rule", "rules"), path.display()),
        })
    } else if args.suggest && common.json {
        common.print(json!({"suggestions": first_rules::find(&context)?}), String::new)
    } else if args.suggest {
        if !first_rules::offer(&context, output::has_terminal())? {
            output::note("No further rule stands out in the conversations that are stored.");
        }
        Ok(())
    } else {
        let rules = engine.rules().in_force(scope)?;
        common.print(json!({"memories": rules}), || match rules.is_empty() {
            true => "There are no rules yet. Tell Claude one, or run `claude-mem rules --suggest`.".to_owned(),
            false => output::rows(&rules),
        })
    }
}
