//! The rules as a whole: which are in force, which a history suggests, and sharing them through an instruction file.

mod error;
mod most_repeated;

use std::io::ErrorKind;
use std::path::Path;

use claude_mem_core::memory::{Memory, Scope, Status, StoredMemory};
use claude_mem_core::notes::instruction::is_rule;
use claude_mem_core::notes::instruction_files::with_rules;
use claude_mem_core::notes::standing::lapses_at;
use claude_mem_core::recall::block::Block;
use claude_mem_platform::files::{self, FileError};
use claude_mem_store::{self as store, Store};
use jiff::Timestamp;
use serde::Serialize;

use crate::embedding::Embedder;
use crate::lookup::Lookup;
use crate::notes::Notes;
use crate::recall::{Known, Recall};
pub use error::{Error, Result};
pub use most_repeated::Suggestion;

pub struct Placed {
    pub memory: Memory,
    pub place: Place,
    pub lapses_at: Option<Timestamp>,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Place {
    Brief,
    /// The agent reads it there by itself.
    InstructionFile,
    LeftOut,
}

#[derive(Clone, Copy)]
pub struct Rules<'a> {
    pub(crate) store: &'a Store,
    pub(crate) embedder: &'a Embedder,
    pub(crate) lookup: Lookup<'a>,
    pub(crate) recall: Recall<'a>,
    pub(crate) notes: Notes<'a>,
}

impl Rules<'_> {
    /// The confirmed ones first.
    pub fn in_force(&self, scope: &Scope) -> store::Result<Vec<Memory>> {
        let notes = self.recall.notes_for_brief(&self.store.scope_filter(scope)?)?;
        Ok(notes.into_iter().map(|note| note.memory).filter(is_rule).collect())
    }

    /// What Claude Code's next conversation starts with, and where each rule stands in that.
    pub fn in_brief(&self, scope: &Scope) -> store::Result<(Block, Vec<Placed>)> {
        let recall = self.recall;
        let instructed = recall.repository.map(|folder| recall.instructed(scope, claude_mem_agents::DEFAULT, folder));
        let known = Known { instructed: instructed.transpose()?.unwrap_or_default(), ..Known::default() };
        let brief = recall.brief_for(scope, recall.branch, None, &known)?.block;
        let mut rules = recall.notes_for_brief(&self.store.scope_filter(scope)?)?;
        rules.retain(|rule| is_rule(&rule.memory));
        let place = |StoredMemory { key, memory, .. }| Placed {
            place: match () {
                () if brief.memories.iter().any(|shown| shown.id == memory.id) => Place::Brief,
                () if known.instructed.contains(&key) => Place::InstructionFile,
                () => Place::LeftOut,
            },
            lapses_at: lapses_at(&memory, &recall.settings.notes),
            memory,
        };
        let rules = rules.into_iter().map(place).collect();
        Ok((brief, rules))
    }

    /// Adds the notes `ids` to our section of the file, and takes out those that they replaced. With no id, it takes
    /// the project's confirmed rules: a global one is the user's own business. Returns how many lines it added.
    pub fn write(&self, scope: &Scope, ids: &[String], path: &Path) -> Result<usize> {
        let mut rules: Vec<Memory> = ids.iter().map(|id| self.lookup.get(scope, id)).collect::<Result<_, _>>()?;
        if let Some(other) = rules.iter().find(|rule| !rule.kind.is_note() || rule.status == Status::Archived) {
            return Err(Error::NotARule(other.id.clone()));
        } else if ids.is_empty() {
            rules = self.in_force(scope)?;
            rules.retain(|rule| rule.status == Status::Active && rule.project.is_some() && rule.role.is_none());
            rules.sort_by_key(|rule| rule.created_at);
        }
        let mut outdated = Vec::new();
        for rule in &rules {
            outdated.extend(self.lookup.history(scope, &rule.id)?);
        }
        let before = match std::fs::read_to_string(path) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => String::new(),
            Err(cause) if cause.kind() == ErrorKind::InvalidData => return Err(Error::NotUtf8(path.to_owned())),
            read => read.map_err(FileError::at(path))?,
        };
        let [rules, outdated] =
            [&rules, &outdated].map(|notes| notes.iter().map(|note| note.content.as_str()).collect::<Vec<_>>());
        let (after, added) =
            with_rules(&before, &rules, &outdated).map_err(|cause| Error::Section(path.to_owned(), cause))?;
        if after != before {
            files::replace(path, &after)?;
        }
        Ok(added)
    }
}
