//! Keeps track of running conversations: what each model has in context, and the log of what it was told.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use claude_mem_agents::hook::Start;
use claude_mem_agents::{Agent, markup};
use claude_mem_core::capture::exchange;
use claude_mem_core::capture::redact::{Redacted, Redactor};
use claude_mem_core::capture::small_talk::{is_follow_up, is_small_talk};
use claude_mem_core::conversation::Position;
use claude_mem_core::memory::{Key, Scope};
use claude_mem_core::recall::block::Block;
use claude_mem_core::recall::brief::Brief;
use claude_mem_core::recall::query::essence;
use claude_mem_store::{LogEntry, LoggedEvent, Result, Store};
use jiff::{SignedDuration, Timestamp};

use crate::clock::Clock;

const LOGGED_PROMPT_WIDTH: usize = 400;
/// How far back a run of follow-ups is searched for the question behind it.
const MAX_FOLLOW_UPS: usize = 20;
/// Each prompt is compared with so many of the rules that did not fit. Ordinary recall finds the others.
const MAX_LEFT_OUT: usize = 200;
/// Longer than the 30 days for which Claude Code keeps a transcript.
const SESSION_LIFE: SignedDuration = SignedDuration::from_hours(24 * 45);
/// A transcript that changed more recently may be in the middle of a turn.
pub(crate) const ABANDONED_AFTER: SignedDuration = SignedDuration::from_mins(30);

#[derive(Clone)]
pub(crate) struct Session {
    pub id: String,
    pub scope: Scope,
    /// With the agent that writes it.
    pub transcript: Option<(&'static dyn Agent, PathBuf)>,
    pub branch: Option<String>,
}

impl Session {
    /// A subagent has a context of its own.
    pub fn of_subagent(self, name: Option<String>) -> Self {
        match name {
            Some(name) => Self { id: format!("{}/{name}", self.id), transcript: None, ..self },
            None => self,
        }
    }

    /// Where anything that is injected now will stand.
    pub fn end(&self) -> Position {
        self.transcript.as_ref().map_or(Position::START, |(agent, path)| agent.end_of_transcript(path))
    }
}

#[derive(Clone, Copy)]
pub struct Sessions<'a> {
    pub(crate) store: &'a Store,
    pub(crate) redactor: &'a Redactor,
    pub(crate) clock: &'a dyn Clock,
    pub(crate) began: Option<Instant>,
}

