//! What a running conversation is told at each of its moments, given what its model already has in context.

use std::collections::HashSet;
use std::path::PathBuf;

use claude_mem_core::capture::exchange;
use claude_mem_core::capture::prompt::{is_follow_up, is_machine_made, is_small_talk};
use claude_mem_core::capture::redact::Redacted;
use claude_mem_core::memory::Scope;
use claude_mem_core::recall::block::Block;
use claude_mem_core::recall::query::essence;
use jiff::{SignedDuration, Timestamp};

use super::{Engine, now};
use crate::Result;
use crate::store::{LogEntry, LoggedEvent};

const LOGGED_PROMPT_WIDTH: usize = 400;
/// How far back a run of follow-ups is searched for the question behind it.
const MAX_FOLLOW_UPS: usize = 20;
/// Claude Code deletes transcripts after 30 days unless told otherwise.
const SESSION_LIFE: SignedDuration = SignedDuration::from_hours(24 * 45);
/// A transcript that changed more recently may be in the middle of a turn.
pub(super) const ABANDONED_AFTER: SignedDuration = SignedDuration::from_mins(30);

#[derive(Debug, Clone)]
pub struct Session {
    pub id: String,
    pub scope: Scope,
    pub transcript: Option<PathBuf>,
    pub branch: Option<String>,
}

