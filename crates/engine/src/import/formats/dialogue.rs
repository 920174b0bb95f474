//! Pairs a list of messages into turns.

use claude_mem_core::id::spelling;
use claude_mem_core::memory::{Kind, Provenance};
use jiff::Timestamp;

use crate::import::{Foreign, Item, Owner};
use claude_mem_core::conversation::{Origin, Turn};

pub struct Message {
    pub id: String,
    pub conversation: Option<String>,
    pub owner: Owner,
    pub is_from_user: bool,
    pub text: String,
    pub at: Option<Timestamp>,
}

pub struct Dialogue {
    source: Provenance<'static>,
    open: Option<(Owner, Turn)>,
}

impl Dialogue {
    pub fn new(source: Provenance<'static>) -> Self {
        Self { source, open: None }
    }

    /// Returns what this message completes.
    pub fn add(&mut self, Message { id, conversation, owner, is_from_user, text, at }: Message) -> Option<Item> {
        let is_open = |(of, turn): &&mut (Owner, Turn)| {
            turn.origin.session == conversation && (&of.project, &of.user) == (&owner.project, &owner.user)
        };
        if is_from_user {
            let (of, time) =
                (spelling::optional_text(conversation.as_deref()), spelling::optional(at.map(spelling::time)));
            let origin = Origin { id: format!("{id}/{of}/{time}"), session: conversation, at, ..Origin::default() };
            let finished = self.finish();
            self.open = Some((owner, Turn::new(self.source, origin, text, Vec::new())));
            finished
        } else if let Some((_, turn)) = self.open.as_mut().filter(is_open).filter(|(_, turn)| !turn.question.is_empty())
        {
            turn.answers.extend(Some(text).filter(|text| !text.is_empty()));
            turn.last_answer_at = at;
            None
        } else if text.is_empty() {
            None
        } else {
            let mut answer = Foreign { owner, ..Foreign::new(Kind::Exchange, text, self.source).at(at) };
            (answer.memory.conversation, answer.memory.speaker) = (conversation, Some("Claude".into()));
            Some(answer.into())
        }
    }

    pub fn finish(&mut self) -> Option<Item> {
        self.open.take().map(|(owner, turn)| Item::Turn(owner, Box::new(turn)))
    }
}
