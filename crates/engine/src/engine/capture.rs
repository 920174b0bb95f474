//! The write path for conversations: transcript, turns, redaction, chunks, store.

use std::fs::File;
use std::io::{self, BufReader, Seek, SeekFrom};
use std::path::Path;

use claude_mem_core::capture::chunk::{Chunk, Said, chunk};
use claude_mem_core::capture::request::{self, Request};
use claude_mem_core::capture::{exchange, question};
use claude_mem_core::id;
use claude_mem_core::memory::{Kind, Scope};
use claude_mem_core::recall::pool::{Candidate, Key};
use jiff::SignedDuration;

use super::sessions::Session;
use super::spotting::Utterance;
use super::{Engine, now};
use crate::lines::Lines;
use crate::store::{Cursor, TurnRecord};
use crate::transcript::{Event, PromptForm, Reader, Turn, answer_digest};
use crate::{Error, Result};

/// Events are stored, with the position reached, in batches of this many: a hook that runs out of time loses nothing.
const BATCH: usize = 100;
/// Turns further apart are not neighbours.
const MERGE_WITHIN: SignedDuration = SignedDuration::from_mins(30);

/// What became of a turn.
#[derive(Debug, Default)]
pub(super) struct Recorded {
    pub added: usize,
    pub skipped: Option<Skip>,
    /// The user's part, if the turn had not been read before.
    pub utterance: Option<Utterance>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Skip {
    Known,
    Paused,
    /// It asks to forget something, and so names it, or its answer only repeats memories.
    AboutMemory,
    /// It is small talk, or holds a secret and the user wants such messages skipped.
    Trivial,
}

impl Engine {
    /// Records what the session's transcript has gained. `final_answer` is the one that Stop reports.
    pub fn capture(&self, session: &Session, final_answer: Option<&str>) -> Result<()> {
        let Some(path) = &session.transcript else { return Ok(()) };
        let mut file = match File::open(path) {
            // There is none before the first answer, or if the user told the client to keep none.
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(()),
            opened => opened.map_err(Error::at(path))?,
        };
        let saved = self.store.cursor(&session.id)?;
        if !self.capture_from(session, path, &mut file, saved, final_answer)? {
            self.store.write(|| self.store.clear_context(&session.id, 0))?;
            self.capture_from(session, path, &mut file, Cursor::default(), final_answer)?;
        }
        Ok(())
    }

    /// False if the file no longer has the cursor's turn where it was.
    fn capture_from(
        &self,
        session: &Session,
        path: &Path,
        file: &mut File,
        mut cursor: Cursor,
        final_answer: Option<&str>,
    ) -> Result<bool> {
        let (start, expected) = (cursor.last_turn_offset, cursor.last_turn);
        file.seek(SeekFrom::Start(start)).map_err(Error::at(path))?;
        let (mut lines, mut reader, mut events) =
            (Lines::new(BufReader::new(file), start), Reader::default(), Vec::new());
        let (mut any_readable, mut unreadable, mut utterances) = (false, None, Vec::new());
        let is_misplaced = |reader: &Reader| expected.is_some() && reader.first_turn != expected;
        for line in lines.by_ref() {
            let line = line.map_err(Error::at(path))?;
            match reader.read(&line) {
                Ok(event) => {
                    any_readable = true;
                    events.extend(event);
                }
                // A line that is still being written is read again next time.
                Err(problem) => unreadable = unreadable.or(Some(problem).filter(|_| line.is_complete())),
            }
            if is_misplaced(&reader) {
                return Ok(false);
            } else if events.len() >= BATCH {
                utterances = self.store_events(session, std::mem::take(&mut events), &mut cursor)?;
            }
        }
        if is_misplaced(&reader) {
            return Ok(false);
        } else if let (false, Some(problem)) = (any_readable, unreadable) {
            return Err(Error::Invalid(format!(
                "no line of {} can be read ({problem}); upgrade claude-mem",
                path.display()
            )));
        }
        events.extend(reader.finish(final_answer));
        cursor.read_until = lines.offset;
        utterances.extend(self.store_events(session, events, &mut cursor)?);
        self.spot(session, &utterances).map(|()| true)
    }

    fn store_events(&self, session: &Session, events: Vec<Event>, cursor: &mut Cursor) -> Result<Vec<Utterance>> {
        self.store.write(|| {
            self.touch(session)?;
            let mut utterances = Vec::new();
            for event in events {
                match event {
                    Event::Turn(turn) => {
                        utterances.extend(self.record_in(session, &turn)?);
                        (cursor.last_turn_offset, cursor.last_turn) = (turn.offset, Some(turn.key));
                    }
                    Event::Compaction { offset } => self.store.mark_compacted(&session.id, offset)?,
                    Event::Injection { offset, ids } => self.mark_injected(session, &ids, offset)?,
                }
            }
            self.store.save_cursor(&session.id, *cursor).map(|()| utterances)
        })
    }

