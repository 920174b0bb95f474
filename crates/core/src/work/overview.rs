//! A conversation at a glance.

use jiff::Timestamp;
use serde::Serialize;

use super::handover::asks_to_resume;
use super::turns::{self, StoredTurn, distinct};
use crate::memory::{Memory, Provenance};
use crate::text::measure::clip;
use crate::text::words::content_words;

const TITLE_WIDTH: usize = 80;
const OUTCOME_WIDTH: usize = 240;
const MAX_LISTED: usize = 10;

#[derive(Debug, Clone, Serialize)]
pub struct Overview {
    pub id: String,
    pub title: String,
    /// The agent had a model write the title. Otherwise it is the start of the first request.
    pub title_by_model: bool,
    pub branch: Option<String>,
    pub started_at: Timestamp,
    pub ended_at: Timestamp,
    pub turns: usize,
    /// The start of its last answer of any substance.
    pub outcome: String,
    pub files: Vec<String>,
    pub commits: Vec<String>,
    /// The memory that the outcome is from.
    #[serde(skip)]
    pub memory: Memory,
}

impl Overview {
    /// `memories` are those of one conversation, in the order of storing. `None` if they make no turn.
    pub fn of(memories: &[Memory]) -> Option<Self> {
        let turns = turns::of(memories);
        let (first, last) = (turns.first()?, turns.last()?);
        let title = memories.iter().rfind(|memory| Provenance::of(memory) == Provenance::TITLE);
        let request = turns.iter().find(|turn| content_words(&turn.question) >= 2 && !asks_to_resume(&turn.question));
        let has_substance = |turn: &&StoredTurn| !turn.is_goodbye() && content_words(&turn.answer) >= 2;
        let ending = turns.iter().rfind(has_substance).unwrap_or(last);
        Some(Self {
            id: first.first().conversation.clone()?,
            title: clip(title.map_or(&request.unwrap_or(first).question, |title| &title.content), TITLE_WIDTH),
            title_by_model: title.is_some(),
            branch: turns.iter().rev().find_map(|turn| turn.first().branch.clone()),
            started_at: first.at(),
            ended_at: last.at(),
            turns: turns.len(),
            outcome: clip(&ending.answer.replace("**", "").replace("## ", ""), OUTCOME_WIDTH),
            files: distinct(turns.iter().flat_map(StoredTurn::paths)).into_iter().cloned().collect(),
            commits: distinct(turns.iter().flat_map(|turn| &turn.work.commits)).into_iter().cloned().collect(),
            memory: ending.first().clone(),
        })
    }

    /// With only the first of its files and commits.
    pub fn abridged(mut self) -> Self {
        self.files.truncate(MAX_LISTED);
        self.commits.truncate(MAX_LISTED);
        self
    }

    /// How much was done in it, so that an errand gives way to a day's work.
    pub fn weight(&self) -> usize {
        self.turns + self.files.len() + 3 * self.commits.len()
    }

    /// On one line of about `width`.
    pub fn in_short(&self, width: usize) -> String {
        let branch = self.branch.as_ref().map(|branch| format!(" [{}]", clip(branch, TITLE_WIDTH))).unwrap_or_default();
        let commits = if self.commits.is_empty() {
            String::new()
        } else {
            format!(" | {}", clip(&self.commits.join("; "), width / 3))
        };
        format!("{}{branch} → {}{commits}", clip(&self.title, width / 2), clip(&self.outcome, width / 2))
    }
}
