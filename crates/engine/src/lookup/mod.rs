//! Reads memories by id or by kind, and follows the links between notes. It does no ranking.

mod echoes;
mod error;

use claude_mem_core::memory::{Key, Memory, Scope, Status, StoredMemory};
use claude_mem_core::team::documents;
use claude_mem_store::{self as store, ListFilter, ScopeFilter, Store};

pub use error::{Error, Result};

#[derive(Clone, Copy)]
pub struct Lookup<'a> {
    pub(crate) store: &'a Store,
}

impl Lookup<'_> {
    pub fn get(&self, scope: &Scope, id: &str) -> Result<Memory> {
        Ok(self.find(scope, id)?.memory)
    }

    /// Refuses if one of the memories has none of the `versions` that the user saw. With none, it asks nothing.
    pub fn check_versions(&self, scope: &Scope, ids: &[String], versions: &[String]) -> Result<()> {
        for id in ids.iter().filter(|_| !versions.is_empty()) {
            if !versions.contains(&claude_mem_core::memory::version(&self.get(scope, id)?)) {
                return Err(Error::Changed(id.clone()));
            }
        }
        Ok(())
    }

    /// The newest first.
    pub fn list(&self, scope: &Scope, filter: &ListFilter) -> store::Result<Vec<Memory>> {
        Ok(self
            .store
            .memories()
            .list(&self.store.scope_filter(scope)?, filter)?
            .into_iter()
            .map(|stored| stored.memory)
            .collect())
    }

    /// Visits the scope's memories, archived ones too, in a stable order. With `everything`, those of every project,
    /// and of every user and role unless the scope names one.
    pub fn export<E: From<store::Error>>(
        &self,
        scope: &Scope,
        everything: bool,
        mut visit: impl FnMut(&Memory) -> Result<(), E>,
    ) -> Result<(), E> {
        self.store.read(|| {
            self.store.memories().for_each(&self.scope_filter(scope, everything)?, |stored| visit(&stored.memory))
        })
    }

    pub(crate) fn scope_filter(&self, scope: &Scope, everything: bool) -> store::Result<ScopeFilter> {
        match everything {
            true => self.store.all_projects(scope.user.as_deref(), scope.role.as_deref()),
            false => self.store.scope_filter(scope),
        }
    }

    pub(crate) fn find(&self, scope: &Scope, id: &str) -> Result<StoredMemory> {
        if let Some(stored) = self.store.memories().find(&self.store.scope_filter(scope)?, id)? {
            return Ok(stored);
        }
        refuse_document(id)?;
        let elsewhere =
            self.find_anywhere(scope, id)?.filter(|memory| memory.role.is_none() || memory.role == scope.role);
        Err(match elsewhere.and_then(|memory| memory.project) {
            Some(project) => Error::OtherProject { id: id.to_owned(), project },
            None => Error::NoSuchMemory(id.to_owned()),
        })
    }

    /// In any project or role of the scope's user. Another user's memory is never revealed to exist.
    pub(crate) fn find_anywhere(&self, scope: &Scope, id: &str) -> store::Result<Option<Memory>> {
        let stored = self.store.memories().find(&self.store.all_projects(scope.user.as_deref(), None)?, id)?;
        Ok(stored.map(|stored| stored.memory).filter(|memory| memory.user == scope.user))
    }

    /// Those that are in scope and not archived, without their vectors.
    pub(crate) fn load(&self, visible: &ScopeFilter, keys: Vec<Key>) -> store::Result<Vec<StoredMemory>> {
        let stored = keys.into_iter().filter_map(|key| self.store.memories().get(visible, key).transpose());
        stored.filter(|stored| !stored.as_ref().is_ok_and(|stored| stored.memory.status == Status::Archived)).collect()
    }

    pub(crate) fn keys_of(&self, ids: &[String]) -> store::Result<Vec<Key>> {
        ids.iter()
            .filter_map(|id| self.store.memories().key_of(id).map(|key| key.or(documents::key_of(id))).transpose())
            .collect()
    }

    /// The notes that dispute it and are not archived.
    pub(crate) fn disputers(&self, visible: &ScopeFilter, note: &Memory) -> store::Result<Vec<StoredMemory>> {
        let mut found: Vec<StoredMemory> = note
            .disputed_by
            .iter()
            .filter_map(|id| self.store.memories().find(visible, id).transpose())
            .collect::<store::Result<_>>()?;
        found.retain(|newer| newer.memory.status != Status::Archived && note.status != Status::Archived);
        Ok(found)
    }

    /// What replaced it, then what replaced that, and so on.
    pub(crate) fn successors(&self, visible: &ScopeFilter, note: &Memory) -> store::Result<Vec<StoredMemory>> {
        let (mut line, mut next) = (Vec::<StoredMemory>::new(), note.replaced_by.clone());
        // An import can bring a circle.
        while let Some(id) = next.filter(|id| *id != note.id && !line.iter().any(|known| known.memory.id == *id)) {
            let successor = self.store.memories().find(visible, &id)?;
            next = successor.as_ref().and_then(|successor| successor.memory.replaced_by.clone());
            line.extend(successor);
        }
        Ok(line)
    }

    /// The notes that it replaced and that replaced it, however indirectly, the newest first.
    pub fn history(&self, scope: &Scope, id: &str) -> Result<Vec<Memory>> {
        let visible = self.store.scope_filter(scope)?;
        let mut line =
            self.successors(&visible, &self.get(scope, id)?)?.into_iter().map(|later| later.memory).collect::<Vec<_>>();
        let mut archived: Vec<Memory> =
            self.store.notes().list(&visible, &[Status::Archived])?.into_iter().map(|note| note.memory).collect();
        archived.retain(|note| note.id != id && !line.contains(note));
        let mut frontier = vec![id.to_owned()];
        while let Some(id) = frontier.pop() {
            for earlier in archived.extract_if(.., |note| note.replaced_by.as_ref() == Some(&id)) {
                frontier.push(earlier.id.clone());
                line.push(earlier);
            }
        }
        line.sort_by_key(|note| std::cmp::Reverse(note.created_at));
        Ok(line)
    }
}

/// For a call that needs a memory of this store.
pub(crate) fn refuse_document(id: &str) -> Result<()> {
    documents::key_of(id).map_or(Ok(()), |_| Err(Error::TeamDocument(id.to_owned())))
}
