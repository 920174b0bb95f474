//! A CONTEXT.md or CLAUDE.md. Its bullets become notes, of the kind that their label, their heading or their wording
//! tells, and the rest of it a document.

use std::ops::Range;

use claude_mem_core::capture::classify::kind_of_note;
use claude_mem_core::memory::{Confidence, Kind};
use claude_mem_core::recall::markdown::{TITLES, without_unconfirmed};
use claude_mem_core::text::cues::has_any;
use pulldown_cmark::{Event, Options, Parser, Tag};

use crate::import::{Document, Foreign, Item, Owner};

pub const NAMES: [&str; 4] = ["CONTEXT.md", "CLAUDE.md", "CLAUDE.local.md", "AGENTS.md"];
const LABELS: [(Kind, &str); 5] = [
    (Kind::Preference, "preference|preferences|habits|style|convention|conventions|偏好|习惯|风格|喜好"),
    (
        Kind::Constraint,
        "constraint|constraints|rule|rules|restrictions|must|never|do not|don'ts|约束|规则|规矩|禁止|红线",
    ),
    (Kind::Decision, "decision|decisions|decided|决策|决定|选型"),
    (Kind::Progress, "progress|status|todo|to do|next steps|进度|进展|待办|下一步"),
    (Kind::Fact, "fact|facts|background|事实|背景"),
];
/// A longer heading is a sentence, in which such a word is there by chance.
const MAX_LABEL_CHARACTERS: usize = 40;
/// A longer bullet is left to the document.
const MAX_NOTE_CHARACTERS: usize = 20_000;
const MAX_TOPIC_BYTES: usize = 1000;

pub struct Bullet {
    pub text: String,
    /// If a label or a heading tells it.
    kind: Option<Kind>,
}

pub fn kind_called(label: &str) -> Option<Kind> {
    let is_short = label.chars().nth(MAX_LABEL_CHARACTERS).is_none();
    LABELS.into_iter().find(|(_, words)| is_short && has_any(label, words)).map(|(kind, _)| kind)
}

/// For a file whose name does not say so.
pub fn looks_like_one(text: &str) -> bool {
    let (bullets, _) = parse(text);
    let mut kinds: Vec<Kind> = bullets.iter().filter_map(|bullet| bullet.kind).collect();
    let are_most_typed = 2 * kinds.len() > bullets.len();
    kinds.dedup();
    TITLES.iter().any(|title| text.starts_with(title)) || are_most_typed && kinds.len() > 1
}

pub fn items(owner: Owner, document: Document) -> Vec<Item> {
    let (bullets, rest) = parse(&document.text);
    let note = |Bullet { text, kind }| {
        let sure = without_unconfirmed(&text);
        let kind = kind.unwrap_or_else(|| kind_of_note(sure));
        let mut note =
            Foreign { owner: owner.clone(), ..Foreign::new(kind, sure.to_owned(), "user:markdown").at(document.at) };
        note.memory.confidence = if sure.len() < text.len() { Confidence::Low } else { Confidence::High };
        // The brief shows one note of progress for each topic, and these hold side by side.
        note.memory.topic =
            (kind == Kind::Progress).then(|| sure.to_lowercase()).filter(|topic| topic.len() <= MAX_TOPIC_BYTES);
        note.into()
    };
    let notes: Vec<Item> = bullets.into_iter().map(note).collect();
    notes.into_iter().chain([Item::Document(owner, Document { text: rest, ..document })]).collect()
}

/// The bullets, and the text without them.
pub fn parse(text: &str) -> (Vec<Bullet>, String) {
    let (mut bullets, mut rest, mut taken) = (Vec::new(), String::new(), 0);
    // Each heading that is in force, with its level. A bullet or a line that is only a label counts as the lowest.
    let (mut headings, mut lead): (Vec<(usize, Option<Kind>)>, Option<(Kind, usize)>) = (Vec::new(), None);
    let text = &*text.replace("\n• ", "\n- ").replace("\n· ", "\n- ");
    for (event, range) in Parser::new_ext(text, Options::ENABLE_YAML_STYLE_METADATA_BLOCKS).into_offset_iter() {
        match event {
            _ if range.start < taken => {}
            Event::Start(Tag::Heading { level, .. }) => {
                headings.retain(|(above, _)| *above < level as usize);
                headings.push((level as usize, kind_called(text[range].trim_matches(['#', '=', '-', ' ', '\n']))));
                lead = None;
            }
            Event::Start(Tag::Paragraph) if let Some(kind) = only_label(&text[range.clone()]) => {
                lead = Some((kind, text.len()))
            }
            Event::Start(Tag::Item) => {
                let own = item_text(text, range.clone());
                let (first_line, more) = own.split_once('\n').unwrap_or((&own, ""));
                let label = only_label(first_line).or_else(|| exact_label(first_line));
                if let Some(kind) = label.filter(|_| more.trim_start().starts_with(['-', '*', '+', '1'])) {
                    lead = Some((kind, range.end));
                } else if own.chars().nth(MAX_NOTE_CHARACTERS).is_none() {
                    let led = lead.filter(|(_, end)| range.start < *end).map(|(kind, _)| kind);
                    let (kind, said) = labelled(&own);
                    let kind = kind.or(led).or(headings.iter().rev().find_map(|(_, kind)| *kind));
                    bullets
                        .extend(said.contains(char::is_alphanumeric).then(|| Bullet { text: said.to_owned(), kind }));
                    rest += &text[taken..range.start];
                    taken = range.end;
                }
            }
            _ => {}
        }
    }
    rest += &text[taken..];
    let says_something = |line: &&str| only_label(line).is_none() && exact_label(line).is_none();
    (bullets, rest.split_inclusive('\n').filter(says_something).collect())
}

