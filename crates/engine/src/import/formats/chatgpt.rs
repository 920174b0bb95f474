//! The conversations in ChatGPT's export. Each is a tree, since a message can be edited or answered again.

use claude_mem_core::memory::Provenance;
use jiff::tz::TimeZone;
use serde_json::Value;

use super::dialogue::{Dialogue, Message};
use crate::import::{Fields, Item, Owner, time};

pub fn is_record(fields: &Fields) -> bool {
    fields.get("mapping").is_object() && (fields.has("current_node") || fields.has("create_time"))
}

pub fn items(record: &Fields) -> Result<Vec<Item>, String> {
    let nodes = record.get("mapping").as_object().ok_or("`mapping` must be an object")?;
    let (conversation, began) =
        (record.any_label(&["conversation_id", "id"])?, record.time("create_time", &TimeZone::UTC)?);
    let is_leaf = |node: &&Value| node["children"].as_array().is_none_or(Vec::is_empty);
    let latest = || {
        nodes.values().filter(is_leaf).max_by_key(|node| node["message"]["create_time"].as_f64().map(|at| at as i64))
    };
    // The branch that the user saw last. The count stops a loop.
    let ancestors = std::iter::successors(nodes.get(record.text("current_node")).or_else(latest), |node| {
        nodes.get(node["parent"].as_str()?)
    });
    let branch: Vec<&Value> = ancestors.take(nodes.len()).collect();
    let (mut dialogue, mut items) = (Dialogue::new(Provenance::Conversation("chatgpt")), Vec::new());
    items.extend((branch.len()..nodes.len()).map(|_| Item::LeftOut("on an abandoned branch")));
    for node in branch.into_iter().rev().filter(|node| node["message"].is_object()) {
        let message = &node["message"];
        let parts = message["content"]["parts"].as_array().into_iter().flatten();
        let text = parts.filter_map(|part| part.as_str().or(part["text"].as_str())).collect::<Vec<_>>().join("\n\n");
        let role = message["author"]["role"].as_str().unwrap_or_default();
        let is_shown = message["metadata"]["is_visually_hidden_from_conversation"] != true
            && message["recipient"].as_str().is_none_or(|recipient| recipient == "all");
        if !matches!(role, "user" | "assistant") || !is_shown || text.trim().is_empty() {
            items.extend((!text.trim().is_empty()).then_some(Item::LeftOut("from a tool or the system")));
            continue;
        }
        items.extend(dialogue.add(Message {
            id: node["id"].as_str().unwrap_or_default().to_owned(),
            conversation: conversation.clone(),
            owner: Owner::default(),
            is_from_user: role == "user",
            text,
            at: time::parse(&message["create_time"].to_string(), &TimeZone::UTC).ok().or(began),
        }));
    }
    Ok(items.into_iter().chain(dialogue.finish()).collect())
}