impl Sessions<'_> {
    /// What Claude was told, the newest first.
    pub fn log(&self, scope: &Scope, conversation: Option<&str>, limit: usize) -> Result<Vec<LogEntry>> {
        self.store.log().latest(scope, conversation, limit)
    }

    /// The text that the model was given, less the lines that have been erased. `None` if it was not kept.
    pub fn told(&self, entry: &LogEntry) -> Result<Option<String>> {
        self.store.log().block_of(entry)
    }

    /// Records that the session's model starts with `brief`, and reads the notes `instructed` in its own files.
    pub(crate) fn record_start(
        &self,
        session: &Session,
        start: Start,
        brief: &Brief,
        instructed: &[Key],
    ) -> Result<()> {
        self.touch(session)?;
        if start == Start::EmptyContext {
            self.store.sessions().clear_context(&session.id, session.end())?;
            self.store.corrections().remove_since(&session.id, Timestamp::UNIX_EPOCH)?;
        }
        self.store.sessions().remove_idle_since(self.clock.now() - SESSION_LIFE)?;
        self.store.corrections().remove_before(self.clock.now() - SESSION_LIFE)?;
        let end = session.end();
        self.mark_injected(session, &brief.whole, end)?;
        instructed.iter().try_for_each(|key| self.store.sessions().mark_seen(&session.id, *key, end))?;
        let left_out: Vec<&String> = brief.left_out.iter().take(MAX_LEFT_OUT).map(|rule| &rule.id).collect();
        self.store.sessions().set_left_out(&session.id, &left_out)?;
        self.log_brief(session, LoggedEvent::SessionStart, &brief.block)
    }

    /// Its conversation may now be summarised.
    pub(crate) fn end(&self, session: &Session) -> Result<()> {
        self.store.write(|| self.store.sessions().end(&session.id))
    }

    /// The sessions that ended without a last capture, because the agent crashed or the store was locked.
    pub(crate) fn abandoned(&self) -> Result<Vec<Session>> {
        let (mut abandoned, cutoff) = (Vec::new(), self.clock.now() - ABANDONED_AFTER);
        for stored in self.store.sessions().idle_since(cutoff)? {
            let Ok(file) = stored.transcript.metadata() else { continue };
            let agent = claude_mem_agents::of_transcript(&stored.transcript);
            let is_quiet =
                file.modified().ok().and_then(|time| Timestamp::try_from(time).ok()).is_some_and(|time| time < cutoff);
            if is_quiet
                && agent.end_of_transcript(&stored.transcript) != stored.read_until
                && !self.store.pauses().is_paused(&stored.scope.project)?
            {
                abandoned.push(Session {
                    id: stored.id,
                    scope: stored.scope,
                    transcript: Some((agent, stored.transcript)),
                    branch: None,
                });
            }
        }
        Ok(abandoned)
    }

    /// For a follow-up such as "go on", the last real question of the conversation.
    pub(crate) fn question_behind(&self, scope: &Scope, session: &str, prompt: &str) -> Result<Option<String>> {
        if !is_follow_up(prompt) {
            return Ok(None);
        }
        let mut logged = self
            .store
            .log()
            .latest(scope, Some(session), MAX_FOLLOW_UPS)?
            .into_iter()
            .filter(|entry| entry.event == LoggedEvent::Prompt);
        // A prompt that could not be logged still ends the run: an older question would be the wrong one.
        if let Some(entry) = logged.find(|entry| !entry.prompt.as_deref().is_some_and(is_small_talk)) {
            return Ok(entry.prompt);
        }
        let last =
            self.store.memories().last_in_conversation(&self.store.scope_filter(scope)?, session, Timestamp::MAX)?;
        Ok(last.and_then(|last| exchange::question(&last.memory.content).map(str::to_owned)))
    }

    /// Records that the model has `block` in context, and logs it.
    pub(crate) fn record_injection(
        &self,
        session: &Session,
        event: LoggedEvent,
        prompt: Option<&Redacted<String>>,
        block: &Block,
    ) -> Result<()> {
        self.touch(session)?;
        let ids: Vec<String> = block.memories.iter().map(|memory| memory.id.clone()).collect();
        self.mark_injected(session, &ids, session.end())?;
        self.log_injection(session, event, prompt, block)
    }

    /// Enough for an API conversation, whose stored blocks say what it has in context.
    pub(crate) fn log_injection(
        &self,
        session: &Session,
        event: LoggedEvent,
        prompt: Option<&Redacted<String>>,
        block: &Block,
    ) -> Result<()> {
        self.store.memories().mark_used(&block.memories, self.clock.now())?;
        self.store.log().add(&session.scope, &session.id, event, prompt, block, self.clocks())
    }

    pub(crate) fn touch(&self, session: &Session) -> Result<()> {
        self.store.sessions().touch(
            &session.id,
            &session.scope,
            session.transcript.as_ref().map(|(_, path)| path.as_path()),
            self.clock.now(),
        )
    }

    pub(crate) fn mark_injected(&self, session: &Session, ids: &[String], at: Position) -> Result<()> {
        for id in ids {
            if let Some(key) = self.store.memories().key_of(id)? {
                self.store.sessions().mark_seen(&session.id, key, at)?;
            }
        }
        Ok(())
    }

    pub(crate) fn log_brief(&self, session: &Session, event: LoggedEvent, block: &Block) -> Result<()> {
        if block.text.is_empty() {
            Ok(())
        } else {
            self.store.log().add(&session.scope, &session.id, event, None, block, self.clocks())
        }
    }

    /// The start of a prompt as the log may keep it.
    pub(crate) fn loggable(&self, prompt: &str) -> Option<Redacted<String>> {
        let redacted = self.redactor.message_start(prompt)?;
        Some(self.redactor.hide(&essence(&redacted, markup())).clipped(LOGGED_PROMPT_WIDTH))
    }

    fn clocks(&self) -> (Timestamp, Option<Duration>) {
        (self.clock.now(), self.began.map(|began| began.elapsed()))
    }
}
