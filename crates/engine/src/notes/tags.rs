//! A project's list of tags.

use std::collections::BTreeSet;

use claude_mem_core::memory::{Scope, StoredMemory, normalise_tags};
use claude_mem_core::notes::tags::{self, STARTERS};
use claude_mem_store as store;
use serde::Serialize;

use super::{Error, Notes, Result};
use crate::changes::{Actor, Change};

#[derive(Debug, Serialize)]
pub struct Tag {
    pub name: String,
    pub uses: usize,
    /// False for one that memories carry, but that was never added.
    pub listed: bool,
}

impl Notes<'_> {
    pub fn tags(&self, scope: &Scope) -> store::Result<Vec<Tag>> {
        let (listed, tagged) = (self.listed_tags(scope)?, self.store.tags().tagged(&self.store.scope_filter(scope)?)?);
        let tag = |name: &String| Tag {
            name: name.clone(),
            uses: tagged.get(name).map_or(0, Vec::len),
            listed: listed.contains(name),
        };
        Ok(listed.iter().chain(tagged.keys()).collect::<BTreeSet<_>>().into_iter().map(tag).collect())
    }

    pub fn listed_tags(&self, scope: &Scope) -> store::Result<Vec<String>> {
        let lists = self.store.tags().lists(scope)?;
        Ok(if lists.is_empty() { normalise_tags(STARTERS) } else { normalise_tags(lists.concat()) })
    }

    pub fn nearest_tag(&self, scope: &Scope, tag: &str) -> store::Result<Option<String>> {
        Ok(tags::nearest(tag, &self.listed_tags(scope)?, &self.settings.recall.synonyms).cloned())
    }

    /// Puts `new` in the place of `old`, on the list and on every memory but teammates'. Either may be empty. Returns how many
    /// memories changed.
    pub fn replace_tags(&self, scope: &Scope, old: &[String], new: &[String]) -> Result<usize> {
        let (old, new) =
            (normalise_tags(old), normalise_tags(new.iter().map(|tag| self.redactor.hide(tag).into_inner())));
        let replaced = |tags: &[String]| normalise_tags(tags.iter().filter(|tag| !old.contains(tag)).chain(&new));
        self.store.write(|| {
            let (visible, listed) = (self.store.scope_filter(scope)?, self.listed_tags(scope)?);
            let tagged = self.store.tags().tagged(&visible)?;
            if let Some(unknown) = old.iter().find(|tag| !listed.contains(tag) && !tagged.contains_key(*tag)) {
                return Err(match self.nearest_tag(scope, unknown)? {
                    Some(nearest) => Error::MisspeltTag { tag: unknown.clone(), nearest },
                    None => Error::NoSuchTag(unknown.clone()),
                });
            }
            self.store.history().keep_listed_tags(&visible, &listed)?;
            self.store.tags().save_list(scope, &replaced(&listed))?;
            let keys: BTreeSet<_> = old.iter().filter_map(|tag| tagged.get(tag)).flatten().collect();
            let mut own = self.store.memories().get_each(&visible, &Vec::from_iter(keys.into_iter().copied()))?;
            own.retain(|stored| stored.memory.teammate().is_none());
            for StoredMemory { key, memory, .. } in &own {
                self.changes.apply(&visible, *key, Actor::User, Change::Retag(replaced(&memory.tags)))?;
            }
            Ok(own.len())
        })
    }
}
