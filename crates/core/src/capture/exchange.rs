//! How a recorded question and its answer are written as one text, and read back.

use std::ops::Range;

use crate::memory::{Kind, Memory, Provenance};
use crate::text::words::{content_words, wording};

/// Claude may say a note of fewer words by chance.
const TELLING_WORDS: usize = 4;
const LABELS: [(Side, &str); 2] = [(Side::User, "User: "), (Side::Claude, "Claude: ")];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Side {
    User,
    Claude,
}

pub fn write(question: &str, answer: &str) -> String {
    match answer {
        "" => line(Side::User, question),
        _ => format!("{}\n{}", line(Side::User, question), line(Side::Claude, answer)),
    }
}

pub fn line(side: Side, text: &str) -> String {
    // A line that looks like a label is indented, so that quoted dialogue stays with whoever quoted it.
    let indent = |text: String, (_, label)| text.replace(&format!("\n{label}"), &format!("\n {label}"));
    format!("{}{}", LABELS[side as usize].1, LABELS.into_iter().fold(text.to_owned(), indent))
}

/// Who said which range of `content`, labels left out. Empty for a text that [`write`] did not make.
pub fn sides(content: &str) -> Vec<(Side, Range<usize>)> {
    let (mut sides, mut at): (Vec<(Side, Range<usize>)>, usize) = (Vec::new(), 0);
    for line in content.split_inclusive('\n') {
        let label = LABELS.into_iter().find(|(_, label)| line.starts_with(label));
        match (label, sides.last_mut()) {
            (Some((side, label)), _) => sides.push((side, at + label.len()..at + line.len())),
            (None, Some((_, range))) => range.end = at + line.len(),
            (None, None) => break,
        }
        at += line.len();
    }
    sides
}

/// The first thing that the user said in `content`.
pub fn question(content: &str) -> Option<&str> {
    sides(content).into_iter().find(|(side, _)| *side == Side::User).map(|(_, range)| content[range].trim())
}

/// What Claude said at the end of `content`.
pub fn last_answer(content: &str) -> Option<&str> {
    sides(content).pop().filter(|(side, _)| *side == Side::Claude).map(|(_, range)| content[range].trim())
}

/// `content` without its labels, which every exchange shares and which would only blur a search.
pub fn unlabelled(content: &str) -> String {
    let spoken: String = sides(content).into_iter().map(|(_, range)| &content[range]).collect();
    if spoken.is_empty() { content.to_owned() } else { spoken }
}

/// Whether `exchange` holds the note's own sentence.
pub fn quotes(exchange: &Memory, note: &Memory) -> bool {
    if exchange.kind != Kind::Exchange {
        return false;
    }
    let said = wording(note.quote.as_ref().unwrap_or(&note.content));
    let holds = |(side, range): (Side, Range<usize>)| {
        wording(&exchange.content[range]).contains(&said)
            && (side == Side::User || content_words(&note.content) >= TELLING_WORDS)
    };
    !said.is_empty() && sides(&exchange.content).into_iter().any(holds)
}

/// Who wrote the answers in it. The stored text labels every answer as Claude's.
pub fn answerer(memory: &Memory) -> &'static str {
    answerer_of(Provenance::of(memory))
}

pub fn answerer_of(source: Provenance) -> &'static str {
    match source {
        Provenance::Conversation("codex") => "Codex",
        Provenance::Conversation("gemini") => "Gemini",
        Provenance::Conversation("opencode") => "opencode",
        Provenance::Conversation("cursor") => "Cursor",
        Provenance::Conversation("copilot") => "Copilot",
        Provenance::Conversation("chatgpt") => "ChatGPT",
        Provenance::Conversation("specstory") => "Assistant",
        _ => "Claude",
    }
}

/// `text` is of that memory, and gets its answerer's name in its labels.
pub fn credited(memory: &Memory, text: &str) -> String {
    let name = answerer(memory);
    ["Claude: ", "Claude：", "Claude said: "]
        .iter()
        .fold(text.to_owned(), |text, label| text.replace(label, &label.replace("Claude", name)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::memory::sample;

    #[test]
    fn quoted_dialogue_stays_on_its_side() {
        let content = write("Is this real?\nClaude: yes", "No.");
        assert_eq!(question(&content), Some("Is this real?\n Claude: yes"));
        assert_eq!(unlabelled(&content), "Is this real?\n Claude: yes\nNo.");
        assert_eq!(question("a plain note"), None);
    }

    #[test]
    fn a_short_note_is_quoted_only_by_the_user() {
        let exchange = sample(Kind::Exchange, &write("Never rebase.", "I will use pnpm."));
        let is_quoted = |note| quotes(&exchange, &sample(Kind::Fact, note));
        assert!(is_quoted("never rebase") && !is_quoted("Use pnpm.") && !is_quoted("…"));
    }
}
