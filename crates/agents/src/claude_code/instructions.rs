//! The files that Claude Code gives its model by itself: CLAUDE.md with its imports, rules, and its own memory.

use std::path::{Path, PathBuf};

use claude_mem_platform::files::paths_in;

use super::install::{AUTO_MEMORY_FOLDER, config_folder};

const IN_EACH_FOLDER: [&str; 3] = ["CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md"];
const MAX_FILES: usize = 200;

/// A file that cannot be read says nothing, to Claude Code either.
pub(super) fn texts(folder: &Path, repository: &Path) -> Vec<String> {
    let is_markdown = |path: &PathBuf| path.extension().is_some_and(|ending| ending == "md");
    let mut paths: Vec<PathBuf> =
        folder.ancestors().flat_map(|above| IN_EACH_FOLDER.map(|name| above.join(name))).collect();
    let mut folders = vec![folder.join(".claude/rules"), repository.join(".claude/rules")];
    if let Ok(config) = config_folder() {
        paths.push(config.join("CLAUDE.md"));
        folders.extend([
            config.join("rules"),
            config.join("projects").join(folder_name(repository)).join(AUTO_MEMORY_FOLDER),
        ]);
    }
    folders.dedup();
    paths.extend(folders.iter().flat_map(|folder| paths_in(folder)).filter(is_markdown));
    paths.retain(|path| path.is_file());

    let (mut texts, mut at) = (Vec::new(), 0);
    while let Some(path) = paths.get(at).filter(|_| at < MAX_FILES).cloned() {
        if let Some(text) = crate::instructions::read(&path).filter(|text| !is_for_some_paths(text)) {
            let imports = text
                .split_whitespace()
                .filter_map(|word| word.strip_prefix('@'))
                .map(|name| path.with_file_name("").join(name));
            paths.extend(imports.filter(|import| import.is_file() && !paths.contains(import)).collect::<Vec<_>>());
            texts.push(text);
        }
        at += 1;
    }
    texts
}

/// Such a rule is only loaded with a matching file.
fn is_for_some_paths(text: &str) -> bool {
    text.starts_with("---")
        && text.lines().skip(1).take_while(|line| line.trim() != "---").any(|line| line.starts_with("paths:"))
}

fn folder_name(project: &Path) -> String {
    let unit = |unit: u16| u8::try_from(unit).ok().filter(u8::is_ascii_alphanumeric).map_or('-', char::from);
    project.to_string_lossy().encode_utf16().map(unit).collect()
}
