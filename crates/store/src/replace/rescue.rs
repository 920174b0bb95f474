//! Fills a new store with the rows that can still be read from a damaged one.

use rusqlite::types::Value;
use rusqlite::{Connection, params_from_iter};

use crate::memory_row::{SELECT, read_memory};
use crate::rows::first_column;
use crate::{Error, Result, Store};

/// They are rebuilt from the text.
const DERIVED_TABLES: &str = "name LIKE 'words%' OR name LIKE 'sqlite%' OR name IN ('vectors', 'sketches', 'unembedded', 'vector_model', 'embedding_pace')";

impl Store {
    /// Each table up to its first fault, from both ends. `carve` offers the rows that were found in any other way.
    pub(crate) fn rescue(
        &self,
        damaged: Option<&Connection>,
        carve: impl FnOnce(&mut dyn FnMut(&str, Vec<Value>) -> Result<()>) -> Result<()>,
    ) -> Result<()> {
        self.connection.execute_batch("PRAGMA foreign_keys = OFF")?;
        self.write(|| {
            let sql = format!("SELECT name FROM sqlite_schema WHERE type = 'table' AND NOT ({DERIVED_TABLES})");
            for table in self.all(&sql, [], first_column::<String>)? {
                for (source, order) in
                    damaged.into_iter().flat_map(|source| [(source, ""), (source, "ORDER BY 1 DESC")])
                {
                    let Ok(mut statement) = source.prepare(&format!("SELECT * FROM {table} {order}")) else { continue };
                    let width = statement.column_count();
                    let rows = statement.query_map([], |row| (0..width).map(|at| row.get(at)).collect());
                    let mut rows = rows.into_iter().flatten();
                    if rows
                        .by_ref()
                        .map_while(Result::ok)
                        .try_for_each(|row| self.put_row(&table, row))
                        .map(|()| self.lacks_key(&table))??
                    {
                        break;
                    }
                }
            }
            carve(&mut |table, row| self.put_row(table, row))?;
            self.mend_references()?;
            self.rebuild_indexes()
        })
    }

    /// Reading such a table twice would double its rows.
    fn lacks_key(&self, table: &str) -> Result<bool> {
        Ok(self.one("SELECT 1 FROM pragma_table_info(?) WHERE pk", [table], |_| Ok(()))?.is_none())
    }

    /// One that does not fit the table is garbage, and a run of NULs is what a lost page of a long text reads as.
    fn put_row(&self, table: &str, row: Vec<Value>) -> Result<()> {
        if row.iter().any(|value| matches!(value, Value::Text(text) if text.contains("\0\0"))) {
            return Ok(());
        }
        let places = vec!["?"; row.len()].join(", ");
        // A row of an older format lacks the last columns.
        let sql = "SELECT name FROM pragma_table_info(?) ORDER BY cid LIMIT ?";
        let columns = self.all(sql, (table, row.len() as i64), first_column::<String>)?.join("\", \"");
        match self
            .run(&format!("INSERT OR IGNORE INTO {table} (\"{columns}\") VALUES ({places})"), params_from_iter(row))
        {
            Err(Error::Sqlite(_)) => Ok(()),
            result => result.map(drop),
        }
    }

    /// Memories whose owner is lost go to a project of their own, where they reach nobody unasked.
    fn mend_references(&self) -> Result<()> {
        self.connection.execute_batch(
            "DELETE FROM memories WHERE shelf != key >> 32;
             INSERT OR IGNORE INTO shelves (id, project) SELECT DISTINCT shelf, 'rescued-' || shelf FROM memories;
             UPDATE shelves SET keys_used = max(keys_used,
                coalesce((SELECT max(key) & 0xffffffff FROM memories WHERE shelf = shelves.id), -1) + 1)",
        )?;
        let visible = self.all_projects(None, None)?;
        let is_unreadable = |row: &rusqlite::Row| {
            let key: i64 = row.get(0)?;
            Ok(visible.partition(key).is_none_or(|partition| read_memory(row, partition).is_err()).then_some(key))
        };
        for key in self.all(SELECT, [], is_unreadable)?.into_iter().flatten() {
            self.run("DELETE FROM memories WHERE key = ?", [key])?;
        }
        let references = "SELECT own.name, link.\"from\", link.\"table\",
            (SELECT name FROM pragma_table_info(link.\"table\") WHERE pk) FROM sqlite_schema AS own, pragma_foreign_key_list(own.name) AS link";
        for (table, column, parent, key) in
            self.all(references, [], |row| <(String, String, String, String)>::try_from(row))?
        {
            self.run(&format!("DELETE FROM {table} WHERE {column} NOT IN (SELECT {key} FROM {parent})"), [])?;
        }
        Ok(())
    }
}
