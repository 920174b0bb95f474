use anyhow::Result;
use claude_mem_core::recall::block::Block;

use crate::args::Common;
use crate::context::{Context, current_folder};
use crate::output;

#[derive(clap::Args)]
pub struct Args {
    /// The prompt
    #[arg(required = true)]
    query: Vec<String>,
}

pub fn run(args: Args, common: &Common) -> Result<()> {
    let context = Context::for_reading(common)?;
    let block = context.engine.recall().for_prompt(&context.scope, &args.query.join(" "))?;
    context.mind_vectors()?;
    print(&block, "No memory bears on that prompt. `claude-mem why` tells how near the best came.", common)
}

pub fn brief(common: &Common) -> Result<()> {
    let context = Context::for_reading(common)?;
    let block = context.engine.recall().brief_in(
        &context.scope,
        context.branch.as_deref(),
        claude_mem_agents::DEFAULT,
        &current_folder()?,
    )?;
    print(&block, "The brief is empty. Add a rule with `claude-mem remember --kind constraint TEXT`.", common)
}

/// Stdout holds the block and nothing else, so that it can be piped into a prompt.
fn print(block: &Block, if_empty: &str, common: &Common) -> Result<()> {
    if block.text.is_empty() && !common.json {
        output::note(if_empty);
        return Ok(());
    }
    common.print(block, || block.text.clone())
}
