//! Assembles the records of a Claude Code transcript into turns: a human prompt and the answers to it.

mod wire;

use std::path::Path;

use claude_mem_core::id;

use crate::json;
use crate::lines::Line;
pub use wire::{Context, PromptForm};
use wire::{Edit, Record};

/// The paths kept for one turn.
const MAX_EDITED_PATHS: usize = 20;

pub type Digest = [u8; 16];

#[derive(Debug)]
pub struct Turn {
    /// The same in every file that holds this turn, so a fork's copy is recognised.
    pub key: Digest,
    /// As a memory names it.
    pub source: &'static str,
    pub offset: u64,
    pub context: Context,
    pub question: String,
    pub form: PromptForm,
    /// One for each message of the assistant that has text.
    pub answers: Vec<String>,
    pub edited_paths: Vec<String>,
    pub last_answer_at: Option<jiff::Timestamp>,
    pub follows_compaction: bool,
    awaits_answer: bool,
    last_message: Option<String>,
    pending_edits: Vec<Edit>,
}

/// The same for a text however its blocks were joined.
pub fn answer_digest(text: &str) -> Digest {
    id::digest(&[&text.split_whitespace().collect::<String>()])
}

#[derive(Debug)]
pub enum Event {
    Turn(Box<Turn>),
    Compaction { offset: u64 },
    Injection { offset: u64, ids: Vec<String> },
}

#[derive(Default)]
pub struct Reader {
    open: Option<Turn>,
    is_after_compaction: bool,
    /// The key of the first turn that was met.
    pub first_turn: Option<Digest>,
}

impl Reader {
    /// An error says why the line cannot be read. The lines after it still can.
    pub fn read(&mut self, line: &Line) -> Result<Option<Event>, String> {
        let bytes = line.bytes.as_ref().ok_or_else(crate::lines::too_long)?;
        let (record, context) = wire::parse(&json::lenient_text(bytes)).map_err(|error| json::describe(&error))?;
        let offset = line.offset;
        Ok(match record {
            Record::Prompt { text, form } => {
                let turn = Turn::new(text, form, context, offset, std::mem::take(&mut self.is_after_compaction));
                self.first_turn.get_or_insert(turn.key);
                self.open.replace(turn).map(Turn::into_event)
            }
            Record::Foreign => self.open.take().map(Turn::into_event),
            // A turn goes on across an automatic compaction.
            Record::Compaction => {
                self.is_after_compaction = true;
                Some(Event::Compaction { offset })
            }
            Record::Injection(ids) => Some(Event::Injection { offset, ids }),
            other => {
                if let Some(turn) = &mut self.open {
                    turn.take_in(other, &context);
                }
                None
            }
        })
    }

    /// The last turn. `final_answer` is the one that Stop reports, which the transcript may not hold yet.
    pub fn finish(self, final_answer: Option<&str>) -> Option<Event> {
        let mut turn = self.open?;
        if let Some(answer) = final_answer.filter(|answer| turn.awaits_answer && !answer.trim().is_empty())
            && turn.answers.last().is_none_or(|last| answer_digest(last) != answer_digest(answer))
        {
            turn.answers.push(answer.to_owned());
        }
        Some(turn.into_event())
    }
}

impl Turn {
    fn new(question: String, form: PromptForm, context: Context, offset: u64, follows_compaction: bool) -> Self {
        Self {
            key: id::digest(&[&context.uuid, &question]),
            source: "conversation:claude-code",
            offset,
            context,
            question,
            form,
            answers: Vec::new(),
            edited_paths: Vec::new(),
            last_answer_at: None,
            follows_compaction,
            awaits_answer: true,
            last_message: None,
            pending_edits: Vec::new(),
        }
    }

    /// One that comes from no transcript. `context.uuid` tells it from any other with the same question.
    pub fn told(source: &'static str, context: Context, question: String, answers: Vec<String>) -> Self {
        Self { source, answers, ..Self::new(question, PromptForm::Typed, context, 0, false) }
    }

    /// What the proxy knows of a turn of Claude Code too, which is not its `uuid`.
    pub fn key_in_session(&self, session: &str) -> Digest {
        let last_answer = self.answers.last().map_or("", String::as_str);
        id::chain(&id::digest(&[session, self.question.trim()]), &answer_digest(last_answer))
    }

    fn into_event(self) -> Event {
        Event::Turn(Box::new(self))
    }

    fn take_in(&mut self, record: Record, context: &Context) {
        match record {
            Record::Answer { message, text, edits, ends_turn } => {
                self.pending_edits.extend(edits);
                self.awaits_answer = !ends_turn;
                self.last_answer_at = context.at.or(self.last_answer_at);
                if text.trim().is_empty() {
                    return;
                }
                match self.answers.last_mut().filter(|_| message.is_some() && message == self.last_message) {
                    Some(same_message) => same_message.extend(["\n", &text]),
                    None => self.answers.push(text),
                }
                self.last_message = message;
            }
            Record::ToolResults(succeeded) => {
                (self.awaits_answer, self.last_message) = (true, None);
                for edit in self.pending_edits.extract_if(.., |edit| succeeded.contains(&edit.call)) {
                    let inside =
                        self.context.folder.as_ref().and_then(|folder| Path::new(&edit.path).strip_prefix(folder).ok());
                    let path = inside.and_then(Path::to_str).unwrap_or(&edit.path).to_owned();
                    if !self.edited_paths.contains(&path) && self.edited_paths.len() < MAX_EDITED_PATHS {
                        self.edited_paths.push(path);
                    }
                }
            }
            Record::Notification => self.awaits_answer = true,
            Record::Interrupt => self.awaits_answer = false,
            _ => {}
        }
    }
}
