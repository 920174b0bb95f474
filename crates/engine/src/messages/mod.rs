//! A conversation as the Messages API carries it: the user's turns in a request, and the answer.

mod reply;
mod wire;

use claude_mem_agents::claude_code::api_requests;
use claude_mem_agents::claude_code::markup::slash_command;
use claude_mem_agents::markup;
use claude_mem_core::conversation::answer_digest;
use claude_mem_core::id::{self, Digest, spelling};
use claude_mem_core::memory::Scope;
use claude_mem_core::recall::block::ids_in;
use claude_mem_store::{Fingerprints, ReplyFingerprints};

pub use reply::{Reply, ReplyReader};
use wire::{Body, Message, Role};
pub(crate) use wire::{Change, Part};

/// A longer text before the last is a document, which may be cached across conversations if no block precedes it.
const MAX_LEADING_BYTES: usize = 2000;
const THINKING_MISMATCH: &str = "bound to a different conversation";

/// Programs send an answer back as a string or as blocks, without its thinking, and with defaults added to a tool's
/// input. None of that changes `content`.
pub(crate) fn fingerprint_reply<'a>(parts: impl IntoIterator<Item = &'a Part>) -> ReplyFingerprints {
    let (mut text, mut call, mut signature) = (String::new(), None, None);
    for part in parts {
        match part {
            Part::Text(more) => text.push_str(more),
            Part::ToolUse(id) => call = call.or(Some(id)),
            Part::Thinking(signed) => signature = signature.or(Some(signed)),
            Part::ToolResult(_) | Part::Other(_) => {}
        }
    }
    ReplyFingerprints {
        content: answer_digest(call.unwrap_or(&text)),
        signature: signature.map(|signed| id::digest(&[signed])),
    }
}

/// A message of the user's that is more than the results of tools, and all that follows until the next such message.
pub(crate) struct UserTurn {
    pub messages: std::ops::Range<usize>,
    /// Of the part with the user's words.
    pub position: usize,
    /// Empty if there is only a picture, or a client's own text.
    pub words: String,
    /// It came with or after the results of tools, so the turn before it had not ended.
    pub is_interjection: bool,
    pub fingerprints: Fingerprints,
}

pub struct Request<Bytes> {
    bytes: Bytes,
    body: Body,
}

impl<Bytes: AsRef<[u8]>> Request<Bytes> {
    /// `None` if the API will refuse it, or it is of a form that we do not know.
    pub fn parse(bytes: Bytes) -> Option<Self> {
        Body::parse(bytes.as_ref()).ok().map(|body| Self { bytes, body })
    }

    /// `metadata.user_id`.
    pub fn end_user(&self) -> Option<&str> {
        self.body.user_id.as_deref()
    }

    /// The API is to keep the conversation, so later requests will have only their new messages.
    pub fn has_thread(&self) -> bool {
        self.body.has_thread
    }

    /// It checks a quota or warms the cache, and its answer says nothing.
    pub(crate) fn is_probe(&self) -> bool {
        self.body.max_tokens.is_some_and(|tokens| tokens <= 1)
    }

    /// Whether the model has yet to answer the user's last message, so that a recall may be due.
    pub fn may_open_turn(&self) -> bool {
        let last = self.body.messages.iter().rfind(|message| message.role == Role::User);
        last.is_some_and(|message| words(message).is_some())
    }

    /// For a request of Claude Code: whether it asks for a title, a summary or the like, and not on the user's behalf.
    pub(crate) fn is_aside(&self, words: &str) -> bool {
        let has_system_message = self.body.messages.iter().any(|message| message.role == Role::System);
        api_requests::is_aside(words, has_system_message, self.texts())
    }

    /// The memories in blocks that the caller itself has put in.
    pub(crate) fn ids_shown(&self) -> Vec<String> {
        self.texts().flat_map(ids_in).collect()
    }

