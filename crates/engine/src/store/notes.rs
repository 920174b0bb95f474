//! What is kept about notes beside their text, and the ways to find them without a search.

use claude_mem_core::memory::{Memory, NOTE_KINDS, Status};
use claude_mem_core::recall::pool::{Candidate, Key};
use claude_mem_core::upkeep::files;
use rusqlite::params;

use super::memories::IN_VIEW;
use super::{Filter, Store, View, first_column};
use crate::Result;

pub enum Dismissal<'a> {
    Guard,
    MissingFile,
    /// That it still holds: the user has said that it is outdated.
    Currency,
    /// That it clashes with, or repeats, the note with this id.
    Pair(&'a str),
}

impl Dismissal<'_> {
    fn name(&self) -> String {
        match self {
            Self::Guard => "guard".into(),
            Self::MissingFile => "missing file".into(),
            Self::Currency => "currency".into(),
            Self::Pair(id) => format!("pair {id}"),
        }
    }
}

impl Store {
    pub(super) fn index_note(&self, key: Key, note: &Memory) -> Result<()> {
        self.run("DELETE FROM named_files WHERE memory = ?", [key])?;
        for path in files::paths(&note.content).into_iter().filter(|path| files::is_file(path)) {
            self.run("INSERT OR IGNORE INTO named_files VALUES (?, ?)", params![files::file_name(path), key])?;
        }
        note.conversation.iter().try_for_each(|conversation| self.add_mention(key, conversation))
    }

    /// The newest first.
    pub fn notes(&self, view: &View, statuses: &[Status]) -> Result<Vec<Candidate>> {
        self.list(view, &Filter { kinds: NOTE_KINDS.to_vec(), statuses: statuses.to_vec(), limit: None })
    }

    pub fn notes_naming(&self, file_name: &str) -> Result<Vec<Key>> {
        self.all("SELECT memory FROM named_files WHERE name = ?", [file_name], first_column)
    }

    /// A withdrawn rule guards until the user confirms, or the model could lift a guard by forgetting it.
    pub fn guarding_notes(&self, view: &View) -> Result<Vec<Candidate>> {
        let has_guards = "(guard_paths != '[]' OR guard_commands != '[]') AND +kind = 'constraint'
            AND coalesce((SELECT status_before FROM withdrawn WHERE memory = key), status) = 'active'";
        self.select(view, &format!("{IN_VIEW} AND {has_guards}"), [view.ids()])
    }

    pub fn disputed_notes(&self, view: &View) -> Result<Vec<Candidate>> {
        self.select(view, &format!("{IN_VIEW} AND disputed_by != '[]'"), [view.ids()])
    }

    pub fn add_mention(&self, note: Key, conversation: &str) -> Result<()> {
        self.run("INSERT OR IGNORE INTO mentions VALUES (?, ?)", params![note, conversation]).map(drop)
    }

    pub fn conversations_of(&self, note: Key) -> Result<Vec<String>> {
        self.all("SELECT conversation FROM mentions WHERE memory = ?", [note], first_column)
    }

    /// Archived ones too.
    pub fn notes_said_in(&self, view: &View, conversation: &str) -> Result<Vec<Candidate>> {
        self.select(view, "key IN (SELECT memory FROM mentions WHERE conversation = ?)", [conversation])
    }

    pub fn dismiss(&self, note: Key, finding: Dismissal) -> Result<()> {
        self.run("INSERT OR IGNORE INTO dismissals VALUES (?, ?)", params![note, finding.name()]).map(drop)
    }

    pub fn undismiss(&self, note: Key, finding: Dismissal) -> Result<()> {
        self.run("DELETE FROM dismissals WHERE memory = ? AND finding = ?", params![note, finding.name()]).map(drop)
    }

    pub fn is_dismissed(&self, note: Key, finding: Dismissal) -> Result<bool> {
        let sql = "SELECT 1 FROM dismissals WHERE memory = ? AND finding = ?";
        Ok(self.one(sql, params![note, finding.name()], |_| Ok(()))?.is_some())
    }
}
