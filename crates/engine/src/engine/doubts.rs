//! Gathers the reasons to think that a memory is outdated.

use std::time::{Duration, Instant};

use claude_mem_core::capture::exchange::quotes;
use claude_mem_core::memory::{Kind, Memory, Scope, Status};
use claude_mem_core::recall::doubt::{Doubt, is_stale};
use claude_mem_core::recall::pool::Candidate;
use claude_mem_core::upkeep::files;

use super::{Engine, now};
use crate::Result;
use crate::project::history;
use crate::store::{Dismissal, Store, View};

/// For git, for all the notes of one block together.
pub(super) const BLOCK_PATIENCE: Duration = Duration::from_millis(150);

impl Engine {
    /// Git is asked nothing once `patience` has passed.
    pub(super) fn doubter<'a>(&'a self, view: &'a View, patience: Duration) -> impl Fn(&Memory) -> Result<Doubt> {
        let deadline = Instant::now() + patience;
        move |memory| {
            let mut newer = self.disputers(view, memory)?;
            if let (Kind::Exchange, Some(conversation)) = (memory.kind, &memory.conversation) {
                for note in
                    self.store.notes_said_in(view, conversation)?.iter().filter(|note| quotes(memory, &note.memory))
                {
                    newer.extend(self.disputers(view, &note.memory)?);
                    newer.extend(self.successors(view, &note.memory)?.pop());
                }
            }
            newer.retain(|newer| {
                self.is_recallable(&newer.memory) && newer.memory.is_injectable() && !quotes(memory, &newer.memory)
            });
            let is_stale = is_stale(memory, &self.settings.notes, now()) || self.is_marked_outdated(memory)?;
            Ok(Doubt { is_stale, missing_file: self.missing_file(memory, deadline)?, newer })
        }
    }

    /// It is shown as possibly outdated until the user confirms or edits it.
    pub fn mark_outdated(&self, scope: &Scope, id: &str, is_outdated: bool) -> Result<()> {
        let mark = if is_outdated { Store::dismiss } else { Store::undismiss };
        self.store.write(|| mark(&self.store, self.find(scope, id)?.key, Dismissal::Currency))
    }

    pub fn is_marked_outdated(&self, memory: &Memory) -> Result<bool> {
        self.store.key_of(&memory.id)?.map_or(Ok(false), |key| self.store.is_dismissed(key, Dismissal::Currency))
    }

    /// The notes that dispute it and are not archived.
    pub(super) fn disputers(&self, view: &View, note: &Memory) -> Result<Vec<Candidate>> {
        let mut found: Vec<Candidate> =
            note.disputed_by.iter().filter_map(|id| self.store.find(view, id).transpose()).collect::<Result<_>>()?;
        found.retain(|newer| newer.memory.status != Status::Archived && note.status != Status::Archived);
        Ok(found)
    }

    /// What replaced it, then what replaced that, and so on.
    pub(super) fn successors(&self, view: &View, note: &Memory) -> Result<Vec<Candidate>> {
        let (mut line, mut next) = (Vec::<Candidate>::new(), note.replaced_by.clone());
        // An import can bring a circle.
        while let Some(id) = next.filter(|id| *id != note.id && !line.iter().any(|known| known.memory.id == *id)) {
            let successor = self.store.find(view, &id)?;
            next = successor.as_ref().and_then(|successor| successor.memory.replaced_by.clone());
            line.extend(successor);
        }
        Ok(line)
    }

    fn missing_file(&self, note: &Memory, deadline: Instant) -> Result<Option<String>> {
        let Some(root) = self.repository.as_ref().filter(|_| note.kind.is_note() && note.project.is_some()) else {
            return Ok(None);
        };
        let mut named = files::paths(&note.content);
        named.retain(|path| files::is_file(path) || path.ends_with('/'));
        match self.store.key_of(&note.id)? {
            Some(key) if !named.is_empty() && !self.store.is_dismissed(key, Dismissal::MissingFile)? => {
                Ok(named.into_iter().find(|path| history::has_lost(root, path, deadline)).map(str::to_owned))
            }
            _ => Ok(None),
        }
    }
}