    /// Records a turn of a running conversation, whose model has it in context.
    pub(super) fn record_in(&self, session: &Session, turn: &Turn) -> Result<Option<Utterance>> {
        let utterance = self.record(&session.scope, turn, Some(&session.id))?.utterance;
        for memory in self.store.memories_of_turn(&turn.key)? {
            self.store.mark_seen(&session.id, memory, turn.offset)?;
        }
        Ok(utterance)
    }

    /// Stores what is new in a turn. `session` is the running conversation that it comes from, if any.
    pub(super) fn record(&self, scope: &Scope, turn: &Turn, session: Option<&str>) -> Result<Recorded> {
        let skipped = |why| Ok(Recorded { skipped: Some(why), ..Recorded::default() });
        let (mut taken, is_continuation) = match self.store.turn(&turn.key)? {
            TurnRecord::Closed => return skipped(Skip::Known),
            TurnRecord::New if self.was_proxied(turn)? => return skipped(Skip::Known),
            TurnRecord::New => (Vec::new(), false),
            TurnRecord::Recorded(taken) => (taken, true),
        };
        let answers: Vec<String> =
            turn.answers.iter().filter(|text| !taken.contains(&answer_digest(text))).cloned().collect();
        if answers.is_empty() && is_continuation {
            return skipped(Skip::Known);
        } else if answers.is_empty() && turn.form == PromptForm::Command {
            return Ok(Recorded::default()); // The client ran it by itself, as it does /compact.
        }
        let asked_at = turn.context.at.unwrap_or_else(now);
        let overlaps_pause =
            self.store.was_paused(Some(&scope.project), asked_at, turn.last_answer_at.unwrap_or(asked_at))?;
        if overlaps_pause || (session.is_some() && self.store.is_paused(&scope.project)?) {
            self.store.close_turn(&turn.key)?;
            return skipped(Skip::Paused);
        }

        let request = request::in_prompt(&turn.question);
        if matches!(request, Some(Request::Forget(_))) || request::own_command(&turn.question).is_some() {
            self.store.close_turn(&turn.key)?;
            return skipped(Skip::AboutMemory);
        }

        let conversation = session.or(turn.context.session.as_deref()).unwrap_or_default();
        let previous = self.store.last_in_conversation(&self.store.view(scope)?, conversation, asked_at)?;
        let may_merge = match (&previous, session) {
            (Some(previous), _)
                if turn.follows_compaction || asked_at.duration_since(previous.memory.updated_at) > MERGE_WITHIN =>
            {
                false
            }
            (Some(previous), Some(session)) => self.store.is_in_context(session, previous.key)?,
            _ => true,
        };
        let is_interjection = turn.form == PromptForm::MidTurn;
        let said = Said { question: &turn.question, answers: &answers, is_interjection, is_continuation, may_merge };
        let chunks = chunk(&said, previous.as_ref().map(|previous| previous.memory.content.as_str()), &self.redactor);

        let utterance = (session.is_some() && !is_continuation && request.is_none()).then(|| {
            let answer = previous.as_ref().and_then(|previous| exchange::last_answer(&previous.memory.content));
            Utterance {
                text: turn.question.clone(),
                asked: answer.and_then(question::closing).map(str::to_owned),
                offset: turn.offset,
            }
        });

        let mut keys = Vec::from_iter(
            chunks.merged.zip(previous).map(|(chunk, previous)| self.merge(&previous, chunk, turn)).transpose()?,
        );
        let (merged, seed) = (keys.len(), format!("{:?}/{}", turn.key, taken.len()));
        for (part, chunk) in chunks.added.into_iter().enumerate() {
            let id = id::derive(&[&seed, &part.to_string()]);
            let mut memory = scope.memory(id, Kind::Exchange, chunk.content, turn.source, asked_at);
            memory.importance = chunk.importance;
            memory.conversation = Some(conversation.to_owned()).filter(|id| !id.is_empty());
            memory.branch.clone_from(&turn.context.branch);
            memory.paths.clone_from(&turn.edited_paths);
            keys.extend(self.store.insert(&self.redactor.stored_memory(memory), now())?);
        }
        taken.extend(answers.iter().map(|text| answer_digest(text)));
        self.store.record_turn(&turn.key, &taken, &keys)?;
        Ok(Recorded { added: keys.len() - merged, skipped: keys.is_empty().then_some(Skip::Trivial), utterance })
    }

    fn was_proxied(&self, turn: &Turn) -> Result<bool> {
        let Some(session) = &turn.context.session else { return Ok(false) };
        Ok(matches!(self.store.turn(&turn.key_in_session(session))?, TurnRecord::Closed))
    }

    fn merge(&self, previous: &Candidate, chunk: Chunk, turn: &Turn) -> Result<Key> {
        let mut memory = previous.memory.clone();
        memory.content = chunk.content;
        memory.importance = memory.importance.max(chunk.importance);
        memory.updated_at = memory.updated_at.max(turn.context.at.unwrap_or_else(now));
        memory.paths.extend(turn.edited_paths.iter().filter(|path| !previous.memory.paths.contains(path)).cloned());
        self.store.update(previous, &self.redactor.stored_memory(memory)).map(|()| previous.key)
    }
}
