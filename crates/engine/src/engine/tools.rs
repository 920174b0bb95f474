//! What Claude is told before it uses a tool. This runs for every call, so it loads no model.

use std::collections::HashSet;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use claude_mem_core::memory::{Memory, Scope, Status};
use claude_mem_core::recall::block::{Block, Draft, Entry};
use claude_mem_core::recall::pack::MAX_MEMORIES;
use claude_mem_core::upkeep::{files, guard};

use super::doubts::BLOCK_PATIENCE;
use super::{Engine, Session};
use crate::store::LoggedEvent;
use crate::{Result, project};

/// Relative paths start from the `folder` that is given with it.
#[derive(Debug, Clone)]
pub enum ToolCall {
    Read(PathBuf),
    Edit(PathBuf),
    Command(String),
}

fn with_slashes(path: &Path) -> String {
    path.to_string_lossy().replace(MAIN_SEPARATOR, "/")
}

impl Engine {
    /// The constraints that the user should be asked about first. `start` is where the session started.
    pub fn guards_against(&self, scope: &Scope, call: &ToolCall, start: &Path, folder: &Path) -> Result<Vec<Memory>> {
        self.store.hurry()?;
        let (written, line) = match call {
            ToolCall::Read(_) => return Ok(Vec::new()),
            ToolCall::Edit(path) => (vec![path.clone()], ""),
            ToolCall::Command(line) => (guard::written_by(line), line.as_str()),
        };
        let rules = self.store.guarding_notes(&self.store.view(scope)?)?;
        let written = written.into_iter().filter(|_| rules.iter().any(|rule| !rule.memory.guard_paths.is_empty()));
        let paths: Vec<String> = written.flat_map(|path| self.spellings(&folder.join(path), start)).collect();
        let applies = |rule: &Memory| {
            // A pattern such as `legacy` must not match a folder above the project.
            let covers = |pattern: &String, path: &String| {
                (Path::new(pattern).is_absolute() || !Path::new(path).is_absolute())
                    && guard::covers_path(pattern, path)
            };
            rule.guard_paths.iter().any(|pattern| paths.iter().any(|path| covers(pattern, path)))
                || !line.is_empty() && rule.guard_commands.iter().any(|pattern| guard::covers_command(pattern, line))
        };
        Ok(rules.into_iter().map(|rule| rule.memory).filter(Memory::is_injectable).filter(applies).collect())
    }

    /// The notes that name the file and are not in the model's context. As with [`Engine::prompt`], the outcome of
    /// noting that comes apart.
    pub fn notes_on_file(&self, session: &Session, path: &Path) -> Result<(Block, Result<()>)> {
        let path = with_slashes(path);
        let keys = self.store.notes_naming(files::file_name(&path))?;
        if keys.is_empty() {
            return Ok((Block::default(), Ok(())));
        }
        let (view, context) = (self.store.view(&session.scope)?, self.store.context(&session.id)?);
        let mut notes = self.load(&view, keys)?;
        notes.retain(|note| {
            !context.contains(&note.key)
                && self.is_recallable(&note.memory)
                && note.memory.is_injectable()
                && files::names(&note.memory.content, &path)
        });
        notes.sort_by_key(|note| {
            (note.memory.status != Status::Active, note.memory.kind, std::cmp::Reverse(note.memory.updated_at))
        });

        let doubt = self.doubter(&view, BLOCK_PATIENCE);
        let (mut draft, mut tried) = (Draft::new(self.layout(self.settings.recall.tokens), 0), HashSet::new());
        for note in notes.iter().take(MAX_MEMORIES) {
            let newer = doubt(&note.memory)?.newer;
            for shown in
                newer.iter().chain([note]).filter(|shown| !context.contains(&shown.key) && tried.insert(shown.key))
            {
                draft.add(Entry::of_note(&shown.memory, doubt(&shown.memory)?.exists()));
            }
        }
        let block = draft.finish();
        if block.memories.is_empty() {
            return Ok((block, Ok(())));
        }

        let noted = self.store.write(|| self.note_given(session, LoggedEvent::File, None, &block));
        Ok((block, noted))
    }

    /// As it really is, and from each folder that a pattern may start at: the session's, the repository's, and that of
    /// a worktree inside the repository.
    fn spellings(&self, path: &Path, start: &Path) -> Vec<String> {
        let (path, start) = (project::real(path), project::real(start));
        let is_inside = |folder: &&Path| self.repository.as_ref().is_some_and(|root| folder.starts_with(root));
        let checkouts = path.ancestors().filter(is_inside).filter(|folder| folder.join(".git").exists());
        let relative = checkouts.chain([start.as_path()]).filter_map(|root| path.strip_prefix(root).ok());
        relative.chain([path.as_path()]).map(with_slashes).collect()
    }
}
