//! Which project a folder is, the links that users make, and pauses.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use claude_mem_core::memory::Scope;

use super::{Engine, now};
use crate::project::Place;
use crate::{Error, Result};

impl Engine {
    /// The present name of the project that is or was called `name`.
    pub fn project_named(&self, name: &str) -> Result<String> {
        self.store.present_name(name)
    }

    /// The project of a folder. If the folder has moved or changed its remote, its memories follow.
    pub fn project_at(&self, place: &Place) -> Result<String> {
        let known = self.store.place_at(&place.path)?;
        if !Path::new(&place.path).exists() {
            return self.store.present_name(&known.as_ref().unwrap_or(place).name);
        }
        if known.as_ref() != Some(place) {
            match self.store.write(|| self.register(place)) {
                // Reading must go on. The change is noticed again next time.
                Err(Error::Busy | Error::Unwritable(_)) => {}
                result => result?,
            }
        }
        self.store.present_name(&place.name)
    }

    /// Other tools call a project by the name of its folder, and a worktree `name/worktree`.
    pub(super) fn projects_in_folder_called(&self, name: &str) -> Result<Vec<String>> {
        let folder = name.split('/').next().unwrap_or(name);
        let places = self.store.places()?.into_iter().filter(|place| {
            let own = Path::new(&place.path);
            own.parent().filter(|_| own.ends_with(".git")).unwrap_or(own).file_name().is_some_and(|own| own == folder)
        });
        let projects: BTreeSet<String> =
            places.map(|place| self.store.present_name(&place.name)).collect::<Result<_>>()?;
        Ok(projects.into_iter().collect())
    }

    /// The project's other names: earlier identities, and projects linked to it.
    pub fn aliases(&self, project: &str) -> Result<Vec<String>> {
        Ok(self.store.names_of(project)?.into_iter().filter(|name| name != project).collect())
    }

    /// Makes `own` a part of `project`, in place of any earlier link.
    pub fn link(&self, own: &str, project: &str) -> Result<()> {
        self.store.write(|| {
            let ancestry = self.store.ancestry(own)?;
            let top = ancestry.iter().take_while(|alias| !alias.is_link).last().map_or(own, |alias| &alias.project);
            let would_loop = project == top || self.store.ancestry(project)?.iter().any(|alias| alias.project == top);
            if would_loop { Ok(()) } else { self.store.add_alias(top, project, true) }
        })
    }

    /// Undoes [`Engine::link`]. False if there was no link.
    pub fn unlink(&self, own: &str) -> Result<bool> {
        self.store.write(|| match self.store.ancestry(own)?.iter().find(|alias| alias.is_link) {
            Some(link) => self.store.remove_alias(&link.name),
            None => Ok(false),
        })
    }

    /// Makes an alias a project of its own again. False if it was no alias.
    pub fn detach(&self, alias: &str) -> Result<bool> {
        self.store.write(|| self.store.remove_alias(alias))
    }

    /// Every project that has memories, with how many. Global ones are under the empty name.
    pub fn projects(&self, scope: &Scope) -> Result<BTreeMap<String, usize>> {
        let view = self.store.view_of_all(scope.user.as_deref(), scope.role.as_deref())?;
        Ok(self.store.counts(&view)?.by_project)
    }

    /// `None` is every project.
    pub fn pause(&self, project: Option<&str>) -> Result<()> {
        self.store.write(|| self.store.pause(project, now()))
    }

    /// `None` ends every pause.
    pub fn resume(&self, project: Option<&str>) -> Result<()> {
        self.store.write(|| self.store.resume(project, now()))
    }

    pub fn is_paused(&self, project: &str) -> Result<bool> {
        self.store.is_paused(project)
    }

    fn register(&self, place: &Place) -> Result<()> {
        let mut earlier = self.store.places_like(place)?;
        earlier.retain(|earlier| is_same_folder(earlier, place));
        earlier.sort_by_key(|earlier| earlier.file_mark != place.file_mark);
        if let Some(earlier) = earlier.first() {
            // The old path stays known, for the transcripts that name it.
            self.store.save_place(&Place { file_mark: None, history_mark: None, ..earlier.clone() })?;
            self.join(earlier, place)?;
        }
        self.store.save_place(place)
    }

    fn join(&self, earlier: &Place, place: &Place) -> Result<()> {
        let (old, new) = (self.store.present_name(&earlier.name)?, self.store.present_name(&place.name)?);
        let is_linked = self.store.ancestry(&earlier.name)?.iter().any(|alias| alias.is_link);
        if old == new {
            Ok(())
        } else if earlier.is_named_by_path() {
            // An alias would hand these memories to whatever folder next stands at the old path.
            if self.store.remove_alias(&earlier.name)? {
                self.store.add_alias(&new, &old, is_linked)?;
            }
            self.store.rename_project(&earlier.name, &place.name)
        } else if is_linked || place.is_named_by_path() {
            self.store.add_alias(&new, &old, is_linked)
        } else {
            self.store.add_alias(&old, &new, false)
        }
    }
}

/// Another repository that was cloned to the path of an earlier one is not the same.
fn is_same_folder(earlier: &Place, place: &Place) -> bool {
    let is_same_path = earlier.path == place.path;
    let has_same_mark = earlier.file_mark == place.file_mark && (place.file_mark.is_some() || is_same_path);
    let has_same_history = place.history_mark.is_some() && earlier.history_mark == place.history_mark;
    let moved_disk = has_same_history
        && earlier.is_named_by_path()
        && place.is_named_by_path()
        && !Path::new(&earlier.path).exists();
    has_same_mark || moved_disk || (is_same_path && earlier.is_named_by_path())
}
