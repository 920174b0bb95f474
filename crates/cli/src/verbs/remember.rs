use anyhow::Result;
use claude_mem_core::memory::Kind;
use claude_mem_engine::notes::{Note, Outcome, Remembered};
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
    /// Have Claude Code ask before it edits a matching path, such as 'src/legacy/**'; may be repeated
    #[arg(long = "guard-path", value_name = "PATTERN")]
    guard_paths: Vec<String>,
    /// Have Claude Code ask before it runs a matching command, such as 'git push --force*'; may be repeated
    #[arg(long = "guard-command", value_name = "PATTERN")]
    guard_commands: Vec<String>,
}

pub fn run(args: Args, common: &Common) -> Result<()> {
    let context = Context::here(common)?;
    let Args { text, kind, tags, topic, replaces, unsure: is_unsure, global: is_global, guard_paths, guard_commands } =
        args;
    let note = Note {
        text: text.join(" "),
        kind,
        tags,
        topic,
        replaces,
        is_unsure,
        is_global,
        branch: context.branch.clone(),
        guard_paths,
        guard_commands,
        ..Note::default()
    };
    let remembered = context.engine.notes().remember(&context.scope, note)?;
    if let Err(error) = context.engine.embedder().check() {
        output::warning(format!("the note can be found by its words alone, because {error}"));
    }
    let Remembered { memory, outcome, replaced, clashes, .. } = remembered;
    context.warn_of_unknown_tags(&memory.tags)?;
    for old in replaced.iter().filter(|old| old.has_guards() && !memory.has_guards()) {
        output::warning(format!(
            "the guards of {} end with it; `claude-mem edit {}` can set new ones",
            old.id, memory.id
        ));
    }
    let clashing_ids: Vec<&String> = clashes.iter().map(|older| &older.id).collect();
    common.print(json!({"memory": memory, "outcome": outcome, "clashes": clashing_ids}), || {
        let opening = if outcome == Outcome::Reinforced { "Known already, and now reinforced:" } else { "Remembered:" };
        let sections = [
            (opening, std::slice::from_ref(&memory)),
            ("It replaces:", &replaced),
            ("It may contradict this, which counts as possibly outdated until you run `claude-mem review`:", &clashes),
        ];
        sections
            .iter()
            .filter(|(_, notes)| !notes.is_empty())
            .map(|(title, notes)| format!("{title}\n{}", output::rows(*notes)))
            .collect()
    })
}
