//! Finds the turns that the user went back on. Records form a tree, and after `/rewind` the next prompt hangs from an
//! earlier record than the last turn's.

use std::collections::HashMap;

use claude_mem_core::conversation::{PromptForm, Turn, Undone};

const OPENING_BYTES: usize = 40;

#[derive(Debug, Default)]
pub struct Link {
    pub id: Option<String>,
    pub parent: Parent,
}

#[derive(Debug, Default)]
pub enum Parent {
    #[default]
    NotGiven,
    /// The record opens the conversation.
    Root,
    Record(String),
}

#[derive(Default)]
pub struct Rewinds {
    /// For each record, how many turns had begun when it was written.
    turns_before: HashMap<String, usize>,
    /// `None` for one that is undone already.
    turns: Vec<Option<Undone>>,
    has_lost_parent: bool,
}

impl Rewinds {
    /// Returns the turns that a new one undoes.
    pub fn begin(&mut self, turn: &Turn, parent: &Parent) -> Vec<Undone> {
        let kept = match parent {
            _ if turn.form == PromptForm::MidTurn || self.turns.is_empty() => None,
            Parent::NotGiven => None,
            Parent::Root => Some(0),
            Parent::Record(id) => {
                self.has_lost_parent |= !self.turns_before.contains_key(id);
                self.turns_before.get(id).copied()
            }
        };
        // Two terminals can take turns in one file, each going on from its own last record.
        let kept = kept.filter(|kept| *kept == 0 || self.turns[kept - 1].is_some());
        let undone =
            kept.map(|kept| self.turns[kept..].iter_mut().filter_map(Option::take).collect()).unwrap_or_default();
        let line = turn.question.lines().next().unwrap_or_default();
        let opening = line[..line.floor_char_boundary(OPENING_BYTES)].to_owned();
        self.turns.push(Some(Undone { key: turn.key, at: turn.origin.at, opening }));
        undone
    }

    pub fn add(&mut self, id: String) {
        self.turns_before.insert(id, self.turns.len());
    }

    /// Whether a prompt has hung from a record that was not read, since this was last asked.
    pub fn take_lost_parent(&mut self) -> bool {
        std::mem::take(&mut self.has_lost_parent)
    }
}
