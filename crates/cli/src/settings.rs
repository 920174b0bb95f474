//! Reads and changes settings by keys such as `brief.tokens`. The rest of the file stays as the user wrote it.

use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use claude_mem_core::settings::Settings;
use claude_mem_engine::settings_file;
use claude_mem_platform::files;
use serde_json::{Value, json};
use toml_edit::{Array, DocumentMut, Item, TableLike};

pub fn set(path: &Path, key: &str, value: &str) -> Result<()> {
    let is_list = value_of(&Settings::default(), key)?.is_array();
    let parsed = value.parse::<toml_edit::Value>().unwrap_or_else(|_| value.into());
    let parsed = if is_list && !parsed.is_array() { Array::from_iter([value]).into() } else { parsed };
    edit(path, key, &|table, name| {
        table.insert(name, Item::Value(parsed.clone()));
        Ok(())
    })
}

pub fn add(path: &Path, key: &str, values: &[String]) -> Result<()> {
    ensure!(value_of(&Settings::default(), key)?.is_array(), "{key} is not a list; use `claude-mem config set`");
    let is_list_of_groups = key == "recall.synonyms";
    edit(path, key, &|table, name| {
        let list =
            table.entry(name).or_insert(toml_edit::value(Array::new())).as_array_mut().context("it is not a list")?;
        if is_list_of_groups {
            list.push(Array::from_iter(values))
        } else {
            list.extend(values)
        };
        Ok(())
    })
}

/// It also takes out a key that is no setting, if the file has it.
pub fn unset(path: &Path, key: &str) -> Result<()> {
    edit(path, key, &|table, name| {
        (table.remove(name).is_some() || is_known(key)).then_some(()).with_context(|| unknown(key))
    })
}

pub fn is_known(key: &str) -> bool {
    value_of(&Settings::default(), key).is_ok()
}

fn edit(path: &Path, key: &str, change: &dyn Fn(&mut dyn TableLike, &str) -> Result<()>) -> Result<()> {
    let mut document: DocumentMut =
        settings_file::text(path)?.parse().with_context(|| format!("mend {} by hand", path.display()))?;
    let was_sound = settings_file::parse(&document.to_string()).is_ok();
    let (section, name) = key.split_once('.').unwrap_or(("", key));
    let table: &mut dyn TableLike = match section {
        "" => document.as_table_mut(),
        _ => document.entry(section).or_insert(toml_edit::table()).as_table_like_mut().with_context(|| unknown(key))?,
    };
    change(table, name)?;
    document.retain(|_, item| !item.as_table_like().is_some_and(TableLike::is_empty));
    // A file with two faults must be mendable one at a time.
    if let (true, Err(problem)) = (was_sound, settings_file::parse(&document.to_string())) {
        return Err(anyhow!("{key} was not changed: {problem}"));
    }
    Ok(files::replace(path, &document.to_string())?)
}

pub fn flattened(settings: &Settings) -> Vec<(String, Value)> {
    let fields = |value: Value| if let Value::Object(fields) = value { fields } else { Default::default() };
    let of_section = |(section, values): (String, Value)| {
        fields(values).into_iter().map(move |(name, value)| (format!("{section}.{name}"), value))
    };
    fields(json!(settings)).into_iter().flat_map(of_section).collect()
}

pub fn value_of(settings: &Settings, key: &str) -> Result<Value> {
    flattened(settings).into_iter().find(|(name, _)| name == key).map(|(_, value)| value).with_context(|| unknown(key))
}

fn unknown(key: &str) -> String {
    format!("there is no setting {key}; `claude-mem config` lists them")
}
