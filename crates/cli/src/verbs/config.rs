use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use clap::Subcommand;
use claude_mem_core::settings::Settings;
use claude_mem_engine::settings_file;
use serde_json::{Value, json};
use toml_edit::{Array, DocumentMut, Item, TableLike};

use crate::args::Common;
use crate::files;
use crate::home::Home;
use crate::output::{self, FAINT};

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
    Get { key: String },
    /// Change a setting, such as: set brief.tokens 1000
    Set { key: String, value: String },
    /// Add to a list, such as: add recall.synonyms orion "billing service"
    Add {
        key: String,
        #[arg(required = true)]
        values: Vec<String>,
    },
    /// Put a setting back to its default
    Unset { key: String },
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
        Action::Set { key, value } => set(&path, key, &value)?,
        Action::Add { key, values } => {
            ensure!(
                value_of(&Settings::default(), &key)?.is_array(),
                "{key} is not a list; use `claude-mem config set`"
            );
            let is_list_of_groups = key == "recall.synonyms";
            edit(&path, key, &|table, name| {
                let list = table
                    .entry(name)
                    .or_insert(toml_edit::value(Array::new()))
                    .as_array_mut()
                    .context("it is not a list")?;
                if is_list_of_groups {
                    list.push(Array::from_iter(&values))
                } else {
                    list.extend(&values)
                };
                Ok(())
            })?
        }
        Action::Unset { key } => {
            let is_known = value_of(&Settings::default(), &key).is_ok();
            let key = edit(&path, key.clone(), &|table, name| {
                (table.remove(name).is_some() || is_known).then_some(()).with_context(|| unknown(&key))
            })?;
            if !is_known {
                return common.print(json!({"key": key, "value": null}), || format!("Removed {key}."));
            }
            key
        }
    };
    let value = value_of(&settings_file::read(&path)?, &key)?;
    common
        .print(json!({"key": key, "value": value}), || value.as_str().map_or_else(|| value.to_string(), str::to_owned))
}

/// Returns the key.
pub fn set(path: &Path, key: String, value: &str) -> Result<String> {
    let is_list = value_of(&Settings::default(), &key)?.is_array();
    let parsed = value.parse::<toml_edit::Value>().unwrap_or_else(|_| value.into());
    let parsed = if is_list && !parsed.is_array() { Array::from_iter([value]).into() } else { parsed };
    edit(path, key, &|table, name| {
        table.insert(name, Item::Value(parsed.clone()));
        Ok(())
    })
}

fn edit(path: &Path, key: String, change: &dyn Fn(&mut dyn TableLike, &str) -> Result<()>) -> Result<String> {
    let mut document: DocumentMut =
        settings_file::text(path)?.parse().with_context(|| format!("mend {} by hand", path.display()))?;
    let was_sound = settings_file::parse(&document.to_string()).is_ok();
    let (section, name) = key.split_once('.').unwrap_or(("", &key));
    let table: &mut dyn TableLike = match section {
        "" => document.as_table_mut(),
        _ => {
            document.entry(section).or_insert(toml_edit::table()).as_table_like_mut().with_context(|| unknown(&key))?
        }
    };
    change(table, name)?;
    document.retain(|_, item| !item.as_table_like().is_some_and(TableLike::is_empty));
    // A file with two faults must be mendable one at a time.
    if let (true, Err(problem)) = (was_sound, settings_file::parse(&document.to_string())) {
        return Err(anyhow!("{key} was not changed: {problem}"));
    }
    files::replace(path, &document.to_string()).map(|()| key)
}

pub fn flattened(settings: &Settings) -> Vec<(String, Value)> {
    let fields = |value: Value| if let Value::Object(fields) = value { fields } else { Default::default() };
    let of_section = |(section, values): (String, Value)| {
        fields(values).into_iter().map(move |(name, value)| (format!("{section}.{name}"), value))
    };
    fields(json!(settings)).into_iter().flat_map(of_section).collect()
}

fn value_of(settings: &Settings, key: &str) -> Result<Value> {
    flattened(settings).into_iter().find(|(name, _)| name == key).map(|(_, value)| value).with_context(|| unknown(key))
}

fn unknown(key: &str) -> String {
    format!("there is no setting {key}; `claude-mem config` lists them")
}
