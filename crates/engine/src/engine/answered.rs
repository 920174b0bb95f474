//! What follows when the Messages API has answered a request, or refused it.

use claude_mem_core::recall::pool::Key;

use super::outgoing::Pending;
use super::spotting::Utterance;
use super::{Engine, Handled, Session, now};
use crate::Result;
use crate::messages::{Reply, ReplyMarks, UserTurn, text_of};
use crate::store::{ApiTurn, LoggedEvent};
use crate::transcript::{Context, PromptForm, Turn};

/// A turn is stored, and what is slow about it is left for [`Engine::follow_through`].
pub struct Finished {
    /// What came of a request to remember or forget.
    pub handled: Option<Handled>,
    session: Session,
    utterances: Vec<Utterance>,
    memories: Vec<Key>,
}

pub(super) fn as_turn(turn: &UserTurn, stored: &ApiTurn, mut answers: Vec<String>, branch: Option<String>) -> Turn {
    let uuid = format!("{}/{:?}", stored.conversation, stored.marks.history);
    answers.retain(|text| !text.trim().is_empty());
    let context = Context { uuid, branch, at: Some(stored.at), ..Context::default() };
    let mut told = Turn::told("conversation:api", context, turn.words.clone(), answers);
    told.form = if turn.is_interjection { PromptForm::MidTurn } else { PromptForm::Typed };
    told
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

impl Engine {
    /// For a request that is refused for good.
    pub fn discard(&self, pending: Pending) -> Result<()> {
        match pending.stored.id.filter(|_| pending.prompt.is_some()) {
            Some(id) => self.store.write(|| self.store.remove_unanswered_api_turn(id)),
            None => Ok(()),
        }
    }

    pub fn finish(&self, pending: Pending, reply: &Reply) -> Result<Finished> {
        let Pending { session, client_session, stored, opening, prompt, mut turns, .. } = pending;
        let prompt = prompt.filter(|_| stored.is_recorded);
        let loggable = prompt.as_ref().and_then(|(words, _)| self.loggable(words));
        self.store.hurry()?;
        // An empty answer cannot be sent back, and one to a prefill comes back with it or without.
        if let Some(opening) = opening.as_ref().filter(|_| !reply.parts.is_empty()) {
            let mut forms = vec![ReplyMarks::of(opening.iter().chain(&reply.parts)), ReplyMarks::of(&reply.parts)];
            forms.dedup();
            let answer = |marks| self.store.answer_api_turn(&session.scope.project, &stored, marks);
            self.store.write(|| forms.into_iter().try_for_each(answer))?;
        }
        let handled = prompt.as_ref().and_then(|(words, _)| self.carry_out(&session, words));

        turns.retain(|_| reply.ends_turn());
        if let Some(last) = turns.last_mut() {
            // A prefill and its continuation are one text.
            let start = opening.filter(|parts| !text_of(parts).trim().is_empty()).and_then(|_| last.answers.pop());
            let answer = start.unwrap_or_default() + &text_of(&reply.parts);
            last.answers.extend(Some(answer).filter(|text| !text.trim().is_empty()));
            last.last_answer_at = Some(now());
        }
        let (mut utterances, mut memories) = (Vec::new(), Vec::new());
        if stored.is_recorded {
            self.store.write(|| {
                self.touch(&session)?;
                if let Some((_, block)) = prompt.filter(|_| !matches!(handled, Some(Handled::Forgot(_)))) {
                    let words = if self.store.is_paused(&session.scope.project)? { None } else { loggable.as_ref() };
                    self.note_given(&session, LoggedEvent::Prompt, words, &block)?;
                }
                for turn in &turns {
                    utterances.extend(self.record_in(&session, turn)?);
                    memories.extend(self.store.memories_of_turn(&turn.key)?);
                    // Claude Code's transcript has this turn too.
                    client_session.iter().try_for_each(|id| self.store.close_turn(&turn.key_in_session(id)))?;
                }
                Ok(())
            })?;
        }
        Ok(Finished { handled, session, utterances, memories })
    }

    /// Embeds what was recorded, and proposes the notes that were said in passing.
    pub fn follow_through(&self, finished: &Finished) -> Result<()> {
        if self.embedder.encoder().is_ok() {
            for key in &finished.memories {
                self.embed(&self.store.unembedded_among(*key..=*key)?, 1, usize::MAX)?;
            }
        }
        self.spot(&finished.session, &finished.utterances)
    }
}

impl Finished {
    pub fn has_work_left(&self) -> bool {
        !(self.memories.is_empty() && self.utterances.is_empty())
    }
}
