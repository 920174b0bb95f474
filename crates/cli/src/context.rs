//! Resolves flags, environment and folder, once, into an open engine and a scope.

use std::path::Path;

use anyhow::{Context as _, Result};
use claude_mem_core::memory::Scope;
use claude_mem_engine::hooks::LOST_STORE;
use claude_mem_engine::{AnyError, Engine, Options, git};
use claude_mem_store::STORE_FILE;

use crate::args::Common;
use crate::args::Seen;
use crate::home::Home;
use crate::{output, worker};

pub struct Context {
    pub engine: Engine,
    pub scope: Scope,
    pub branch: Option<String>,
    /// The name of the folder's project, or the name that the user gave, before links and aliases.
    pub own_name: String,
    pub is_project_chosen: bool,
}

impl Context {
    pub fn here(common: &Common) -> Result<Self> {
        let home = Home::locate()?;
        Self::at_a_terminal(common, &home, home.options()?)
    }

    /// It works with a broken config.toml too.
    pub fn for_reading(common: &Common) -> Result<Self> {
        let (home, options) = Home::locate().map(|home| (home.clone(), home.options_for_reading()))?;
        options
            .read_only
            .iter()
            .for_each(|problem| output::warning(format!("the default settings are used, because of {problem}")));
        Self::at_a_terminal(common, &home, options)
    }

    fn at_a_terminal(common: &Common, home: &Home, options: Options) -> Result<Self> {
        let context = Self::open(common, home, options, &current_folder()?)?;
        if context.engine.maintenance().replaces_a_lost_store().unwrap_or_default() {
            output::warning(LOST_STORE);
        }
        Ok(context)
    }

    pub fn open(common: &Common, home: &Home, options: Options, folder: &Path) -> Result<Self> {
        let is_new = options.folder == home.data && !home.data.join(STORE_FILE).exists();
        let (checkout, chosen) = (git::locate(folder), given(&common.project));
        let engine = Engine::open(Options {
            repository: checkout.root,
            branch: checkout.branch.clone(),
            has_tools: true,
            ..options
        })
        .map_err(AnyError::from)?;
        if is_new && home.is_temporary() {
            output::warning(format!(
                "the new store in {} is in a temporary folder, which the system may empty",
                home.data.display()
            ));
        }
        let project = match &chosen {
            Some(name) => engine.projects().named(name).map_err(AnyError::from)?,
            None => engine.projects().at(&checkout.folder).map_err(AnyError::from)?,
        };
        let scope = Scope { project, user: common.user.clone(), role: given(&common.role) };
        let is_project_chosen = chosen.is_some();
        Ok(Self {
            engine,
            scope,
            branch: checkout.branch,
            own_name: chosen.unwrap_or(checkout.folder.name),
            is_project_chosen,
        })
    }

    /// As far as flags and the folder tell it, so without links and aliases.
    pub fn scope_without_store(common: &Common) -> Result<Scope> {
        let own_name = || current_folder().map(|folder| git::locate(&folder).folder.name);
        Ok(Scope {
            project: given(&common.project).map_or_else(own_name, Ok)?,
            user: common.user.clone(),
            role: given(&common.role),
        })
    }

    /// Does `work` as one action, unless one of the memories has changed since the user saw it.
    pub fn act_on<T>(&self, ids: &[String], seen: &Seen, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.engine.together(|| {
            self.engine.lookup().check_versions(&self.scope, ids, &seen.versions)?;
            work()
        })
    }

    /// A script's tags must not be lost, so an unknown one is kept.
    pub fn warn_of_unknown_tags(&self, tags: &[String]) -> Result<()> {
        let listed = if tags.is_empty() { Vec::new() } else { self.engine.notes().listed_tags(&self.scope)? };
        for tag in tags.iter().filter(|tag| !listed.contains(tag)) {
            let fix = match self.engine.notes().nearest_tag(&self.scope, tag)? {
                Some(near) => {
                    format!("did you mean `{near}`? `{}` mends that", output::command(&["tag", "merge", tag, &near]))
                }
                None => format!("`{}` puts it there", output::command(&["tag", "add", tag])),
            };
            output::warning(output::printable(&format!("the tag `{tag}` is not on this project's list; {fix}")));
        }
        Ok(())
    }

    /// Says so if recall has only words to go by, and sees to it that missing vectors follow.
    pub fn mind_vectors(&self) -> Result<()> {
        match (self.engine.embedder().check(), self.engine.embedding().pending_count()?) {
            (Err(error), _) => output::warning(format!("matching on words alone, because {error}")),
            (Ok(_), 0) => {}
            (Ok(_), waiting) => {
                output::warning(format!(
                    "{} can be found by words alone until the background work ends",
                    output::memories(waiting)
                ));
                worker::start_if_embedding_waits(&self.engine)?;
            }
        }
        Ok(())
    }
}

pub fn current_folder() -> Result<std::path::PathBuf> {
    std::env::current_dir().context("the current folder is gone; change to one that exists")
}

/// An empty variable counts as unset.
fn given(value: &Option<String>) -> Option<String> {
    value.as_deref().map(str::trim).filter(|value| !value.is_empty()).map(str::to_owned)
}
