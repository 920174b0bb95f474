//! The files of instructions that an agent gives its model by itself.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use claude_mem_platform::text::decoded;

const MAX_FILE_BYTES: u64 = 200_000;

/// The texts of the files of this name in the agent's own folder, and from `start` up to the repository's root.
pub(crate) fn called(name: &str, own: Option<PathBuf>, start: &Path, repository: &Path) -> Vec<String> {
    let folders = start.ancestors().take_while(|folder| folder.starts_with(repository)).chain(own.as_deref());
    folders.filter_map(|folder| read(&folder.join(name))).collect()
}

pub(crate) fn read(path: &Path) -> Option<String> {
    let mut text = String::new();
    File::open(path)
        .and_then(|file| decoded(file.take(MAX_FILE_BYTES), None).read_to_string(&mut text))
        .ok()
        .map(|_| text)
}
