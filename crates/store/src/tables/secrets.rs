//! The fingerprints of secrets that were hidden, so that they are known when they come again.

use claude_mem_core::capture::redact::{Fingerprint, Secret};
use rusqlite::params;

use crate::{Result, Store};

/// So many of the latest are kept.
const MAX_SECRETS: i64 = 2000;

pub struct Secrets<'a> {
    pub(crate) store: &'a Store,
}

impl Secrets<'_> {
    pub fn add(&self, secret: Secret, conversation: Option<&str>) -> Result<()> {
        let Some(reach) = (if secret.is_word { conversation } else { Some("") }) else { return Ok(()) };
        self.store.run("INSERT OR IGNORE INTO hidden_secrets VALUES (?, ?)", params![reach, secret.fingerprint.0])?;
        self.store
            .run("DELETE FROM hidden_secrets WHERE rowid <= (SELECT max(rowid) FROM hidden_secrets) - ?", [MAX_SECRETS])
            .map(drop)
    }

    pub fn known_in(&self, conversation: Option<&str>) -> Result<Vec<Fingerprint>> {
        let sql = "SELECT fingerprint FROM hidden_secrets WHERE conversation IN ('', ?)";
        self.store.all(sql, [conversation], |row| row.get(0).map(Fingerprint))
    }
}
