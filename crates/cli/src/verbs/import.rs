use anyhow::{Result, ensure};
use std::path::PathBuf;

use claude_mem_engine::import::files_in;
use claude_mem_engine::{Engine, ImportEvent, ImportReport, Target};
use serde_json::json;

use super::reindex::embed_with_progress;
use crate::args::Common;
use crate::context::Context;
use crate::output::{self, counted};

const MAX_PROBLEMS_SHOWN: usize = 100;

#[derive(clap::Args)]
pub struct Args {
    /// Files, folders of .jsonl files, or - for stdin
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
}

pub fn run(args: Args, common: &Common) -> Result<()> {
    let files = files_in(&args.paths)?;
    let context = Context::here(common)?;
    if files.is_empty() {
        output::warning("there is no .jsonl file there");
    }
    let report = read_in(
        &context.engine,
        &files,
        &Target { scope: context.scope.clone(), is_chosen: context.is_project_chosen },
    )?;
    embed_with_progress(&context.engine)?;
    common.print(json!({"added": report.added, "skipped": report.skipped()}), || describe(&report))?;
    ensure!(
        report.bad_files == 0,
        "{} could not be read, as said above; the rest was kept",
        counted(report.bad_files, "file", "files")
    );
    Ok(())
}

pub fn read_in(engine: &Engine, files: &[PathBuf], target: &Target) -> Result<ImportReport> {
    let (bar, mut problems) = (output::progress_bar("Reading", "{pos}/{len} files", files.len()), 0);
    let report = engine.import(files, target, &mut |event| match event {
        ImportEvent::FileDone => bar.inc(1),
        ImportEvent::Problem { file, line, problem } => {
            problems += 1;
            if problems <= MAX_PROBLEMS_SHOWN {
                let line = line.map(|line| format!(":{line}")).unwrap_or_default();
                bar.suspend(|| output::warning(format!("{}{line}: {problem}", file.display())));
            }
        }
    })?;
    if problems > MAX_PROBLEMS_SHOWN {
        output::warning(format!("{} more problems are not shown", problems - MAX_PROBLEMS_SHOWN));
    }
    Ok(report)
}

pub fn describe(report: &ImportReport) -> String {
    let reasons = [
        (report.known, "known already"),
        (report.paused, "said while recording was paused"),
        (report.held_secrets, "holding a secret"),
        (report.bad_lines, "on lines that could not be used"),
    ];
    let skipped: Vec<String> =
        reasons.iter().filter(|(count, _)| *count > 0).map(|(count, why)| format!("{count} {why}")).collect();
    let skipped = if skipped.is_empty() { String::new() } else { format!(" Skipped {}.", skipped.join(", ")) };
    format!("Added {}.{skipped}\n{}", output::memories(report.added), super::project::tally(&report.projects))
}
