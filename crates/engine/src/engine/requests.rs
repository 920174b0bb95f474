//! Carries out "remember that …" and "forget about …" in a prompt.

use claude_mem_core::capture::request::{self, Request};
use claude_mem_core::memory::Scope;
use claude_mem_core::recall::block::Block;

use super::{Engine, Note, Remembered, Session, Withdrawal};
use crate::store::LoggedEvent;
use crate::{Error, Result};

const MAX_NOTES: usize = 20;

pub enum Handled {
    Remembered(Result<Vec<Remembered>>),
    /// Such a prompt must not be searched for or logged.
    Forgot(Result<Withdrawal>),
}

impl Handled {
    pub fn into_error(self) -> Option<Error> {
        match self {
            Self::Remembered(result) => result.err(),
            Self::Forgot(result) => result.err(),
        }
    }
}

impl Engine {
    /// `None` if the prompt asks for neither.
    pub fn carry_out(&self, session: &Session, prompt: &str) -> Option<Handled> {
        Some(match request::in_prompt(prompt)? {
            Request::Remember(_) => Handled::Remembered(self.remember_in_chat(session, prompt)),
            Request::Forget(subject) => Handled::Forgot(self.forget_in_chat(session, &subject)),
        })
    }

    /// An error says why they cannot be stored.
    pub(super) fn texts_to_remember(&self, scope: &Scope, prompt: &str) -> Result<Vec<String>> {
        if self.store.is_paused(&scope.project)? {
            return Err(Error::Invalid("recording is paused; `claude-mem resume` restarts it".into()));
        }
        // A secret can span sentences, so the prompt is redacted whole and read again.
        let prompt = self.redactor.message(prompt).ok_or(Error::HoldsSecret)?;
        match request::in_prompt(&prompt) {
            Some(Request::Remember(texts)) if texts.len() <= MAX_NOTES => Ok(texts),
            Some(_) => Err(Error::Invalid(format!("one prompt can store {MAX_NOTES} notes; use `claude-mem import`"))),
            None => Err(Error::Invalid("the text is private or a secret; leave that out".into())),
        }
    }

    fn remember_in_chat(&self, session: &Session, prompt: &str) -> Result<Vec<Remembered>> {
        let texts = self.texts_to_remember(&session.scope, prompt)?;
        let (branch, conversation) = (&session.branch, Some(session.id.clone()));
        let note = |text| Note { text, branch: branch.clone(), conversation: conversation.clone(), ..Note::default() };
        let notes: Vec<Remembered> =
            texts.into_iter().map(|text| self.remember(&session.scope, note(text))).collect::<Result<_>>()?;
        let ids: Vec<String> = notes.iter().map(|note| note.memory.id.clone()).collect();
        let _at_worst_told_again =
            self.store.write(|| self.touch(session).and_then(|()| self.mark_injected(session, &ids, session.offset())));
        Ok(notes)
    }

    fn forget_in_chat(&self, session: &Session, subject: &str) -> Result<Withdrawal> {
        // No Stop follows a turn that the user interrupted, and that may be the very one to forget.
        self.capture(session, None)?;
        let withdrawal = self.withdraw(&session.scope, subject)?;
        let _only_the_log = self.store.write(|| self.note_given(session, LoggedEvent::Prompt, None, &Block::default()));
        Ok(withdrawal)
    }
}
