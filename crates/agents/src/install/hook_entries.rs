//! Adds and removes our hooks in the text of an agent's settings, keeping its layout.

use std::path::{Path, PathBuf};

use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstRootNode};
use serde_json::Value;

use super::json::{object, strict_tree, tree, written};
use super::{ConfigFile, Entries, Launch, Malformed, Part, Result, Wiring, is_our_program};

/// The first release's, which `setup` brings up to date. Any other is the user's choice.
const FIRST_MATCHER: &str = "Read|Edit|MultiEdit|Write|NotebookEdit|Bash|PowerShell";

/// How one agent lists its hooks. Most follow Claude Code.
pub struct HookEntries {
    /// For `--agent`.
    pub agent: Option<&'static str>,
    pub events: &'static [&'static str],
    /// The tools for which an event's hook is called, if not all.
    pub matcher: fn(&str) -> Option<&'static str>,
    /// In the agent's unit. It is above every deadline of our own.
    pub timeout: fn(&str) -> u32,
    pub allows_comments: bool,
    /// Its hooks stand in no groups, and its file has a version.
    pub is_flat: bool,
}

/// One hook of ours, with what contains it.
pub struct Wired {
    pub event: String,
    pub program: PathBuf,
    /// The indexes of its group, and of it there.
    pub place: (usize, usize),
    hook: CstObject,
    group: Option<CstObject>,
}

impl Entries for HookEntries {
    fn part(&self) -> Part {
        Part::Hooks
    }

    fn are_in(&self, text: &str) -> Result<bool, Malformed> {
        Ok(!self.wired(text)?.is_empty())
    }

    fn added_to(&self, text: &str, launch: &Launch) -> Result<String, Malformed> {
        let (path, root, mut present) =
            (launch.program.replace(std::path::MAIN_SEPARATOR, "/"), self.tree(text)?, Vec::new());
        let words = [vec![path.clone()], launch.hook_arguments(self.agent)].concat();
        for entry in entries(&root) {
            let has_old_matcher =
                entry.group.iter().filter_map(CstObject::to_serde_value).any(|group| group["matcher"] == FIRST_MATCHER);
            // Only in Claude Code's hooks are any flags the user's own.
            let has_old_flags = self.agent.is_some()
                && entry.hook.to_serde_value().as_ref().and_then(words_of).as_ref() != Some(&words);
            // An earlier release quoted it for `sh`, which PowerShell cannot read.
            let is_misquoted = cfg!(windows)
                && entry
                    .hook
                    .to_serde_value()
                    .is_some_and(|hook| hook["command"].as_str().is_some_and(|line| line.starts_with(['\'', '"'])));
            if entry.program == Path::new(&path)
                && !is_misquoted
                && !has_old_matcher
                && !has_old_flags
                && !present.contains(&entry.event)
            {
                present.push(entry.event);
            } else {
                remove(&root, entry);
            }
        }
        let settings = root.object_value_or_set();
        if self.is_flat && settings.get("version").is_none() {
            settings.append("version", 1.into());
        }
        let hooks = settings
            .object_value_or_create("hooks")
            .ok_or_else(|| Malformed::WrongType("hooks".into(), "an object"))?;
        for event in self.events.iter().filter(|event| !present.iter().any(|present| present == *event)) {
            let groups = hooks
                .array_value_or_create(event)
                .ok_or_else(|| Malformed::WrongType(format!("hooks.{event}"), "a list"))?;
            groups.append(self.group(event, &words));
        }
        Ok(written(text, &root))
    }

    fn removed_from(&self, text: &str) -> Result<String, Malformed> {
        let root = self.tree(text)?;
        entries(&root).into_iter().for_each(|entry| remove(&root, entry));
        Ok(written(text, &root))
    }
}

