//! thedotmack/claude-mem's database, and its JSON export. A model wrote all of it but the prompts, so none of it becomes
//! a kind of note that the brief shows.

use claude_mem_core::memory::{Kind, Provenance, normalise_tags};
use jiff::tz::TimeZone;

use super::dialogue::{Dialogue, Message};
use crate::import::Result;
use crate::import::database::Database;
use crate::import::{Fields, Foreign, Item, Owner, Position, Sink};

pub const TABLE: &str = "observations";
/// In the JSON export.
pub const LISTS: [&str; 4] = ["observations", "summaries", "prompts", "sessions"];
const SOURCE: Provenance = Provenance::Model("thedotmack");
pub const PROMPT_SOURCE: Provenance = Provenance::Conversation("thedotmack");
const MAX_PATHS: usize = 20;

pub fn read_tables(database: &Database, sink: &mut Sink) -> Result<()> {
    // The columns had other names before its migration 17.
    let session = ["content_session_id", "claude_session_id"];
    let known = database.columns("sdk_sessions")?;
    let prompts = match session.into_iter().find(|name| known.iter().any(|column| column.name == *name)) {
        Some(id) => format!(
            "SELECT *, (SELECT project FROM sdk_sessions WHERE {id} = said.{id}) AS project FROM user_prompts AS said"
        ),
        None => "SELECT * FROM user_prompts".to_owned(),
    };
    for (table, list, query) in [
        (TABLE, "observations", "SELECT * FROM observations"),
        ("session_summaries", "summaries", "SELECT * FROM session_summaries"),
        ("user_prompts", "prompts", &prompts),
    ] {
        if !database.columns(table)?.is_empty() {
            database.for_each(query, |number, row| {
                item(list, &row)
                    .unwrap_or_else(|problem| Some(Item::Bad(format!("in {table}, {problem}"))))
                    .map_or(Ok(()), |item| sink(Position::Record(number), item))
            })?;
        }
    }
    Ok(())
}

/// `list` is one of [`LISTS`].
pub fn item(list: &str, row: &Fields) -> Result<Option<Item>, String> {
    let owner = Owner::named(row.any_label(&["merged_into_project", "project"])?, None);
    let at = row.time("created_at", &TimeZone::UTC).ok().flatten().or(row.time("created_at_epoch", &TimeZone::UTC)?);
    let id = row.label("id")?.unwrap_or_default();
    let (kind, lines, edited) = match list {
        _ if row.is_deleted() => return Ok(Some(Item::DELETED)),
        "observations" => {
            let kind = if row.text("type") == "decision" { Kind::Decision } else { Kind::Fact };
            let prose = ["title", "subtitle", "narrative", "text"].map(|name| row.text(name).to_owned());
            (kind, [&prose[..], &row.texts("facts")].concat(), "files_modified")
        }
        "summaries" => {
            let parts = [
                ("request", "Request"),
                ("investigated", "Investigated"),
                ("learned", "Learned"),
                ("completed", "Completed"),
                ("next_steps", "Next steps"),
                ("notes", "Notes"),
            ];
            let given = parts.into_iter().filter(|(name, _)| !row.text(name).is_empty());
            (Kind::Summary, given.map(|(name, label)| format!("{label}: {}", row.text(name))).collect(), "files_edited")
        }
        "prompts" => {
            let (mut dialogue, text) = (Dialogue::new(PROMPT_SOURCE), row.text("prompt_text").to_owned());
            let conversation = row.any_label(&["content_session_id", "claude_session_id"])?;
            dialogue.add(Message { id, conversation, owner, is_from_user: true, text, at });
            return Ok(dialogue.finish());
        }
        _ => return Ok(None),
    };
    let mut lines: Vec<String> = lines.into_iter().filter(|line| !line.is_empty()).collect();
    lines.dedup();
    if lines.is_empty() {
        return Ok(Some(Item::LeftOut("with no text")));
    }
    let mut note = Foreign { owner, ..Foreign::new(kind, lines.join("\n"), SOURCE).at(at) };
    note.memory.reference = Some(format!("{list}:{id}"));
    note.memory.tags = normalise_tags(row.texts("concepts"));
    note.memory.paths = row.texts(edited).into_iter().take(MAX_PATHS).collect();
    Ok(Some(note.into()))
}
