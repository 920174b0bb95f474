//! What is made from the definitions of the commands and settings: completions, man pages and the references.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::{Arg, Command, CommandFactory};
use clap_complete::Shell;
use claude_mem_core::settings::Settings;
use serde_json::json;

use super::command_line::Cli;
use crate::args::Common;
use crate::settings::flattened;

#[derive(clap::Args)]
pub struct Completions {
    /// The shell to complete for
    #[arg(ignore_case = true)]
    shell: Shell,
}

#[derive(clap::Args)]
pub struct Args {
    /// Write the man pages into this folder
    #[arg(long, value_name = "FOLDER")]
    man: Option<PathBuf>,
    /// Write commands.md and settings.md into this folder
    #[arg(long, value_name = "FOLDER")]
    markdown: Option<PathBuf>,
}

pub fn completions(args: Completions, common: &Common) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "claude-mem", &mut script);
    let script = String::from_utf8(script)?;
    common.print(json!({"script": script}), || script.clone())
}

pub fn run(args: Args) -> Result<()> {
    let cannot_write = |folder: &Path| format!("cannot write into {}; check the path", folder.display());
    if let Some(folder) = &args.man {
        fs::create_dir_all(folder)
            .and_then(|()| clap_mangen::generate_to(Cli::command(), folder))
            .with_context(|| cannot_write(folder))?;
    }
    if let Some(folder) = &args.markdown {
        for (name, text) in [("commands.md", commands()), ("settings.md", settings()?)] {
            fs::write(folder.join(name), text).with_context(|| cannot_write(folder))?;
        }
    }
    Ok(())
}

fn commands() -> String {
    let mut root = Cli::command().disable_help_subcommand(true);
    root.build();
    let mut text =
        "# Commands\n\nMade by `claude-mem manual --markdown docs`. Every command takes these options:\n\n".to_owned();
    text.extend(root.get_arguments().filter(|argument| argument.is_global_set()).map(argument));
    root.get_subcommands().for_each(|verb| describe(verb, 2, &mut text));
    text
}

fn describe(verb: &Command, depth: usize, text: &mut String) {
    if verb.is_hide_set() {
        return;
    }
    let name = verb.get_bin_name().unwrap_or_default().trim_start_matches("claude-mem ");
    *text += &format!("\n{} {name}\n\n{}.\n", "#".repeat(depth), verb.get_about().unwrap_or_default());
    let own = verb.get_arguments().filter(|own| !own.is_global_set() && !own.is_hide_set() && own.get_id() != "help");
    let list: String = own.map(argument).collect();
    if !list.is_empty() {
        *text += &format!("\n{list}");
    }
    verb.get_subcommands().for_each(|action| describe(action, depth + 1, text));
}

fn argument(argument: &Arg) -> String {
    let mut parts: Vec<String> = argument.get_help().map(ToString::to_string).into_iter().collect();
    if argument.get_action().takes_values() {
        let choices: Vec<String> =
            argument.get_possible_values().iter().map(|value| format!("`{}`", value.get_name())).collect();
        parts.extend((!choices.is_empty()).then(|| format!("One of {}", choices.join(", "))));
        let defaults =
            Vec::from_iter(argument.get_default_values().iter().map(|value| format!("`{}`", value.display())));
        parts.extend((!defaults.is_empty()).then(|| format!("By default {}", defaults.join(" and "))));
    }
    parts.extend(argument.get_env().map(|name| format!("Also `{}`", name.display())));
    format!("- `{argument}`: {}\n", parts.join(". "))
}

/// A setting without a doc comment is an error.
fn settings() -> Result<String> {
    let inline = schemars::generate::SchemaSettings::default().with(|settings| settings.inline_subschemas = true);
    let schema = inline.into_generator().into_root_schema_for::<Settings>();
    let row = |(key, default): (String, serde_json::Value)| {
        let meaning = schema.pointer(&format!("/properties/{}/description", key.replace('.', "/properties/")));
        let section = schema.pointer(&format!("/properties/{}/description", key.split('.').next().unwrap_or_default()));
        let meaning = meaning.or(section).and_then(|text| text.as_str()).with_context(|| format!("describe {key}"))?;
        Ok(format!("| `{key}` | `{default}` | {} |\n", meaning.replace('\n', " ")))
    };
    let rows: String = flattened(&Settings::default()).into_iter().map(row).collect::<Result<_>>()?;
    Ok(include_str!("settings.md").replace("{rows}\n", &rows))
}
