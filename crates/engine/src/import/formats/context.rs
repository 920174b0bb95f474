//! A CONTEXT.md or CLAUDE.md. Its bullets become notes, of the kind that their label, their heading or their wording
//! tells, and the rest of it a document.

use claude_mem_core::capture::classify::kind_by_cues;
use claude_mem_core::memory::{Confidence, Kind, Provenance};
use claude_mem_core::recall::markdown::{TITLES, without_unconfirmed};

use super::bullets::{self, Bullet};
use crate::import::{Document, Foreign, Item, Owner};

pub const NAMES: [&str; 4] = ["CONTEXT.md", "CLAUDE.md", "CLAUDE.local.md", "AGENTS.md"];
const MAX_TOPIC_BYTES: usize = 1000;

/// For a file whose name does not say so. A decision record has typed headings too, but sets no rules.
pub fn looks_like_one(text: &str) -> bool {
    let (bullets, _) = bullets::parse(text);
    let count = |holds: fn(&Bullet) -> bool| bullets.iter().filter(|bullet| holds(bullet)).count();
    let (typed, rules) = (count(|bullet| bullet.kind.is_some()), count(|bullet| bullet.kind == Some(Kind::Constraint)));
    let has_labels = count(|bullet| bullet.is_labelled && !bullet.text.starts_with('[')) > 0;
    TITLES.iter().any(|title| text.starts_with(title))
        || 2 * typed > bullets.len() && (has_labels || (1..typed).contains(&rules))
}

pub fn items(owner: Owner, document: Document) -> Vec<Item> {
    let (bullets, rest) = bullets::parse(&document.text);
    let note = |Bullet { text, kind, .. }| {
        let sure = without_unconfirmed(&text);
        let kind = kind.unwrap_or_else(|| kind_by_cues(sure));
        let mut note = Foreign {
            owner: owner.clone(),
            ..Foreign::new(kind, sure.to_owned(), Provenance::MARKDOWN).at(document.at)
        };
        note.memory.confidence = if sure.len() < text.len() { Confidence::Low } else { Confidence::High };
        if kind == Kind::Progress && sure.len() <= MAX_TOPIC_BYTES {
            // The brief shows one note of progress for each topic, and these hold side by side.
            let task = sure.to_lowercase().replacen("[ ] ", "", 1).replacen("[x] ", "", 1);
            (note.series, note.memory.topic) = (Some(format!("{}/{task}", document.key)), Some(task));
        }
        note.into()
    };
    let notes: Vec<Item> = bullets.into_iter().map(note).collect();
    notes.into_iter().chain([Item::Document(owner, Document { text: rest, ..document })]).collect()
}
