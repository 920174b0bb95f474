use anyhow::Result;
use claude_mem_core::capture::redact::HIDDEN;
use claude_mem_core::memory::Memory;
use claude_mem_engine::forget::Redaction;
use serde_json::json;

use crate::args::Common;
use crate::context::Context;
use crate::{output, worker};

const BYTES_BEFORE: usize = 70;

#[derive(clap::Args)]
pub struct Args {
    /// Do not ask first
    #[arg(long, short)]
    yes: bool,
}

pub fn run(args: Args, common: &Common) -> Result<()> {
    let Context { engine, .. } = Context::here(common)?;
    let mut found = engine.forget().preview_redaction()?;
    let has_secrets = !found.memories.is_empty() || found.prompts > 0;
    if !common.json {
        common.print((), || match has_secrets {
            true => {
                format!("{}This would change {}.", found.memories.iter().map(row).collect::<String>(), size(&found))
            }
            false => "Today's rules find no secret in the store.".to_owned(),
        })?;
    }
    let is_wanted = args.yes || !has_secrets || !common.json && output::confirm("Hide them for good?", false)?;
    if is_wanted {
        found = engine.forget().redact()?;
        worker::start_if_embedding_waits(&engine)?;
    }
    match () {
        () if common.json => common
            .print(json!({"memories": found.memories, "prompts": found.prompts, "changed": is_wanted}), String::new),
        () if !has_secrets => Ok(()),
        () if is_wanted => common.print((), || {
            format!("Changed {}. Backups, exports and transcripts still hold the secrets.", size(&found))
        }),
        () => common.print((), || "Nothing was changed. `claude-mem redact --yes` does it.".to_owned()),
    }
}

fn size(Redaction { memories, prompts }: &Redaction) -> String {
    format!("{} and {}", output::memories(memories.len()), output::counted(*prompts, "logged prompt", "logged prompts"))
}

/// From a little before the first secret.
fn row(memory: &Memory) -> String {
    let text = &memory.content;
    let start = text.floor_char_boundary(text.find(HIDDEN).unwrap_or(0).saturating_sub(BYTES_BEFORE));
    output::row(memory, &format!("{}{}", if start > 0 { "…" } else { "" }, &text[start..])) + "\n"
}
