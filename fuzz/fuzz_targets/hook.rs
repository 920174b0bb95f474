//! Any bytes as a hook's input, and any text as its prompt, command or error, up to where the store would be asked.
#![no_main]

use claude_mem_agents::hook::Action;
use claude_mem_agents::{DEFAULT, markup};
use claude_mem_core::capture::command;
use claude_mem_core::capture::own_words::sentences_and_arguments;
use claude_mem_core::conversation::ToolCall;
use claude_mem_core::notes::commit_message::without_messages;
use claude_mem_core::notes::{extract, guard};
use claude_mem_core::recall::query::{Query, essence};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = match DEFAULT.read_event(bytes).ok().flatten().map(|event| event.action) {
        Some(
            Action::Prompt(text)
            | Action::BeforeTool { call: ToolCall::Command(text), .. }
            | Action::AfterFailure { output: text, .. },
        ) => text,
        _ => String::from_utf8_lossy(bytes).into_owned(),
    };
    command::in_prompt(&text, markup());
    extract::is_worth_a_reminder(&sentences_and_arguments(&text, markup()));
    Query::new(essence(&text, markup()), &[], &jiff::ZonedDateTime::now());
    guard::written_by(&without_messages(&text));
    guard::covers_command("git push --force*", &text);
});
