//! Another tool's SQLite file, which is only ever read.

use std::path::Path;

use rusqlite::Connection;
use rusqlite::types::ValueRef;
use serde_json::Value;

use super::Fields;
use super::{Error, Result};
use claude_mem_store::open_read_only;

pub const MAGIC: &[u8] = b"SQLite format 3\0";

pub struct Database(Connection);

pub struct Column {
    pub name: String,
    pub has_default: bool,
}

fn unreadable(cause: rusqlite::Error) -> Error {
    Error::Unreadable(format!(
        "the database cannot be read ({cause}); close the program that uses it, or import a copy"
    ))
}

impl Database {
    pub fn open(path: &Path) -> Result<Self> {
        open_read_only(path).map(Self).map_err(unreadable)
    }

    pub fn read<T>(&self, read: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        read(&self.0).map_err(unreadable)
    }

    /// Empty if there is no such table.
    pub fn columns(&self, table: &str) -> Result<Vec<Column>> {
        let read = || -> rusqlite::Result<_> {
            let mut statement = self.0.prepare("SELECT lower(name), dflt_value NOT NULL FROM pragma_table_info(?)")?;
            statement.query_map([table], |row| Ok(Column { name: row.get(0)?, has_default: row.get(1)? }))?.collect()
        };
        read().map_err(unreadable)
    }

    /// `visit` gets each row with its number. Text in another encoding than UTF-8 reads as no text.
    pub fn for_each(&self, query: &str, mut visit: impl FnMut(usize, Fields) -> Result<()>) -> Result<()> {
        let mut statement = self.0.prepare(query).map_err(unreadable)?;
        let names: Vec<String> = statement.column_names().map(str::to_owned).collect();
        let (mut rows, mut number) = (statement.query([]).map_err(unreadable)?, 0);
        while let Some(row) = rows.next().map_err(unreadable)? {
            number += 1;
            visit(number, names.iter().enumerate().map(|(at, name)| (name.clone(), value(row.get_ref(at)))).collect())?;
        }
        Ok(())
    }
}

fn value(cell: rusqlite::Result<ValueRef>) -> Value {
    match cell {
        Ok(ValueRef::Integer(number)) => Value::from(number),
        Ok(ValueRef::Real(number)) => Value::from(number),
        Ok(ValueRef::Text(bytes) | ValueRef::Blob(bytes)) => str::from_utf8(bytes).ok().into(),
        _ => Value::Null,
    }
}
