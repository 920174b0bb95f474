//! Carries out the memory commands in a prompt: "remember that …" and "forget about …" and `/mem:review`.

mod error;
mod notices;
mod review;

use std::collections::HashSet;

use claude_mem_agents::markup;
use claude_mem_core::capture::command::{self, Command};
use claude_mem_core::capture::redact::Redactor;
use claude_mem_core::memory::{Memory, Metadata, Scope};
use claude_mem_core::recall::block::Block;
use claude_mem_store::{self as store, LoggedEvent, Store};

use crate::capture::Capture;

use crate::error::{Cause, Failure, LogFailure};
use crate::forget::Forget;
use crate::lookup::Lookup;
use crate::notes::{self, Note, Notes, Remembered};
use crate::recall::Recall;
use crate::sessions::{Session, Sessions};
pub use error::{Error, Result};
pub(crate) use notices::{kept, quoted, say};
pub use review::{Reviewed, Settled, Waiting};

const MAX_NOTES: usize = 20;
const MAX_SIMILAR: usize = 3;

pub enum CommandResult {
    Remembered(Result<Vec<Remembered>>),
    /// Such a prompt must not be searched for or logged.
    Forgot(Result<Forgotten>),
    Reviewed(Result<Reviewed>),
}

impl CommandResult {
    pub(crate) fn met_a_lock(&self) -> bool {
        matches!(self, Self::Remembered(Err(error)) | Self::Forgot(Err(error)) if matches!(error.root_cause(), Cause::Store(store::Error::Busy)))
    }

    pub fn into_error(self) -> Option<Error> {
        match self {
            Self::Remembered(result) => result.err(),
            Self::Forgot(result) => result.err(),
            Self::Reviewed(result) => result.err(),
        }
    }
}

#[derive(Debug)]
pub struct Forgotten {
    pub subject: String,
    pub memories: Vec<Memory>,
    /// How many of them stay until the user confirms in `review`.
    pub awaiting_confirmation: usize,
    /// They were left as they are.
    pub similar: Vec<Memory>,
    /// What came of a request to remember in the same prompt.
    pub remembered: Option<Result<Vec<Remembered>>>,
}

#[derive(Clone, Copy)]
pub(crate) struct Commands<'a> {
    pub(crate) store: &'a Store,
    pub(crate) redactor: &'a Redactor,
    pub(crate) lookup: Lookup<'a>,
    pub(crate) sessions: Sessions<'a>,
    pub(crate) recall: Recall<'a>,
    pub(crate) forget: Forget<'a>,
    pub(crate) notes: Notes<'a>,
    pub(crate) capture: Capture<'a>,
}

impl Commands<'_> {
    /// `None` if the prompt asks for none of them.
    pub fn run(&self, session: &Session, prompt: &str) -> Option<CommandResult> {
        self.run_with(session, prompt, &Metadata::new())
    }

    /// The notes get `metadata`.
    pub fn run_with(&self, session: &Session, prompt: &str, metadata: &Metadata) -> Option<CommandResult> {
        let began = self.sessions.clock.now();
        let result = match command::slash_command(prompt) {
            // A program's user must not settle what waits for its operator.
            Some(("review", _)) if session.scope.user.is_some() && session.transcript.is_none() => return None,

            Some(("review", answers)) => CommandResult::Reviewed(self.review(session, answers)),
            _ => match command::in_prompt(prompt, markup())? {
                Command::Remember(_) => CommandResult::Remembered(self.remember_in_chat(session, prompt, metadata)),
                Command::Forget(subject) => {
                    CommandResult::Forgot(self.forget_in_chat(session, &subject, prompt, metadata))
                }
            },
        };
        // This conversation hears the outcome anyway.
        self.store
            .write(|| self.store.corrections().remove_since(&session.id, began))
            .or_log("mark corrections as told");
        Some(result)
    }

    /// An error says why they cannot be stored.
    pub(crate) fn texts_to_remember(&self, scope: &Scope, prompt: &str) -> Result<Vec<String>> {
        if self.store.pauses().is_paused(&scope.project)? {
            return Err(Error::Paused);
        }
        // A secret can span sentences, so the prompt is redacted whole and read again.
        let prompt = self.redactor.message(prompt).ok_or(notes::Error::HoldsSecret)?;
        match command::notes_in(&prompt, markup()) {
            texts if texts.is_empty() => Err(Error::Private),
            texts if texts.len() > MAX_NOTES => Err(Error::TooManyNotes(MAX_NOTES)),
            texts => Ok(texts),
        }
    }

    fn remember_in_chat(&self, session: &Session, prompt: &str, metadata: &Metadata) -> Result<Vec<Remembered>> {
        let texts = self.texts_to_remember(&session.scope, prompt)?;
        let (branch, conversation) = (&session.branch, Some(session.id.clone()));
        let note = |text| Note {
            text,
            branch: branch.clone(),
            conversation: conversation.clone(),
            metadata: metadata.clone(),
            ..Note::default()
        };
        let (is_single, texts) = (texts.len() == 1, texts.into_iter());
        let remember =
            || texts.map(|text| self.notes.remember(&session.scope, note(text))).collect::<notes::Result<_>>();
        // One note is whole by itself, and need not hold the lock while it is compared.
        let notes: Vec<Remembered> = if is_single { remember() } else { self.store.write(remember) }?;
        let ids: Vec<String> = notes.iter().map(|note| note.memory.id.clone()).collect();

        self.store
            .write(|| {
                self.sessions.touch(session).and_then(|()| self.sessions.mark_injected(session, &ids, session.end()))
            })
            .or_log("mark new notes as seen");
        Ok(notes)
    }

    fn forget_in_chat(&self, session: &Session, subject: &str, prompt: &str, metadata: &Metadata) -> Result<Forgotten> {
        // No hook has recorded a turn that the user interrupted, and that may be the very one to forget.
        self.capture.read_transcript(session, None)?;
        let (memories, awaiting_confirmation) = self.forget.soft_delete_about(&session.scope, subject)?;
        let mut similar = self
            .recall
            .trace_in_context(&session.scope, subject, None, &HashSet::new(), false, |trace| trace.block.memories)
            .or_log("find similar memories")
            .unwrap_or_default();
        similar.truncate(MAX_SIMILAR);
        self.store
            .write(|| self.sessions.record_injection(session, LoggedEvent::Prompt, None, &Block::default()))
            .or_log("log a prompt");
        let has_notes = !command::notes_in(prompt, markup()).is_empty();
        let remembered = has_notes.then(|| self.remember_in_chat(session, prompt, metadata));
        Ok(Forgotten { subject: subject.to_owned(), memories, awaiting_confirmation, similar, remembered })
    }
}
