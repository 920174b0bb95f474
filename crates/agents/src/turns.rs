//! Assembles turns from what an agent's records say, in terms that fit every agent.

use std::path::Path;

use claude_mem_core::conversation::{Origin, Position, Step, Todo, Turn};
use claude_mem_core::memory::Provenance;
use claude_mem_core::work::{errors, shell};
use jiff::Timestamp;
use serde_json::Value;

use crate::transcript::Entry;

/// The paths kept for one turn.
const MAX_EDITED_PATHS: usize = 20;

/// What one record says.
pub enum Said {
    /// Where the conversation takes place. Its id and time are not used.
    Header(Origin),
    /// With an id that tells it from others of the same words.
    Prompt {
        id: String,
        text: String,
    },
    /// A program started the conversation, so none of it is the user's.
    Foreign,
    Answer(String),
    Step(Step),

    Compaction,
}

pub struct Turns {
    source: Provenance<'static>,
    header: Origin,
    open: Option<Turn>,
    is_after_compaction: bool,
}

impl Turns {
    pub fn of_agent(name: &'static str) -> Self {
        Self {
            source: Provenance::Conversation(name),
            header: Origin::default(),
            open: None,
            is_after_compaction: false,
        }
    }

    /// Returns the entry that it completes.
    pub fn add(&mut self, said: Said, position: Position, at: Option<Timestamp>) -> Option<Entry> {
        match (said, &mut self.open) {
            (Said::Header(header), _) => self.header = header,
            (Said::Prompt { id, text }, _) => {
                let Origin { session, folder, branch, .. } = &self.header;
                let origin =
                    Origin { id, session: session.clone(), folder: folder.clone(), branch: branch.clone(), at };
                let (finished, follows_compaction) = (self.finish(), std::mem::take(&mut self.is_after_compaction));
                self.open =
                    Some(Turn { position, follows_compaction, ..Turn::new(self.source, origin, text, Vec::new()) });
                return finished;
            }
            (Said::Foreign, _) => return self.finish(),
            (Said::Compaction, _) => {
                self.is_after_compaction = true;
                return Some(Entry::Compaction(position));
            }
            // Some agents write a message again as it changes.
            (Said::Answer(text), Some(turn)) if !text.trim().is_empty() && turn.answers.last() != Some(&text) => {
                turn.steps.push(Step::Said(turn.answers.len()));
                turn.answers.push(text);
                turn.last_answer_at = at;
            }
            (Said::Step(step), Some(turn)) => add_step(turn, step),

            _ => {}
        }
        None
    }

    pub fn finish(&mut self) -> Option<Entry> {
        self.open.take().map(|turn| Entry::Turn(Box::new(turn)))
    }
}

/// An edited path is kept as it is inside the turn's folder.
pub(crate) fn add_step(turn: &mut Turn, step: Step) {
    let Step::Edited(path) = step else { return turn.steps.push(step) };
    let inside = turn.origin.folder.as_ref().and_then(|folder| Path::new(&path).strip_prefix(folder).ok());
    let path = inside.and_then(Path::to_str).unwrap_or(&path).to_owned();
    if !turn.edited_paths.contains(&path) && turn.edited_paths.len() < MAX_EDITED_PATHS {
        turn.edited_paths.push(path.clone());
    }
    turn.steps.push(Step::Edited(path));
}

/// What is kept of a command that ran. `is_error` is by its status.
pub(crate) fn command_steps(line: &str, output: &str, is_error: bool) -> Vec<Step> {
    let command = shell::without_contents(line);
    if shell::only_looks(&command) {
        return Vec::new();
    }
    let commit = shell::commit(line, output).filter(|_| !is_error || output.contains("] ")).map(Step::Committed);
    let has_failed = is_error || shell::hides_status(&command) && errors::reports_one(output);
    let outcome = if has_failed {
        Step::Failed { errors: errors::telling_lines(output), command }
    } else {
        Step::Passed(command)
    };
    commit.into_iter().chain([outcome]).collect()
}

/// `field` has each item's text.
pub(crate) fn todo_list(list: &Value, field: &str) -> Option<Step> {
    let todo = |item: &Value| {
        let is_done = ["completed", "cancelled"].iter().any(|status| item["status"] == *status);
        Some(Todo { id: None, text: item[field].as_str()?.to_owned(), is_done })
    };
    Some(Step::Listed(list.as_array()?.iter().filter_map(todo).collect()))
}

/// The files of a patch in the form that OpenAI's models write.
pub(crate) fn patched_files(patch: &str) -> impl Iterator<Item = &str> {
    let marks = ["*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: "];
    patch.lines().filter_map(move |line| marks.iter().find_map(|mark| line.strip_prefix(mark))).map(str::trim)
}

pub(crate) fn text(value: &Value) -> Option<String> {
    value.as_str().filter(|text| !text.is_empty()).map(str::to_owned)
}

/// A message's content, which is a text or a list of parts.
pub(crate) fn texts(content: &Value) -> impl Iterator<Item = &str> {
    let parts = content.as_array().into_iter().flatten().filter(|part| part["thought"] != true);
    content.as_str().into_iter().chain(parts.filter_map(|part| part["text"].as_str()))
}
