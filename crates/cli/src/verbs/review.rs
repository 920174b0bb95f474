use anyhow::Result;
use claude_mem_core::memory::Memory;
use claude_mem_engine::Edit;
use serde_json::json;

use super::edit::in_editor;
use super::findings;
use crate::args::Common;
use crate::context::Context;
use crate::output;

/// With no flag it walks through the queue, or lists it if there is no terminal.
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("answer").args(["accept", "reject", "edit", "keep", "keep_both", "no_guard"]))]
pub struct Args {
    /// Make these proposals active, or confirm that these notes still hold
    #[arg(long, value_name = "ID", num_args = 1..)]
    accept: Vec<String>,
    /// Archive these notes, and bring back what they replaced; they are not proposed again
    #[arg(long, value_name = "ID", num_args = 1..)]
    reject: Vec<String>,
    /// Accept a proposal in other words; with no text, your editor opens
    #[arg(long, value_names = ["ID", "TEXT"], num_args = 1..=2, action = clap::ArgAction::Set)]
    edit: Vec<String>,
    /// Settle a clash for this note
    #[arg(long, value_name = "ID", requires = "over")]
    keep: Option<String>,
    /// The note that --keep archives
    #[arg(long, value_name = "ID", requires = "keep")]
    over: Option<String>,
    /// Settle a clash by saying that both notes hold
    #[arg(long, value_name = "ID", num_args = 2, action = clap::ArgAction::Set)]
    keep_both: Vec<String>,
    /// Stop suggesting a guard for this constraint
    #[arg(long, value_name = "ID")]
    no_guard: Option<String>,
}

pub fn run(args: Args, common: &Common) -> Result<()> {
    let context = Context::here(common)?;
    let Context { engine, scope, .. } = &context;
    // An unknown id fails before any other is acted on.
    args.accept.iter().chain(&args.reject).try_for_each(|id| engine.lookup().get(scope, id).map(drop))?;
    let (outcome, memories): (_, Vec<Memory>) = if !args.accept.is_empty() {
        ("Accepted", args.accept.iter().map(|id| engine.notes().accept(scope, id)).collect::<Result<_, _>>()?)
    } else if !args.reject.is_empty() {
        (
            "Rejected",
            args.reject
                .iter()
                .map(|id| engine.notes().reject(scope, id).map(|(note, _)| note))
                .collect::<Result<_, _>>()?,
        )
    } else if let [id, text @ ..] = &args.edit[..] {
        let content = Some(text.first().cloned().map_or_else(|| in_editor(&context, id), Ok)?);
        engine.notes().edit(scope, id, Edit { content, ..Edit::default() })?;
        ("Accepted", vec![engine.notes().accept(scope, id)?])
    } else if let Some((winner, loser)) = args.keep.zip(args.over) {
        ("Settled", engine.notes().keep_over(scope, &winner, &loser)?.into())
    } else if let [one, other] = &args.keep_both[..] {
        ("Both hold", engine.notes().keep_both(scope, [one, other])?.into())
    } else if let Some(id) = &args.no_guard {
        ("Left without a guard", vec![engine.notes().decline_guard(scope, id)?])
    } else {
        return findings::present(|| engine.notes().review_queue(scope), "Nothing waits for review.", common);
    };
    common.print(json!({"memories": memories}), || format!("{outcome}:\n{}", output::rows(&memories)))
}
