//! A conversation with Claude that we hold ourselves. It takes the same path as one that goes through the proxy.

use claude_mem_core::memory::Scope;
use serde_json::{Value, json};

use super::prepare::Prepared;
use super::{Api, Caller, Error, Result};
use crate::commands::CommandResult;
use crate::error::{AnyError, LogFailure};
use crate::llm::Llm;
use crate::messages::{Request, text_of};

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
    pub command: Option<CommandResult>,
    /// Why memory failed. The answer stands.
    pub trouble: Option<AnyError>,
}

impl Chat {
    pub fn new(scope: Scope, branch: Option<String>, model: Option<String>) -> Self {
        Self { caller: Caller::new(scope, branch), model, messages: Vec::new() }
    }
}

impl Api<'_> {
    /// `on_text` gets the answer piece by piece. After an error, the chat is as it was before.
    pub fn ask(&self, claude: &Llm, chat: &mut Chat, question: &str, on_text: &mut dyn FnMut(&str)) -> Result<Answer> {
        if question.trim().is_empty() {
            return Err(Error::EmptyQuestion);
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
        let prepared = prepared.unwrap_or_else(|| Ok(Default::default())).unwrap_or_else(Prepared::without_memory);
        let body = prepared.body.and_then(|body| serde_json::from_slice(&body).ok()).unwrap_or(plain);
        let reply = match claude.stream(body, on_text) {
            Ok(reply) => reply,
            Err(problem) => {
                prepared.pending.and_then(|pending| self.discard(pending).or_log("discard an unanswered turn"));
                return Err(Error::NoAnswer(self.redactor.hide(&problem).into_inner()));
            }
        };

        let text = text_of(&reply.parts);
        if !text.trim().is_empty() {
            chat.messages.extend([asked, json!({"role": "assistant", "content": text})]);
        }
        let memories = prepared.pending.as_ref().map(|pending| pending.stored.shown.clone()).unwrap_or_default();
        let (command, trouble) = match prepared.pending.map(|pending| self.complete(pending, &reply)).transpose() {
            Ok(Some(completed)) => {
                let trouble = self.after_completion(&completed).err().map(AnyError::from);
                (completed.command, trouble)
            }
            other => (None, other.err().map(AnyError::from)),
        };
        Ok(Answer {
            text,
            stop_reason: reply.stop_reason,
            memories,
            command,
            trouble: prepared.trouble.map(AnyError::from).or(trouble),
        })
    }
}
