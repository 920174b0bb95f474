use anyhow::{Context as _, Result, ensure};
use claude_mem_core::memory::{Confidence, Kind, Memory};
use claude_mem_engine::Change;
use serde_json::json;

use crate::args::{Common, choice};
use crate::context::Context;
use crate::output;

#[derive(clap::Args)]
pub struct Args {
    /// As `list` and `search` show it
    id: String,
    /// The new text; with no change given, your editor opens
    text: Option<String>,
    /// The new text, as a flag
    #[arg(long, conflicts_with = "text", value_name = "TEXT")]
    content: Option<String>,
    /// The new kind
    #[arg(long, value_parser = choice::<Kind>(), ignore_case = true)]
    kind: Option<Kind>,
    /// The new labels, in place of the old; may be repeated, and '' leaves none
    #[arg(long = "tag", value_name = "TAG")]
    tags: Option<Vec<String>>,
    /// The new topic; '' leaves none
    #[arg(long)]
    topic: Option<String>,
    /// From 0 to 1
    #[arg(long)]
    importance: Option<f64>,
    /// A low one has it recalled as unconfirmed
    #[arg(long, value_parser = choice::<Confidence>(), ignore_case = true)]
    confidence: Option<Confidence>,
}

pub fn run(args: Args, common: &Common) -> Result<()> {
    let context = Context::here(common)?;
    let Args { id, text, content, kind, tags, topic, importance, confidence } = args;
    let mut change = Change { content: text.or(content), kind, tags, topic, importance, confidence };
    if change == Change::default() {
        let current = context.engine.get(&context.scope, &id)?.content;
        ensure!(
            output::has_terminal(),
            "there is nothing to change; give the new text or a flag, as `claude-mem edit --help` shows"
        );
        let edited = dialoguer::Editor::default()
            .edit(&current)
            .context("cannot run your editor; set EDITOR, or give the new text")?;
        change.content = Some(edited.context("the text was not saved, so nothing changed")?);
    }
    print("Changed", &context.engine.edit(&context.scope, &id, change)?, common)
}

pub fn archive(id: &str, common: &Common) -> Result<()> {
    let context = Context::here(common)?;
    print("Archived; `claude-mem restore` brings it back", &context.engine.archive(&context.scope, id)?, common)
}

pub fn restore(id: &str, common: &Common) -> Result<()> {
    let context = Context::here(common)?;
    print("Restored", &context.engine.restore(&context.scope, id)?, common)
}

fn print(what_happened: &str, memory: &Memory, common: &Common) -> Result<()> {
    common.print(json!({"memory": memory}), || format!("{what_happened}:\n{}", output::rows([memory])))
}
