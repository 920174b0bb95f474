//! Adds and removes our MCP server in the text of an agent's file, keeping its layout.

use std::path::Path;

use jsonc_parser::cst::{CstInputValue, CstObject, CstObjectProp, CstRootNode};
use toml_edit::{Array, DocumentMut, Item, Table};

use super::{Entries, Launch, Malformed, Part, is_our_program, json};

pub const SERVER_NAME: &str = "claude-mem";
const JSON_SERVERS: &str = "mcpServers";
const TOML_SERVERS: &str = "mcp_servers";

pub struct JsonServer {
    pub allows_comments: bool,
}

impl JsonServer {
    fn tree(&self, text: &str) -> Result<CstRootNode, Malformed> {
        if self.allows_comments { json::tree(text) } else { json::strict_tree(text) }
    }
}

impl Entries for JsonServer {
    fn part(&self) -> Part {
        Part::McpServer
    }

    fn are_in(&self, text: &str) -> Result<bool, Malformed> {
        Ok(is_in_json(&self.tree(text)?))
    }

    fn added_to(&self, text: &str, launch: &Launch) -> Result<String, Malformed> {
        let root = self.tree(text)?;
        add_to_json(&root, launch).map(|()| json::written(text, &root))
    }

    fn removed_from(&self, text: &str) -> Result<String, Malformed> {
        let root = self.tree(text)?;
        remove_from_json(&root);
        Ok(json::written(text, &root))
    }
}

pub struct TomlServer;

impl Entries for TomlServer {
    fn part(&self) -> Part {
        Part::McpServer
    }

    fn are_in(&self, text: &str) -> Result<bool, Malformed> {
        Ok(is_in_toml(&text.parse()?))
    }

    fn added_to(&self, text: &str, launch: &Launch) -> Result<String, Malformed> {
        let mut document = text.parse()?;
        add_to_toml(&mut document, launch).map(|()| document.to_string())
    }

    fn removed_from(&self, text: &str) -> Result<String, Malformed> {
        let mut document = text.parse()?;
        remove_from_toml(&mut document);
        Ok(document.to_string())
    }
}

fn is_ours(command: Option<&str>, verb: Option<&str>) -> bool {
    command.is_some_and(|command| is_our_program(Path::new(command))) && verb == Some("mcp")
}

fn json_entry(root: &CstRootNode) -> Option<(CstObjectProp, bool)> {
    let entry = root.object_value()?.object_value(JSON_SERVERS)?.get(SERVER_NAME)?;
    let value = entry.to_serde_value()?;
    Some((entry, is_ours(value["command"].as_str(), value["args"][0].as_str())))
}

fn is_in_json(root: &CstRootNode) -> bool {
    json_entry(root).is_some_and(|(_, is_ours)| is_ours)
}

/// What the user has added to our entry stays.
fn add_to_json(root: &CstRootNode, launch: &Launch) -> Result<(), Malformed> {
    if json_entry(root).is_some_and(|(_, is_ours)| !is_ours) {
        return Err(Malformed::NameTaken);
    }
    let inside = |outer: &CstObject, name: &str| {
        outer.object_value_or_create(name).ok_or_else(|| Malformed::WrongType(name.into(), "an object"))
    };
    let set = |object: &CstObject, name, value: CstInputValue| match object.get(name) {
        Some(field) => field.set_value(value),
        None => drop(object.append(name, value)),
    };
    let entry = inside(&inside(&root.object_value_or_set(), JSON_SERVERS)?, SERVER_NAME)?;
    set(&entry, "command", launch.program.as_str().into());
    set(&entry, "args", launch.arguments.clone().into());
    for (name, value) in &launch.environment {
        set(&inside(&entry, "env")?, name, value.as_str().into());
    }
    Ok(())
}

fn remove_from_json(root: &CstRootNode) {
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
    let entry = document.get(TOML_SERVERS)?.get(SERVER_NAME)?;
    Some(is_ours(entry.get("command").and_then(Item::as_str), entry.get("args").and_then(|args| args.get(0)?.as_str())))
}

fn is_in_toml(document: &DocumentMut) -> bool {
    toml_entry(document) == Some(true)
}

fn add_to_toml(document: &mut DocumentMut, launch: &Launch) -> Result<(), Malformed> {
    if toml_entry(document) == Some(false) {
        return Err(Malformed::NameTaken);
    }
    let no_table = |name: &str| Malformed::WrongType(name.into(), "a table");
    let mut implicit = Table::new();
    implicit.set_implicit(true);
    let servers = document.entry(TOML_SERVERS).or_insert(implicit.into());
    let fresh = if servers.is_table() { toml_edit::table() } else { toml_edit::value(toml_edit::InlineTable::new()) };
    let entry = servers.as_table_like_mut().ok_or_else(|| no_table(TOML_SERVERS))?.entry(SERVER_NAME).or_insert(fresh);
    entry["command"] = toml_edit::value(&launch.program);
    entry["args"] = toml_edit::value(Array::from_iter(&launch.arguments));
    if !entry.get("env").is_none_or(Item::is_table_like) {
        return Err(no_table("env"));
    }
    launch.environment.iter().for_each(|(name, value)| entry["env"][name] = toml_edit::value(value));
    Ok(())
}

fn remove_from_toml(document: &mut DocumentMut) {
    if is_in_toml(document) {
        document[TOML_SERVERS].as_table_like_mut().and_then(|servers| servers.remove(SERVER_NAME));
    }
}
