use std::path::PathBuf;

use anyhow::{Result, ensure};
use claude_mem_engine::import::{Encoding, Files, Format, files_in};
use claude_mem_engine::import::{ImportEvent, ImportOptions, ImportReport};
use claude_mem_engine::{Engine, Options};
use claude_mem_store::STORE_FILE;
use serde_json::json;
use tempfile::TempDir;

use super::reindex::embed_with_progress;
use crate::args::{Common, choice};
use crate::context::{Context, current_folder};
use crate::home::Home;

use crate::output::{self, counted};

const MAX_PROBLEMS_SHOWN: usize = 100;
const MAX_NAMES_SHOWN: usize = 10;

#[derive(clap::Args)]
#[command(
    after_help = "It recognises JSON Lines, agents' transcripts, SpecStory's histories, Claude Code's auto memory, \
     CONTEXT.md, CLAUDE.md, \
    claude_memory.json, a SQLite table `memories`, the databases of thedotmack/claude-mem, engram and mcp-memory-service, \
    the exports of claude.ai, ChatGPT and mem0, \
    and the MCP memory server's file. Other Markdown and text files are read as documents."
)]
pub struct Args {
    /// Files, folders, or - for stdin
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Read them as this, whatever they look like
    #[arg(long, value_parser = choice::<Format>(), ignore_case = true)]
    format: Option<Format>,
    /// Of text that is neither UTF-8 nor UTF-16, such as gbk, big5 or windows-1252
    #[arg(long, value_parser = encoding)]
    encoding: Option<&'static Encoding>,
    /// Put what the source calls THEIRS in our project OURS; may be repeated
    #[arg(long = "map", value_name = "THEIRS=OURS", value_parser = mapping)]
    projects: Vec<(String, String)>,
    /// Count and report, but store nothing
    #[arg(long)]
    dry_run: bool,
}

fn encoding(label: &str) -> Result<&'static Encoding, &'static str> {
    let label = match label.to_lowercase().as_str() {
        "cp936" => "gbk",
        "latin-1" => "latin1",
        _ => label,
    };
    Encoding::for_label_no_replacement(label.as_bytes())
        .ok_or("no such encoding is known; try gbk, big5 or windows-1252")
}

fn mapping(text: &str) -> Result<(String, String), &'static str> {
    let names = text.rsplit_once('=').map(|(theirs, ours)| (theirs.trim().to_owned(), ours.trim().to_owned()));
    names.filter(|(theirs, ours)| !theirs.is_empty() && !ours.is_empty()).ok_or("give two names, as in api=shop")
}

pub fn run(args: Args, common: &Common) -> Result<()> {
    let files = files_in(&args.paths)?;
    let (context, _stand_in) = if args.dry_run { for_dry_run(common)? } else { (Context::here(common)?, None) };
    if files.wanted.is_empty() {
        output::warning("no file there is of a format that is imported; `claude-mem import --help` lists them");
    }
    let options = ImportOptions {
        is_project_chosen: context.is_project_chosen,
        projects: args.projects.into_iter().collect(),
        format: args.format,
        encoding: args.encoding,
        is_dry_run: args.dry_run,
        claude_folder: claude_mem_agents::claude_code::install::config_folder().ok(),
        ..ImportOptions::new(context.scope.clone())
    };
    let report = read_in(&context.engine, &files, &options)?;
    if !args.dry_run {
        embed_with_progress(&context.engine)?;
    }
    if let Some(skipped) = skipped(&report).filter(|_| common.json) {
        output::note(skipped);
    }
    common.print(json!({"added": report.added, "skipped": report.skipped.values().sum::<usize>()}), || {
        describe(&report, args.dry_run)
    })?;
    ensure!(report.bad_files == 0, "{} could not be read, as said above", counted(report.bad_files, "file", "files"));
    Ok(())
}

/// It writes nothing. If there is no store yet, an empty one stands in.
fn for_dry_run(common: &Common) -> Result<(Context, Option<TempDir>)> {
    let home = Home::locate()?;
    let stand_in = (!home.data.join(STORE_FILE).exists()).then(tempfile::tempdir).transpose()?;
    let folder = stand_in.as_ref().map_or(home.data.clone(), |folder| folder.path().to_owned());
    let options = Options { folder, read_only: Some("this is a dry run".into()), ..home.options()? };
    Ok((Context::open(common, &home, options, &current_folder()?)?, stand_in))
}

pub fn read_in(engine: &Engine, files: &Files, options: &ImportOptions) -> Result<ImportReport> {
    let (bar, mut problems) = (output::progress_bar("Reading", "{pos}/{len} files, {msg}", files.wanted.len()), 0);
    let report = engine.import().run(files, options, &mut |event| match event {
        ImportEvent::Progress { files, added } => {
            bar.set_position(files as u64);
            bar.set_message(output::memories(added));
        }
        ImportEvent::Problem { file, position, problem } => {
            problems += 1;
            if problems <= MAX_PROBLEMS_SHOWN {
                bar.suspend(|| output::warning(output::printable(&format!("{}{position}: {problem}", file.display()))));
            }
        }
    })?;
    drop(bar);
    if problems > MAX_PROBLEMS_SHOWN {
        output::warning(format!("{} more problems are not shown", problems - MAX_PROBLEMS_SHOWN));
    }
    let shown = |names: &std::collections::BTreeSet<String>| {
        let more = if names.len() > MAX_NAMES_SHOWN { ", …" } else { "" };
        output::printable(&names.iter().take(MAX_NAMES_SHOWN).cloned().collect::<Vec<_>>().join(", ")) + more
    };
    if report.added > 0 && !report.unmatched_projects.is_empty() {
        let advice = if options.is_dry_run {
            "--map THEIRS=OURS puts one in"
        } else {
            "`claude-mem project link NAME`, in its folder, joins one to"
        };
        output::note(format!(
            "These projects match none here: {}. {advice} a project of yours.",
            shown(&report.unmatched_projects)
        ));
    }
    if !report.other_users.is_empty() {
        output::note(format!(
            "Some memories belong to other users, and only --user NAME shows them: {}.",
            shown(&report.other_users)
        ));
    }
    Ok(report)
}

fn skipped(report: &ImportReport) -> Option<String> {
    let others = (report.other_files > 0).then(|| counted(report.other_files, "file", "files") + " of other formats");
    let reasons: Vec<String> =
        report.skipped.iter().map(|(why, count)| format!("{count} {why}")).chain(others).collect();
    (!reasons.is_empty()).then(|| format!("Skipped {}.", reasons.join(", ")))
}

pub fn describe(report: &ImportReport, is_dry_run: bool) -> String {
    let (add, remove) = if is_dry_run { ("Would add", "Would remove") } else { ("Added", "Removed") };
    let removed =
        (report.removed > 0).then(|| format!("{remove} {} from documents that have changed or gone.", report.removed));
    let sentences = [Some(format!("{add} {}.", output::memories(report.added))), removed, skipped(report)];
    format!(
        "{}\n{}",
        sentences.into_iter().flatten().collect::<Vec<_>>().join(" "),
        super::project::tally(&report.projects)
    )
}
