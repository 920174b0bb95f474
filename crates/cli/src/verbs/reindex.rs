use anyhow::Result;
use claude_mem_engine::vault::{Rescued, Vault};
use claude_mem_engine::{Engine, Error};
use serde_json::json;

use crate::args::Common;
use crate::context::Context;
use crate::home::Home;
use crate::output;

pub fn run(common: &Common) -> Result<()> {
    let context = Context::here(common)?;
    let count = context.engine.reindex()?;
    embed_with_progress(&context.engine)?;
    common.print(json!({"reindexed": count}), || format!("Reindexed {}.", output::memories(count)))
}

/// Says what it did.
pub fn repair(home: &Home) -> Result<String> {
    let reindex_if_sound =
        |engine: Engine| if engine.faults()?.is_empty() { engine.reindex().map(Some) } else { Ok(None) };
    let done = match Engine::open(home.options()?).and_then(reindex_if_sound) {
        Ok(Some(count)) => format!("the store was sound; rebuilt the indexes of {}", output::memories(count)),
        Ok(None) | Err(Error::Damaged(_) | Error::WrongKey | Error::Store(_) | Error::Unverified(_)) => {
            let Rescued { memories, original } = Vault::lock(&home.data)?.rescue()?;
            format!(
                "rescued {}, and others may be lost, so compare a backup; the damaged file is {}",
                output::memories(memories),
                original.display()
            )
        }
        Err(error) => return Err(error.into()),
    };
    embed_with_progress(&Engine::open(home.options()?)?).map(|()| done)
}

pub fn embed_with_progress(engine: &Engine) -> Result<()> {
    if let Err(error) = engine.embedder().encoder() {
        output::warning(format!("memories can be found by their words alone, because {error}"));
        return Ok(());
    }
    let bar = output::progress_bar("Embedding (safe to interrupt)", "{pos}/{len} memories", 0);
    Ok(engine.embed_waiting(&mut |done, total| {
        bar.set_length(total as u64);
        bar.set_position(done as u64);
    })?)
}
