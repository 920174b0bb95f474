//! Gathers the API's answer, streamed or not, as its bytes pass by.

use std::num::NonZeroUsize;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;
use sse_core::{SseDecoder, SseEvent};

use super::wire::{self, Part};

/// Far above the longest answer that the API gives. A longer one still reaches the caller, and is not recorded.
const MAX_BYTES: NonZeroUsize = NonZeroUsize::new(32 << 20).unwrap();

#[derive(Debug, Default)]
pub struct Reply {
    pub(crate) parts: Vec<Part>,
    pub(crate) stop_reason: String,
}

impl Reply {
    pub(crate) fn ends_turn(&self) -> bool {
        !matches!(self.stop_reason.as_str(), "tool_use" | "pause_turn" | "compaction" | "refusal")
    }
}

#[derive(Deserialize)]
struct Event<'a> {
    r#type: String,
    #[serde(borrow)]
    content_block: Option<&'a RawValue>,
    #[serde(default)]
    delta: Value,
    #[serde(default)]
    error: Value,
}

#[derive(Deserialize)]
struct Whole<'a> {
    #[serde(borrow)]
    content: &'a RawValue,
    stop_reason: Option<String>,
}

pub struct ReplyReader {
    /// `None` if the answer is one JSON value, which `unread` gathers.
    events: Option<SseDecoder>,
    unread: Vec<u8>,
    bytes_kept: usize,
    reply: Reply,
    has_stopped: bool,
    failure: Option<String>,
}

impl ReplyReader {
    pub fn new(content_type: &str) -> Self {
        Self {
            events: content_type.starts_with("text/event-stream").then(|| SseDecoder::with_limit(MAX_BYTES)),
            unread: Vec::new(),
            bytes_kept: 0,
            reply: Reply::default(),
            has_stopped: false,
            failure: None,
        }
    }

    /// `on_text` gets each piece of a streamed text.
    pub fn read(&mut self, mut bytes: &[u8], on_text: &mut dyn FnMut(&str)) {
        if self.events.is_none() && self.has_room_for(bytes.len()) {
            self.unread.extend(bytes);
        }
        while let Some(event) = self.events.as_mut().and_then(|events| events.next(&mut bytes)) {
            if let Ok(SseEvent::Message(message)) = event
                && let Ok(event) = serde_json::from_str(&message.data)
            {
                self.take_in(event, on_text);
            }
        }
    }

    /// Whether a stream has said that it is whole.
    pub fn has_stopped(&self) -> bool {
        self.has_stopped
    }

    /// An error says why there is no whole answer.
    pub fn finish(self) -> Result<Reply, String> {
        match (self.failure, self.events) {
            (Some(failure), _) => Err(failure),
            (None, Some(_)) if self.has_stopped => Ok(self.reply),
            (None, Some(_)) => Err("the answer broke off".into()),
            (None, None) => serde_json::from_slice(&self.unread)
                .and_then(|Whole { content, stop_reason }| {
                    Ok(Reply { parts: wire::parts(content)?, stop_reason: stop_reason.unwrap_or_default() })
                })
                .map_err(|_| "the answer is not a message".into()),
        }
    }

    fn take_in(&mut self, Event { r#type, content_block, delta, error }: Event, on_text: &mut dyn FnMut(&str)) {
        let piece = delta["text"].as_str().or(delta["signature"].as_str()).unwrap_or_default();
        if !self.has_room_for(piece.len() + content_block.map_or(0, |block| block.get().len())) {
            return;
        }
        match (r#type.as_str(), self.reply.parts.last_mut()) {
            ("content_block_start", _) => self.reply.parts.extend(content_block.and_then(|raw| wire::part(raw).ok())),
            ("content_block_delta", Some(Part::Text(text))) => {
                text.push_str(piece);
                on_text(piece);
            }
            ("content_block_delta", Some(Part::Thinking(signature))) => signature.push_str(piece),
            ("message_delta", _) => {
                delta["stop_reason"].as_str().unwrap_or_default().clone_into(&mut self.reply.stop_reason)
            }
            ("message_stop", _) => self.has_stopped = true,
            ("error", _) => self.failure = Some(error["message"].as_str().unwrap_or("an error came instead").into()),
            _ => {}
        }
    }

    fn has_room_for(&mut self, bytes: usize) -> bool {
        self.bytes_kept += bytes;
        if self.bytes_kept > MAX_BYTES.get() {
            self.failure.get_or_insert_with(|| "the answer is too long to keep".into());
        }
        self.failure.is_none()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const STREAM: &str = concat!(
        "event: ping\r\ndata: {\"type\": \"ping\"}\r\n\r\n",
        "data: {\"type\":\"content_block_start\",\"content_block\":{\"type\":\"text\",\"text\":\"\"}}\n\n",
        "data: {\"type\":\"content_block_delta\",\"delta\":{\"type\":\"text_delta\",\"text\":\"你好\"}}\n\n",
        "data: {\"type\":\"message_delta\",\"delta\":{\"stop_reason\":\"end_turn\"}}\n\n",
        "data: {\"type\":\"message_stop\"}\n\n",
    );

    fn read_bytewise(stream: &[u8]) -> Result<Reply, String> {
        let mut reader = ReplyReader::new("text/event-stream; charset=utf-8");
        stream.chunks(1).for_each(|byte| reader.read(byte, &mut |_| ()));
        reader.finish()
    }

    #[test]
    fn only_a_whole_stream_is_an_answer() {
        assert_eq!(read_bytewise(STREAM.as_bytes()).unwrap().parts, [Part::Text("你好".into())]);
        assert!((0..STREAM.len()).all(|end| read_bytewise(&STREAM.as_bytes()[..end]).is_err()));
    }
}
