//! What `setup` offers to import.

use anyhow::Result;
use claude_mem_agents::Agent;
use claude_mem_agents::install::History;
use claude_mem_engine::import::{Files, files_in};
use claude_mem_platform::files::path_in;

use crate::context::current_folder;

use crate::output::counted;

pub struct Source {
    /// It completes "Import …?".
    pub name: String,
    pub remark: &'static str,
    pub files: Files,
}

/// The agents' own come first, since other tools keep the same prompts without their answers.
pub fn found(agents: &[&dyn Agent]) -> Result<Vec<Source>> {
    let mut sources = Vec::new();
    for agent in agents {
        for History { names: [one, many], remark, paths } in agent.history()? {
            let files = files_in(&paths)?;
            sources.push(Source { name: counted(files.wanted.len(), one, many), remark, files });
        }
    }
    let of_thedotmack = path_in("CLAUDE_MEM_DATA_DIR").or_else(|| Some(etcetera::home_dir().ok()?.join(".claude-mem")));
    let here = current_folder()?;
    for (path, remark) in [
        (of_thedotmack.map(|folder| folder.join("claude-mem.db")), " It is thedotmack/claude-mem's, and is only read."),
        (path_in("MEMORY_FILE_PATH"), ""),
        (etcetera::home_dir().ok().map(|home| home.join(".engram/engram.db")), " It is engram's, and is only read."),
        (Some(here.join(".specstory/history")), ""),
        (Some(here.join("CONTEXT.md")), ""),
        (Some(here.join("claude_memory.json")), ""),
    ] {
        if let Some(path) = path.filter(|path| path.exists()) {
            sources.push(Source { name: path.display().to_string(), remark, files: files_in(&[path])? });
        }
    }
    sources.retain(|source| !source.files.wanted.is_empty());
    Ok(sources)
}
