//! What Claude is told when it opens a file. This runs for many tool calls, so it loads no model.

use std::collections::HashSet;
use std::path::Path;

use claude_mem_core::memory::Status;
use claude_mem_core::notes::named_files;
use claude_mem_core::recall::block::{Block, Draft, Entry};
use claude_mem_core::recall::pack::MAX_MEMORIES;
use claude_mem_platform::files;
use claude_mem_store::Result;

use super::Recall;
use super::filter::Outlet;
use super::staleness::BLOCK_GIT_TIMEOUT;
use crate::sessions::Session;

impl Recall<'_> {
    /// The notes that name the file and are not in the model's context.
    pub(crate) fn notes_on_file(&self, session: &Session, path: &Path) -> Result<Block> {
        let path = files::with_slashes(path);
        let keys = self.store.notes().naming_file(named_files::file_name(&path))?;
        if keys.is_empty() {
            return Ok(Block::default());
        }
        let (visible, context) =
            (self.store.scope_filter(&session.scope)?, self.store.sessions().context(&session.id)?);
        let mut notes = self.lookup.load(&visible, keys)?;
        notes.retain(|note| {
            !context.contains(&note.key)
                && self.may_tell(&note.memory, Outlet::Block)
                && named_files::names(&note.memory.content, &path)
        });
        notes.sort_by_key(|note| {
            (note.memory.status != Status::Active, note.memory.kind, std::cmp::Reverse(note.memory.updated_at))
        });

        let staleness_of = self.staleness_check(&visible, BLOCK_GIT_TIMEOUT);
        let (mut draft, mut tried) = (Draft::new(self.layout(self.settings.recall.tokens), 0), HashSet::new());
        for note in notes.iter().take(MAX_MEMORIES) {
            let newer = staleness_of(&note.memory)?.newer;
            for shown in
                newer.iter().chain([note]).filter(|shown| !context.contains(&shown.key) && tried.insert(shown.key))
            {
                draft.add(Entry::of_note(&shown.memory, staleness_of(&shown.memory)?.exists()));
            }
        }
        Ok(draft.finish())
    }
}
