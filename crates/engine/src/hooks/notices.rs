//! What the hooks tell the user and the model, beside the memories.

use claude_mem_agents::hook::Reply;
use claude_mem_agents::{Agent, markup};
use claude_mem_core::capture::command::{self, forget_by_model};
use claude_mem_core::memory::Memory;
use claude_mem_core::notes::extract;
use claude_mem_core::recall::block::notice;
use claude_mem_core::recall::query::essence;
use claude_mem_core::text::measure::{counted, is_chinese};

use claude_mem_store::Notice;

use crate::commands::{CommandResult, Forgotten, quoted, say};
use crate::switches::OFF_VARIABLE;

const RULE_WIDTH: usize = 400;
const MAX_LISTED: usize = 10;
pub const OUTDATED_HOOKS: &str = "This version can give Claude the fix when an error comes back, which takes one more hook. Run `claude-mem setup` to add it.";

pub const LOST_STORE: &str =
    "The store was empty or missing, so a new one was begun. `claude-mem backup --restore FILE` brings back a backup.";

pub fn once(notice: Notice) -> &'static str {
    match notice {
        Notice::LostStore => LOST_STORE,
        Notice::NewRedaction => {
            "This version recognises more secrets. `claude-mem redact` shows those that are stored already, and hides them."
        }
    }
}

/// `None` unless the prompt asks to remember or forget.
pub fn on_failed_request(prompt: &str, cause: &str) -> Option<Reply> {
    let told = say!(
        is_chinese(prompt),
        "Your request to memory may not have been carried out: {cause}",
        "记忆请求可能没有完成：{cause}"
    );
    on_request(prompt, told, "failed")
}

/// As [`on_failed_request`].
pub fn on_delayed_request(prompt: &str) -> Option<Reply> {
    let told = say!(
        is_chinese(prompt),
        "The store is busy, so your request is carried out as soon as it is free.",
        "记忆库正忙，空闲后会立即处理这个请求。"
    );
    on_request(prompt, told, "is being carried out in the background")
}

fn on_request(prompt: &str, told: String, outcome: &str) -> Option<Reply> {
    let context = notice(&format!("The user's request to long-term memory {outcome}, and the user has been told."));
    command::in_prompt(prompt, markup()).map(|_| Reply { context, notices: vec![told], ..Reply::default() })
}

pub fn on_switch(is_on: bool, is_off_for_run: bool) -> String {
    match is_on {
        true if is_off_for_run => format!("Memory stays off, because {OFF_VARIABLE} is set."),
        true => "Memory is on in this conversation.".to_owned(),
        false => {
            "Memory is off in this conversation: nothing is recorded or injected until you type mem:on.".to_owned()
        }
    }
}

pub fn at_start(no_model: Option<claude_mem_embed::Error>, is_paused: bool, waiting: Option<usize>) -> Vec<String> {
    let no_model = no_model.map(|error| format!("Recall matches on words alone, because {error}."));
    let paused = is_paused.then(|| "Recording is paused. `claude-mem resume` restarts it.".to_owned());
    let waiting =
        waiting.map(|count| format!("{} for you; /mem:review shows them.", counted(count, "item waits", "items wait")));
    [no_model, paused, waiting].into_iter().flatten().collect()
}

/// Claude is told too, or it would guess at what happened.
pub fn on_command(agent: &dyn Agent, command: &CommandResult, prompt: &str) -> Reply {
    let (verb, outcome) = match command {
        CommandResult::Reviewed(_) => {
            let notices = command.notices(prompt);
            let context = notice(&format!("The user has been shown this:\n{}", notices.join("\n")));
            return Reply { context, notices, ..Reply::default() };
        }
        CommandResult::Remembered(Ok(_)) => ("remember", "is saved in long-term memory"),
        CommandResult::Remembered(Err(_)) => ("remember", "could not be saved"),
        CommandResult::Forgot(Ok(forgotten)) if forgotten.memories.is_empty() => ("forget", "matched no memory"),
        CommandResult::Forgot(Ok(_)) => ("forget", "is out of long-term memory"),
        CommandResult::Forgot(Err(_)) => ("forget", "could not be removed"),
    };
    let beside = match command {
        CommandResult::Forgot(Ok(Forgotten { remembered: Some(Ok(_)), .. })) => {
            " What they asked to remember is saved."
        }
        _ => "",
    };
    let context = notice(&format!("What the user asked to {verb} {outcome}, and the user has been told.{beside}"));
    let mut notices = command.notices(prompt);
    if let (CommandResult::Forgot(Ok(Forgotten { memories, .. })), [told, ..]) = (command, &mut notices[..])
        && !memories.is_empty()
    {
        let agent = agent.title();
        *told += &say!(
            is_chinese(&essence(prompt, markup())),
            "\n{agent}'s own transcript is not ours to erase.",
            "\n{agent} 自己的对话记录不在删除范围内。"
        );
    }
    Reply { context, notices, ..Reply::default() }
}

/// For a prompt that may hold a rule, or ask to forget. The model is the better judge, but does not think of it unprompted.
pub fn reminder(sentences: &[String]) -> Option<String> {
    if forget_by_model::is_worth_a_reminder(sentences) {
        return Some(notice(
            "If this prompt asks you to drop something from long-term memory, that has not happened yet: \
             use the claude-mem tools search and forget.",
        ));
    }
    extract::is_worth_a_reminder(sentences).then(|| {
        notice(
            "If this prompt holds a rule, preference or correction that the user would otherwise have to repeat in a \
             later conversation, call the claude-mem tool remember now, with their exact words as quote.",
        )
    })
}

pub fn on_guards(rules: &[Memory]) -> Option<String> {
    let chinese = is_chinese(&rules.first()?.content);
    let rules = rules.iter().take(MAX_LISTED).map(|rule| quoted(rule, RULE_WIDTH)).collect::<Vec<_>>().join(" ");
    Some(say!(chinese, "this may break your rule {rules}", "这可能违反你定下的规则 {rules}"))
}
