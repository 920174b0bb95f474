use anyhow::Result;
use claude_mem_core::memory::Kind;
use claude_mem_engine::{Note, Outcome};
use serde_json::json;

use crate::args::{Common, choice};
use crate::context::Context;
use crate::output;

#[derive(clap::Args)]
pub struct Args {
    /// A whole sentence, in any language
    #[arg(required = true)]
    text: Vec<String>,
    /// What sort of note it is; inferred from the wording if not given
    #[arg(long, value_parser = choice::<Kind>(), ignore_case = true)]
    kind: Option<Kind>,
    /// A label; may be repeated
    #[arg(long = "tag", value_name = "TAG")]
    tags: Vec<String>,
    /// Replace the earlier note of this topic
    #[arg(long)]
    topic: Option<String>,
    /// Archive this memory in favour of the new one
    #[arg(long, value_name = "ID")]
    replaces: Option<String>,
    /// Have it recalled as unconfirmed
    #[arg(long)]
    unsure: bool,
    /// Let every project see it
    #[arg(long)]
    global: bool,
}

pub fn run(args: Args, common: &Common) -> Result<()> {
    let context = Context::here(common)?;
    let Args { text, kind, tags, topic, replaces, unsure: is_unsure, global: is_global } = args;
    let note = Note {
        text: text.join(" "),
        kind,
        tags,
        topic,
        replaces,
        is_unsure,
        is_global,
        branch: context.branch.clone(),
    };
    let remembered = context.engine.remember(&context.scope, note)?;
    if let Err(error) = context.engine.embedder().encoder() {
        output::warning(format!("the note can be found by its words alone, because {error}"));
    }
    common.print(json!({"memory": remembered.memory, "outcome": remembered.outcome, "clashes": []}), || {
        let row = output::rows([&remembered.memory]);
        match remembered.outcome {
            Outcome::Added => format!("Remembered:\n{row}"),
            Outcome::Reinforced => format!("Known already, and now reinforced:\n{row}"),
            Outcome::Replaced => format!("Remembered:\n{row}It replaces:\n{}", output::rows(&remembered.replaced)),
        }
    })
}
