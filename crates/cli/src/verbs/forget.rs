use anyhow::{Context as _, Result, ensure};
use claude_mem_core::memory::Memory;
use claude_mem_core::text::words::{is_identifier, terms};
use claude_mem_engine::forget::{Erasure, Target};
use serde_json::json;

use super::erasure;
use crate::args::Common;
use crate::args::Seen;
use crate::context::Context;
use crate::output;

const MAX_VALUES_CHECKED: usize = 5;

#[derive(clap::Args)]
pub struct Args {
    /// As `list` and `search` show them
    #[arg(value_name = "ID", required_unless_present_any = ["about", "undo", "all"], conflicts_with = "about")]
    ids: Vec<String>,
    /// Every memory that holds all the content words of this text
    #[arg(long, value_name = "TEXT")]
    about: Option<String>,
    /// Bring back what the latest "forget about …" in a prompt took, or just these; this works for a day
    #[arg(long, conflicts_with = "about")]
    undo: bool,
    /// All of the user that --user names: in every project, unless --project names one
    #[arg(long, conflicts_with_all = ["about", "undo", "ids"])]
    all: bool,
    /// Do not ask first
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    seen: Seen,
}

pub fn run(args: Args, common: &Common) -> Result<()> {
    let context = Context::here(common)?;
    if args.all {
        return forget_user(&context, args.yes, common);
    } else if args.undo {
        let restored = context.engine.forget().undo(&context.scope, &args.ids)?;
        return common.print(json!({"memories": restored}), || match restored.is_empty() {
            true => {
                "There is nothing to undo. Only a request in a prompt can be undone, and only for a day.".to_owned()
            }
            false => format!("Brought back:\n{}", output::rows(&restored)),
        });
    }
    let Context { engine, scope, .. } = &context;
    let target = args.about.as_deref().map_or(Target::Ids(&args.ids), Target::Subject);
    let erase = || {
        context.act_on(&args.ids, &args.seen, || {
            let is_shared = |memory: &Memory| engine.team().sharing_of(scope, &memory.id).is_ok_and(|how| how.is_some());
            if engine.team().status(scope)?.is_some() && engine.forget().preview(scope, target)?.erased.iter().any(is_shared) {
                output::note("A shared note is also erased on the server at the next sync, if you first shared it or are an admin.");
            }
            Ok(engine.forget().erase_target(scope, target)?)
        })
    };
    let asks = !args.yes && (args.about.is_some() || output::has_terminal());
    let erasure = if asks { erasure::with_consent(&context, target, erase) } else { erase() }?;
    let json = erasure::with_ids(json!({"forgotten": []}), &erasure);
    common.print(json, || match erasure.erased.len() {
        0 => "No memory holds all of those words. `claude-mem search` finds similar ones.".to_owned(),
        count => {
            let named = if args.about.is_some() {
                erasure.erased.iter().map(|memory| memory.id.clone()).collect()
            } else {
                args.ids.clone()
            };
            let summary =
                format!("Erased {}. Claude Code's own transcripts are not ours to erase.", output::memories(count));
            let left = values_left(&context, &erasure);
            format!("{summary}\n{}{left}", erasure::report(erasure, &named))
        }
    })
}

fn forget_user(
    Context { engine, scope, is_project_chosen, .. }: &Context,
    has_consent: bool,
    common: &Common,
) -> Result<()> {
    let user = scope.user.as_deref().context("--all erases one of a program's users; name them with --user")?;
    let (project, name) = (is_project_chosen.then_some(scope.project.as_str()), output::printable(user));
    let memories = engine.forget().memories_of_user(user, project)?;
    if !has_consent && !memories.is_empty() {
        output::note(output::rows(&memories).trim_end());
        let question = format!("Erase {} of {name} for good?", output::memories(memories.len()));
        ensure!(output::confirm(&question, false)?, "nothing was erased; add --yes to erase what is listed above");
    }
    let erased = engine.forget().erase_user(user, project)?;
    common.print(json!({"forgotten": Vec::from_iter(erased.iter().map(|memory| &memory.id))}), || match erased.len() {
        0 => format!("{name} has no memories."),
        count => format!("Erased {}, and all else that was kept of {name}.", output::memories(count)),
    })
}

/// A number or a name of an erased note may also stand in a command, or in an answer that does not say what it is.
fn values_left(context: &Context, erasure: &Erasure) -> String {
    let notes = erasure.erased.iter().filter(|memory| memory.kind.is_note());
    let is_value =
        |term: &String| is_identifier(term) || term.len() >= 4 && term.bytes().all(|digit| digit.is_ascii_digit());
    let hint = |value: String| {
        let count = context.engine.forget().preview(&context.scope, Target::Subject(&value)).ok()?.erased.len();
        let command = output::command(&["forget", "--about", &value]);
        (count > 0).then(|| format!("“{value}” is still in {}; `{command}` shows them.\n", output::memories(count)))
    };
    notes.flat_map(|note| terms(&note.content)).filter(is_value).take(MAX_VALUES_CHECKED).filter_map(hint).collect()
}
