use anyhow::{Result, ensure};
use claude_mem_engine::notes::Tag;
use serde_json::json;

use crate::args::Common;
use crate::context::Context;
use crate::output;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Show the tags, and how often each is used (the default)
    List,
    /// Put tags on the list
    Add {
        /// The new tags
        #[arg(required = true, value_name = "TAG")]
        tags: Vec<String>,
    },
    /// Give a tag another name, on every memory too
    Rename {
        /// Its present name
        old: String,
        /// Its new name
        new: String,
    },
    /// Fold tags into the last one named
    Merge {
        /// The tags that go
        #[arg(required = true, value_name = "TAG")]
        tags: Vec<String>,
        /// The tag that takes their place
        into: String,
    },
    /// Take tags off the list, and off every memory
    Remove {
        /// As `tag list` shows them
        #[arg(required = true, value_name = "TAG")]
        tags: Vec<String>,
    },
}

pub fn run(args: Args, common: &Common) -> Result<()> {
    let Context { engine, scope, .. } = Context::here(common)?;
    let change = match args.action.unwrap_or(Action::List) {
        Action::List => None,
        Action::Add { tags } => Some((Vec::new(), tags)),
        Action::Rename { old, new } => Some((vec![old], vec![new])),
        Action::Merge { tags, into } => Some((tags, vec![into])),
        Action::Remove { tags } => Some((tags, Vec::new())),
    };
    let is_named = |tag: &String| !tag.trim().trim_start_matches('#').is_empty();
    ensure!(change.iter().all(|(old, new)| old.iter().chain(new).all(is_named)), "a tag cannot be empty; give a word");
    let changed = change.map(|(old, new)| engine.notes().replace_tags(&scope, &old, &new)).transpose()?;
    let tags = engine.notes().tags(&scope)?;
    let line = |Tag { name, uses, listed }: &Tag| {
        format!("{uses:>6}  {}{}\n", output::printable(name), if *listed { "" } else { " (not on the list)" })
    };
    common.print(json!({"tags": tags}), || match changed {
        Some(0) => "The list is changed.".to_owned(),
        Some(count) => format!("The list is changed, and so are the tags of {}.", output::memories(count)),
        None => tags.iter().map(line).collect(),
    })
}
