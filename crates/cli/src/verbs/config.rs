use anyhow::Result;
use clap::Subcommand;
use claude_mem_engine::settings_file;
use serde_json::json;

use crate::args::Common;
use crate::home::Home;
use crate::output::{self, FAINT};
use crate::settings::{self, flattened, value_of};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
    /// Show every setting (the default)
    List,
    /// Show one setting
    Get {
        /// As `config list` shows it
        key: String,
    },
    /// Change a setting, such as: set brief.tokens 1000
    Set {
        /// As `config list` shows it
        key: String,
        /// The new value
        value: String,
    },
    /// Add to a list, such as: add recall.synonyms orion "billing service"
    Add {
        /// As `config list` shows it
        key: String,
        /// What to add
        #[arg(required = true)]
        values: Vec<String>,
    },
    /// Put a setting back to its default
    Unset {
        /// As `config list` shows it
        key: String,
    },
    /// Show where the settings file is
    Path,
}

pub fn run(args: Args, common: &Common) -> Result<()> {
    let path = Home::locate()?.config_file;
    let key = match args.action.unwrap_or(Action::List) {
        Action::Path => return common.print(json!({"path": path}), || path.display().to_string()),
        Action::List => {
            let settings = settings_file::read(&path)?;
            let lines: String = flattened(&settings).iter().map(|(key, value)| format!("{key} = {value}\n")).collect();
            return common
                .print(&settings, || format!("{}{FAINT}# {}{FAINT:#}", output::printable(&lines), path.display()));
        }
        Action::Get { key } => key,
        Action::Set { key, value } => settings::set(&path, &key, &value).map(|()| key)?,
        Action::Add { key, values } => settings::add(&path, &key, &values).map(|()| key)?,
        Action::Unset { key } => {
            settings::unset(&path, &key)?;
            if !settings::is_known(&key) {
                return common.print(json!({"key": key, "value": null}), || format!("Removed {key}."));
            }
            key
        }
    };
    let value = value_of(&settings_file::read(&path)?, &key)?;
    common
        .print(json!({"key": key, "value": value}), || value.as_str().map_or_else(|| value.to_string(), str::to_owned))
}
