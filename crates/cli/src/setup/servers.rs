//! Adds and removes our MCP server in the text of a client's file, keeping its layout.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use jsonc_parser::cst::{CstInputValue, CstObject, CstObjectProp, CstRootNode};
use toml_edit::{Array, DocumentMut, Item, Table};

use super::is_our_program;

const NAME: &str = "claude-mem";
const JSON_SERVERS: &str = "mcpServers";
const TOML_SERVERS: &str = "mcp_servers";
const TAKEN: &str = "another program's server is called claude-mem there";

/// How a client starts us.
pub struct Launch {
    pub program: String,
    pub arguments: Vec<String>,
    pub environment: Vec<(&'static str, String)>,
}

fn is_ours(command: Option<&str>, verb: Option<&str>) -> bool {
    command.is_some_and(|command| is_our_program(Path::new(command))) && verb == Some("mcp")
}

fn json_entry(root: &CstRootNode) -> Option<(CstObjectProp, bool)> {
    let entry = root.object_value()?.object_value(JSON_SERVERS)?.get(NAME)?;
    let value = entry.to_serde_value()?;
    Some((entry, is_ours(value["command"].as_str(), value["args"][0].as_str())))
}

pub fn is_in_json(root: &CstRootNode) -> bool {
    json_entry(root).is_some_and(|(_, is_ours)| is_ours)
}

/// What the user has added to our entry stays.
pub fn add_to_json(root: &CstRootNode, launch: &Launch) -> Result<()> {
    ensure!(json_entry(root).is_none_or(|(_, is_ours)| is_ours), TAKEN);
    let inside = |outer: &CstObject, name| {
        outer.object_value_or_create(name).with_context(|| format!("its `{name}` is not an object"))
    };
    let set = |object: &CstObject, name, value: CstInputValue| match object.get(name) {
        Some(field) => field.set_value(value),
        None => drop(object.append(name, value)),
    };
    let entry = inside(&inside(&root.object_value_or_set(), JSON_SERVERS)?, NAME)?;
    set(&entry, "command", launch.program.as_str().into());
    set(&entry, "args", launch.arguments.clone().into());
    for (name, value) in &launch.environment {
        set(&inside(&entry, "env")?, name, value.as_str().into());
    }
    Ok(())
}

pub fn remove_from_json(root: &CstRootNode) {
    if let Some((entry, true)) = json_entry(root) {
        entry.remove();
    }
    let servers = root.object_value().and_then(|settings| settings.get(JSON_SERVERS));
    servers
        .filter(|servers| servers.object_value().is_some_and(|servers| servers.properties().is_empty()))
        .into_iter()
        .for_each(CstObjectProp::remove);
}

fn toml_entry(document: &DocumentMut) -> Option<bool> {
    let entry = document.get(TOML_SERVERS)?.get(NAME)?;
    Some(is_ours(entry.get("command").and_then(Item::as_str), entry.get("args").and_then(|args| args.get(0)?.as_str())))
}

pub fn is_in_toml(document: &DocumentMut) -> bool {
    toml_entry(document) == Some(true)
}

pub fn add_to_toml(document: &mut DocumentMut, launch: &Launch) -> Result<()> {
    ensure!(toml_entry(document) != Some(false), TAKEN);
    let mut implicit = Table::new();
    implicit.set_implicit(true);
    let servers = document.entry(TOML_SERVERS).or_insert(implicit.into());
    let fresh = if servers.is_table() { toml_edit::table() } else { toml_edit::value(toml_edit::InlineTable::new()) };
    let entry = servers.as_table_like_mut().context("its `mcp_servers` is not a table")?.entry(NAME).or_insert(fresh);
    entry["command"] = toml_edit::value(&launch.program);
    entry["args"] = toml_edit::value(Array::from_iter(&launch.arguments));
    ensure!(entry.get("env").is_none_or(Item::is_table_like), "its `env` is not a table");
    launch.environment.iter().for_each(|(name, value)| entry["env"][name] = toml_edit::value(value));
    Ok(())
}

pub fn remove_from_toml(document: &mut DocumentMut) {
    if is_in_toml(document) {
        document[TOML_SERVERS].as_table_like_mut().and_then(|servers| servers.remove(NAME));
    }
}
