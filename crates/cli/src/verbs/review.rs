use anyhow::Result;
use claude_mem_core::memory::Memory;
use claude_mem_engine::Edit;
use claude_mem_engine::forget::Target;
use serde_json::json;

use super::edit::in_editor;
use super::erasure;
use super::findings;
use crate::args::Common;
use crate::args::Seen;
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
    #[command(flatten)]
    seen: Seen,
}

pub fn run(args: Args, common: &Common) -> Result<()> {
    let context = Context::here(common)?;
    let (notes, scope) = (context.engine.notes(), &context.scope);
    let singles = [args.edit.first(), args.keep.as_ref(), args.over.as_ref(), args.no_guard.as_ref()];
    let ids: Vec<String> =
        singles.into_iter().flatten().chain(&args.accept).chain(&args.reject).chain(&args.keep_both).cloned().collect();
    if ids.is_empty() {
        return findings::present(|| notes.review_queue(scope), "Nothing waits for review.", common);
    }
    let new_text = match &args.edit[..] {
        [id] => Some(in_editor(&context, id)?),
        other => other.last().cloned(),
    };
    let mut report = String::new();
    let mut answer = || {
        context.act_on(&ids, &args.seen, || -> Result<(_, Vec<Memory>)> {
            Ok(if !args.accept.is_empty() {
                ("Accepted", notes.accept_all(scope, &ids)?)
            } else if !args.reject.is_empty() {
                (
                    "Rejected",
                    ids.iter().map(|id| notes.reject(scope, id).map(|(note, _)| note)).collect::<Result<_, _>>()?,
                )
            } else if new_text.is_some() {
                let (_, erased) = notes.edit(scope, &ids[0], Edit { content: new_text.clone(), ..Edit::default() })?;
                report = erasure::report(erased, &[]);
                ("Accepted", vec![notes.accept(scope, &ids[0])?])
            } else if args.keep.is_some() {
                ("Settled", notes.keep_over(scope, &ids[0], &ids[1])?.into())
            } else if let [one, other] = &args.keep_both[..] {
                ("Both hold", notes.keep_both(scope, [one, other])?.into())
            } else {
                ("Left without a guard", vec![notes.decline_guard(scope, &ids[0])?])
            })
        })
    };
    let (outcome, memories) = match new_text.as_deref().filter(|_| output::has_terminal()) {
        Some(new_text) => erasure::with_consent(&context, Target::OldText { id: &ids[0], new_text }, answer)?,
        None => answer()?,
    };
    common.print(json!({"memories": memories}), || format!("{outcome}:\n{}{report}", output::rows(&memories)))
}
