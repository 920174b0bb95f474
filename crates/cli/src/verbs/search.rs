use anyhow::Result;
use serde_json::json;

use crate::args::Common;
use crate::context::Context;
use crate::output::{self, FAINT};

#[derive(clap::Args)]
pub struct Args {
    /// Words or a question, in any language
    #[arg(required = true)]
    query: Vec<String>,
    /// How many to show at most
    #[arg(long, default_value_t = 10, value_name = "N")]
    limit: u32,
}

pub fn run(args: Args, common: &Common) -> Result<()> {
    let context = Context::here(common)?;
    let found = context.engine.recall().search(&context.scope, &args.query.join(" "), args.limit as usize)?;
    context.mind_vectors()?;
    common.print(json!({"memories": found}), || match found.is_empty() {
        true => format!("Nothing was found in {}.", context.scope.project),
        false => found
            .iter()
            .map(|one| format!("{FAINT}{:>5.1}{FAINT:#}  {}\n", one.score, output::row(&one.memory, &one.excerpt)))
            .collect(),
    })
}
