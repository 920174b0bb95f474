//! Which project a folder is, the links that users make, and pauses.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use claude_mem_core::memory::Scope;
use claude_mem_store::{self as store, ProjectFolder, Result, Store};

use crate::clock::Clock;

#[derive(Clone, Copy)]
pub struct Projects<'a> {
    pub(crate) store: &'a Store,
    pub(crate) clock: &'a dyn Clock,
}

impl Projects<'_> {
    /// The present name of the project that is or was called `name`.
    pub fn named(&self, name: &str) -> Result<String> {
        self.store.projects().present_name(name)
    }

    /// The project of a folder. If the folder has moved or changed its remote, its memories follow.
    pub fn at(&self, folder: &ProjectFolder) -> Result<String> {
        let known = self.store.projects().folder_at(&folder.path)?;
        if !Path::new(&folder.path).exists() {
            return self.store.projects().present_name(&known.as_ref().unwrap_or(folder).name);
        }
        if known.as_ref() != Some(folder) {
            match self.store.write(|| self.register(folder)) {
                // Reading must go on. The change is noticed again next time.
                Err(store::Error::Busy | store::Error::Unwritable(_) | store::Error::ReadOnly(_)) => {}
                result => result?,
            }
        }
        self.store.projects().present_name(&folder.name)
    }

    /// Other tools call a project by the name of its folder, and a worktree `name/worktree`.
    pub(crate) fn in_folder_called(&self, name: &str) -> Result<Vec<String>> {
        let folder_name = name.split('/').next().unwrap_or(name);
        let folders = self.store.projects().folders()?.into_iter().filter(|folder| {
            let own = Path::new(&folder.path);
            own.parent()
                .filter(|_| own.ends_with(".git"))
                .unwrap_or(own)
                .file_name()
                .is_some_and(|own| own == folder_name)
        });
        let projects: BTreeSet<String> =
            folders.map(|folder| self.store.projects().present_name(&folder.name)).collect::<Result<_>>()?;
        Ok(projects.into_iter().collect())
    }

    /// The project's other names: earlier identities, and projects linked to it.
    pub fn aliases(&self, project: &str) -> Result<Vec<String>> {
        Ok(self.store.projects().names_of(project)?.into_iter().filter(|name| name != project).collect())
    }

    /// Makes `own` a part of `project`, in place of any earlier link.
    pub fn link(&self, own: &str, project: &str) -> Result<()> {
        self.store.write(|| {
            let ancestry = self.store.projects().ancestry(own)?;
            let top = ancestry.iter().take_while(|alias| !alias.is_link).last().map_or(own, |alias| &alias.project);
            let would_loop =
                project == top || self.store.projects().ancestry(project)?.iter().any(|alias| alias.project == top);
            if would_loop { Ok(()) } else { self.store.projects().add_alias(top, project, true) }
        })
    }

    /// Undoes `link`. False if there was no link.
    pub fn unlink(&self, own: &str) -> Result<bool> {
        self.store.write(|| match self.store.projects().ancestry(own)?.iter().find(|alias| alias.is_link) {
            Some(link) => self.store.projects().remove_alias(&link.name),
            None => Ok(false),
        })
    }

    /// Makes an alias a project of its own again. False if it was no alias.
    pub fn detach(&self, alias: &str) -> Result<bool> {
        self.store.write(|| self.store.projects().remove_alias(alias))
    }

    /// Every project that has memories, with how many. Global ones are under the empty name.
    pub fn counts(&self, scope: &Scope) -> Result<BTreeMap<String, usize>> {
        let visible = self.store.all_projects(scope.user.as_deref(), scope.role.as_deref())?;
        Ok(self.store.browsing().counts(&visible)?.by_project)
    }

    /// `None` is every project.
    pub fn pause(&self, project: Option<&str>) -> Result<()> {
        self.store.write(|| self.store.pauses().pause(project, self.clock.now()))
    }

    /// `None` ends every pause.
    pub fn resume(&self, project: Option<&str>) -> Result<()> {
        self.store.write(|| self.store.pauses().resume(project, self.clock.now()))
    }

    pub fn is_paused(&self, project: &str) -> Result<bool> {
        self.store.pauses().is_paused(project)
    }

    fn register(&self, folder: &ProjectFolder) -> Result<()> {
        let mut earlier = self.store.projects().folders_like(folder)?;
        earlier.retain(|earlier| is_same_folder(earlier, folder));
        earlier.sort_by_key(|earlier| earlier.file_mark != folder.file_mark);
        if let Some(earlier) = earlier.first() {
            // The old path stays known, for the transcripts that name it.
            self.store.projects().save_folder(&ProjectFolder {
                file_mark: None,
                history_mark: None,
                ..earlier.clone()
            })?;
            self.join(earlier, folder)?;
        }
        self.store.projects().save_folder(folder)
    }

    fn join(&self, earlier: &ProjectFolder, folder: &ProjectFolder) -> Result<()> {
        let (old, new) =
            (self.store.projects().present_name(&earlier.name)?, self.store.projects().present_name(&folder.name)?);
        let is_linked = self.store.projects().ancestry(&earlier.name)?.iter().any(|alias| alias.is_link);
        if old == new {
            Ok(())
        } else if earlier.is_named_by_path() {
            // An alias would hand these memories to whatever folder next stands at the old path.
            if self.store.projects().remove_alias(&earlier.name)? {
                self.store.projects().add_alias(&new, &old, is_linked)?;
            }
            self.store.projects().rename(&earlier.name, &folder.name)
        } else if is_linked || folder.is_named_by_path() {
            self.store.projects().add_alias(&new, &old, is_linked)
        } else {
            self.store.projects().add_alias(&old, &new, false)
        }
    }
}

/// Another repository that was cloned to the path of an earlier one is not the same.
fn is_same_folder(earlier: &ProjectFolder, folder: &ProjectFolder) -> bool {
    let is_same_path = earlier.path == folder.path;
    let has_same_mark = earlier.file_mark == folder.file_mark && (folder.file_mark.is_some() || is_same_path);
    let has_same_history = folder.history_mark.is_some() && earlier.history_mark == folder.history_mark;
    let moved_disk = has_same_history
        && earlier.is_named_by_path()
        && folder.is_named_by_path()
        && !Path::new(&earlier.path).exists();
    has_same_mark || moved_disk || (is_same_path && earlier.is_named_by_path())
}
