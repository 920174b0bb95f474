//! A project's list of tags.

use std::collections::BTreeSet;

use claude_mem_core::memory::{Scope, normalise_tags};
use claude_mem_core::upkeep::tags::{self, STARTERS};
use serde::Serialize;

use super::Engine;
use crate::{Error, Result};

#[derive(Debug, Serialize)]
pub struct Tag {
    pub name: String,
    pub uses: usize,
    /// False for one that memories carry, but that was never added.
    pub listed: bool,
}

impl Engine {
    pub fn tags(&self, scope: &Scope) -> Result<Vec<Tag>> {
        let (listed, tagged) = (self.listed_tags(scope)?, self.store.tagged(&self.store.view(scope)?)?);
        let tag = |name: &String| Tag {
            name: name.clone(),
            uses: tagged.get(name).map_or(0, Vec::len),
            listed: listed.contains(name),
        };
        Ok(listed.iter().chain(tagged.keys()).collect::<BTreeSet<_>>().into_iter().map(tag).collect())
    }

    pub fn listed_tags(&self, scope: &Scope) -> Result<Vec<String>> {
        let lists = self.store.tag_lists(scope)?;
        Ok(if lists.is_empty() { normalise_tags(STARTERS) } else { normalise_tags(lists.concat()) })
    }

    pub fn nearest_tag(&self, scope: &Scope, tag: &str) -> Result<Option<String>> {
        Ok(tags::nearest(tag, &self.listed_tags(scope)?, &self.settings.recall.synonyms).cloned())
    }

    /// Puts `new` in the place of `old`, on the list and on every memory. Either may be empty. Returns how many
    /// memories changed.
    pub fn replace_tags(&self, scope: &Scope, old: &[String], new: &[String]) -> Result<usize> {
        let (old, new) =
            (normalise_tags(old), normalise_tags(new.iter().map(|tag| self.redactor.hide(tag).into_inner())));
        let replaced = |tags: &[String]| normalise_tags(tags.iter().filter(|tag| !old.contains(tag)).chain(&new));
        self.store.write(|| {
            let (view, listed) = (self.store.view(scope)?, self.listed_tags(scope)?);
            let tagged = self.store.tagged(&view)?;
            if let Some(unknown) = old.iter().find(|tag| !listed.contains(tag) && !tagged.contains_key(*tag)) {
                let hint = self
                    .nearest_tag(scope, unknown)?
                    .map_or("`claude-mem tag` lists them".into(), |tag| format!("did you mean `{tag}`?"));
                return Err(Error::Invalid(format!("there is no tag `{unknown}`; {hint}")));
            }
            self.store.save_tag_list(scope, &replaced(&listed))?;
            let keys: BTreeSet<_> = old.iter().filter_map(|tag| tagged.get(tag)).flatten().collect();
            keys.iter().try_for_each(|key| {
                self.rewrite(&view, **key, |memory| memory.tags = replaced(&memory.tags)).map(drop)
            })?;
            Ok(keys.len())
        })
    }
}
