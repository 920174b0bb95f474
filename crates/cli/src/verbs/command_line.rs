//! The command line as a whole, with its grouped help.

use clap::{CommandFactory, FromArgMatches, Parser};

use super::Verb;
use crate::args::Common;
use crate::output::STRONG;

const GROUPS: [(&str, &[&str]); 8] = [
    ("Start here", &["demo", "setup", "remember", "search", "list", "forget", "doctor"]),
    ("What Claude is told", &["brief", "rules", "recall", "why", "log"]),
    ("Your memories", &["ui", "history", "show", "edit", "archive", "restore", "undo", "import", "export", "stats"]),
    ("Keeping them true", &["review", "checkup", "tag", "tidy", "redact", "summarise"]),
    ("Keeping them safe", &["backup", "encrypt", "decrypt"]),
    ("With an API key", &["ask", "proxy"]),
    ("With a team", &["team", "serve"]),
    (
        "Settings and upkeep",
        &["project", "off", "on", "pause", "resume", "config", "reindex", "completions", "uninstall", "hook", "mcp"],
    ),
];

/// Long-term memory for Claude, in Chinese and English
#[derive(Parser)]
#[command(name = "claude-mem", version, arg_required_else_help = true)]
pub struct Cli {
    #[command(subcommand)]
    pub verb: Verb,
    #[command(flatten)]
    pub common: Common,
}

pub fn parse() -> Result<Cli, clap::Error> {
    let command = Cli::command();
    let mut verbs = String::new();
    for (title, names) in GROUPS {
        verbs += &format!("{STRONG}{title}:{STRONG:#}\n");
        for verb in names.iter().filter_map(|name| command.find_subcommand(name)) {
            verbs += &format!("  {:<11} {}\n", verb.get_name(), verb.get_about().unwrap_or_default());
        }
        verbs.push('\n');
    }
    let template = format!(
        "{{about}}\n\n{{usage-heading}} claude-mem <COMMAND> [OPTIONS]\n\n{verbs}{STRONG}Options:{STRONG:#}\n{{options}}"
    );
    Cli::from_arg_matches(&command.help_template(template).try_get_matches()?)
}

/// For a command line that could not be parsed.
pub fn is_hook_call() -> bool {
    let command = Cli::command();
    std::env::args_os().skip(1).find(|word| command.find_subcommand(word).is_some()).is_some_and(|verb| verb == "hook")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn help_lists_every_verb() {
        let command = Cli::command();
        let mut verbs: Vec<&str> =
            command.get_subcommands().filter(|verb| !verb.is_hide_set()).map(|verb| verb.get_name()).collect();
        let mut listed: Vec<&str> = GROUPS.iter().flat_map(|(_, names)| names.iter().copied()).collect();
        verbs.sort();
        listed.sort();
        assert_eq!(verbs, listed);
    }
}
