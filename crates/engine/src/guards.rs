//! Finds the rules that a tool call may break. This runs for every call, so it loads no model.

use std::path::Path;

use claude_mem_core::conversation::ToolCall;
use claude_mem_core::memory::{Memory, Scope};
use claude_mem_core::notes::commit_message::without_messages;
use claude_mem_core::notes::guard;

use claude_mem_platform::files;
use claude_mem_store::{Result, Store};

use crate::git;
use crate::recall::{Outlet, Recall};

#[derive(Clone, Copy)]
pub(crate) struct Guards<'a> {
    pub(crate) store: &'a Store,
    pub(crate) recall: Recall<'a>,
    pub(crate) repository: Option<&'a Path>,
}

impl Guards<'_> {
    /// The constraints that the user should be asked about first. `start` is where the session started, and
    /// relative paths start from `folder`.
    pub fn against(&self, scope: &Scope, call: &ToolCall, start: &Path, folder: &Path) -> Result<Vec<Memory>> {
        self.store.relax_durability()?;
        let (written, line) = match call {
            ToolCall::Read(_) => return Ok(Vec::new()),
            ToolCall::Edit(path) => ([path.clone()].into(), String::new()),
            ToolCall::Patch(paths) => (paths.iter().cloned().collect(), String::new()),
            ToolCall::Command(line) => {
                let line = without_messages(line);
                (guard::written_by(&line), line)
            }
        };
        let rules = self.store.notes().guarding(&self.store.scope_filter(scope)?)?;
        let written = written.into_iter().filter(|_| rules.iter().any(|rule| !rule.memory.guard_paths.is_empty()));
        let paths: Vec<String> = written.flat_map(|path| self.spellings(&folder.join(path), start)).collect();
        let applies = |rule: &Memory| {
            // A pattern such as `legacy` must not match a folder above the project.
            let covers = |pattern: &String, path: &String| {
                (Path::new(pattern).is_absolute() || !Path::new(path).is_absolute())
                    && guard::covers_path(pattern, path)
            };
            rule.guard_paths.iter().any(|pattern| paths.iter().any(|path| covers(pattern, path)))
                || !line.is_empty() && rule.guard_commands.iter().any(|pattern| guard::covers_command(pattern, &line))
        };
        Ok(rules
            .into_iter()
            .map(|rule| rule.memory)
            .filter(|rule| self.recall.may_tell(rule, Outlet::Guard))
            .filter(applies)
            .collect())
    }

    /// As it really is, and from each folder that a pattern may start at: the session's, the repository's, and that of
    /// a worktree inside the repository.
    fn spellings(&self, path: &Path, start: &Path) -> Vec<String> {
        let (path, start) = (git::real(path), git::real(start));
        let is_inside = |folder: &&Path| self.repository.as_ref().is_some_and(|root| folder.starts_with(root));
        let checkouts = path.ancestors().filter(is_inside).filter(|folder| folder.join(".git").exists());
        let relative = checkouts.chain([start.as_path()]).filter_map(|root| path.strip_prefix(root).ok());
        relative.chain([path.as_path()]).map(files::with_slashes).collect()
    }
}
