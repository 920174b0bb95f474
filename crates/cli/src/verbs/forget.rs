use anyhow::{Result, ensure};
use serde_json::json;

use crate::args::Common;
use crate::context::Context;
use crate::output;

#[derive(clap::Args)]
pub struct Args {
    /// As `list` and `search` show them
    #[arg(value_name = "ID", required_unless_present_any = ["about", "undo"], conflicts_with = "about")]
    ids: Vec<String>,
    /// Every memory that holds all the content words of this text
    #[arg(long, value_name = "TEXT")]
    about: Option<String>,
    /// Bring back what the latest "forget about …" in a prompt took, or just these; this works for a day
    #[arg(long, conflicts_with = "about")]
    undo: bool,
    /// Do not ask first
    #[arg(long, short)]
    yes: bool,
}

pub fn run(args: Args, common: &Common) -> Result<()> {
    let context = Context::here(common)?;
    if args.undo {
        let restored = context.engine.forget().undo(&context.scope, &args.ids)?;
        return common.print(json!({"memories": restored}), || match restored.is_empty() {
            true => {
                "There is nothing to undo. Only a request in a prompt can be undone, and only for a day.".to_owned()
            }
            false => format!("Brought back:\n{}", output::rows(&restored)),
        });
    }
    let mut ids = args.ids;
    if let Some(subject) = &args.about {
        let matches = context.engine.forget().matching(&context.scope, subject)?;
        if !matches.is_empty() && !args.yes {
            output::note(output::rows(&matches).trim_end());
            let is_confirmed = output::confirm(&format!("Erase {} for good?", output::memories(matches.len())), false)?;
            ensure!(is_confirmed, "nothing was erased; add --yes to erase what is listed above");
        }
        ids = matches.into_iter().map(|memory| memory.id).collect();
    }
    if ids.iter().any(|id| context.engine.team().sharing_of(&context.scope, id).is_ok_and(|sharing| sharing.is_some()))
    {
        output::note(
            "A shared note is also erased on the server at the next sync, if you first shared it or are an admin.",
        );
    }
    let forgotten = context.engine.forget().erase_ids(&context.scope, &ids)?;
    common.print(json!({"forgotten": forgotten}), || match forgotten.len() {
        0 => "No memory holds all of those words. `claude-mem search` finds similar ones.".to_owned(),
        count => {
            let copies = if count > ids.len() { ", counting each one that held the same words" } else { "" };
            format!("Erased {}{copies}. Claude Code's own transcripts are not ours to erase.", output::memories(count))
        }
    })
}
