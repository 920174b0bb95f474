use anyhow::Result;
use claude_mem_engine::recall::{Found, Recall};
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
    /// Look in all of your projects
    #[arg(long)]
    all_projects: bool,
}

pub fn run(args: Args, common: &Common) -> Result<()> {
    let context = Context::for_reading(common)?;
    let search = if args.all_projects { Recall::search_all_projects } else { Recall::search };
    let found = search(&context.engine.recall(), &context.scope, &args.query.join(" "), args.limit as usize)?;
    let text = |Found { memory, excerpt, .. }: &Found| match memory.project.as_ref().filter(|_| args.all_projects) {
        Some(project) => format!("[{project}] {excerpt}"),
        None => excerpt.clone(),
    };
    context.mind_vectors()?;
    common.print(json!({"memories": found}), || match found.is_empty() {
        true => {
            format!("Nothing was found in {}.", if args.all_projects { "any project" } else { &context.scope.project })
        }
        false => found
            .iter()
            .map(|one| format!("{FAINT}{:>5.1}{FAINT:#}  {}\n", one.score, output::row(&one.memory, &text(one))))
            .collect(),
    })
}
