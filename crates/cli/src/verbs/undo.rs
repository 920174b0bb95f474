use anyhow::{Result, bail};
use claude_mem_engine::notes::Undone;
use serde_json::json;

use crate::args::Common;
use crate::context::Context;
use crate::output;

pub fn run(common: &Common) -> Result<()> {
    let context = Context::here(common)?;
    match context.engine.notes().undo(&context.scope)? {
        Undone::Nothing => {
            common.print(json!({"undone": false, "memories": []}), || "There is nothing to undo.".to_owned())
        }
        Undone::Erasure => {
            bail!(
                "the last action erased text for good, so nothing changed; the next undo goes on to the actions before it"
            )
        }
        Undone::Action(memories) => common.print(json!({"undone": true, "memories": memories}), || {
            format!("Took back the last action.\n{}", output::rows(&memories))
        }),
    }
}
