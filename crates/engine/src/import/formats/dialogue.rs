//! Pairs a list of messages into turns.

use claude_mem_core::memory::Kind;
use jiff::Timestamp;

use crate::import::{Foreign, Item, Owner};
use crate::transcript::{Context, Turn};

pub struct Message {
    pub id: String,
    pub conversation: Option<String>,
    pub owner: Owner,
    pub is_from_user: bool,
    pub text: String,
    pub at: Option<Timestamp>,
}

pub struct Dialogue {
    source: &'static str,
    open: Option<(Owner, Turn)>,
}

impl Dialogue {
    pub fn new(source: &'static str) -> Self {
        Self { source, open: None }
    }

    /// Returns what this message completes.
    pub fn add(&mut self, Message { id, conversation, owner, is_from_user, text, at }: Message) -> Option<Item> {
        let is_open = |(of, turn): &&mut (Owner, Turn)| {
            turn.context.session == conversation && (&of.project, &of.user) == (&owner.project, &owner.user)
        };
        if is_from_user {
            let context = Context {
                uuid: format!("{id}/{conversation:?}/{at:?}"),
                session: conversation,
                at,
                ..Context::default()
            };
            let finished = self.finish();
            self.open = Some((owner, Turn::told(self.source, context, text, Vec::new())));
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
