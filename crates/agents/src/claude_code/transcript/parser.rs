//! Assembles the records of a transcript into turns: a human prompt and the answers to it.

use std::path::Path;

use claude_mem_core::conversation::{Position, Turn, answer_digest};
use claude_mem_core::id::Digest;
use claude_mem_core::memory::Provenance;
use claude_mem_platform::json;
use claude_mem_platform::lines::{self, Line};
use jiff::Timestamp;

use super::records::{self, Edit, Record};
use crate::transcript::Entry;

const SOURCE: Provenance = Provenance::Conversation("claude-code");
/// The paths kept for one turn.
const MAX_EDITED_PATHS: usize = 20;

#[derive(Default)]
pub struct Parser {
    open: Option<OpenTurn>,
    is_after_compaction: bool,
}

/// A turn that later records may add to.
struct OpenTurn {
    turn: Turn,
    awaits_answer: bool,
    last_message: Option<String>,
    pending_edits: Vec<Edit>,
}

impl Parser {
    /// An error says why the line cannot be read. The lines after it still can.
    pub fn read(&mut self, line: &Line) -> Result<Option<Entry>, String> {
        let bytes = line.bytes.as_ref().ok_or_else(lines::too_long)?;
        let (record, origin) = records::parse(&json::lenient_text(bytes)).map_err(|error| json::describe(&error))?;
        let position = Position::from_raw(line.offset);
        Ok(match record {
            Record::Prompt { text, form } => {
                let follows_compaction = std::mem::take(&mut self.is_after_compaction);
                let turn = Turn { position, form, follows_compaction, ..Turn::new(SOURCE, origin, text, Vec::new()) };
                let open = OpenTurn { turn, awaits_answer: true, last_message: None, pending_edits: Vec::new() };
                self.open.replace(open).map(OpenTurn::into_entry)
            }
            Record::Foreign => self.open.take().map(OpenTurn::into_entry),
            // A turn goes on across an automatic compaction.
            Record::Compaction => {
                self.is_after_compaction = true;
                Some(Entry::Compaction(position))
            }
            Record::Injection(ids) => Some(Entry::Injection(position, ids)),
            other => {
                if let Some(open) = &mut self.open {
                    open.take_in(other, origin.at);
                }
                None
            }
        })
    }

    /// The last turn. `final_answer` is the one that Stop reports, which the transcript may not hold yet.
    pub fn finish(self, final_answer: Option<&str>) -> Option<Entry> {
        let mut open = self.open?;
        if let Some(answer) = final_answer.filter(|answer| open.awaits_answer && !answer.trim().is_empty())
            && open.turn.answers.last().is_none_or(|last| answer_digest(last) != answer_digest(answer))
        {
            open.turn.answers.push(answer.to_owned());
        }
        Some(open.into_entry())
    }

    pub(super) fn open_turn(&self) -> Option<Digest> {
        self.open.as_ref().map(|open| open.turn.key)
    }
}

impl OpenTurn {
    fn into_entry(self) -> Entry {
        Entry::Turn(Box::new(self.turn))
    }

    fn take_in(&mut self, record: Record, at: Option<Timestamp>) {
        match record {
            Record::Answer { message, text, edits, ends_turn } => {
                self.pending_edits.extend(edits);
                self.awaits_answer = !ends_turn;
                self.turn.last_answer_at = at.or(self.turn.last_answer_at);
                if text.trim().is_empty() {
                    return;
                }
                match self.turn.answers.last_mut().filter(|_| message.is_some() && message == self.last_message) {
                    Some(same_message) => same_message.extend(["\n", &text]),
                    None => self.turn.answers.push(text),
                }
                self.last_message = message;
            }
            Record::ToolResults(succeeded) => {
                (self.awaits_answer, self.last_message) = (true, None);
                for edit in self.pending_edits.extract_if(.., |edit| succeeded.contains(&edit.call)) {
                    let inside = self
                        .turn
                        .origin
                        .folder
                        .as_ref()
                        .and_then(|folder| Path::new(&edit.path).strip_prefix(folder).ok());
                    let path = inside.and_then(Path::to_str).unwrap_or(&edit.path).to_owned();
                    if !self.turn.edited_paths.contains(&path) && self.turn.edited_paths.len() < MAX_EDITED_PATHS {
                        self.turn.edited_paths.push(path);
                    }
                }
            }
            Record::Notification => self.awaits_answer = true,
            Record::Interrupt => self.awaits_answer = false,
            _ => {}
        }
    }
}
