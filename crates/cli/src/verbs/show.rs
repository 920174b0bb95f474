use anyhow::Result;
use claude_mem_core::capture::exchange::credited;
use claude_mem_core::memory::version;
use claude_mem_engine::notes::PastChange;
use serde_json::json;

use crate::args::Common;
use crate::context::Context;
use crate::output::{self, local_time};

#[derive(clap::Args)]
pub struct Args {
    /// As `list` and `search` show it
    pub id: String,
}

pub fn run(args: Args, common: &Common) -> Result<()> {
    let context = Context::for_reading(common)?;
    let memory = context.engine.lookup().get(&context.scope, &args.id)?;
    let history = context.engine.lookup().history(&context.scope, &args.id)?;
    let sharing = context.engine.team().sharing_of(&context.scope, &args.id)?;
    let (version, changes) = (version(&memory), context.engine.notes().past_changes(&context.scope, &args.id)?);
    common.print(json!({"memory": memory, "version": version, "history": history, "changes": changes}), || {
        let joined = |items: &[String]| (!items.is_empty()).then(|| items.join(", "));
        let fields = [
            ("id", Some(memory.id.clone())),
            (
                "kind",
                Some(format!(
                    "{}, {}, {} confidence, importance {}",
                    memory.kind, memory.status, memory.confidence, memory.importance
                )),
            ),
            ("project", memory.project.clone().or(Some("every project".into()))),
            ("user", memory.user.clone()),
            ("role", memory.role.clone()),
            ("tags", joined(&memory.tags)),
            ("topic", memory.topic.clone()),
            ("branch", memory.branch.clone()),
            ("edited files", joined(&memory.paths)),
            ("guarded paths", joined(&memory.guard_paths)),
            ("guarded calls", joined(&memory.guard_commands)),
            ("your words", memory.quote.clone()),
            ("source", Some(memory.source.clone())),
            ("shared", sharing.map(str::to_owned)),
            ("conversation", memory.conversation.clone()),
            ("speaker", memory.speaker.clone()),
            ("ref", memory.reference.clone()),
            ("created", Some(local_time(memory.created_at))),
            ("updated", (memory.updated_at != memory.created_at).then(|| local_time(memory.updated_at))),
            ("replaced by", memory.replaced_by.clone()),
            ("would replace", memory.replaces.clone()),
            ("cites", joined(&memory.cites)),
            ("disputed by", joined(&memory.disputed_by)),
            ("version", Some(version.clone())),
        ];
        let history =
            if history.is_empty() { String::new() } else { format!("\nHistory:\n{}", output::rows(&history)) };
        let line =
            |past: &PastChange| format!("{}  {}, by {}\n", local_time(past.at), past.change.replace('_', " "), past.by);
        let changes = if changes.is_empty() {
            String::new()
        } else {
            format!("\nChanges:\n{}", String::from_iter(changes.iter().map(line)))
        };
        format!(
            "{}\n\n{}{changes}{history}",
            output::printable(&credited(&memory, &memory.content)),
            output::table(fields.into_iter().filter_map(|(label, value)| Some((label, value?))))
        )
    })
}
