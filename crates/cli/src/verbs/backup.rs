use std::path::{self, PathBuf};

use anyhow::{Result, ensure};
use claude_mem_engine::Engine;
use claude_mem_store::STORE_FILE;
use claude_mem_store::key::KeyLocation;
use claude_mem_store::replace::{LockedStore, Restored};
use serde_json::json;

use crate::args::Common;
use crate::home::Home;
use crate::output;

#[derive(clap::Args)]
pub struct Args {
    /// The copy, which holds every project; an earlier backup there is replaced
    file: PathBuf,
    /// Make that copy the store, after setting the present one aside
    #[arg(long)]
    restore: bool,
    /// Replace an earlier backup even if it has over twice as many memories
    #[arg(long, short)]
    yes: bool,
}

pub fn run(args: Args, common: &Common) -> Result<()> {
    let (home, file) = (Home::locate()?, path::absolute(&args.file)?);
    if args.restore {
        let Restored { memories, location, set_aside } = LockedStore::lock(&home.data)?.restore(&file)?;
        if location == Some(KeyLocation::Environment) {
            output::note(
                "The store now needs this CLAUDE_MEM_KEY, in Claude Code too; `claude-mem encrypt --keyring` keeps it.",
            );
        }
        return common.print(
            json!({"restored": memories, "encrypted": location.is_some(), "set_aside": set_aside}),
            || {
                let aside = set_aside.iter().map(|path| format!(" The store as it was is {}.", path.display()));
                format!("Restored {}.{}", output::memories(memories), aside.collect::<String>())
            },
        );
    }
    // With a wrong CLAUDE_MEM_HOME, a timer would replace a good backup by an empty one.
    ensure!(home.data.join(STORE_FILE).exists(), "there is no store in {}; check CLAUDE_MEM_HOME", home.data.display());
    let engine = Engine::open(home.options_for_reading())?;
    let (memories, is_encrypted) = (engine.maintenance().backup(&file, args.yes)?, engine.maintenance().is_encrypted());
    common.print(json!({"file": file, "memories": memories, "encrypted": is_encrypted}), || {
        let state = if is_encrypted { "encrypted with the store's key" } else { "not encrypted" };
        format!(
            "Copied {} to {}, {state}. `forget` does not reach this copy.",
            output::memories(memories),
            file.display()
        )
    })
}
