//! A conversation with Claude that we hold ourselves. It takes the same path as one that goes through the proxy.

use claude_mem_core::memory::Scope;
use serde_json::{Value, json};

use super::{Caller, Engine, Handled, Outgoing};
use crate::llm::Llm;
use crate::messages::{Request, text_of};
use crate::{Error, Result};

pub struct Chat {
    caller: Caller,
    /// In place of the setting.
    model: Option<String>,
    messages: Vec<Value>,
}

pub struct Answer {
    pub text: String,
    /// As the API gives it.
    pub stop_reason: String,
    /// The ids of those that the question was given.
    pub memories: Vec<String>,
    pub handled: Option<Handled>,
    /// Why memory failed. The answer stands.
    pub trouble: Option<Error>,
}

impl Chat {
    pub fn new(scope: Scope, branch: Option<String>, model: Option<String>) -> Self {
        Self { caller: Caller::new(scope, branch), model, messages: Vec::new() }
    }
}

impl Engine {
    /// `on_text` gets the answer piece by piece. After an error, the chat is as it was before.
    pub fn ask(&self, claude: &Llm, chat: &mut Chat, question: &str, on_text: &mut dyn FnMut(&str)) -> Result<Answer> {
        if question.trim().is_empty() {
            return Err(Error::Invalid("the question is empty; say what to ask".into()));
        }
        let (settings, asked) = (&self.settings.ask, json!({"role": "user", "content": question}));
        let plain = json!({
            "model": chat.model.as_ref().unwrap_or(&settings.model),
            "max_tokens": settings.max_tokens,
            "stream": true,
            "cache_control": {"type": "ephemeral"},
            "messages": chat.messages.iter().chain([&asked]).collect::<Vec<_>>(),
        });
        let prepared = Request::parse(plain.to_string()).map(|request| self.prepare(&request, &chat.caller));
        let outgoing = prepared.unwrap_or_else(|| Ok(Default::default())).unwrap_or_else(Outgoing::without_memory);
        let body = outgoing.body.and_then(|body| serde_json::from_slice(&body).ok()).unwrap_or(plain);
        let reply = match claude.stream(body, on_text) {
            Ok(reply) => reply,
            Err(problem) => {
                let _tidied_away_later = outgoing.pending.map(|pending| self.discard(pending));
                return Err(Error::Api(self.redactor.hide(&problem).into_inner()));
            }
        };

        let text = text_of(&reply.parts);
        if !text.trim().is_empty() {
            chat.messages.extend([asked, json!({"role": "assistant", "content": text})]);
        }
        let memories = outgoing.pending.as_ref().map(|pending| pending.stored.shown.clone()).unwrap_or_default();
        let (handled, trouble) = match outgoing.pending.map(|pending| self.finish(pending, &reply)).transpose() {
            Ok(Some(finished)) => {
                let trouble = self.follow_through(&finished).err();
                (finished.handled, trouble)
            }
            other => (None, other.err()),
        };
        Ok(Answer { text, stop_reason: reply.stop_reason, memories, handled, trouble: outgoing.trouble.or(trouble) })
    }
}
