//! mcp-memory-service's database and its JSON export. A model wrote these, so all of them are unconfirmed facts.

use claude_mem_core::memory::{Kind, Provenance, normalise_tags};
use jiff::tz::TimeZone;

use crate::import::database::Database;
use crate::import::{Fields, Foreign, Item, Position, Result, Sink};

/// Only its records have this field.
pub const MARK: &str = "content_hash";

pub fn read_table(database: &Database, sink: &mut Sink) -> Result<()> {
    database.for_each("SELECT * FROM memories", |number, row| {
        sink(Position::Record(number), item(&row).unwrap_or_else(Item::Bad))
    })
}

pub fn item(row: &Fields) -> Result<Item, String> {
    if row.is_deleted() {
        return Ok(Item::DELETED);
    }
    let fact = Foreign::new(Kind::Fact, row.content("content")?, Provenance::Model("mcp-memory-service"));
    let mut fact = fact.at(row.time("created_at", &TimeZone::UTC)?);
    (fact.memory.reference, fact.memory.tags) = (row.label(MARK)?, normalise_tags(row.labels("tags")?));
    Ok(fact.into())
}