/// Without its marker and its indentation.
fn item_text(text: &str, range: Range<usize>) -> String {
    let line_start = text[..range.start].rfind('\n').map_or(0, |at| at + 1);
    let item = text[range.clone()].trim();
    let own = item
        .trim_start_matches(|letter: char| letter.is_ascii_digit())
        .get(1..)
        .unwrap_or_default()
        .trim_start_matches([' ', '\t']);
    let indent = range.start - line_start + item.len() - own.len();
    let dedented =
        |line: &str| line[(line.len() - line.trim_start_matches([' ', '\t']).len()).min(indent)..].to_owned();
    own.split('\n').map(dedented).collect::<Vec<_>>().join("\n").trim().to_owned()
}

/// As in `**Rules:**` or `硬约束：`.
fn only_label(line: &str) -> Option<Kind> {
    let line = line.trim();
    let is_set_off = line.ends_with([':', '：', '】']) || line.starts_with("**") && line.ends_with("**");
    exact_label(line).filter(|_| is_set_off)
}

/// The name of a kind with at most one word before it, such as 硬约束 or "Current progress".
fn exact_label(text: &str) -> Option<Kind> {
    let name = text.trim_matches(|letter: char| !letter.is_alphanumeric()).to_lowercase();
    let is_named = |word: &str| {
        name.strip_suffix(word).is_some_and(|before| {
            if word.is_ascii() {
                before.is_empty() || before.ends_with(' ') && !before.trim().contains(' ')
            } else {
                before.chars().count() <= 2
            }
        })
    };
    LABELS
        .into_iter()
        .find(|(_, words)| !text.trim_start().starts_with('#') && words.split('|').any(is_named))
        .map(|(kind, _)| kind)
}

/// The kind that a bullet such as `[约束] …` or `[Decision] …` names, and its text.
fn labelled(bullet: &str) -> (Option<Kind>, &str) {
    let bracketed = bullet
        .trim_start_matches('*')
        .strip_prefix(['[', '【', '［'])
        .and_then(|rest| rest.split_once([']', '】', '］']));
    match bracketed {
        Some((" " | "x" | "X", _)) => (Some(Kind::Progress), bullet),
        Some((label, said)) if let Some(kind) = exact_label(label).filter(|_| !said.starts_with('(')) => {
            let said = if bullet.starts_with('*') { said.trim_start_matches('*') } else { said };
            (Some(kind), said.trim_start_matches([':', '：']).trim())
        }
        _ => (None, bullet),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn labels_headings_and_nesting_tell_the_kind() {
        let text = "# Shop\nIt sells lamps.\n## 硬约束\n- 不改 legacy\n  - 包括测试\n* [决策] 用 Redis\n### 细则\n1. 先跑测试\n\n\
            ## Notes\n```\n- no bullet\n```\n- [Rules](rules.md) are elsewhere\n- Preferences:\n    - Tabs\n- [ ] Ship\n\n**Decisions:**\n• Axum";
        let (bullets, rest) = parse(text);
        let found: Vec<_> = bullets.iter().map(|bullet| (bullet.kind, bullet.text.as_str())).collect();
        let expected = [
            (Some(Kind::Constraint), "不改 legacy\n- 包括测试"),
            (Some(Kind::Decision), "用 Redis"),
            (Some(Kind::Constraint), "先跑测试"),
            (None, "[Rules](rules.md) are elsewhere"),
            (Some(Kind::Preference), "Tabs"),
            (Some(Kind::Progress), "[ ] Ship"),
            (Some(Kind::Decision), "Axum"),
        ];
        assert_eq!(found, expected);
        assert!(rest.contains("It sells lamps.") && rest.contains("- no bullet") && !rest.contains("Redis"), "{rest}");
    }
}
