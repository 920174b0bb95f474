//! Converts between SQLite's values and ours.

use std::error::Error;
use std::str::FromStr;

use claude_mem_core::memory::Metadata;
use jiff::Timestamp;
use rusqlite::Row;
use rusqlite::types::Type;

pub fn time(row: &Row, column: usize) -> rusqlite::Result<Timestamp> {
    Timestamp::from_microsecond(row.get(column)?).map_err(unreadable(column))
}

pub fn list<T: serde::de::DeserializeOwned>(row: &Row, column: usize) -> rusqlite::Result<Vec<T>> {
    serde_json::from_str(row.get_ref(column)?.as_str()?).map_err(unreadable(column))
}

pub fn parsed<T: FromStr<Err: Error + Send + Sync + 'static>>(row: &Row, column: usize) -> rusqlite::Result<T> {
    row.get_ref(column)?.as_str()?.parse().map_err(unreadable(column))
}

fn unreadable<E: Error + Send + Sync + 'static>(column: usize) -> impl Fn(E) -> rusqlite::Error {
    move |cause| rusqlite::Error::FromSqlConversionFailure(column, Type::Text, Box::new(cause))
}

pub fn first_column<T: rusqlite::types::FromSql>(row: &Row) -> rusqlite::Result<T> {
    row.get(0)
}

/// A list as one parameter, for `IN (SELECT value FROM json_each(?))`.
pub fn json_list(items: impl serde::Serialize) -> String {
    serde_json::json!(items).to_string()
}

pub fn metadata(row: &Row, column: usize) -> rusqlite::Result<Metadata> {
    row.get_ref(column)?.as_str_or_null()?.map_or(Ok(Metadata::new()), serde_json::from_str).map_err(unreadable(column))
}
