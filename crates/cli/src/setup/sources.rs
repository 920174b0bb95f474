//! What `setup` offers to import.

use std::path::PathBuf;

use anyhow::Result;
use claude_mem_engine::import::{AUTO_MEMORY_FOLDER, Files, files_in};
use claude_mem_engine::platform::paths_in;

use crate::context::current_folder;
use crate::home;
use crate::output::counted;

pub struct Source {
    /// It completes "Import …?".
    pub name: String,
    pub remark: &'static str,
    pub files: Files,
}

/// Transcripts come first, since other tools keep the same prompts without their answers. CLAUDE.md is not offered,
/// because Claude Code reads it anyway.
pub fn found() -> Result<Vec<Source>> {
    let projects: Vec<PathBuf> = paths_in(&home::claude_folder()?.join("projects")).collect();
    // Subagents' transcripts lie deeper, and hold no words of the user.
    let mut transcripts: Vec<PathBuf> = projects.iter().flat_map(|project| paths_in(project)).collect();
    transcripts.retain(|path| path.extension().is_some_and(|ending| ending == "jsonl") && path.is_file());
    transcripts.sort_by_cached_key(|path| std::cmp::Reverse(path.metadata().and_then(|file| file.modified()).ok()));
    let auto_memory: Vec<PathBuf> =
        projects.iter().map(|project| project.join(AUTO_MEMORY_FOLDER)).filter(|folder| folder.is_dir()).collect();
    let (transcripts, auto_memory) = (files_in(&transcripts)?, files_in(&auto_memory)?);
    let mut sources = vec![
        Source {
            name: counted(transcripts.wanted.len(), "past conversation", "past conversations"),
            remark: " Claude Code deletes them after 30 days.",
            files: transcripts,
        },
        Source {
            name: counted(auto_memory.wanted.len(), "file", "files") + " of Claude Code's auto memory",
            remark: "",
            files: auto_memory,
        },
    ];
    let of_thedotmack =
        home::folder_in("CLAUDE_MEM_DATA_DIR").or_else(|| Some(etcetera::home_dir().ok()?.join(".claude-mem")));
    let here = current_folder()?;
    for (path, remark) in [
        (of_thedotmack.map(|folder| folder.join("claude-mem.db")), " It is thedotmack/claude-mem's, and is only read."),
        (home::folder_in("MEMORY_FILE_PATH"), ""),
        (Some(here.join("CONTEXT.md")), ""),
        (Some(here.join("claude_memory.json")), ""),
    ] {
        if let Some(path) = path.filter(|path| path.is_file()) {
            sources.push(Source { name: path.display().to_string(), remark, files: files_in(&[path])? });
        }
    }
    sources.retain(|source| !source.files.wanted.is_empty());
    Ok(sources)
}
