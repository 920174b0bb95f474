//! Assembles the records of a transcript into turns: a human prompt and the answers to it.

use std::collections::HashMap;

use claude_mem_core::conversation::Origin;
use claude_mem_core::conversation::{Position, Report, Step, Turn, Undone, answer_digest};
use claude_mem_core::id::Digest;
use claude_mem_core::memory::Provenance;
use claude_mem_platform::json;
use claude_mem_platform::lines::{self, Line};

use super::records::{self, Record};
use super::rewinds::Rewinds;
use super::tools::{Call, Effect};
use crate::transcript::Entry;
use crate::turns::add_step;

const SOURCE: Provenance = Provenance::Conversation("claude-code");

/// So many places of a torn line are tried as the start of a record.
const MAX_RECORD_STARTS: usize = 100;

#[derive(Default)]
pub struct Parser {
    open: Option<OpenTurn>,
    is_after_compaction: bool,
    /// What follows may answer a prompt that could not be read.
    has_lost_prompt: bool,
    /// Another program holds this conversation.
    is_automated: bool,
    /// Those that came while no turn was open.
    reports: Vec<Report>,
    /// Old clients put titles at the top of any file, each with the id of its conversation's last record.
    titles: HashMap<String, String>,
    pub(super) rewinds: Rewinds,
}

/// A turn that later records may add to.
struct OpenTurn {
    turn: Turn,
    awaits_answer: bool,
    last_message: Option<String>,
    pending_calls: Vec<Call>,
}

impl Parser {
    /// An error says why the line cannot be read. The lines after it still can.
    pub fn read(&mut self, line: &Line) -> Result<Option<Entry>, String> {
        let bytes = line.bytes.as_ref().ok_or_else(lines::too_long)?;
        let text = json::lenient_text(bytes);
        let (record, origin, link) = records::parse(&text).or_else(|error| {
            // A writer that was killed leaves half a line, to which the next record is joined.
            let mut starts = text.match_indices("{\"").map(|(at, _)| at).skip(1).take(MAX_RECORD_STARTS);
            let whole =
                starts.find_map(|at| Some((at, records::parse(&text[at..]).ok()?))).filter(|_| line.is_complete());
            self.has_lost_prompt |= may_be_a_prompt(&text[..whole.as_ref().map_or(text.len(), |(at, _)| *at)]);
            whole.map(|(_, parsed)| parsed).ok_or_else(|| json::describe(&error))
        })?;
        let position = Position::from_raw(line.offset);
        self.is_automated |= matches!(record, Record::Automated);
        let entry = match record {
            Record::Prompt { text, form } if !self.is_automated => {
                self.has_lost_prompt = false;
                let follows_compaction = std::mem::take(&mut self.is_after_compaction);
                let mut turn =
                    Turn { position, form, follows_compaction, ..Turn::new(SOURCE, origin, text, Vec::new()) };
                turn.undoes = self.rewinds.begin(&turn, &link.parent);
                let open = OpenTurn { turn, awaits_answer: true, last_message: None, pending_calls: Vec::new() };
                self.open.replace(open).map(OpenTurn::into_entry)
            }
            Record::Prompt { .. } | Record::Foreign | Record::Automated => self.open.take().map(OpenTurn::into_entry),
            // A turn goes on across an automatic compaction.
            Record::Compaction => {
                self.is_after_compaction = true;
                Some(Entry::Compaction(position))
            }
            Record::Injection(ids) => Some(Entry::Injection(position, ids)),
            other => {
                self.take_in(other, origin);
                None
            }
        };
        if let Some(id) = link.id {
            self.reports.extend(self.titles.remove(&id).map(Report::Title));
            self.rewinds.add(id);
        }
        if let Some(open) = &mut self.open {
            let new: Vec<Report> =
                self.reports.drain(..).filter(|report| !open.turn.reports.contains(report)).collect();
            open.turn.reports.extend(new);
        }
        Ok(entry)
    }

    fn take_in(&mut self, record: Record, origin: Origin) {
        match (record, &mut self.open) {
            (Record::Report(report), _) if !self.is_automated => self.reports.push(report),
            (Record::OldTitle { last_record, title }, _) => drop(self.titles.insert(last_record, title)),
            (record, Some(open)) if !self.has_lost_prompt => open.take_in(record, origin),
            _ => {}
        }
    }

    /// The last turn. `final_answer` is the one that Stop reports, which the transcript may not hold yet.
    pub fn finish(self, final_answer: Option<&str>) -> Option<Entry> {
        let mut open = self.open?;
        if let Some(answer) =
            final_answer.filter(|answer| open.awaits_answer && !self.has_lost_prompt && !answer.trim().is_empty())
            && open.turn.answers.last().is_none_or(|last| answer_digest(last) != answer_digest(answer))
        {
            open.add_answer(answer.to_owned());
        }
        Some(open.into_entry())
    }

    pub(super) fn open_turn(&self) -> Option<Digest> {
        self.open.as_ref().map(|open| open.turn.key)
    }

    pub(super) fn undone_by_open_turn(&mut self) -> Option<&mut Vec<Undone>> {
        self.open.as_mut().map(|open| &mut open.turn.undoes)
    }
}

fn may_be_a_prompt(torn: &str) -> bool {
    torn.trim_start_matches('\0').starts_with('{')
        && !["\"assist", "\"tool_result\"", "\"tool_use_id\""].iter().any(|mark| torn.contains(mark))
}

impl OpenTurn {
    fn into_entry(self) -> Entry {
        Entry::Turn(Box::new(self.turn))
    }

    fn add_answer(&mut self, text: String) {
        self.turn.steps.push(Step::Said(self.turn.answers.len()));
        self.turn.answers.push(text);
    }

    fn take_in(&mut self, record: Record, origin: Origin) {
        match record {
            Record::Answer { message, text, calls, ends_turn } => {
                self.pending_calls.extend(calls);
                self.awaits_answer = !ends_turn;
                self.turn.last_answer_at = origin.at.or(self.turn.last_answer_at);
                // The model may have made a branch for the work.
                self.turn.origin.branch = origin.branch.or(self.turn.origin.branch.take());
                if text.trim().is_empty() {
                    return;
                }
                match self.turn.answers.last_mut().filter(|_| message.is_some() && message == self.last_message) {
                    Some(same_message) => same_message.extend(["\n", &text]),
                    None => self.add_answer(text),
                }
                self.last_message = message;
            }
            Record::ToolResults(results) => {
                (self.awaits_answer, self.last_message) = (true, None);
                for result in results {
                    let call = self.pending_calls.extract_if(.., |call| call.id == result.call).next();
                    call.iter().flat_map(|call| call.effects(&result)).for_each(|effect| self.apply(effect));
                }
            }
            Record::Notification(report) => {
                self.awaits_answer = true;
                self.turn.reports.extend(report.map(Report::Subagent));
            }
            Record::Interrupt => self.awaits_answer = false,
            _ => {}
        }
    }

    fn apply(&mut self, effect: Effect) {
        let turn = &mut self.turn;
        match effect {
            Effect::Step(step) => add_step(turn, step),
            Effect::Decision(decision) => turn.decisions.push(decision),
            Effect::Report(report) => turn.reports.push(report),
        }
    }
}
