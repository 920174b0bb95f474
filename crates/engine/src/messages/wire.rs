//! A request to the Messages API, narrowed to what we act on. It is changed by splicing its bytes, so that whatever we
//! do not know stays as the caller wrote it.

use std::borrow::Cow;
use std::ops::Range;

use claude_mem_platform::json;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    User,
    Assistant,
    #[serde(other)]
    System,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Part {
    Text(String),
    /// With the id of the call.
    ToolUse(String),
    ToolResult(String),
    /// With its signature.
    Thinking(String),
    /// With enough of its source to tell one picture or file from another.
    Other(String),
}

impl Part {
    pub fn text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }
}

pub struct Message {
    pub role: Role,
    pub parts: Vec<Part>,
    content: Range<usize>,
}

pub struct Body {
    pub messages: Vec<Message>,
    pub user_id: Option<String>,
    pub max_tokens: Option<u64>,
    pub has_thread: bool,
}

pub enum Change {
    /// A text block, in front of the part at this position.
    Insert(usize, String),
    DropThinking,
}

#[derive(Deserialize)]
struct RawBody<'a> {
    #[serde(borrow)]
    messages: Vec<RawMessage<'a>>,
    #[serde(default)]
    metadata: Value,
    #[serde(default)]
    max_tokens: Value,
    #[serde(default)]
    thread: Value,
}

#[derive(Deserialize)]
struct RawMessage<'a> {
    role: Role,
    #[serde(borrow)]
    content: &'a RawValue,
}

#[derive(Deserialize)]
struct RawPart<'a> {
    #[serde(borrow)]
    r#type: Cow<'a, str>,
    #[serde(borrow)]
    text: Option<&'a RawValue>,
    #[serde(borrow, alias = "tool_use_id", alias = "signature", alias = "data")]
    id: Option<&'a RawValue>,
    #[serde(borrow)]
    source: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct RawSource<'a> {
    #[serde(borrow, alias = "url", alias = "file_id")]
    data: &'a RawValue,
}

/// Hashing megabytes of pictures would slow every request of a tool loop.
fn sample(source: &RawValue) -> Option<String> {
    const BYTES: usize = 256;
    let data = serde_json::from_str::<RawSource>(source.get()).ok()?.data.get();
    let piece = |start: usize| &data[data.floor_char_boundary(start)..data.floor_char_boundary(start + BYTES)];
    Some(format!("{} {} {}", data.len(), piece(data.len() / 2), piece(data.len().saturating_sub(BYTES))))
}

fn string(raw: Option<&RawValue>) -> String {
    raw.and_then(|raw| serde_json::from_str(&json::lenient_text(raw.get().as_bytes())).ok()).unwrap_or_default()
}

/// Of a message's content, which is a string or a list of blocks.
pub fn parts(content: &RawValue) -> serde_json::Result<Vec<Part>> {
    if content.get().starts_with('"') {
        return Ok(vec![Part::Text(string(Some(content)))]);
    }
    let blocks: Vec<RawPart> = serde_json::from_str(content.get())?;
    Ok(blocks.iter().map(RawPart::narrowed).collect())
}

pub fn part(block: &RawValue) -> serde_json::Result<Part> {
    Ok(serde_json::from_str::<RawPart>(block.get())?.narrowed())
}

impl RawPart<'_> {
    fn narrowed(&self) -> Part {
        match &*self.r#type {
            "text" => Part::Text(string(self.text)),
            "tool_use" => Part::ToolUse(string(self.id)),
            "tool_result" => Part::ToolResult(string(self.id)),
            "thinking" | "redacted_thinking" => Part::Thinking(string(self.id)),
            _ => Part::Other(self.source.and_then(sample).unwrap_or_default()),
        }
    }
}

impl Body {
    pub fn parse(bytes: &[u8]) -> serde_json::Result<Self> {
        let raw: RawBody = serde_json::from_slice(bytes)?;
        let message = |RawMessage { role, content }: &RawMessage| {
            let start = content.get().as_ptr().addr() - bytes.as_ptr().addr();
            Ok(Message { role: *role, parts: parts(content)?, content: start..start + content.get().len() })
        };
        Ok(Self {
            messages: raw.messages.iter().map(message).collect::<serde_json::Result<_>>()?,
            user_id: raw.metadata["user_id"].as_str().map(str::to_owned),
            max_tokens: raw.max_tokens.as_u64(),
            has_thread: !raw.thread.is_null(),
        })
    }

    /// `bytes` are those that were parsed. `changes` name messages by their index, in order.
    pub fn changed(&self, bytes: &[u8], changes: &[(usize, Change)]) -> serde_json::Result<Vec<u8>> {
        let text_block = |text: &str| format!(r#"{{"type":"text","text":{text}}}"#);
        let (mut changed, mut copied) = (Vec::with_capacity(bytes.len() + 4096), 0);
        for (at, change) in changes {
            let Message { parts, content, .. } = &self.messages[*at];
            let raw = &bytes[content.clone()];
            let mut blocks: Vec<Cow<str>> = match raw.first() {
                Some(b'"') => vec![text_block(&String::from_utf8_lossy(raw)).into()],
                _ => serde_json::from_slice::<Vec<&RawValue>>(raw)?.iter().map(|block| block.get().into()).collect(),
            };
            match change {
                Change::Insert(position, text) => blocks.insert(*position, text_block(&json!(text).to_string()).into()),
                Change::DropThinking => {
                    let mut parts = parts.iter();
                    blocks.retain(|_| !matches!(parts.next(), Some(Part::Thinking(_))));
                    // The API refuses a message with no content.
                    blocks.extend(blocks.is_empty().then(|| text_block("\"…\"").into()));
                }
            }
            changed.extend([&bytes[copied..content.start], b"[", blocks.join(",").as_bytes(), b"]"].concat());
            copied = content.end;
        }
        changed.extend(&bytes[copied..]);
        Ok(changed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_changed_content_is_rewritten() {
        let text = r#"{"n": 1e400, "messages": [{"content": "\u4f60\udcaf", "role": "user"}, {"role": "assistant",
            "content": [{"type": "thinking", "signature": "s"}, {"type": "new", "x": 10000000000000000000001}]}], "z":0.10}"#;
        let changes = [(0, Change::Insert(0, "a\"b".into())), (1, Change::DropThinking)];
        let changed = Body::parse(text.as_bytes()).unwrap().changed(text.as_bytes(), &changes).unwrap();
        let expected = text
            .replace(r#""\u4f60\udcaf""#, r#"[{"type":"text","text":"a\"b"},{"type":"text","text":"\u4f60\udcaf"}]"#)
            .replace(r#"{"type": "thinking", "signature": "s"}, "#, "");
        assert_eq!(String::from_utf8(changed).unwrap(), expected);
    }
}
