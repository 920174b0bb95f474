//! Finds the memories that echo a note.

use std::collections::BTreeMap;
use std::ops::Range;

use claude_mem_core::memory::{Kind, Status, StoredMemory};
use claude_mem_core::notes::echo::Echoes;
use claude_mem_store::Result;

use super::Lookup;

impl Lookup<'_> {
    /// Each with the ranges of its text that do. Archived memories are in no index, so the caller names those that are
    /// worth a look. An active note is no echo: the user keeps it on purpose.
    pub(crate) fn echoes(
        &self,
        note: &StoredMemory,
        echoes: &Echoes,
        archived: impl Iterator<Item = StoredMemory>,
    ) -> Result<Vec<(StoredMemory, Vec<Range<usize>>)>> {
        let (own, memories) = (&note.memory, self.store.memories());
        let visible = self.store.all_projects(own.user.as_deref(), None)?;
        let (conversations, mut candidates) =
            (self.store.notes().conversations_of(note.key)?, Vec::from_iter(archived));
        for terms in echoes.searches() {
            candidates.extend(memories.get_each(&visible, &self.store.words().holding_all(&visible, &terms)?)?);
        }
        for conversation in &conversations {
            candidates.extend(memories.of_conversation(&visible, conversation)?);
        }
        let candidates: BTreeMap<_, _> = candidates.into_iter().map(|stored| (stored.key, stored)).collect();
        let found = |stored: StoredMemory| {
            let other = &stored.memory;
            let is_in_reach = other.user == own.user && (own.project.is_none() || other.project == own.project);
            let is_kept = other.kind.is_note() && (other.status == Status::Active || other.teammate().is_some());
            let is_akin = other.kind == Kind::Summary
                && other.conversation.as_ref().is_some_and(|conversation| conversations.contains(conversation));
            let ranges = (is_in_reach && !is_kept && stored.key != note.key).then(|| echoes.find(other, is_akin))?;
            (!ranges.is_empty()).then_some((stored, ranges))
        };
        Ok(candidates.into_values().filter_map(found).collect())
    }
}
