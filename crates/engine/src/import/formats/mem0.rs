//! mem0's JSON from its library, its platform and OpenMemory, and the Markdown of its plugin. A model wrote these, so
//! all of them are facts, which stay out of the brief.

use claude_mem_core::memory::{Kind, Provenance, Status, normalise_tags};

use crate::import::front_matter;
use crate::import::{Fields, Foreign, Item, Owner, Reading};

pub const LIST: &str = "results";

pub fn is_record(fields: &Fields) -> bool {
    fields.get("memory").is_string()
        || fields.has("content") && fields.has("state") && (fields.has("app_id") || fields.has("app"))
}

pub fn item(fields: &Fields, reading: &Reading) -> Result<Item, String> {
    let (zone, state) = (reading.now.time_zone(), fields.text("state"));
    let content =
        match [fields.text("source"), fields.text("relationship"), fields.any_text(&["target", "destination"])] {
            relation if !relation.contains(&"") => relation.join(" ").replace('_', " "),
            _ => fields.content(if fields.has("content") && !fields.has("memory") { "content" } else { "memory" })?,
        };
    let mut fact = Foreign::new(Kind::Fact, content, Provenance::Model("mem0")).of_record(fields, zone)?;
    // In OpenMemory, an app is the client that wrote it.
    let app = fields.label("app_id")?.filter(|_| !fields.has("state"));
    fact.owner = Owner::named(app, fields.label("user_id")?);
    (fact.memory.conversation, fact.memory.branch) = (fields.label("run_id")?, fields.label("branch")?);
    fact.memory.tags = normalise_tags(fields.labels("categories").unwrap_or_default());
    let has_expired = fields.time("expiration_date", zone)?.is_some_and(|end| end < reading.now.timestamp());
    if has_expired || matches!(state, "archived" | "paused") {
        fact.memory.status = Status::Archived;
    }
    Ok(fact.into())
}

pub fn is_markdown(text: &str) -> bool {
    front_matter::blocks(text)
        .first()
        .is_some_and(|(fields, _)| ["id", "created_at", "categories"].iter().all(|name| fields.has(name)))
}

pub fn markdown_items(text: &str, reading: &Reading) -> Vec<Item> {
    let of_block =
        |(fields, body): (Fields, &str)| item(&fields.with("memory", body.trim()), reading).unwrap_or_else(Item::Bad);
    front_matter::blocks(text).into_iter().map(of_block).collect()
}
