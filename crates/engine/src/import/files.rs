//! Finds the files to import.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use ignore::WalkBuilder;

use super::input::STDIN;
use super::{Error, Result};

pub const TEXT_ENDINGS: [&str; 6] = ["md", "markdown", "mdx", "txt", "text", "rst"];
/// Any folder has JSON that is no memory, so there only these count: the start of the name, and its ending.
const KNOWN_NAMES: [(&str, &str); 10] = [
    ("claude_memory", "json"),
    ("conversations", "json"),
    ("projects", "json"),
    ("memories", "json"),
    ("memory.", "json"),
    ("mem0", "json"),
    ("claude-mem.", "db"),
    ("conversations-", "zip"),
    ("projects-", "zip"),
    ("memories-", "zip"),
];
/// Claude Code keeps the output of tools beside its transcripts.
const PASSED_FOLDERS: [&str; 2] = ["node_modules", "tool-results"];

#[derive(Debug, Clone)]
pub struct Found {
    pub path: PathBuf,
    /// How far below the path that the user gave it lies.
    pub depth: usize,
}

#[derive(Debug, Default)]
pub struct Files {
    pub wanted: Vec<Found>,
    /// How many files in the folders are of no sort that is imported.
    pub others: usize,
    pub folders: Vec<PathBuf>,
}

pub fn ending(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

pub fn is_text(path: &Path) -> bool {
    TEXT_ENDINGS.contains(&&*ending(path))
}

/// A folder stands for the files below it, the newest first, but for those that are hidden or that git ignores.
pub fn files_in(paths: &[PathBuf]) -> Result<Files> {
    let mut files = Files::default();
    for path in paths {
        if path == Path::new(STDIN) || !path.metadata().map_err(Error::at(path))?.is_dir() {
            files.wanted.push(Found { path: path.clone(), depth: 0 });
            continue;
        }
        files.folders.push(dunce::canonicalize(path).map_err(Error::at(path))?);
        let (mut walk, mut found) = (WalkBuilder::new(path), Vec::new());
        walk.parents(false).git_global(false).sort_by_file_name(Ord::cmp);
        for entry in walk.filter_entry(|entry| PASSED_FOLDERS.iter().all(|name| entry.file_name() != *name)).build() {
            let entry = entry.map_err(|cause| Error::at(path)(std::io::Error::other(cause)))?;
            let (name, ending) = (entry.file_name().to_string_lossy().to_lowercase(), ending(entry.path()));
            let is_known = ending == "jsonl"
                || TEXT_ENDINGS.contains(&&*ending)
                || KNOWN_NAMES.iter().any(|(start, end)| name.starts_with(start) && ending == *end);
            match entry.path().is_file() {
                true if is_known => found.push(Found { depth: entry.depth(), path: entry.into_path() }),
                is_file => files.others += usize::from(is_file),
            }
        }
        found.sort_by_cached_key(|file| Reverse(file.path.metadata().and_then(|metadata| metadata.modified()).ok()));
        files.wanted.extend(found);
    }
    Ok(files)
}
