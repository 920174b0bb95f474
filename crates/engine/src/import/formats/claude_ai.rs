//! The export of claude.ai: conversations, projects with their documents, and Claude's own memory of the user.

use claude_mem_core::memory::{Kind, Provenance};
use claude_mem_core::text::split::{Code, split};
use jiff::tz::TimeZone;
use serde_json::Value;

use super::dialogue::{Dialogue, Message};
use crate::import::{Document, Fields, Foreign, Item, Owner};

const MEMORY_FIELDS: [&str; 3] = ["conversations_memory", "project_memories", "memory_files"];
const UNSPOKEN: [&str; 3] = ["thinking", "tool_use", "tool_result"];
const MEMORY_PART_CHARACTERS: usize = 600;

pub fn is_record(fields: &Fields) -> bool {
    ["chat_messages", "prompt_template"].iter().chain(&MEMORY_FIELDS).any(|name| fields.has(name))
        || fields.has("uuid") && fields.has("docs")
}

pub fn items(mut record: Fields) -> Result<Vec<Item>, String> {
    let (id, at) = (record.label("uuid")?, record.time("created_at", &TimeZone::UTC)?);
    let (mut dialogue, mut items) = (Dialogue::new(Provenance::Conversation("claude.ai")), Vec::new());
    for (number, mut message) in record.take_records("chat_messages").enumerate() {
        // `text` repeats the blocks, with thinking and placeholders for tools among them.
        let blocks: Vec<Fields> = message.take_records("content").collect();
        let texts: Vec<&str> = blocks
            .iter()
            .filter(|block| block.text("type").eq_ignore_ascii_case("text"))
            .map(|block| block.text("text"))
            .collect();
        let text = Some(texts.join("\n\n")).filter(|text| !text.trim().is_empty());
        let has_only_other_blocks =
            !blocks.is_empty() && blocks.iter().all(|block| UNSPOKEN.contains(&block.text("type")));
        items.extend(dialogue.add(Message {
            id: message.label("uuid")?.unwrap_or_else(|| number.to_string()),
            conversation: id.clone(),
            owner: Owner::default(),
            is_from_user: ["human", "user"].iter().any(|sender| message.text("sender").eq_ignore_ascii_case(sender)),
            text: text.unwrap_or_else(|| if has_only_other_blocks { "" } else { message.text("text") }.to_owned()),
            at: message.time("created_at", &TimeZone::UTC)?.or(at),
        }));
        items.extend(message.take_records("attachments").map(|_| Item::LeftOut("attached to a message")));
    }
    items.extend(dialogue.finish());

    let files: Vec<Fields> = record.take_records("docs").collect();
    let instructions = ("", "instructions", record.text("prompt_template"));
    let files = files.iter().map(|file| (file.text("uuid"), file.text("filename"), file.text("content")));
    for (own_id, name, text) in files.chain([instructions]) {
        let title = format!("{}/{name}", record.text("name"));
        let key = format!("claude.ai/{}/{own_id}/{name}", id.as_deref().unwrap_or(record.text("name")));
        items.extend(
            (!text.is_empty())
                .then(|| Item::Document(Owner::default(), Document { key, title, text: text.to_owned(), at })),
        );
    }
    for text in MEMORY_FIELDS.iter().flat_map(|name| memory_texts(record.get(name))) {
        let parts = split(text, MEMORY_PART_CHARACTERS, |text| text.chars().count(), Code::KeepWhole);
        items.extend(
            parts
                .into_iter()
                .map(|part| Foreign::new(Kind::Summary, text[part].to_owned(), Provenance::Model("claude.ai")).into()),
        );
    }
    Ok(items)
}

fn memory_texts(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(files) => files.iter().filter_map(|file| file["content"].as_str().or(file.as_str())).collect(),
        Value::Object(by_project) => by_project.values().filter_map(Value::as_str).collect(),
        _ => Vec::new(),
    }
}
