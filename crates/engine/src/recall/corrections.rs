//! Tells a running conversation that a note which it has in context has changed.

use claude_mem_core::memory::{Memory, Scope, Status};
use claude_mem_core::recall::block::{notice, remark};
use claude_mem_store::Result;

use super::{Outlet, Recall};

/// For one prompt. The others come with the next.
const MAX_CORRECTIONS: u32 = 8;

#[derive(Default)]
pub(crate) struct Corrections {
    /// Empty if there is nothing to say.
    pub text: String,
    /// The ids of the notes that it settles.
    pub notes: Vec<String>,
    /// The ids of the notes that it gives as true.
    pub given: Vec<String>,
}

impl Recall<'_> {
    /// Each goes by the note as it is now, so several changes are told as one.
    pub(crate) fn corrections(&self, scope: &Scope, conversation: &str) -> Result<Corrections> {
        let notes = self.store.corrections().due(conversation, MAX_CORRECTIONS)?;
        if notes.is_empty() {
            return Ok(Corrections::default());
        }
        let (visible, mut lines, mut given) = (self.store.scope_filter(scope)?, Vec::new(), Vec::new());
        let may_tell = |note: &Memory| self.may_tell(note, Outlet::Block);
        for id in &notes {
            let stored = self.store.memories().find(&visible, id)?;
            let is_forgotten = stored.as_ref().map(|stored| self.store.soft_deletes().get(stored.key)).transpose()?;
            let note = stored.map(|stored| stored.memory).filter(|_| is_forgotten.flatten().is_none());
            match note.filter(|note| may_tell(note) || note.status == Status::Archived && note.is_injectable()) {
                None => lines.push(format!("Memory {id} is withdrawn. Do not rely on it or repeat it.")),
                Some(note) if note.status == Status::Archived => {
                    let successor = self.lookup.successors(&visible, &note)?.pop().map(|newer| newer.memory);
                    let successor = successor.filter(may_tell);
                    let is_no_news = |newer: &Memory| {
                        newer.conversation.as_deref() == Some(conversation) || newer.content == note.content
                    };
                    if successor.as_ref().is_some_and(is_no_news) {
                        continue;
                    }
                    lines.push(remark("Withdrawn as outdated or wrong, and no longer true", &note));
                    lines.extend(successor.iter().map(|newer| remark("This holds in its place", newer)));
                    given.extend(successor.map(|newer| newer.id));
                }
                Some(note) if self.is_marked_outdated(&note)? => lines.push(remark("This may be outdated", &note)),
                Some(note) => {
                    lines.push(remark("This holds now, in place of what it said or was marked as before", &note));
                    given.push(note.id);
                }
            }
        }
        let title = "[Corrections to what was said or recalled earlier in this conversation]";
        let text = if lines.is_empty() { String::new() } else { notice(&format!("{title}\n{}", lines.join("\n"))) };
        Ok(Corrections { text, notes, given })
    }
}
