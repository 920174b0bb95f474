//! What Claude is told when it opens a file or runs a command. This runs for many tool calls, so it loads no model.

use std::path::Path;

use claude_mem_core::conversation::ToolCall;
use claude_mem_core::memory::Status;
use claude_mem_core::notes::named_files;
use claude_mem_core::recall::applying;
use claude_mem_core::recall::block::{Block, Draft};
use claude_mem_core::recall::pack::MAX_MEMORIES;
use claude_mem_platform::files;
use claude_mem_store::Result;

use super::Recall;
use super::filter::Outlet;
use crate::sessions::Session;

impl Recall<'_> {
    /// The notes that name the file, its explanations, and the rules that apply to the call, unless they are in the model's context.
    /// `start` is where the session started.
    pub(crate) fn notes_on_call(&self, session: &Session, call: &ToolCall, start: &Path) -> Result<Block> {
        let visible = self.store.scope_filter(&session.scope)?;
        let (mut rules, mut notes, mut explanations) = (self.left_out(&visible, &session.id)?, Vec::new(), Vec::new());
        match call {
            ToolCall::Command(line) => rules.retain(|rule| applying::to_command(&rule.memory.content, line)),
            ToolCall::Patch(paths) => {
                return paths.first().map_or(Ok(Block::default()), |path| {
                    self.notes_on_call(session, &ToolCall::Edit(path.clone()), start)
                });
            }
            ToolCall::Read(path) | ToolCall::Edit(path) => {
                let inside = path.strip_prefix(self.repository.unwrap_or(start)).unwrap_or(path);
                rules.retain(|rule| applying::to_file(&rule.memory.content, &files::with_slashes(inside)));
                let path = files::with_slashes(path);
                explanations = self.explanations(&visible, &session.id, &path)?;
                notes = self.lookup.load(&visible, self.store.notes().naming_file(named_files::file_name(&path))?)?;
                notes.retain(|note| {
                    self.may_tell(&note.memory, Outlet::Block) && named_files::names(&note.memory.content, &path)
                });
            }
        }
        notes.extend(rules.into_iter().take(applying::MAX_RULES));
        if notes.is_empty() && explanations.is_empty() {
            return Ok(Block::default());
        }
        let context = self.store.sessions().context(&session.id)?;
        notes.retain(|note| !context.contains(&note.key));
        notes.sort_by_key(|note| {
            (note.memory.status != Status::Active, note.memory.kind, std::cmp::Reverse(note.memory.updated_at))
        });
        let mut draft = Draft::new(self.layout(self.settings.recall.tokens));
        self.add_notes(&visible, notes.iter().take(MAX_MEMORIES), &context, &mut draft)?;
        for explanation in explanations {
            draft.add(explanation);
        }
        Ok(draft.finish())
    }
}
