//! What the user is told about a memory command, in the language of what they wrote.

use claude_mem_agents::markup;
use claude_mem_core::capture::exchange::unlabelled;
use claude_mem_core::memory::{Memory, Provenance};
use claude_mem_core::notes::standing::is_own_words;
use claude_mem_core::recall::block::inert;
use claude_mem_core::recall::query::essence;
use claude_mem_core::text::measure::{clip, counted, is_chinese};

use super::{CommandResult, Forgotten, Reviewed, Settled, Waiting};
use crate::notes::{Outcome, Remembered};

const QUOTE_WIDTH: usize = 100;
const REVIEWED_WIDTH: usize = 400;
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
            Self::Remembered(notes) => all_remembered(notes, chinese),
            Self::Reviewed(Ok(Reviewed::Listed(waiting, more))) => vec![listed(waiting, *more)],
            Self::Reviewed(Ok(Reviewed::Settled(answers))) => answers.iter().map(settled).collect(),
            Self::Reviewed(Err(error)) => vec![say!(chinese, "Nothing was settled: {error}.", "没有改动：{error}。")],
            Self::Forgot(Ok(forgotten)) => {
                let beside = forgotten.remembered.iter().flat_map(|notes| all_remembered(notes, chinese));
                [forgot(forgotten, chinese)].into_iter().chain(beside).collect()
            }
            Self::Forgot(Err(error)) => {
                vec![say!(chinese, "Nothing was forgotten: {error}.", "没有忘掉任何内容：{error}。")]
            }
        }
    }
}

fn all_remembered(notes: &super::Result<Vec<Remembered>>, chinese: bool) -> Vec<String> {
    match notes {
        Ok(notes) => notes.iter().map(|note| remembered(note, chinese)).collect(),
        Err(error) => vec![say!(chinese, "Not remembered: {error}.", "没有记住：{error}。")],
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
    if !note.replaced.is_empty() {
        line += &undo(&note.memory, chinese);
    }
    for old in note.clashes.iter().map(|old| quoted(old, QUOTE_WIDTH)) {
        line += &say!(
            chinese,
            " It may contradict {old}; see /mem:review.",
            " 它可能与 {old} 冲突，请用 /mem:review 确认。"
        );
    }
    line
}

/// For a rule that was kept without being asked for.
pub(crate) fn kept(rule: &Memory, replaced: &[Memory]) -> String {
    let (text, chinese) = (words_of(rule), is_chinese(&rule.content));
    let old = replaced.iter().map(words_of).collect::<Vec<_>>().join(", ");
    let line = match replaced {
        [] => say!(chinese, "Kept for later conversations: {text}.", "已记下，以后的对话都会知道：{text}。"),
        _ => say!(chinese, "Kept {text} in place of {old}.", "已记下 {text}，取代 {old}。"),
    };
    line + &undo(rule, chinese)
}

fn undo(Memory { id, .. }: &Memory, chinese: bool) -> String {
    say!(chinese, " To undo: /mem:review reject {id}", " 撤销：/mem:review reject {id}")
}

fn listed(waiting: &[Waiting], more: usize) -> String {
    if waiting.is_empty() {
        return "Nothing waits for review.".to_owned();
    }
    let chinese = 2 * waiting.iter().filter(|item| is_chinese(&item.note.content)).count() > waiting.len();
    let mut lines = vec![say!(
        chinese,
        "These wait for you. Answer as in `/mem:review accept 1 3 reject 2`.",
        "以下内容等你确认，可这样回答：`/mem:review accept 1 3 reject 2`。"
    )];
    for (number, Waiting { note, against }) in (1..).zip(waiting) {
        // The user must see all of what they accept.
        let mut line = format!("  {number}. “{}”", inert(&clip(&note.content, REVIEWED_WIDTH)));
        if is_own_words(note) {
            line += &say!(chinese, " (in force until it lapses)", "（已生效，未确认会过期）");
        } else if Provenance::of(note).is_model() {
            line += &say!(chinese, " (written by a model)", "（由模型写下）");
        }
        lines.push(
            against
                .iter()
                .map(words_of)
                .fold(line, |line, old| line + &say!(chinese, " It would replace {old}.", " 它将取代 {old}。")),
        );
    }
    lines.extend((more > 0).then(|| say!(chinese, "  … and {more} more.", "  ……另有 {more} 条。")));
    lines.join("\n")
}

fn settled(answer: &Settled) -> String {
    let (Settled::Accepted(note) | Settled::Rejected(note, _)) = answer;
    let (text, chinese) = (words_of(note), is_chinese(&note.content));
    match answer {
        Settled::Accepted(_) => say!(chinese, "Accepted {text}.", "已接受 {text}。"),
        Settled::Rejected(_, restored) => {
            restored.iter().map(words_of).fold(say!(chinese, "Rejected {text}.", "已拒绝 {text}。"), |line, old| {
                line + &say!(chinese, " {old} holds again.", " {old} 重新生效。")
            })
        }
    }
}

fn words_of(note: &Memory) -> String {
    format!("“{}”", inert(&clip(&note.content, QUOTE_WIDTH)))
}

fn forgot(Forgotten { subject, memories, awaiting_confirmation, similar, .. }: &Forgotten, chinese: bool) -> String {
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
