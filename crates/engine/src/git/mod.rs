//! Works out which project a folder belongs to. It reads git's own files, and no setting of a repository.

mod history;
mod remote;

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use claude_mem_core::id;
use claude_mem_platform::files;
use claude_mem_store::{ProjectFolder, Result};

pub(crate) use history::has_lost;

#[derive(Debug, Clone)]
pub struct Checkout {
    pub folder: ProjectFolder,
    pub branch: Option<String>,
    /// Of this worktree, if the folder is in one.
    pub root: Option<PathBuf>,
}

/// `folder` need not exist any more: old transcripts name deleted worktrees.
pub fn locate(folder: &Path) -> Checkout {
    let existing = folder.ancestors().find_map(|ancestor| dunce::canonicalize(ancestor).ok());
    let repository = existing.and_then(|existing| gix_discover::upwards(&existing).ok());
    // A home folder is a checkout for the sake of dotfiles, and the folders below it are no part of that project.
    let is_below_home = |root: &PathBuf| {
        std::env::home_dir().is_some_and(|home| real(&home) == real(root)) && real(folder) != real(root)
    };
    let found = repository.map(|(found, _)| found.into_repository_and_work_tree_directories());
    let Some((git_folder, work_tree)) = found.filter(|(_, work_tree)| !work_tree.as_ref().is_some_and(is_below_home))
    else {
        let folder = real(folder);
        let path = folder.to_string_lossy().into_owned();
        let project_folder =
            ProjectFolder { name: path.clone(), path, file_mark: files::file_mark(&folder), history_mark: None };
        return Checkout { folder: project_folder, branch: None, root: None };
    };

    let common = gix_discover::path::from_plain_file(&git_folder.join("commondir")).and_then(Result::ok);
    let common = real(&git_folder.join(common.unwrap_or_default()));
    let root = gix_discover::path::without_dot_git_dir(common.clone());
    let path = root.to_string_lossy().into_owned();
    let project_folder = ProjectFolder {
        name: remote::name(&common, &root).unwrap_or_else(|| path.clone()),
        path,
        file_mark: files::file_mark(&common),
        history_mark: first_line(&common.join("logs").join("HEAD")).map(|first_commit| id::derive(&[&first_commit])),
    };
    let head = fs::read_to_string(git_folder.join("HEAD")).unwrap_or_default();
    // A repository that keeps its refs in a table has this stand-in for a branch.
    let branch = head.trim().strip_prefix("ref: refs/heads/").filter(|branch| *branch != ".invalid");
    Checkout { folder: project_folder, branch: branch.map(str::to_owned), root: work_tree.as_deref().map(real) }
}

/// Without links and dots, as far as it exists.
pub fn real(path: &Path) -> PathBuf {
    let resolved = |ancestor: &Path| {
        let (start, rest) = (dunce::canonicalize(ancestor).ok()?, path.strip_prefix(ancestor).ok()?);
        Some(start.components().chain(rest.components()).collect())
    };
    path.ancestors().find_map(resolved).unwrap_or_else(|| path.to_owned())
}

/// A path as the user gave it, in the form in which turns store those inside the checkout `root`.
pub fn within(root: &Path, path: &str) -> String {
    let whole = real(Path::new(path));
    let inside = whole.strip_prefix(root).ok().filter(|_| Path::new(path).is_absolute()).unwrap_or(Path::new(path));
    files::with_slashes(inside).trim_start_matches("./").trim_matches('/').to_owned()
}

fn first_line(path: &Path) -> Option<String> {
    BufReader::new(File::open(path).ok()?.take(4096)).lines().next()?.ok()
}
