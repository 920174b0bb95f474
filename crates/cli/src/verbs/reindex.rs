use anyhow::Result;
use claude_mem_engine::Engine;
use serde_json::json;

use crate::args::Common;
use crate::context::Context;
use crate::output;

pub fn run(common: &Common) -> Result<()> {
    let context = Context::here(common)?;
    let count = context.engine.maintenance().reindex()?;
    embed_with_progress(&context.engine)?;
    common.print(json!({"reindexed": count}), || format!("Reindexed {}.", output::memories(count)))
}

pub fn embed_with_progress(engine: &Engine) -> Result<()> {
    if let Err(error) = engine.embedder().check() {
        output::warning(format!("memories can be found by their words alone, because {error}"));
        return Ok(());
    }
    let bar = output::progress_bar("Embedding (safe to interrupt)", "{pos}/{len} memories", 0);
    Ok(engine.embedding().embed_pending(&mut |done, total| {
        bar.set_length(total as u64);
        bar.set_position(done as u64);
    })?)
}
