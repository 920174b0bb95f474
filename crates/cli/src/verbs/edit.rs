use std::slice::from_ref;

use anyhow::{Context as _, Result, ensure};
use claude_mem_core::memory::{Confidence, Kind, Memory};
use claude_mem_engine::Edit;
use claude_mem_engine::forget::Target;
use serde_json::json;

use super::erasure;
use crate::args::Seen;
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
    /// The paths that it guards, in place of the old; may be repeated, and '' leaves none
    #[arg(long = "guard-path", value_name = "PATTERN")]
    guard_paths: Option<Vec<String>>,
    /// The commands that it guards, in the same way
    #[arg(long = "guard-command", value_name = "PATTERN")]
    guard_commands: Option<Vec<String>>,
    /// Do not ask before the old words are erased from other memories
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    seen: Seen,
}

#[derive(clap::Args)]
pub struct One {
    /// As `list` and `search` show it
    id: String,
    #[command(flatten)]
    seen: Seen,
}

pub fn run(args: Args, common: &Common) -> Result<()> {
    let context = Context::here(common)?;
    let Args { id, text, content, kind, tags, topic, importance, confidence, guard_paths, guard_commands, yes, seen } =
        args;
    let mut edit = Edit {
        content: text.or(content),
        kind,
        tags,
        topic,
        importance,
        confidence,
        guard_paths,
        guard_commands,
        metadata: None,
    };
    if edit == Edit::default() {
        edit.content = Some(in_editor(&context, &id)?);
    }
    let (has_new_tags, old) = (edit.tags.is_some(), context.engine.lookup().get(&context.scope, &id)?);
    let has_new_guards = edit.guard_paths.is_some() || edit.guard_commands.is_some();
    let new_text = edit.content.clone().filter(|text| text.trim() != old.content);
    let change =
        || context.act_on(from_ref(&id), &seen, || Ok(context.engine.notes().edit(&context.scope, &id, edit)?));
    let (memory, erasure) = match new_text.as_deref().filter(|_| !yes && output::has_terminal()) {
        Some(new_text) => erasure::with_consent(&context, Target::OldText { id: &id, new_text }, change)?,
        None => change()?,
    };
    if new_text.is_some() && memory.has_guards() && !has_new_guards {
        let guards = [&memory.guard_paths[..], &memory.guard_commands].concat().join(", ");
        let when = if memory.guard_paths == old.guard_paths { "still" } else { "now" };
        output::warning(format!("it {when} guards {guards}; --guard-path and --guard-command change that"));
    }
    context.warn_of_unknown_tags(if has_new_tags { &memory.tags } else { &[] })?;
    let json = erasure::with_ids(json!({"memory": memory}), &erasure);
    common.print(json, || format!("Changed:\n{}{}", output::rows([&memory]), erasure::report(erasure, &[])))
}

pub fn in_editor(context: &Context, id: &str) -> Result<String> {
    let current = context.engine.lookup().get(&context.scope, id)?.content;
    ensure!(output::has_terminal(), "there is nothing to change; give the new text or a flag, as --help shows");
    let edited = dialoguer::Editor::default()
        .edit(&current)
        .context("cannot run your editor; set EDITOR, or give the new text")?;
    edited.context("the text was not saved, so nothing changed")
}

pub fn archive(One { id, seen }: One, common: &Common) -> Result<()> {
    let context = Context::here(common)?;
    let memory = context.act_on(from_ref(&id), &seen, || Ok(context.engine.notes().archive(&context.scope, &id)?))?;
    print("Archived; `claude-mem restore` brings it back", &memory, common)
}

pub fn restore(One { id, seen }: One, common: &Common) -> Result<()> {
    let context = Context::here(common)?;
    let memory = context.act_on(from_ref(&id), &seen, || Ok(context.engine.notes().restore(&context.scope, &id)?))?;
    print("Restored", &memory, common)
}

fn print(what_happened: &str, memory: &Memory, common: &Common) -> Result<()> {
    common.print(json!({"memory": memory}), || format!("{what_happened}:\n{}", output::rows([memory])))
}
