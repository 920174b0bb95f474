//! The write path for conversations: from a transcript to turns, from turns to memories, and notes out of turns.

mod error;
mod extract_notes;
mod record;
mod work;

use claude_mem_agents::transcript::Entry;
use claude_mem_core::capture::redact::Redactor;
use claude_mem_core::conversation::{Cursor, Position};
use claude_mem_core::settings::Settings;
use claude_mem_store::{self as store, Store, TurnRecord};

use crate::changes::Changes;
use crate::clock::Clock;
use crate::embedding::Embedder;
use crate::notes::Notes;
use crate::recall::Recall;
use crate::sessions::{Session, Sessions};
pub use error::{Error, Result};

pub(crate) use extract_notes::UserMessage;
pub(crate) use record::Skip;

/// Entries are stored, with the position reached, in batches of this many: a hook that runs out of time loses nothing.
const BATCH: usize = 100;
const BATCH_BYTES: usize = 200_000;

#[derive(Clone, Copy)]
pub(crate) struct Capture<'a> {
    pub(crate) store: &'a Store,
    pub(crate) settings: &'a Settings,
    pub(crate) redactor: &'a Redactor,
    pub(crate) clock: &'a dyn Clock,
    pub(crate) embedder: &'a Embedder,
    pub(crate) changes: Changes<'a>,
    pub(crate) sessions: Sessions<'a>,
    pub(crate) recall: Recall<'a>,
    pub(crate) notes: Notes<'a>,
}

impl Capture<'_> {
    /// Records what the session's transcript has gained. `final_answer` is one that the transcript may not hold yet.
    pub fn read_transcript(&self, session: &Session, final_answer: Option<&str>) -> Result<()> {
        let Some((agent, path)) = &session.transcript else { return Ok(()) };
        let mut cursor = self.store.sessions().cursor(&session.id)?;
        let Some(transcript) = agent.read_transcript(path, cursor, final_answer)? else { return Ok(()) };
        if transcript.was_rewritten {
            cursor = Cursor::default();
            self.store.write(|| self.store.sessions().clear_context(&session.id, Position::START))?;
        }
        let (mut batch, mut messages, mut bytes) = (Vec::new(), Vec::new(), 0);
        for entry in transcript.entries {
            batch.push(entry?);
            if let Some(Entry::Turn(turn)) = batch.last() {
                bytes += turn.answers.iter().chain([&turn.question]).map(String::len).sum::<usize>();
            }
            if batch.len() >= BATCH || bytes >= BATCH_BYTES {
                bytes = 0;
                messages.extend(self.store_entries(session, std::mem::take(&mut batch), &mut cursor)?);
                // Notes are extracted from the latest turns only.
                messages.drain(..messages.len().saturating_sub(BATCH));
            }
        }
        messages.extend(self.store_entries(session, batch, &mut cursor)?);
        Ok(self.extract_notes(session, &messages)?)
    }

    /// Closes the turns that the transcript has gained while memory was off, so that not even an import records them.
    pub fn pass_over(&self, session: &Session) -> Result<()> {
        let Some((agent, path)) = &session.transcript else { return Ok(()) };
        let mut cursor = self.store.sessions().cursor(&session.id)?;
        let Some(transcript) = agent.read_transcript(path, cursor, None)? else { return Ok(()) };
        let mut keys = Vec::new();
        for entry in transcript.entries {
            if let Entry::Turn(turn) = entry? {
                (cursor.last_turn_start, cursor.last_turn) = (turn.position, Some(turn.key));
                keys.push(turn.key);
            }
        }
        self.store.write(|| {
            for key in &keys {
                if matches!(self.store.turns().get(key)?, TurnRecord::New) {
                    self.store.turns().close(key)?;
                }
            }
            self.store.turns().mark_gap(&session.id)?;
            self.sessions.touch(session)?;
            self.store.sessions().forget_transcript(&session.id)?;
            Ok(self.store.sessions().save_cursor(&session.id, cursor)?)
        })
    }

    fn store_entries(
        &self,
        session: &Session,
        entries: Vec<Entry>,
        cursor: &mut Cursor,
    ) -> store::Result<Vec<UserMessage>> {
        self.store.write(|| {
            self.sessions.touch(session)?;
            let mut messages = Vec::new();
            for entry in entries {
                match entry {
                    Entry::Turn(turn) => {
                        let is_undone =
                            |message: &UserMessage| turn.undoes.iter().any(|undone| undone.key == message.turn);
                        messages.retain(|message| !is_undone(message));
                        messages.extend(self.record_in(session, &turn)?);
                        (cursor.last_turn_start, cursor.last_turn) = (turn.position, Some(turn.key));
                    }
                    Entry::Compaction(at) => self.store.sessions().mark_compacted(&session.id, at)?,
                    Entry::Injection(at, ids) => self.sessions.mark_injected(session, &ids, at)?,
                    Entry::End(at) => cursor.read_until = at,
                }
            }
            self.store.sessions().save_cursor(&session.id, *cursor).map(|()| messages)
        })
    }
}
