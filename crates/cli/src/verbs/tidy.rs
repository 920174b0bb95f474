use anyhow::Result;
use serde_json::json;

use crate::args::Common;
use crate::context::Context;
use crate::output;

#[derive(clap::Args)]
pub struct Args {
    /// Show what would be erased, and erase nothing
    #[arg(long)]
    dry_run: bool,
    /// In every project
    #[arg(long)]
    all: bool,
}

pub fn run(args: Args, common: &Common) -> Result<()> {
    let context = Context::here(common)?;
    let memories = context.engine.forget().tidy(&context.scope, args.all, args.dry_run)?;
    let ids: Vec<&String> = memories.iter().map(|memory| &memory.id).collect();
    common.print(json!({"forgotten": ids, "dry_run": args.dry_run}), || match memories.len() {
        0 => "There is nothing to tidy.".to_owned(),
        count if args.dry_run => format!("{}This would erase {}.", output::rows(&memories), output::memories(count)),
        count => format!("Erased {}.", output::memories(count)),
    })
}
