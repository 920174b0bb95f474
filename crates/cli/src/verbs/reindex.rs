use std::time::Duration;

use anyhow::Result;
use claude_mem_engine::Engine;
use indicatif::HumanDuration;
use serde_json::json;

use crate::args::Common;
use crate::context::Context;
use crate::{output, worker};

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

/// `None` if every memory has its vector.
pub fn progress(engine: &Engine) -> Result<Option<String>> {
    let waiting = engine.embedding().pending_count()?;
    if waiting == 0 {
        return Ok(None);
    }
    let total = engine.embedding().total_count()?;
    let outlook = match engine.embedding().seconds_left()? {
        _ if engine.embedder().check().is_err() => "they need the model".to_owned(),
        Some(seconds) => format!("about {} left", HumanDuration(Duration::from_secs(seconds))),
        None => "they follow in the background".to_owned(),
    };
    Ok(Some(format!("{}, and {}% are done; {outlook}", output::memories(waiting), 100 * (total - waiting) / total)))
}

/// Words can be searched already, so nobody need wait for the vectors.
pub fn embed_in_background(Context { engine, scope, .. }: &Context) -> Result<()> {
    let waiting = engine.embedding().pending_count()?;
    if waiting > 0 && engine.embedder().check().is_ok() {
        engine.embedding().put_first(scope)?;
        worker::start_if_embedding_waits(engine)?;
        output::note(format!(
            "Words can be searched now. The vectors of {} follow in the background; `claude-mem stats` shows how far they are.",
            output::memories(waiting)
        ));
    }
    Ok(())
}
