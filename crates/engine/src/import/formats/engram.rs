//! engram's database and its JSON export. A model wrote all of it but the prompts.

use claude_mem_core::memory::{Kind, Provenance, normalise_tags};
use jiff::tz::TimeZone;

use super::dialogue::{Dialogue, Message};
use crate::import::database::Database;
use crate::import::{Fields, Foreign, Item, Owner, Position, Result, Sink};

pub fn is_record(list: &str, record: &Fields) -> bool {
    matches!(list, "observations" | "prompts") && record.has("content") || list == "sessions" && record.has("directory")
}

pub fn read_tables(database: &Database, sink: &mut Sink) -> Result<()> {
    for (table, list) in [("observations", "observations"), ("user_prompts", "prompts"), ("sessions", "sessions")] {
        if !database.columns(table)?.is_empty() {
            database.for_each(&format!("SELECT * FROM {table}"), |number, row| {
                let item = item(list, &row).unwrap_or_else(|problem| Some(Item::Bad(format!("in {table}, {problem}"))));
                item.map_or(Ok(()), |item| sink(Position::Record(number), item))
            })?;
        }
    }
    Ok(())
}

pub fn item(list: &str, row: &Fields) -> Result<Option<Item>, String> {
    let (owner, source) = (Owner::named(row.label("project")?, None), Provenance::Model("engram"));
    let (id, zone) = (row.label("id")?.unwrap_or_default(), &TimeZone::UTC);
    Ok(match list {
        _ if row.is_deleted() => Some(Item::DELETED),
        "prompts" => {
            let (conversation, text, at) =
                (row.label("session_id")?, row.content("content")?, row.time("created_at", zone)?);
            let mut dialogue = Dialogue::new(Provenance::Conversation("engram"));
            dialogue.add(Message { id, conversation, owner, is_from_user: true, text, at });
            dialogue.finish()
        }
        "sessions" if row.text("summary").is_empty() => None,
        "sessions" => {
            let summary =
                Foreign::new(Kind::Summary, row.content("summary")?, source).at(row.time("started_at", zone)?);
            Some(Foreign { owner, ..summary }.into())
        }
        _ => {
            let kind = match row.text("type") {
                "decision" | "architecture" => Kind::Decision,
                "session_summary" => Kind::Summary,
                _ => Kind::Fact,
            };
            let text = format!("{}\n{}", row.text("title"), row.content("content")?);
            let mut note =
                Foreign { owner, ..Foreign::new(kind, text.trim().to_owned(), source).of_record(row, zone)? };
            note.memory.tags = normalise_tags([row.text("type")]);
            Some(note.into())
        }
    })
}
