//! What the hooks tell the user, in the language of what the user wrote.

use anyhow::Result;
use claude_mem_core::capture::exchange::unlabelled;
use claude_mem_core::memory::{Memory, Scope};
use claude_mem_core::recall::block::{inert, notice};
use claude_mem_core::recall::query::essence;
use claude_mem_core::text::measure::{clip, is_chinese};
use claude_mem_engine::{Engine, Handled, Outcome, Remembered, Withdrawal};

use super::wire::Reply;
use crate::output;

const QUOTE_WIDTH: usize = 100;
const RULE_WIDTH: usize = 400;
const MAX_LISTED: usize = 10;

macro_rules! say {
    ($is_chinese:expr, $english:literal, $chinese:literal) => {
        if $is_chinese { format!($chinese) } else { format!($english) }
    };
}

pub fn at_start(engine: &Engine, scope: &Scope) -> Result<Vec<String>> {
    let no_model =
        engine.embedder().encoder().err().map(|error| format!("Recall matches on words alone, because {error}."));
    let paused =
        engine.is_paused(&scope.project)?.then(|| "Recording is paused. `claude-mem resume` restarts it.".to_owned());
    // If the store is locked, the next start says it.
    let waiting = engine.announce_waiting(scope).ok().flatten();
    let waiting = waiting
        .map(|count| format!("{} for you in `claude-mem review`.", output::counted(count, "item waits", "items wait")));
    Ok([no_model, paused, waiting].into_iter().flatten().collect())
}

/// Claude is told too, or it would guess at what happened.
pub fn on_request(handled: &Handled, prompt: &str) -> Reply {
    let (verb, outcome) = match handled {
        Handled::Remembered(Ok(_)) => ("remember", "is saved in long-term memory"),
        Handled::Remembered(Err(_)) => ("remember", "could not be saved"),
        Handled::Forgot(Ok(withdrawal)) if withdrawal.memories.is_empty() => ("forget", "matched no memory"),
        Handled::Forgot(Ok(_)) => ("forget", "is out of long-term memory"),
        Handled::Forgot(Err(_)) => ("forget", "could not be removed"),
    };
    let context = notice(&format!("What the user asked to {verb} {outcome}, and the user has been told."));
    let mut notices = tell_user(handled, prompt);
    if let (Handled::Forgot(Ok(Withdrawal { memories, .. })), [told]) = (handled, &mut notices[..])
        && !memories.is_empty()
    {
        *told += &say!(
            is_chinese(&essence(prompt)),
            "\nClaude Code's own transcript is not ours to erase.",
            "\nClaude Code 自己的对话记录不在删除范围内。"
        );
    }
    Reply { context, notices, question: None }
}

/// What came of the prompt's request to remember or forget.
pub fn tell_user(handled: &Handled, prompt: &str) -> Vec<String> {
    let chinese = is_chinese(&essence(prompt));
    match handled {
        Handled::Remembered(Ok(notes)) => notes.iter().map(|note| remembered(note, chinese)).collect(),
        Handled::Remembered(Err(error)) => vec![say!(chinese, "Not remembered: {error}.", "没有记住：{error}。")],
        Handled::Forgot(Ok(withdrawal)) => vec![forgotten(withdrawal, chinese)],
        Handled::Forgot(Err(error)) => {
            vec![say!(chinese, "Nothing was forgotten: {error}.", "没有忘掉任何内容：{error}。")]
        }
    }
}

pub fn on_guards(rules: &[Memory]) -> Option<String> {
    let chinese = is_chinese(&rules.first()?.content);
    let rules = rules.iter().take(MAX_LISTED).map(|rule| quoted(rule, RULE_WIDTH)).collect::<Vec<_>>().join(" ");
    Some(say!(chinese, "this may break your rule {rules}", "这可能违反你定下的规则 {rules}"))
}

fn remembered(note: &Remembered, chinese: bool) -> String {
    let text = quoted(&note.memory, QUOTE_WIDTH);
    let mut line = match note.outcome {
        Outcome::Reinforced => say!(chinese, "Remembered already: {text}", "此前已记住：{text}"),
        _ => say!(chinese, "Remembered: {text}", "已记住：{text}"),
    };
    for old in note.replaced.iter().map(|old| quoted(old, QUOTE_WIDTH)) {
        line += &say!(chinese, " It replaces {old}.", " 它取代了 {old}。");
    }
    for old in note.clashes.iter().map(|old| quoted(old, QUOTE_WIDTH)) {
        line += &say!(
            chinese,
            " It may contradict {old}; see `claude-mem review`.",
            " 它可能与 {old} 冲突，请用 `claude-mem review` 确认。"
        );
    }
    line
}

fn forgotten(Withdrawal { subject, memories, awaiting_confirmation, similar }: &Withdrawal, chinese: bool) -> String {
    let list = |memories: &[Memory]| -> String {
        let more = (memories.len() > MAX_LISTED).then(|| "\n  …".to_owned());
        memories
            .iter()
            .take(MAX_LISTED)
            .map(|memory| format!("\n  {}", quoted(memory, QUOTE_WIDTH)))
            .chain(more)
            .collect()
    };
    let (subject, count, counted, listed) =
        (clip(subject, QUOTE_WIDTH), memories.len(), output::memories(memories.len()), list(memories));
    let mut lines = vec![match count {
        0 => say!(
            chinese,
            "No memory holds all the words of “{subject}”, so none was forgotten.",
            "没有记忆包含“{subject}”，未忘掉任何内容。"
        ),
        _ => say!(chinese, "Forgot {counted}:{listed}", "已忘掉 {count} 条记忆：{listed}"),
    }];
    if count > *awaiting_confirmation {
        lines.push(say!(
            chinese,
            "`claude-mem forget --undo` works for a day; then they are erased.",
            "一天内可用 `claude-mem forget --undo` 撤销，之后彻底删除。"
        ));
    }
    if *awaiting_confirmation > 0 {
        lines.push(say!(
            chinese,
            "Erasing {awaiting_confirmation} of them waits for your word in `claude-mem review`, where you can keep them too.",
            "其中 {awaiting_confirmation} 条要在 `claude-mem review` 中确认后才会彻底删除，也可以在那里选择保留。"
        ));
    }
    if !similar.is_empty() {
        let listed = list(similar);
        lines.push(say!(
            chinese,
            "Similar, and left alone (`claude-mem forget ID` erases one):{listed}",
            "以下内容相近，未作改动（可用 `claude-mem forget ID` 删除）：{listed}"
        ));
    }
    lines.join("\n")
}

fn quoted(memory: &Memory, width: usize) -> String {
    format!("“{}” ({})", inert(&clip(&unlabelled(&memory.content), width)), memory.id)
}
