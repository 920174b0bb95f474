use anyhow::Result;
use claude_mem_core::memory::{Kind, Memory, Status};
use claude_mem_store::ListFilter;
use serde::Serialize;

use crate::args::{Common, choice};
use crate::context::Context;
use crate::output::{self, FAINT};

const SCREENFUL: usize = 50;

#[derive(clap::Args)]
pub struct Args {
    /// Only this kind; may be repeated
    #[arg(long = "kind", value_name = "KIND", value_parser = choice::<Kind>(), ignore_case = true)]
    kinds: Vec<Kind>,
    /// Only this status; may be repeated
    #[arg(long = "status", value_name = "STATUS", value_parser = choice::<Status>(), ignore_case = true, default_values = ["active", "proposed"])]
    statuses: Vec<Status>,
    /// How many to show at most. By default 50, or all with --json
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
}

#[derive(Serialize)]
struct Listing<'a> {
    memories: &'a [Memory],
}

pub fn run(args: Args, common: &Common) -> Result<()> {
    let context = Context::for_reading(common)?;
    let limit = args.limit.or((!common.json).then_some(SCREENFUL));
    let filter =
        ListFilter { kinds: args.kinds, statuses: args.statuses, limit: limit.map(|limit| limit.saturating_add(1)) };
    let mut memories = context.engine.lookup().list(&context.scope, &filter)?;
    let has_more = limit.is_some_and(|limit| memories.len() > limit);
    memories.truncate(limit.unwrap_or(usize::MAX));
    common.print(Listing { memories: &memories }, || match (memories.is_empty(), has_more) {
        (_, true) => format!("{}{FAINT}There are more; raise --limit to see them.{FAINT:#}", output::rows(&memories)),
        (true, _) => {
            format!("No such memories in {}. Store one with `claude-mem remember TEXT`.", context.scope.project)
        }
        (false, _) => output::rows(&memories),
    })
}
