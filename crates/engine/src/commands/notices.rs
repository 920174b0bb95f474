//! What the user is told about a memory command, in the language of what they wrote.

use claude_mem_agents::markup;
use claude_mem_core::capture::exchange::unlabelled;
use claude_mem_core::memory::Memory;
use claude_mem_core::recall::block::inert;
use claude_mem_core::recall::query::essence;
use claude_mem_core::text::measure::{clip, counted, is_chinese};

use super::{CommandResult, Forgotten};
use crate::notes::{Outcome, Remembered};

const QUOTE_WIDTH: usize = 100;
const MAX_LISTED: usize = 10;

macro_rules! say {
    ($is_chinese:expr, $english:literal, $chinese:literal) => {
        if $is_chinese { format!($chinese) } else { format!($english) }
    };
}
pub(crate) use say;

impl CommandResult {
    /// What came of the prompt's request to remember or forget.
    pub fn notices(&self, prompt: &str) -> Vec<String> {
        let chinese = is_chinese(&essence(prompt, markup()));
        match self {
            Self::Remembered(Ok(notes)) => notes.iter().map(|note| remembered(note, chinese)).collect(),
            Self::Remembered(Err(error)) => vec![say!(chinese, "Not remembered: {error}.", "没有记住：{error}。")],
            Self::Forgot(Ok(forgotten)) => vec![forgot(forgotten, chinese)],
            Self::Forgot(Err(error)) => {
                vec![say!(chinese, "Nothing was forgotten: {error}.", "没有忘掉任何内容：{error}。")]
            }
        }
    }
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

fn forgot(Forgotten { subject, memories, awaiting_confirmation, similar }: &Forgotten, chinese: bool) -> String {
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
        (clip(subject, QUOTE_WIDTH), memories.len(), counted(memories.len(), "memory", "memories"), list(memories));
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

pub(crate) fn quoted(memory: &Memory, width: usize) -> String {
    format!("“{}” ({})", inert(&clip(&unlabelled(&memory.content), width)), memory.id)
}
