//! The standing notes that every conversation starts with.

use std::collections::HashSet;

use claude_mem_core::memory::{Key, Memory, Scope, Status};
use claude_mem_core::recall::block::Block;
use claude_mem_core::recall::brief::{self, Brief, Sources};
use claude_mem_store::{ListFilter, Result};

use super::Recall;
use super::filter::Outlet;
use super::staleness::BLOCK_GIT_TIMEOUT;

impl Recall<'_> {
    /// What a new session would be given.
    pub fn brief(&self, scope: &Scope, branch: Option<&str>) -> Result<Block> {
        Ok(self.brief_for(scope, branch, None, &HashSet::new())?.block)
    }

    pub(crate) fn brief_for(
        &self,
        scope: &Scope,
        branch: Option<&str>,
        session: Option<&str>,
        seen: &HashSet<Key>,
    ) -> Result<Brief> {
        let visible = self.store.scope_filter(scope)?;
        let filter = ListFilter { kinds: brief::KINDS.to_vec(), statuses: vec![Status::Active], limit: None };
        let mut stored = self.store.memories().list(&visible, &filter)?;
        stored.retain(|note| self.may_tell(&note.memory, Outlet::Brief));
        let in_context =
            stored.iter().filter(|note| seen.contains(&note.key)).map(|note| note.memory.id.clone()).collect();
        let notes: Vec<Memory> = stored.into_iter().map(|stored| stored.memory).collect();
        // A conversation that is taken up again knows where it stopped.
        let last = if seen.is_empty() { self.store.memories().last_exchange(&visible, session)? } else { None };
        let sources = Sources {
            notes: &notes,
            last_exchange: last.as_ref().map(|last| &last.memory),
            branch,
            in_context: &in_context,
        };
        brief::compose(
            &sources,
            &self.staleness_check(&visible, BLOCK_GIT_TIMEOUT),
            self.layout(self.settings.brief.tokens),
        )
    }
}
