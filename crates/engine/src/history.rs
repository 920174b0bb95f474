//! A project's conversations, at a glance or in full.

use claude_mem_core::memory::{Memory, Scope, Status};
use claude_mem_core::work::overview::Overview;
use claude_mem_core::work::turns::distinct;
use claude_mem_store::{self as store, ConversationFilter, ScopeFilter, Store};

use crate::lookup::{Error, Result};

const MAX_PLACES: usize = 5;

#[derive(Clone, Copy)]
pub struct History<'a> {
    pub(crate) store: &'a Store,
}

/// Gives a memory as it may be shown, if it may.
pub(crate) type Censor<'a> = &'a dyn Fn(Memory) -> store::Result<Option<Memory>>;

impl History<'_> {
    /// The latest first.
    pub fn list(&self, scope: &Scope, filter: &ConversationFilter, limit: usize) -> store::Result<Vec<Overview>> {
        self.list_within(&self.store.scope_filter(scope)?, filter, limit, &|memory| Ok(Some(memory)))
    }

    /// `id` is that of a conversation, the start of that, or the id of one of its memories.
    pub fn read(&self, scope: &Scope, id: &str) -> Result<(Overview, Vec<Memory>)> {
        self.read_within(&self.store.scope_filter(scope)?, id, &|memory| Ok(Some(memory)))
    }

    /// Some of the conversations in which a memory was said.
    pub fn where_said(&self, scope: &Scope, memory: &Memory) -> store::Result<Vec<Overview>> {
        let (visible, key) = (self.store.scope_filter(scope)?, self.store.memories().key_of(&memory.id)?);
        let mentions = key.map(|key| self.store.notes().conversations_of(key)).transpose()?.unwrap_or_default();
        let mut found = Vec::new();
        for id in distinct(memory.conversation.iter().chain(&mentions)).into_iter().take(MAX_PLACES) {
            found.extend(Overview::of(&self.memories(&visible, id, &|memory| Ok(Some(memory)))?));
        }
        found.sort_by_key(|overview| std::cmp::Reverse(overview.started_at));
        Ok(found)
    }

    pub(crate) fn list_within(
        &self,
        visible: &ScopeFilter,
        filter: &ConversationFilter,
        limit: usize,
        censor: Censor,
    ) -> store::Result<Vec<Overview>> {
        let mut overviews = Vec::new();
        for id in self.store.conversations().list(visible, filter, limit)? {
            let mut memories = self.memories(visible, &id, censor)?;
            // A conversation that was taken up again weeks later did not do all of that in the time asked about.
            memories.retain(|memory| filter.until.is_none_or(|until| memory.created_at <= until));
            overviews.extend(Overview::of(&memories));
        }
        Ok(overviews)
    }

    pub(crate) fn read_within(
        &self,
        visible: &ScopeFilter,
        id: &str,
        censor: Censor,
    ) -> Result<(Overview, Vec<Memory>)> {
        let of_memory = self.store.memories().find(visible, id)?.and_then(|stored| stored.memory.conversation);
        let conversation = match (&self.store.conversations().starting_with(visible, id)?[..], of_memory) {
            ([exact, ..], _) if exact == id => exact.clone(),
            (_, Some(own)) => own,
            ([only], _) => only.clone(),
            _ => return Err(Error::NoSuchConversation(id.to_owned())),
        };
        let memories = self.memories(visible, &conversation, censor)?;
        Ok((Overview::of(&memories).ok_or_else(|| Error::NoSuchConversation(id.to_owned()))?, memories))
    }

    fn memories(&self, visible: &ScopeFilter, conversation: &str, censor: Censor) -> store::Result<Vec<Memory>> {
        let mut stored = self.store.memories().of_conversation(visible, conversation)?;
        stored.retain(|stored| stored.memory.status == Status::Active && !stored.memory.kind.is_note());
        stored.sort_by_key(|stored| (stored.memory.created_at, stored.key));
        stored.into_iter().filter_map(|stored| censor(stored.memory).transpose()).collect()
    }
}
