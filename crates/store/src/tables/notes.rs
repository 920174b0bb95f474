//! What is kept about notes beside their text, and the ways to find them without a search.

use claude_mem_core::id;
use claude_mem_core::memory::{Key, Memory, NOTE_KINDS, Status, StoredMemory};
use claude_mem_core::notes::named_files;
use rusqlite::params;

use crate::partitions::IN_SCOPE;
use crate::rows::{first_column, parsed};
use crate::{ListFilter, Result, ScopeFilter, Store};

#[derive(Clone, Copy)]
pub enum Dismissal<'a> {
    Guard,
    MissingFile,
    /// That it still holds: the user has said that it is outdated.
    StillHolds,
    /// That it clashes with, or repeats, the note with this id.
    Pair(&'a str),
    /// That its work is finished.
    Finished,
    /// That this tag of it is rare.
    Tag(&'a str),
}

impl Dismissal<'_> {
    pub(crate) fn name(&self) -> String {
        match self {
            Self::Guard => "guard".into(),
            Self::MissingFile => "missing file".into(),
            Self::StillHolds => "currency".into(),
            Self::Pair(id) => format!("pair {id}"),
            Self::Finished => "finished".into(),
            Self::Tag(name) => format!("tag {}", id::derive(&[name])),
        }
    }
}

pub struct Notes<'a> {
    pub(crate) store: &'a Store,
}

impl Notes<'_> {
    pub(crate) fn index(&self, key: Key, note: &Memory) -> Result<()> {
        self.store.run("DELETE FROM named_files WHERE memory = ?", [key])?;
        for path in named_files::paths(&note.content).into_iter().filter(|path| named_files::is_file(path)) {
            self.store
                .run("INSERT OR IGNORE INTO named_files VALUES (?, ?)", params![named_files::file_name(path), key])?;
        }
        note.conversation.iter().try_for_each(|conversation| self.add_mention(key, conversation))
    }

    /// The newest first.
    pub fn list(&self, visible: &ScopeFilter, statuses: &[Status]) -> Result<Vec<StoredMemory>> {
        self.store
            .memories()
            .list(visible, &ListFilter { kinds: NOTE_KINDS.to_vec(), statuses: statuses.to_vec(), limit: None })
    }

    pub fn naming_file(&self, file_name: &str) -> Result<Vec<Key>> {
        self.store.all("SELECT memory FROM named_files WHERE name = ?", [file_name], first_column)
    }

    /// A soft-deleted rule guards until the user confirms, or the model could lift a guard by forgetting it.
    pub fn guarding(&self, visible: &ScopeFilter) -> Result<Vec<StoredMemory>> {
        let has_guards = "(guard_paths != '[]' OR guard_commands != '[]') AND +kind = 'constraint'
            AND coalesce((SELECT status_before FROM withdrawn WHERE memory = key), status) = 'active'";
        self.store.memories().select(visible, &format!("{IN_SCOPE} AND {has_guards}"), [visible.ids()])
    }

    pub fn disputed(&self, visible: &ScopeFilter) -> Result<Vec<StoredMemory>> {
        self.store.memories().select(visible, &format!("{IN_SCOPE} AND disputed_by != '[]'"), [visible.ids()])
    }

    /// Those that are disputed or marked as outdated, and the latest that were archived.
    pub fn doubted(&self, visible: &ScopeFilter, max_archived: u32) -> Result<Vec<StoredMemory>> {
        let is_note = "kind IN ('constraint', 'preference', 'decision', 'fact', 'progress')";
        let condition = format!(
            "key IN (SELECT key FROM memories WHERE {IN_SCOPE} AND disputed_by != '[]'
                UNION SELECT memory FROM dismissals WHERE finding = ?2
                UNION SELECT * FROM (SELECT key FROM memories INDEXED BY archived_notes
                    WHERE {IN_SCOPE} AND status = 'archived' AND {is_note} ORDER BY updated_at DESC LIMIT ?3)) AND {is_note}"
        );
        self.store.memories().select(
            visible,
            &condition,
            params![visible.ids(), Dismissal::StillHolds.name(), max_archived],
        )
    }

    pub fn add_mention(&self, note: Key, conversation: &str) -> Result<()> {
        self.store.run("INSERT OR IGNORE INTO mentions VALUES (?, ?)", params![note, conversation]).map(drop)
    }

    pub fn conversations_of(&self, note: Key) -> Result<Vec<String>> {
        self.store.all("SELECT conversation FROM mentions WHERE memory = ?", [note], first_column)
    }

    /// Archived ones too.
    pub fn said_in(&self, visible: &ScopeFilter, conversation: &str) -> Result<Vec<StoredMemory>> {
        self.store.memories().select(
            visible,
            "key IN (SELECT memory FROM mentions WHERE conversation = ?)",
            [conversation],
        )
    }

    pub fn set_status_before_replacement(&self, note: Key, status: Status) -> Result<()> {
        self.store.run("INSERT OR REPLACE INTO replaced VALUES (?, ?)", params![note, status.to_string()]).map(drop)
    }

    pub fn status_before_replacement(&self, note: Key) -> Result<Option<Status>> {
        self.store.one("SELECT status FROM replaced WHERE memory = ?", [note], |row| parsed(row, 0))
    }

    pub fn replaced_by(&self, visible: &ScopeFilter, successor: &str) -> Result<Vec<StoredMemory>> {
        let condition = format!("{IN_SCOPE} AND status = 'archived' AND replaced_by = ?2");
        self.store.memories().select(visible, &condition, [&visible.ids(), successor])
    }

    pub fn announce_later(&self, note: Key, session: &str) -> Result<()> {
        self.store.run("INSERT OR REPLACE INTO unannounced VALUES (?, ?)", params![note, session]).map(drop)
    }

    /// Those of one session, or of all.
    pub fn unannounced(&self, visible: &ScopeFilter, session: Option<&str>) -> Result<Vec<StoredMemory>> {
        let condition = "key IN (SELECT memory FROM unannounced WHERE session = coalesce(?, session))";
        self.store.memories().select(visible, condition, [session])
    }

    pub fn mark_announced(&self, note: Key) -> Result<()> {
        self.store.run("DELETE FROM unannounced WHERE memory = ?", [note]).map(drop)
    }

    pub fn dismiss(&self, note: Key, finding: Dismissal) -> Result<()> {
        self.store.run("INSERT OR IGNORE INTO dismissals VALUES (?, ?)", params![note, finding.name()]).map(drop)
    }

    pub fn undismiss(&self, note: Key, finding: Dismissal) -> Result<()> {
        self.store
            .run("DELETE FROM dismissals WHERE memory = ? AND finding = ?", params![note, finding.name()])
            .map(drop)
    }

    /// By their stored names.
    pub fn dismissals(&self, note: Key) -> Result<Vec<String>> {
        self.store.all("SELECT finding FROM dismissals WHERE memory = ? ORDER BY finding", [note], first_column)
    }

    pub fn set_dismissals(&self, note: Key, names: &[String]) -> Result<()> {
        self.store.run("DELETE FROM dismissals WHERE memory = ?", [note])?;
        names
            .iter()
            .try_for_each(|name| self.store.run("INSERT INTO dismissals VALUES (?, ?)", params![note, name]).map(drop))
    }

    pub fn is_dismissed(&self, note: Key, finding: Dismissal) -> Result<bool> {
        let sql = "SELECT 1 FROM dismissals WHERE memory = ? AND finding = ?";
        Ok(self.store.one(sql, params![note, finding.name()], |_| Ok(()))?.is_some())
    }
}
