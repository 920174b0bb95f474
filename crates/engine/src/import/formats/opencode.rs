//! opencode's database, with all its conversations.

use claude_mem_agents::opencode::transcript;
use claude_mem_agents::transcript::Entry;
use claude_mem_core::conversation;

use crate::import::database::Database;
use crate::import::{Item, Owner, Position, Project, Result, Sink};

pub fn is_one(database: &Database) -> Result<bool> {
    Ok(database.columns("part")?.iter().any(|column| column.name == "message_id")
        && !database.columns("session")?.is_empty())
}

pub fn read_tables(database: &Database, sink: &mut Sink) -> Result<()> {
    database.for_each("SELECT id FROM session WHERE parent_id IS NULL", |number, session| {
        for entry in
            database.read(|open| transcript::entries(open, session.text("id"), conversation::Position::START))?
        {
            if let Entry::Turn(turn) = entry {
                let project = turn.origin.folder.clone().map_or(Project::Unnamed, Project::Folder);
                sink(Position::Record(number), Item::Turn(Owner { project, user: None }, turn))?;
            }
        }
        Ok(())
    })
}
