//! The rules for which a conversation's brief had no room. Each comes when it applies.

use std::collections::HashSet;

use claude_mem_core::memory::{Key, StoredMemory};
use claude_mem_core::recall::applying;
use claude_mem_core::recall::block::{Draft, Entry};
use claude_mem_core::recall::pool::Pool;
use claude_mem_core::recall::query::Query;
use claude_mem_store::{Result, ScopeFilter};

use super::Recall;
use super::filter::Outlet;
use super::staleness::BLOCK_GIT_TIMEOUT;

impl Recall<'_> {
    /// Those that the model has not been given since.
    pub(super) fn left_out(&self, visible: &ScopeFilter, session: &str) -> Result<Vec<StoredMemory>> {
        let mut keys = self.store.sessions().left_out(session)?;
        if keys.is_empty() {
            return Ok(Vec::new());
        }
        let context = self.store.sessions().context(session)?;
        keys.retain(|key| !context.contains(key));
        let mut rules = self.store.memories().get_each(visible, &keys)?;
        rules.retain(|rule| self.may_tell(&rule.memory, Outlet::Brief));
        Ok(rules)
    }

    pub(super) fn left_out_that_apply(
        &self,
        visible: &ScopeFilter,
        session: &str,
        query: &Query,
        pool: &Pool,
    ) -> Result<Vec<StoredMemory>> {
        let mut rules = self.left_out(visible, session)?;
        if !rules.is_empty() {
            let mut vectors = self.store.vectors().of_each(&rules.iter().map(|rule| rule.key).collect::<Vec<_>>())?;
            rules.iter_mut().for_each(|rule| rule.vectors = vectors.remove(&rule.key).unwrap_or_default());
        }
        let words: Vec<String> = query.terms.iter().map(|term| term.text.clone()).collect();
        Ok(applying::to_prompt(&rules, &words, pool.query_vector.as_deref()).into_iter().cloned().collect())
    }

    /// Each with the newer notes that dispute it, or not at all.
    pub(super) fn add_notes<'a>(
        &self,
        visible: &ScopeFilter,
        notes: impl IntoIterator<Item = &'a StoredMemory>,
        context: &HashSet<Key>,
        draft: &mut Draft,
    ) -> Result<()> {
        let staleness_of = self.staleness_check(visible, BLOCK_GIT_TIMEOUT);
        for note in notes {
            let newer = staleness_of(&note.memory)?.newer;
            let unseen = newer.iter().chain([note]).filter(|shown| !context.contains(&shown.key));
            let entry = |shown: &StoredMemory| Ok(Entry::of_note(&shown.memory, staleness_of(&shown.memory)?.exists()));
            draft.add_all(unseen.map(entry).collect::<Result<_>>()?, 0);
        }
        Ok(())
    }
}
