//! Adds and removes our hooks, and the permissions for our tools, in the text of a settings file, keeping its layout.

use std::path::{Path, PathBuf};

use jsonc_parser::cst::{CstInputValue, CstNode, CstObject, CstRootNode};
use serde_json::Value;

use super::permissions;
use crate::claude_code::hooks::{EVENTS, matcher};
use crate::install::json::{object, strict_tree, written};
use crate::install::{Entries, Launch, Malformed, Part, is_our_program};

/// Above every deadline of our own. It also lifts Claude Code's 1.5 seconds for SessionEnd.
const TIMEOUT_SECONDS: u32 = 10;

/// The first release's, which `setup` brings up to date. Any other is the user's choice.
const FIRST_MATCHER: &str = "Read|Edit|MultiEdit|Write|NotebookEdit|Bash|PowerShell";

/// One hook of ours, with what contains it.
struct Entry {
    event: String,
    program: PathBuf,
    hook: CstObject,
    group: CstObject,
}

pub struct HookEntries;

impl Entries for HookEntries {
    fn part(&self) -> Part {
        Part::Hooks
    }

    fn are_in(&self, text: &str) -> Result<bool, Malformed> {
        Ok(!wired(text)?.is_empty())
    }

    fn added_to(&self, text: &str, launch: &Launch) -> Result<String, Malformed> {
        with_hooks(text, &launch.program)
    }

    fn removed_from(&self, text: &str) -> Result<String, Malformed> {
        let root = strict_tree(text)?;
        entries(&root).into_iter().for_each(|entry| remove(&root, entry));
        permissions::remove(&root);
        Ok(written(text, &root))
    }
}

/// Each event that has a hook of ours, with the program that it runs.
pub fn wired(text: &str) -> Result<Vec<(String, PathBuf)>, Malformed> {
    let root = strict_tree(text)?;
    Ok(entries(&root).into_iter().map(|entry| (entry.event, entry.program)).collect())
}

/// A shell command, because older versions ignore `args`, and would run the program without its verb.
fn with_hooks(text: &str, program: &str) -> Result<String, Malformed> {
    let path = program.replace(std::path::MAIN_SEPARATOR, "/");
    // Quoting fails only for a NUL, which no path holds.
    let command = shlex::try_join([path.as_str(), "hook"]).unwrap_or_default();
    let root = strict_tree(text)?;
    let mut present = Vec::new();
    for entry in entries(&root) {
        let has_old_matcher = entry.group.to_serde_value().is_some_and(|group| group["matcher"] == FIRST_MATCHER);
        if entry.program == Path::new(&path) && !has_old_matcher && !present.contains(&entry.event) {
            present.push(entry.event);
        } else {
            remove(&root, entry);
        }
    }
    let hooks = root
        .object_value_or_set()
        .object_value_or_create("hooks")
        .ok_or_else(|| Malformed::WrongType("hooks".into(), "an object"))?;
    for event in EVENTS.into_iter().filter(|event| !present.iter().any(|present| present == event)) {
        let groups = hooks
            .array_value_or_create(event)
            .ok_or_else(|| Malformed::WrongType(format!("hooks.{event}"), "a list"))?;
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
    permissions::add(&root)?;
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