impl HookEntries {
    pub const fn of(agent: &'static str, events: &'static [&'static str]) -> Self {
        Self { agent: Some(agent), events, matcher: |_| None, timeout: |_| 10, allows_comments: false, is_flat: false }
    }

    pub fn wired(&self, text: &str) -> Result<Vec<Wired>, Malformed> {
        Ok(entries(&self.tree(text)?))
    }

    /// `step` is one that the user has yet to take before the agent runs them.
    pub fn check(&self, file: &ConfigFile, step: Option<&str>) -> Result<Wiring> {
        let (wired, path) = (file.checked(self.wired(file.text()))?, file.path.display());
        let setup =
            format!("`claude-mem setup{}`", self.agent.map(|name| format!(" --client {name}")).unwrap_or_default());
        Ok(if wired.is_empty() {
            Wiring::Incomplete(format!("none of ours is in {path}; {setup} wires it up"))
        } else if let Some(event) = self.events.iter().find(|event| !wired.iter().any(|hook| hook.event == **event)) {
            Wiring::Broken(format!("{path} has no {event} hook of ours; run {setup}"))
        } else if let Some(hook) = wired.iter().find(|hook| which::which(&hook.program).is_err()) {
            Wiring::Broken(format!("they run {}, which is gone; run {setup}", hook.program.display()))
        } else {
            step.map_or_else(
                || Wiring::Working(format!("all are in {path}")),
                |step| Wiring::Incomplete(step.to_owned()),
            )
        })
    }

    fn tree(&self, text: &str) -> Result<CstRootNode, Malformed> {
        if self.allows_comments { tree(text) } else { strict_tree(text) }
    }

    /// Where it can be, it is a shell command, because older versions of Claude Code ignore `args`, and would run the
    /// program without its verb. On Windows, Claude Code may have either of two shells, and the others have PowerShell.
    fn call(&self, words: &[String], is_windows: bool) -> Vec<(&'static str, CstInputValue)> {
        let is_plain = |word: &String| word.chars().all(|letter| letter.is_alphanumeric() || "/:._-".contains(letter));
        match (is_windows, words.iter().all(is_plain), self.agent) {
            (false, ..) => vec![("command", super::for_sh(words).into())],
            (true, true, _) => vec![("command", words.join(" ").into())],
            (true, false, None) => vec![("command", words[0].clone().into()), ("args", words[1..].to_vec().into())],
            (true, false, Some(_)) => vec![("command", super::for_powershell(words).into())],
        }
    }

    fn group(&self, event: &str, words: &[String]) -> CstInputValue {
        let kind = (!self.is_flat).then(|| ("type", "command".into()));
        let timeout = ("timeout", (self.timeout)(event).into());
        let hook = object(kind.into_iter().chain(self.call(words, cfg!(windows))).chain([timeout]));
        if self.is_flat {
            return hook;
        }
        object(
            (self.matcher)(event)
                .map(|tools| ("matcher", tools.into()))
                .into_iter()
                .chain([("hooks", CstInputValue::Array(vec![hook]))]),
        )
    }
}

fn entries(root: &CstRootNode) -> Vec<Wired> {
    let objects = |list: Option<CstArray>| -> Vec<CstObject> {
        list.iter().flat_map(CstArray::elements).filter_map(|node: CstNode| node.as_object()).collect()
    };
    let mut found = Vec::new();
    for event in
        root.object_value().and_then(|settings| settings.object_value("hooks")).iter().flat_map(CstObject::properties)
    {
        for (at, item) in objects(event.array_value()).into_iter().enumerate() {
            let group = Some(item.clone()).filter(|item| item.get("hooks").is_some());
            let hooks = if group.is_some() { objects(item.array_value("hooks")) } else { vec![item] };
            for (inner, hook) in hooks.into_iter().enumerate() {
                if let Some(program) = hook.to_serde_value().as_ref().and_then(our_program) {
                    let event = event.decoded_name().unwrap_or_default();
                    found.push(Wired { event, program, place: (at, inner), hook, group: group.clone() });
                }
            }
        }
    }
    found
}

fn words_of(hook: &Value) -> Option<Vec<String>> {
    let command = hook["command"].as_str()?;
    match (hook["args"].as_array(), command.strip_prefix("& ")) {
        (Some(args), _) => [Some(command)]
            .into_iter()
            .chain(args.iter().map(Value::as_str))
            .map(|word| word.map(str::to_owned))
            .collect(),
        // PowerShell doubles a quote inside quotes.
        (None, Some(call)) => shlex::split(&call.replace("''", r"'\''")),
        (None, None) => shlex::split(command),
    }
}

/// The other project of our name has hooks too, but theirs have further words after `hook`.
fn our_program(hook: &Value) -> Option<PathBuf> {
    let [program, verb, rest @ ..] = &words_of(hook)?[..] else { return None };
    let program = PathBuf::from(program);
    (is_our_program(&program) && verb == "hook" && rest.first().is_none_or(|flag| flag.starts_with("--")))
        .then_some(program)
}

/// With every container that it leaves empty.
fn remove(root: &CstRootNode, entry: Wired) {
    entry.hook.remove();
    if let Some(group) =
        entry.group.filter(|group| group.array_value("hooks").is_some_and(|hooks| hooks.elements().is_empty()))
    {
        group.remove();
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

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn on_windows_a_path_is_written_as_the_agents_shell_reads_it() {
        let gemini = HookEntries::of("gemini", &[]);
        let claude_code = HookEntries { agent: None, ..gemini };
        let (chinese, spaced) = ("C:/Users/小明/claude-mem.exe", "C:/Users/O'Neil $x/claude-mem.exe");
        for (entries, program, expected) in [
            (&gemini, chinese, json!({"command": "C:/Users/小明/claude-mem.exe hook"})),
            (&gemini, spaced, json!({"command": "& 'C:/Users/O''Neil $x/claude-mem.exe' 'hook'"})),
            (&claude_code, spaced, json!({"command": spaced, "args": ["hook"]})),
        ] {
            let root = tree("{}").unwrap();
            root.set_value(object(entries.call(&[program.into(), "hook".into()], true)));
            assert_eq!(root.to_serde_value().as_ref(), Some(&expected));
            assert_eq!(our_program(&expected), Some(program.into()));
        }
    }
}
