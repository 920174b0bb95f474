//! Adds and removes our hooks in the text of a settings file, keeping its layout.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use jsonc_parser::cst::{CstInputValue, CstNode, CstObject, CstRootNode};
use serde_json::Value;

use super::is_our_program;
use super::json::{object, strict_tree, written};
use crate::hook::{EVENTS, matcher};

/// Above every deadline of our own. It also lifts the client's 1.5 seconds for SessionEnd.
const TIMEOUT_SECONDS: u32 = 10;

/// One hook of ours, with what contains it.
struct Entry {
    event: String,
    program: PathBuf,
    hook: CstObject,
    group: CstObject,
}

pub fn wired(text: &str) -> Result<Vec<(String, PathBuf)>> {
    let root = strict_tree(text)?;
    Ok(entries(&root).into_iter().map(|entry| (entry.event, entry.program)).collect())
}

/// A shell command, because older clients ignore `args`, and would run the program without its verb.
pub fn with_hooks(text: &str, program: &Path) -> Result<String> {
    let path = program
        .to_str()
        .context("the path of this program is not Unicode; move it")?
        .replace(std::path::MAIN_SEPARATOR, "/");
    let command = shlex::try_join([path.as_str(), "hook"])?;
    let root = strict_tree(text)?;
    let mut present = Vec::new();
    for entry in entries(&root) {
        if entry.program == Path::new(&path) && !present.contains(&entry.event) {
            present.push(entry.event);
        } else {
            remove(&root, entry);
        }
    }
    let hooks = root.object_value_or_set().object_value_or_create("hooks").context("its `hooks` is not an object")?;
    for event in EVENTS.into_iter().filter(|event| !present.iter().any(|present| present == event)) {
        let groups =
            hooks.array_value_or_create(event).with_context(|| format!("its `hooks.{event}` is not a list"))?;
        let hook = object([
            ("type", "command".into()),
            ("command", command.as_str().into()),
            ("timeout", TIMEOUT_SECONDS.into()),
        ]);
        let hooks = ("hooks", CstInputValue::Array(vec![hook]));
        groups.append(match matcher(event) {
            Some(tools) => object([("matcher", tools.into()), hooks]),
            None => object([hooks]),
        });
    }
    Ok(written(text, &root))
}

pub fn without_hooks(text: &str) -> Result<String> {
    let root = strict_tree(text)?;
    entries(&root).into_iter().for_each(|entry| remove(&root, entry));
    Ok(written(text, &root))
}

fn entries(root: &CstRootNode) -> Vec<Entry> {
    let objects = |list: Option<jsonc_parser::cst::CstArray>| -> Vec<CstObject> {
        list.iter().flat_map(|list| list.elements()).filter_map(|node: CstNode| node.as_object()).collect()
    };
    let mut found = Vec::new();
    for event in
        root.object_value().and_then(|settings| settings.object_value("hooks")).iter().flat_map(CstObject::properties)
    {
        for group in objects(event.array_value()) {
            for hook in objects(group.array_value("hooks")) {
                if let Some(program) = hook.to_serde_value().as_ref().and_then(our_program) {
                    found.push(Entry {
                        event: event.decoded_name().unwrap_or_default(),
                        program,
                        hook,
                        group: group.clone(),
                    });
                }
            }
        }
    }
    found
}

/// The other project of our name has hooks too, but theirs have further words after `hook`.
fn our_program(hook: &Value) -> Option<PathBuf> {
    let words = shlex::split(hook["command"].as_str()?)?;
    let [program, verb, rest @ ..] = &words[..] else { return None };
    let program = PathBuf::from(program);
    (is_our_program(&program) && verb == "hook" && rest.first().is_none_or(|flag| flag.starts_with("--")))
        .then_some(program)
}

/// With every container that it leaves empty.
fn remove(root: &CstRootNode, entry: Entry) {
    entry.hook.remove();
    if entry.group.array_value("hooks").is_some_and(|hooks| hooks.elements().is_empty()) {
        entry.group.remove();
    }
    let Some(all) = root.object_value().and_then(|settings| settings.get("hooks")) else { return };
    let Some(events) = all.object_value() else { return };
    if let Some(event) =
        events.get(&entry.event).filter(|event| event.array_value().is_some_and(|groups| groups.elements().is_empty()))
    {
        event.remove();
    }
    if events.properties().is_empty() {
        all.remove();
    }
}