    pub(crate) fn turns(&self, scope: &Scope) -> Vec<UserTurn> {
        let messages = &self.body.messages;
        let owner = spelling::tuple(&[&scope.user, &scope.role].map(|name| spelling::optional_text(name.as_deref())));
        let (mut turns, mut history): (Vec<UserTurn>, _) = (Vec::new(), Digest::default());
        let mut is_in_tool_loop = false;
        for (at, message) in messages.iter().enumerate() {
            // System messages are left out, since clients rewrite them.
            let own = match message.role {
                Role::User => message.digest(&owner),
                Role::Assistant => fingerprint_reply(&message.parts).content,
                Role::System => continue,
            };
            history = id::chain(&history, &own);
            is_in_tool_loop = message.role == Role::User && (is_in_tool_loop || message.has_tool_results());
            let Some((position, mut words)) = Some(message).filter(|_| message.role == Role::User).and_then(words)
            else {
                continue;
            };
            if let Some(earlier) = turns.last_mut() {
                earlier.messages.end = at;
                // The API takes messages in a row as one.
                if earlier.fingerprints.reply.is_none() && !earlier.words.is_empty() {
                    words = std::mem::take(&mut earlier.words) + "\n" + &words;
                }
            }
            let mut reply = self.reply_to(at).peekable();
            let fingerprints =
                Fingerprints { said: own, history, reply: reply.peek().is_some().then(|| fingerprint_reply(reply)) };
            let is_interjection = is_in_tool_loop;
            turns.push(UserTurn { messages: at..messages.len(), position, words, is_interjection, fingerprints });
        }
        turns
    }

    /// What the assistant has said so far in answer to the last message, if that is the one that opened `turn`: nothing,
    /// a prefill, or the start of an answer that was paused.
    pub(crate) fn opening_of_reply(&self, turn: &UserTurn) -> Option<Vec<Part>> {
        let is_last = self.body.messages[turn.messages.start + 1..].iter().all(|message| message.role != Role::User);
        is_last.then(|| self.reply_to(turn.messages.start).cloned().collect())
    }

    /// The text of each of the assistant's messages in `turn`.
    pub(crate) fn answers(&self, turn: &UserTurn) -> Vec<String> {
        self.assistant_messages(turn).map(|(_, message)| text_of(&message.parts)).collect()
    }

    pub(crate) fn messages_with_thinking(&self, turn: &UserTurn) -> impl Iterator<Item = usize> {
        self.assistant_messages(turn).filter(|(_, message)| message.has_thinking()).map(|(at, _)| at)
    }

    /// `None` if it has none.
    fn without_thinking(&self) -> Option<Vec<u8>> {
        let thinking = self.body.messages.iter().enumerate().filter(|(_, message)| message.has_thinking());
        self.changed(&thinking.map(|(at, _)| (at, Change::DropThinking)).collect::<Vec<_>>())
    }

    /// `None` if there is no change.
    pub(crate) fn changed(&self, changes: &[(usize, Change)]) -> Option<Vec<u8>> {
        if changes.is_empty() { None } else { self.body.changed(self.bytes.as_ref(), changes).ok() }
    }

    fn assistant_messages(&self, turn: &UserTurn) -> impl Iterator<Item = (usize, &Message)> {
        let numbered = turn.messages.clone().zip(&self.body.messages[turn.messages.clone()]);
        numbered.filter(|(_, message)| message.role == Role::Assistant)
    }

    fn reply_to(&self, at: usize) -> impl Iterator<Item = &Part> {
        let following = self.body.messages[at + 1..].iter().take_while(|message| message.role != Role::User);
        following.filter(|message| message.role == Role::Assistant).flat_map(|message| &message.parts)
    }

    fn texts(&self) -> impl Iterator<Item = &str> {
        self.body.messages.iter().flat_map(|message| &message.parts).filter_map(Part::text)
    }
}

impl Message {
    fn has_tool_results(&self) -> bool {
        self.parts.iter().any(|part| matches!(part, Part::ToolResult(_)))
    }

    fn has_thinking(&self) -> bool {
        self.parts.iter().any(|part| matches!(part, Part::Thinking(_)))
    }

    /// Clients clear old results of tools, so only their ids count.
    fn digest(&self, owner: &str) -> Digest {
        let pieces = self.parts.iter().filter_map(|part| match part {
            Part::Text(text) | Part::ToolResult(text) | Part::Other(text) => Some(text.trim()),
            _ => None,
        });
        id::digest(&[owner].into_iter().chain(pieces).collect::<Vec<_>>())
    }
}

