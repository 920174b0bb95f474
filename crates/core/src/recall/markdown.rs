//! Notes as a CONTEXT.md, which a person can paste anywhere and `import` can read back.

use super::block::{BY_TEAMMATE, Section, UNCONFIRMED};
use crate::memory::{Confidence, Memory, NOTE_KINDS};
use crate::text::measure::{is_chinese, one_line};

/// In English and in Chinese.
pub const TITLES: [&str; 2] = ["# Project memory: ", "# 项目记忆："];

pub fn page(owner: &str, notes: &[Memory]) -> String {
    let chinese = 2 * notes.iter().filter(|note| is_chinese(&note.content)).count() >= notes.len().max(1);
    let mut page = format!("{}{}\n", TITLES[usize::from(chinese)], one_line(owner));
    for kind in NOTE_KINDS.into_iter().filter(|kind| notes.iter().any(|note| note.kind == *kind)) {
        page += &format!("\n## {}\n\n", Section::Of(kind).heading().pick(chinese));
        for note in notes.iter().filter(|note| note.kind == kind) {
            let mark = if note.confidence == Confidence::Low { UNCONFIRMED.pick(chinese) } else { "" };
            let author = note
                .teammate()
                .map(|name| BY_TEAMMATE.pick(chinese).replace("{}", &one_line(name)))
                .unwrap_or_default();
            page += &format!("- {mark}{author}{}\n", note.content.trim().replace('\n', "\n  "));
        }
    }
    page
}

pub fn without_unconfirmed(bullet: &str) -> &str {
    [false, true].into_iter().find_map(|chinese| bullet.strip_prefix(UNCONFIRMED.pick(chinese))).unwrap_or(bullet)
}
