use anyhow::Result;
use claude_mem_core::team::documents;
use claude_mem_core::text::measure::clip;
use claude_mem_store::{LogEntry, LoggedEvent};
use serde_json::json;

use crate::args::Common;
use crate::context::Context;
use crate::output::{self, FAINT, STRONG};

const PROMPT_WIDTH: usize = 100;

#[derive(clap::Args)]
pub struct Args {
    /// How many of the latest entries to show
    #[arg(long, default_value_t = 20, value_name = "N")]
    limit: usize,
    /// Only this conversation's
    #[arg(long, value_name = "ID")]
    conversation: Option<String>,
}

pub fn run(args: Args, common: &Common) -> Result<()> {
    let context = Context::for_reading(common)?;
    let entries = context.engine.sessions().log(&context.scope, args.conversation.as_deref(), args.limit)?;
    common.print(json!({"entries": entries}), || match entries.is_empty() {
        true => format!("No hook has run in {} yet. `claude-mem doctor` checks the wiring.", context.scope.project),
        false => entries.iter().map(|entry| describe(entry, &context)).collect(),
    })
}

fn describe(entry: &LogEntry, context: &Context) -> String {
    let occasion = match (entry.event, &entry.prompt) {
        (LoggedEvent::Prompt, Some(prompt)) => format!("“{}”", clip(prompt, PROMPT_WIDTH)),
        (LoggedEvent::Prompt, None) => "a prompt that was not kept".to_owned(),
        (LoggedEvent::SessionStart, _) => "the brief".to_owned(),
        (LoggedEvent::File, _) => "a file that Claude opened".to_owned(),
        (LoggedEvent::Error, _) => "a command that failed".to_owned(),
        (LoggedEvent::Subagent, _) => "the brief, for a subagent".to_owned(),
    };
    let cost = if entry.tokens == 0 { "nothing injected".to_owned() } else { format!("about {} tokens", entry.tokens) };
    let memories = entry.memories.iter().filter_map(|id| context.engine.lookup().get(&context.scope, id).ok());
    let documents = entry
        .memories
        .iter()
        .filter(|id| documents::key_of(id).is_some())
        .map(|id| format!("    {id}  from a team document\n"));
    let rows: String = memories.map(|memory| format!("    {}", output::rows([&memory]))).chain(documents).collect();
    format!(
        "{FAINT}{}{FAINT:#}  {STRONG}{occasion}{STRONG:#}  {FAINT}{cost}{FAINT:#}\n{rows}",
        output::local_time(entry.at)
    )
}
