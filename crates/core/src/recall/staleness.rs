//! Why a memory may no longer be true.

use std::ops::Range;

use jiff::Timestamp;

use super::pool::Candidate;
use crate::memory::{Kind, Memory, Status};
use crate::notes::echo;
use crate::settings::NoteSettings;

#[derive(Debug, Clone, Default)]
pub struct Staleness {
    pub is_stale: bool,
    /// It names this file, which the repository once had.
    pub missing_file: Option<String>,
    /// The notes that seem to contradict it, or that replaced a note which it echoes.
    pub newer: Vec<Candidate>,
    /// The ranges of its text that echo a note which was taken back. They are never told.
    pub retracted: Vec<Range<usize>>,
    /// Those that echo a note which was replaced. They are told only with a mark.
    pub replaced: Vec<Range<usize>>,
}

impl Staleness {
    /// `memory` as it may be told with a mark. `None` if that leaves nothing.
    pub fn tellable(&self, memory: &Memory) -> Option<Memory> {
        if self.retracted.is_empty() {
            return Some(memory.clone());
        }
        Some(Memory { content: echo::without(&memory.content, &self.retracted)?, ..memory.clone() })
    }

    pub fn exists(&self) -> bool {
        self.is_more_than_a_proposal() || !self.newer.is_empty()
    }

    pub fn is_more_than_a_proposal(&self) -> bool {
        self.is_stale || self.missing_file.is_some() || self.confirmed_newer().next().is_some()
    }

    pub fn confirmed_newer(&self) -> impl Iterator<Item = &Memory> {
        self.newer.iter().map(|newer| &newer.memory).filter(|newer| newer.status == Status::Active)
    }
}

/// An exchange is never stale: it is shown with its date.
pub fn is_stale(memory: &Memory, settings: &NoteSettings, now: Timestamp) -> bool {
    let days = if memory.kind == Kind::Progress { settings.stale_progress_days } else { settings.stale_days };
    memory.kind.is_note() && days > 0 && now.duration_since(memory.updated_at).as_hours() >= 24 * i64::from(days)
}