impl Session {
    /// Where the transcript ends now, which is where anything injected now will stand.
    pub(super) fn offset(&self) -> u64 {
        self.transcript.as_ref().and_then(|path| path.metadata().ok()).map_or(0, |metadata| metadata.len())
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Beginning {
    /// A new conversation, or one that was just cleared or compacted.
    EmptyContext,
    /// A resumed or forked conversation.
    WithHistory,
}

/// Each of these returns a block, and apart from it the outcome of noting that it was given: Claude should get the
/// block even when the store cannot be written.
impl Engine {
    pub fn begin(&self, session: &Session, beginning: Beginning) -> Result<(Block, Result<()>)> {
        let (caught_up, seen) = match beginning {
            Beginning::EmptyContext => (Ok(()), HashSet::new()),
            Beginning::WithHistory if self.store.is_paused(&session.scope.project)? => {
                (Ok(()), self.store.context(&session.id)?)
            }
            Beginning::WithHistory => (self.capture(session, None), self.store.context(&session.id)?),
        };
        let brief = self.brief_for(&session.scope, session.branch.as_deref(), Some(&session.id), &seen)?;
        let noted = self.store.write(|| {
            self.touch(session)?;
            if beginning == Beginning::EmptyContext {
                self.store.clear_context(&session.id, session.offset())?;
            }
            self.store.drop_sessions_idle_since(now() - SESSION_LIFE)?;
            self.mark_injected(session, &brief.whole, session.offset())?;
            self.log_brief(session, LoggedEvent::SessionStart, &brief.block)
        });
        Ok((brief.block, caught_up.and(noted)))
    }

    /// A subagent has a context of its own, so it gets the whole brief and leaves the session's context as it is.
    pub fn begin_subagent(&self, session: &Session) -> Result<(Block, Result<()>)> {
        let block =
            self.brief_for(&session.scope, session.branch.as_deref(), Some(&session.id), &HashSet::new())?.block;
        let noted = self.store.write(|| self.log_brief(session, LoggedEvent::Subagent, &block));
        Ok((block, noted))
    }

    pub fn prompt(&self, session: &Session, prompt: &str) -> Result<(Block, Result<()>)> {
        if is_machine_made(prompt) {
            return Ok((Block::default(), Ok(())));
        }
        self.store.hurry()?;
        let loggable = self.loggable(prompt);
        let _words_serve_meanwhile = self.embed_stragglers(&session.scope, || self.store.context(&session.id));
        let mut question = self.question_behind(&session.scope, &session.id, prompt)?;
        if question.is_none() && is_follow_up(prompt) && self.capture(session, None).is_ok() {
            question = self.question_behind(&session.scope, &session.id, prompt)?;
        }
        let block = self
            .trace(&session.scope, question.as_deref().unwrap_or(prompt), Some(&session.id), |trace| Ok(trace.block))?;

        let noted = self.store.write(|| {
            let prompt = if self.store.is_paused(&session.scope.project)? { None } else { loggable.as_ref() };
            self.note_given(session, LoggedEvent::Prompt, prompt, &block)
        });
        Ok((block, noted))
    }
}

impl Engine {
    /// The newest first.
    pub fn log(&self, scope: &Scope, conversation: Option<&str>, limit: usize) -> Result<Vec<LogEntry>> {
        self.store.log(scope, conversation, limit)
    }

    /// Its conversation may now be summarised.
    pub fn end(&self, session: &Session) -> Result<()> {
        self.store.write(|| self.store.end_session(&session.id))
    }

    /// The sessions that ended without a last capture, because the client crashed or the store was locked.
    pub fn abandoned_sessions(&self) -> Result<Vec<Session>> {
        let (mut abandoned, cutoff) = (Vec::new(), now() - ABANDONED_AFTER);
        for stored in self.store.sessions_idle_since(cutoff)? {
            let Ok(file) = stored.transcript.metadata() else { continue };
            let is_quiet =
                file.modified().ok().and_then(|time| Timestamp::try_from(time).ok()).is_some_and(|time| time < cutoff);
            if is_quiet && file.len() != stored.read_until && !self.store.is_paused(&stored.scope.project)? {
                abandoned.push(Session {
                    id: stored.id,
                    scope: stored.scope,
                    transcript: Some(stored.transcript),
                    branch: None,
                });
            }
        }
        Ok(abandoned)
    }

    /// For a follow-up such as "go on", the last real question of the conversation.
    pub(super) fn question_behind(&self, scope: &Scope, session: &str, prompt: &str) -> Result<Option<String>> {
        if !is_follow_up(prompt) {
            return Ok(None);
        }
        let mut logged = self
            .store
            .log(scope, Some(session), MAX_FOLLOW_UPS)?
            .into_iter()
            .filter(|entry| entry.event == LoggedEvent::Prompt);
        // A prompt that could not be logged still ends the run: an older question would be the wrong one.
        if let Some(entry) = logged.find(|entry| !entry.prompt.as_deref().is_some_and(is_small_talk)) {
            return Ok(entry.prompt);
        }
        let last = self.store.last_in_conversation(&self.store.view(scope)?, session, Timestamp::MAX)?;
        Ok(last.and_then(|last| exchange::question(&last.memory.content).map(str::to_owned)))
    }

    pub(super) fn note_given(
        &self,
        session: &Session,
        event: LoggedEvent,
        prompt: Option<&Redacted<String>>,
        block: &Block,
    ) -> Result<()> {
        self.touch(session)?;
        let ids: Vec<String> = block.memories.iter().map(|memory| memory.id.clone()).collect();
        self.mark_injected(session, &ids, session.offset())?;
        self.store.mark_used(&block.memories, now())?;
        self.store.add_to_log(&session.scope, &session.id, event, prompt, block, self.clocks())
    }

    pub(super) fn touch(&self, session: &Session) -> Result<()> {
        self.store.touch_session(&session.id, &session.scope, session.transcript.as_deref(), now())
    }

    pub(super) fn mark_injected(&self, session: &Session, ids: &[String], offset: u64) -> Result<()> {
        for id in ids {
            if let Some(key) = self.store.key_of(id)? {
                self.store.mark_seen(&session.id, key, offset)?;
            }
        }
        Ok(())
    }

    fn clocks(&self) -> (Timestamp, Option<std::time::Duration>) {
        (now(), self.began.map(|began| began.elapsed()))
    }

    fn log_brief(&self, session: &Session, event: LoggedEvent, block: &Block) -> Result<()> {
        if block.text.is_empty() {
            Ok(())
        } else {
            self.store.add_to_log(&session.scope, &session.id, event, None, block, self.clocks())
        }
    }

    pub(super) fn loggable(&self, prompt: &str) -> Option<Redacted<String>> {
        let redacted = self.redactor.message_start(prompt)?;
        Some(self.redactor.hide(&essence(&redacted)).clipped(LOGGED_PROMPT_WIDTH))
    }
}
