//! A file for each verb, or for a few that share their arguments.

mod ask;
mod backup;
mod checkup;
pub mod command_line;
mod config;
mod demo;
mod doctor;
mod edit;
#[cfg(feature = "encryption")]
mod encrypt;
mod erasure;
mod export;
mod findings;
mod forget;
mod history;
mod import;
mod list;
mod log;
mod manual;
mod pause;
mod project;
mod proxy;
mod recall;
mod redact;
mod reindex;
mod remember;
mod review;
mod rules;
mod search;
#[cfg(feature = "team-server")]
mod serve;
mod setup;
mod show;
mod stats;
mod summarise;
mod switch;
mod tag;
mod team;
mod tidy;
mod ui;
mod undo;
mod uninstall;
mod why;

use anyhow::Result;
use clap::Subcommand;

use crate::args::Common;
use crate::{hook, mcp, worker};

#[derive(Subcommand)]
pub enum Verb {
    /// See what it does, in a throw-away store
    Demo,
    /// Fetch the model, wire up your agents and import past conversations
    Setup(setup::Args),
    /// Take claude-mem out of Claude Code and other agents; the memories stay
    Uninstall(uninstall::Args),
    /// Store a note
    Remember(remember::Args),
    /// Show what a prompt would be given
    Recall(recall::Args),
    /// Show what a new session would be given
    Brief,
    /// List the rules in force, or write them into CLAUDE.md or AGENTS.md
    Rules(rules::Args),
    /// Find memories by meaning and by words
    Search(search::Args),
    /// Explain why a memory is or is not recalled
    Why(why::Args),
    /// Show what was injected for which prompt, and at what cost
    Log(log::Args),
    /// List the project's memories, newest first
    List(list::Args),
    /// List past conversations by day, or read one
    History(history::Args),
    /// Show one memory in full
    Show(show::Args),
    /// Change a memory
    Edit(edit::Args),
    /// Take a memory out of recall, but keep it
    Archive(edit::One),
    /// Bring an archived memory back as it was
    Restore(edit::One),
    /// Take back the last action
    Undo,
    /// Erase memories for good
    Forget(forget::Args),
    /// Hide the secrets that today's rules find in what is stored already
    Redact(redact::Args),
    /// See and steer the memories in your browser
    Ui(ui::Args),
    /// Accept or reject proposed notes, and settle clashes
    Review(review::Args),
    /// Find stale, finished and duplicate notes, with a fix for each
    Checkup,
    /// List, add, rename and merge the project's tags
    Tag(tag::Args),
    /// Erase trivial exchanges that have gone unused
    Tidy(tidy::Args),
    /// Have a language model condense finished conversations
    #[command(alias = "summarize")]
    Summarise(summarise::Args),
    /// Read in memories from other tools, transcripts and documents
    Import(import::Args),
    /// Write out memories as JSON or Markdown
    Export(export::Args),
    /// Show this folder's project, or link it to another
    Project(project::Args),
    /// Record and inject nothing in this project, or elsewhere
    Off(switch::Args),
    /// Turn memory on again, or only here
    On(switch::Args),
    /// Stop recording
    Pause(pause::Args),
    /// Record again
    Resume(pause::Args),
    /// Show or change settings
    Config(config::Args),
    /// Rebuild the word index and the vectors from the text
    Reindex,
    /// Count what is stored, and what memory did this week
    Stats,
    /// Check every part, and say how to mend what is broken
    Doctor(doctor::Args),
    /// Copy the store while it is in use, or restore a copy
    Backup(backup::Args),
    /// Encrypt the store
    #[cfg(feature = "encryption")]
    Encrypt(encrypt::Args),
    /// Make the store plain again
    #[cfg(feature = "encryption")]
    Decrypt,
    /// Serve the Claude API with memory, for any program
    Proxy(proxy::Args),
    /// Ask Claude, with memory; needs an API key
    Ask(ask::Args),
    /// Share notes and documents with a team, and manage it
    Team(team::Args),
    /// Run a team's server, on PostgreSQL
    #[cfg(feature = "team-server")]
    Serve(serve::Args),
    /// Handle one event of an agent from stdin
    Hook(hook::Args),
    /// Serve the memory tools over MCP, on stdin and stdout
    Mcp(Caller),
    /// Print a script that completes these commands in a shell
    Completions(manual::Completions),
    #[command(hide = true)]
    Manual(manual::Args),
    #[command(name = worker::VERB, hide = true)]
    Worker,
}

#[derive(clap::Args)]
pub struct Caller {
    /// The plugin is calling, and gives way to what `setup` has wired
    #[arg(long, hide = true)]
    plugin: bool,
}

impl Verb {
    pub fn logs_by_default(&self) -> bool {
        match self {
            #[cfg(feature = "team-server")]
            Self::Serve(_) => true,
            _ => false,
        }
    }

    pub fn run(self, common: Common) -> Result<()> {
        match self {
            Self::Demo => demo::run(&common),
            Self::Setup(args) => setup::run(args, &common),
            Self::Uninstall(args) => uninstall::run(args, &common),
            Self::Remember(args) => remember::run(args, &common),
            Self::Recall(args) => recall::run(args, &common),
            Self::Brief => recall::brief(&common),
            Self::Rules(args) => rules::run(args, &common),
            Self::Search(args) => search::run(args, &common),
            Self::Why(args) => why::run(args, &common),
            Self::Log(args) => log::run(args, &common),
            Self::List(args) => list::run(args, &common),
            Self::History(args) => history::run(args, &common),
            Self::Show(args) => show::run(args, &common),
            Self::Edit(args) => edit::run(args, &common),
            Self::Archive(args) => edit::archive(args, &common),
            Self::Restore(args) => edit::restore(args, &common),
            Self::Undo => undo::run(&common),
            Self::Forget(args) => forget::run(args, &common),
            Self::Redact(args) => redact::run(args, &common),
            Self::Review(args) => review::run(args, &common),
            Self::Checkup => checkup::run(&common),
            Self::Tag(args) => tag::run(args, &common),
            Self::Tidy(args) => tidy::run(args, &common),
            Self::Import(args) => import::run(args, &common),
            Self::Export(args) => export::run(args, &common),
            Self::Project(args) => project::run(args, &common),
            Self::Off(args) => switch::run(args, &common, false),
            Self::On(args) => switch::run(args, &common, true),
            Self::Pause(args) => pause::pause(args, &common),
            Self::Resume(args) => pause::resume(args, &common),
            Self::Config(args) => config::run(args, &common),
            Self::Reindex => reindex::run(&common),
            Self::Stats => stats::run(&common),
            Self::Doctor(args) => doctor::run(args, &common),
            Self::Backup(args) => backup::run(args, &common),
            #[cfg(feature = "encryption")]
            Self::Encrypt(args) => encrypt::encrypt(args, &common),
            #[cfg(feature = "encryption")]
            Self::Decrypt => encrypt::decrypt(&common),
            Self::Completions(args) => manual::completions(args, &common),
            Self::Manual(args) => manual::run(args),
            Self::Worker => worker::run(),
            Self::Summarise(args) => summarise::run(args, &common),
            Self::Proxy(args) => proxy::run(args, &common),
            Self::Ask(args) => ask::run(args, &common),
            Self::Ui(args) => ui::run(args, &common),
            Self::Team(args) => team::run(args, &common),
            #[cfg(feature = "team-server")]
            Self::Serve(args) => serve::run(args, &common),
            Self::Mcp(caller) => mcp::run(common, caller.plugin),
            Self::Hook(args) => {
                hook::run(Some(common), args);
                Ok(())
            }
        }
    }
}
