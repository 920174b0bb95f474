//! The two layouts of people who built their own memory: `claude_memory.json`, and a SQLite table `memories`.

use claude_mem_core::capture::classify::kind_by_cues;
use claude_mem_core::memory::{Confidence, Provenance, Status, normalise_tags};
use jiff::tz::TimeZone;

use super::dialogue::{Dialogue, Message};
use super::{bullets, own};
use crate::import::Result;
use crate::import::database::Database;
use crate::import::{Fields, Foreign, Item, Owner, Position, Reading, Sink};

pub const TABLE: &str = "memories";

pub fn item(fields: &Fields, reading: &Reading) -> Result<Item, String> {
    // `export --format json` writes our own fields beside theirs.
    if fields.has("kind") && fields.has("source") {
        return own::item(fields, reading);
    }
    let content = fields.content("content")?;
    let kind = bullets::kind_called(fields.text("type")).unwrap_or_else(|| kind_by_cues(&content));
    let mut note = Foreign::new(kind, content, Provenance::User("claude_memory.json"))
        .of_record(fields, reading.now.time_zone())?;
    note.memory.status = fields.choice("status")?.unwrap_or(Status::Active);
    note.memory.confidence = fields.choice("confidence")?.unwrap_or(Confidence::High);
    note.memory.tags = normalise_tags(fields.labels("tags")?);
    Ok(note.into())
}

pub fn read_table(database: &Database, reading: &Reading, sink: &mut Sink) -> Result<()> {
    let (mut dialogue, columns) = (Dialogue::new(Provenance::Conversation("sqlite")), database.columns(TABLE)?);
    let order: Vec<&str> = ["project_id", "user_id", "session_id", "created_at"]
        .into_iter()
        .filter(|name| columns.iter().any(|column| column.name == *name))
        .chain(["rowid"])
        .collect();
    // SQLite's own clock is in UTC, and Python's is local.
    let has_own_clock = columns.iter().any(|column| column.name == "created_at" && column.has_default);
    database.for_each(&format!("SELECT * FROM {TABLE} ORDER BY {}", order.join(", ")), |number, row| {
        let is_utc = has_own_clock && !row.text("created_at").contains(['.', 'T']);
        let item = match message(&row, &if is_utc { TimeZone::UTC } else { reading.now.time_zone().clone() }) {
            _ if row.is_deleted() => Some(Item::DELETED),
            Ok(Some(message)) => dialogue.add(message),
            Ok(None) => Some(Item::LeftOut("from neither the user nor Claude")),
            Err(problem) => Some(Item::Bad(problem)),
        };
        item.map_or(Ok(()), |item| sink(Position::Record(number), item))
    })?;
    dialogue.finish().map_or(Ok(()), |item| sink(Position::Whole, item))
}

fn message(row: &Fields, zone: &TimeZone) -> Result<Option<Message>, String> {
    let is_from_user = match row.text("role").to_lowercase().as_str() {
        "user" | "human" | "" => true,
        "assistant" | "claude" | "ai" => false,
        _ => return Ok(None),
    };
    Ok(Some(Message {
        id: row.label("id")?.unwrap_or_default(),
        conversation: row.label("session_id")?,
        owner: Owner::named(row.label("project_id")?, row.label("user_id")?),
        is_from_user,
        text: row.content("content")?.trim().to_owned(),
        at: row.time("created_at", zone)?,
    }))
}
