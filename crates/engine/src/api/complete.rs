//! What follows when the Messages API has answered a request, or refused it.

use claude_mem_agents::markup;
use claude_mem_core::capture::command;
use claude_mem_core::memory::Key;
use claude_mem_store::{self as store, LoggedEvent};

use super::prepare::Pending;
use super::{Api, Result};
use crate::capture::UserMessage;
use crate::commands::CommandResult;
use crate::messages::{Reply, fingerprint_reply, text_of};
use crate::sessions::Session;

/// A turn is stored, and what is slow about it is left for `after_completion`.
pub struct Completed {
    /// What came of a request to remember or forget.
    pub command: Option<CommandResult>,
    session: Session,
    messages: Vec<UserMessage>,
    memories: Vec<Key>,
}

impl Completed {
    pub fn has_work_left(&self) -> bool {
        !(self.memories.is_empty() && self.messages.is_empty())
    }
}

impl Pending {
    pub fn unrecorded(mut self) -> Self {
        self.stored.is_recorded = false;
        self
    }

    /// Within a tool loop there mostly is nothing to do.
    pub fn needs(&self, reply: &Reply) -> bool {
        self.opening.is_some() || reply.ends_turn() && !self.turns.is_empty()
    }
}

impl Api<'_> {
    /// For a request that is refused for good.
    pub fn discard(&self, pending: Pending) -> store::Result<()> {
        match pending.stored.id.filter(|_| pending.prompt.is_some()) {
            Some(id) => self.store.write(|| self.store.api_turns().remove_unanswered(id)),
            None => Ok(()),
        }
    }

    pub fn complete(&self, pending: Pending, reply: &Reply) -> store::Result<Completed> {
        let Pending { session, client_session, stored, opening, prompt, mut turns, .. } = pending;
        let prompt = prompt.filter(|_| stored.is_recorded);
        let erasure = prompt.as_ref().and_then(|(words, _)| command::asks_to_forget_all(words, markup()));
        let loggable =
            prompt.as_ref().filter(|_| erasure.is_none()).and_then(|(words, _)| self.sessions.loggable(words));
        if let Some(user) = &session.scope.user
            && erasure == Some(command::ForgetAll::Plain)
        {
            self.forget.erase_user(user, Some(&session.scope.project))?;
            return Ok(Completed { command: None, session, messages: Vec::new(), memories: Vec::new() });
        }
        self.store.relax_durability()?;
        // An empty answer cannot be sent back, and one to a prefill comes back with it or without.
        if let Some(opening) = opening.as_ref().filter(|_| !reply.parts.is_empty()) {
            let mut forms =
                vec![fingerprint_reply(opening.iter().chain(&reply.parts)), fingerprint_reply(&reply.parts)];
            forms.dedup();
            let answer = |fingerprints| self.store.api_turns().set_answer(&session.scope, &stored, fingerprints);
            self.store.write(|| forms.into_iter().try_for_each(answer))?;
        }
        let command = prompt.as_ref().and_then(|(words, _)| self.commands.run(&session, words));

        turns.retain(|_| reply.ends_turn());
        if let Some(last) = turns.last_mut() {
            // A prefill and its continuation are one text.
            let start = opening.filter(|parts| !text_of(parts).trim().is_empty()).and_then(|_| last.answers.pop());
            let answer = start.unwrap_or_default() + &text_of(&reply.parts);
            last.answers.extend(Some(answer).filter(|text| !text.trim().is_empty()));
            last.last_answer_at = Some(self.clock.now());
        }
        let (mut messages, mut memories) = (Vec::new(), Vec::new());
        if stored.is_recorded {
            self.store.write(|| -> store::Result<_> {
                self.sessions.touch(&session)?;
                if let Some((_, block)) = prompt.filter(|_| !matches!(command, Some(CommandResult::Forgot(_)))) {
                    let words =
                        if self.store.pauses().is_paused(&session.scope.project)? { None } else { loggable.as_ref() };
                    self.sessions.log_injection(&session, LoggedEvent::Prompt, words, &block)?;
                }
                for turn in &turns {
                    messages.extend(self.capture.record_in(&session, turn)?);
                    memories.extend(self.store.turns().memories_of(&turn.key)?);
                    // The agent's transcript has this turn too.
                    client_session.iter().try_for_each(|id| self.store.turns().close(&turn.key_in_session(id)))?;
                }
                Ok(())
            })?;
        }
        Ok(Completed { command, session, messages, memories })
    }

    /// Keeps the notes that were said in passing.
    pub fn extract_notes(&self, completed: &Completed) -> Result<()> {
        Ok(self.capture.extract_notes(&completed.session, &completed.messages)?)
    }

    /// That, and embeds what was recorded.
    pub fn after_completion(&self, completed: &Completed) -> Result<()> {
        self.extract_notes(completed)?;
        if self.embedder.check().is_ok() {
            for key in &completed.memories {
                self.embedding.embed(&self.store.vectors().pending_among(*key..=*key)?, 1, usize::MAX)?;
            }
        }
        Ok(())
    }
}
