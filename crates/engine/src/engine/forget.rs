//! Erasing for good.

use std::collections::HashSet;

use claude_mem_core::memory::{Memory, Scope};
use claude_mem_core::recall::passage::index_terms;
use claude_mem_core::text::words::{essential_terms, terms};

use super::Engine;
use crate::{Error, Result};

impl Engine {
    /// The memories, archived ones too, that hold every content word of `text`.
    pub fn about(&self, scope: &Scope, text: &str) -> Result<Vec<Memory>> {
        let wanted = essential_terms(text);
        if wanted.is_empty() {
            return Err(Error::Invalid("that text has no word to look for; name the subject to forget".into()));
        }
        let mut found = Vec::new();
        self.export(scope, false, |memory| {
            let held = index_terms(memory);
            found.extend(wanted.iter().all(|term| held.contains(term)).then(|| memory.clone()));
            Ok::<(), Error>(())
        })?;
        Ok(found)
    }

    /// All of `ids` or, if one is unknown, none. Afterwards their text is in no byte of the store's files, and reading
    /// a transcript again does not bring them back. Returns the ids, each once.
    pub fn forget(&self, scope: &Scope, ids: &[String]) -> Result<Vec<String>> {
        let mut distinct = HashSet::new();
        let ids: Vec<String> = ids.iter().filter(|id| distinct.insert(*id)).cloned().collect();
        if ids.is_empty() {
            return Ok(ids);
        }
        self.store.write(|| {
            let mut erased_terms = HashSet::new();
            for id in &ids {
                let stored = self.find(scope, id)?;
                erased_terms.extend(index_terms(&stored.memory).into_iter().filter(|term| term.chars().count() > 1));
                self.store.delete(&stored)?;
            }
            let echoes = |prompt: &str| terms(prompt).iter().any(|term| erased_terms.contains(term));
            self.store.purge_log(scope.user.as_deref(), &ids, echoes)?;
            self.store.compact_words()
        })?;
        self.store.scrub()?;
        Ok(ids)
    }
}