/// The request to send instead, if the API's `refusal` is of thinking whose history has changed.
pub fn retry_without_thinking(request: &[u8], refusal: &[u8]) -> Option<Vec<u8>> {
    String::from_utf8_lossy(refusal).contains(THINKING_MISMATCH).then(|| Request::parse(request)?.without_thinking())?
}

/// Citations cut one text into several blocks.
pub(crate) fn text_of(parts: &[Part]) -> String {
    let runs = parts.split(|part| part.text().is_none()).filter(|run| !run.is_empty());
    runs.map(|run| run.iter().filter_map(Part::text).collect::<String>()).collect::<Vec<_>>().join("\n\n")
}

/// Where a block belongs, and the user's words: the last texts in a row that no client injected. `None` within a tool
/// loop.
fn words(message: &Message) -> Option<(usize, String)> {
    let start = message.parts.iter().rposition(|part| matches!(part, Part::ToolResult(_))).map_or(0, |at| at + 1);
    let mut texts = (message.parts.iter().enumerate().skip(start).rev())
        .filter_map(|(at, part)| Some((at, markup().without_known_elements(part.text()?))))
        .filter(|(_, text)| !text.trim().is_empty());
    let found = texts.next().map(|(mut first, text)| {
        let typed = api_requests::unwrap_mid_turn(&text);
        if markup().is_machine_made(typed) {
            return (first, String::new());
        }
        let mut pieces = vec![slash_command(typed).unwrap_or_else(|| typed.trim().to_owned())];
        for (at, before) in texts {
            // A command is followed by the text that it stands for.
            if let Some(command) = slash_command(&before) {
                return (first, command);
            } else if at + 1 != first || before.len() > MAX_LEADING_BYTES || markup().is_machine_made(&before) {
                break;
            }
            first = at;
            pieces.push(before.trim().to_owned());
        }
        pieces.reverse();
        (first, pieces.join("\n"))
    });
    match message.has_tool_results() {
        true => found.filter(|(_, words)| !words.is_empty()),
        false => Some(found.unwrap_or((message.parts.len(), String::new()))),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn turns(messages: Value) -> Vec<UserTurn> {
        let scope = Scope { project: "demo".into(), user: None, role: None };
        Request::parse(json!({"messages": messages}).to_string()).unwrap().turns(&scope)
    }

    fn text(text: &str) -> Value {
        json!({"type": "text", "text": text})
    }

    #[test]
    fn the_form_of_a_message_does_not_change_its_fingerprints() {
        let plain = turns(json!([{"role": "user", "content": "Why?"}, {"role": "assistant", "content": "A.\nB."}]));
        let rich = turns(json!([
            {"role": "user", "content": [{"type": "text", "text": "Why?", "cache_control": {"type": "ephemeral"}}]},
            {"role": "system", "content": []},
            {"role": "assistant", "content": [{"type": "text", "text": "A.", "citations": null}, text("B.")]},
        ]));
        assert_eq!(plain[0].fingerprints, rich[0].fingerprints);
    }

    #[test]
    fn the_words_are_the_last_text_that_the_user_typed() {
        let (result, picture) = (json!({"type": "tool_result", "tool_use_id": "1"}), json!({"type": "image"}));
        let reminder = text("<system-reminder>\nx\n</system-reminder>");
        for (content, expected) in [
            (json!([reminder, picture, text("What is it?"), reminder]), Some((2, "What is it?"))),
            (json!([picture]), Some((1, ""))),
            (json!([text(&"page ".repeat(900)), text("Why?"), text("Be brief.")]), Some((1, "Why?\nBe brief."))),
            (json!([text("<task-notification>done</task-notification>")]), Some((0, ""))),
            (json!([text("<command-name>/mem:wrap</command-name>"), text("Remember that …")]), Some((1, "/mem:wrap"))),
            (
                json!([
                    result,
                    text("The user sent a new message while you were working:\nAlso use 9090.\nSee to it.")
                ]),
                Some((1, "Also use 9090.")),
            ),
            (json!([result, reminder]), None),
            (json!([result, text("[Request interrupted by user]")]), None),
        ] {
            let found = turns(json!([{"role": "user", "content": content}])).pop();
            assert_eq!(found.as_ref().map(|turn| (turn.position, turn.words.as_str())), expected, "{content}");
        }
    }
}
