//! What became of the notes that an exchange, a summary or a document echoes. It is worked out when a memory is about
//! to be told, so it holds for all that a store has, and ends when the change is undone.

use std::cell::OnceCell;

use claude_mem_core::memory::{Memory, Status, StoredMemory};
use claude_mem_core::notes::echo::{self, Echoes};
use claude_mem_core::recall::staleness::Staleness;
use claude_mem_store::{Result, ScopeFilter};

use super::{Outlet, Recall};

/// Of the archived notes, so many of the latest are looked for.
const MAX_ARCHIVED: u32 = 5000;

/// It reads the notes once, and only if it is asked.
pub(crate) struct EchoCheck<'a> {
    recall: Recall<'a>,
    visible: &'a ScopeFilter,
    doubted: OnceCell<Vec<StoredMemory>>,
    in_force: OnceCell<Vec<StoredMemory>>,
}

impl<'a> EchoCheck<'a> {
    pub fn new(recall: Recall<'a>, visible: &'a ScopeFilter) -> Self {
        Self { recall, visible, doubted: OnceCell::new(), in_force: OnceCell::new() }
    }

    pub fn of(&self, memory: &Memory) -> Result<Staleness> {
        let (Self { recall, visible, .. }, mut staleness) = (self, Staleness::default());
        if memory.kind.is_note() {
            return Ok(staleness);
        }
        let text = echo::folded(&memory.content);
        let doubted = once(&self.doubted, || recall.store.notes().doubted(visible, MAX_ARCHIVED))?;
        for StoredMemory { memory: note, .. } in doubted.iter().filter(|note| echo::may_echo(&note.memory, &text)) {
            let is_akin = memory.conversation.is_some() && memory.conversation == note.conversation;
            let echoes = Echoes::of(note);
            let mut ranges = echoes.find(memory, is_akin);
            if ranges.is_empty() {
                continue;
            }
            let is_archived = note.status == Status::Archived;
            let mut newer = recall.weighty_disputers(visible, note)?;
            newer.extend(recall.lookup.successors(visible, note)?.pop().filter(|_| is_archived));
            newer.retain(|newer| recall.may_tell(&newer.memory, Outlet::Block));
            // The turn that made the correction names the old claim too.
            let corrections: Vec<_> =
                newer.iter().flat_map(|newer| Echoes::of(&newer.memory).find(memory, false)).collect();
            ranges.retain(|range| !corrections.iter().any(|other| other.start < range.end && range.start < other.end));
            if ranges.is_empty() || is_archived && self.is_said_again(note, &echoes)? {
                continue;
            }
            match (is_archived, newer.is_empty()) {
                (true, true) => staleness.retracted.extend(ranges),
                (true, false) => staleness.replaced.extend(ranges),
                (false, _) => staleness.is_stale |= recall.is_marked_outdated(note)?,
            }
            staleness.newer.extend(newer);
        }
        Ok(staleness)
    }

    /// Whether a note in force says the same.
    fn is_said_again(&self, archived: &Memory, echoes: &Echoes) -> Result<bool> {
        let mut notes = once(&self.in_force, || {
            let mut notes = self.recall.store.notes().list(self.visible, &[Status::Active, Status::Proposed])?;
            notes.retain(|note| self.recall.may_tell(&note.memory, Outlet::Brief));
            Ok(notes)
        })?
        .iter();
        Ok(notes.any(|StoredMemory { memory, .. }| {
            echo::may_echo(archived, &echo::folded(&memory.content)) && !echoes.find(memory, false).is_empty()
                || memory.quote.as_ref() == Some(&archived.content)
        }))
    }
}

fn once<T>(cell: &OnceCell<T>, read: impl FnOnce() -> Result<T>) -> Result<&T> {
    match cell.get() {
        Some(value) => Ok(value),
        None => read().map(|value| cell.get_or_init(|| value)),
    }
}
