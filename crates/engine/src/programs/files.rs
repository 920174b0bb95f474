//! The back end of Anthropic's memory tool. A file is one memory, whose `ref` is its path, so it is searched, exported
//! and erased like any other. No path ever reaches the file system, and a folder exists as long as it holds a file.

use std::collections::BTreeMap;

use claude_mem_core::id;
use claude_mem_core::memory::{Kind, Memory, Provenance, Scope, Status, StoredMemory};
use claude_mem_core::text::measure::clip;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Call, Error, Programs, Result};
use crate::changes::Actor;

const ROOT: &str = "/memories";
const MAX_PATH_BYTES: usize = 1024;
/// What an import takes for one memory.
const MAX_FILE_BYTES: usize = 1 << 20;
const MAX_FILES: usize = 1000;
const LISTED_DEPTH: usize = 2;
const LINES_AROUND_CHANGE: usize = 2;

/// Carries out a command of Anthropic's memory tool on the user's own files.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MemoryTool {
    /// The `input` of the model's `tool_use` block.
    pub input: serde_json::Value,
}

/// For the `tool_result` block.
#[derive(Serialize, JsonSchema)]
pub struct ToolResult {
    pub content: String,
    pub is_error: bool,
}

#[derive(Deserialize)]
#[serde(tag = "command", rename_all = "snake_case")]
enum Command {
    View { path: String, view_range: Option<(i64, i64)> },
    Create { path: String, file_text: String },
    StrReplace { path: String, old_str: String, new_str: Option<String> },
    Insert { path: String, insert_line: i64, insert_text: String },
    Delete { path: String },
    Rename { old_path: String, new_path: String },
}

macro_rules! refuse {
    ($($words:tt)*) => {
        return Err(Error::Refused(format!($($words)*)))
    };
}

impl Call for MemoryTool {
    const NAME: &'static str = "memory_tool";
    type Answer = ToolResult;

    fn run(self, programs: &Programs, scope: &Scope) -> Result<ToolResult> {
        let files = Files { programs, scope };
        let outcome = match serde_json::from_value(self.input) {
            Err(error) => Err(Error::Refused(format!("The command is not understood: {error}"))),
            Ok(command @ Command::View { .. }) => programs.store.read(|| files.run(command)),
            Ok(command) => programs.store.write(|| files.run(command)),
        };
        match outcome {
            Ok(content) => Ok(ToolResult { content, is_error: false }),
            Err(Error::Refused(content)) => Ok(ToolResult { content, is_error: true }),
            Err(other) => Err(other),
        }
    }
}

struct Files<'a> {
    programs: &'a Programs<'a>,
    scope: &'a Scope,
}

impl Files<'_> {
    fn run(&self, command: Command) -> Result<String> {
        match command {
            Command::View { path, view_range } => self.view(&checked(&path)?, view_range),
            Command::Create { path, file_text } => self.create(&checked(&path)?, file_text),
            Command::StrReplace { path, old_str, new_str } => {
                self.replace(&checked(&path)?, &old_str, &new_str.unwrap_or_default())
            }
            Command::Insert { path, insert_line, insert_text } => {
                self.insert(&checked(&path)?, insert_line, &insert_text)
            }
            Command::Delete { path } => self.delete(&checked(&path)?),
            Command::Rename { old_path, new_path } => self.rename(&checked(&old_path)?, &checked(&new_path)?),
        }
    }

    fn view(&self, path: &str, range: Option<(i64, i64)>) -> Result<String> {
        let files = if path == ROOT { self.at(path)? } else { self.existing(path)? };
        if let Some(file) = files.iter().find(|file| path_of(file) == path) {
            let count = file.memory.content.split('\n').count() as i64;
            let (first, last) =
                range.map_or((1, count), |(first, last)| (first.max(1), if last == -1 { count } else { last }));
            if first > count || last < first {
                refuse!("Invalid `view_range`. The file has the lines 1 to {count}.");
            }
            let lines = numbered(&file.memory.content, first as usize, last as usize);
            return Ok(format!("Here's the content of {path} with line numbers:\n{lines}"));
        }
        let mut sizes = BTreeMap::from([(path.to_owned(), 0)]);
        for file in &files {
            let (parts, mut entry) = (Vec::from_iter(path_of(file)[path.len() + 1..].split('/')), path.to_owned());
            *sizes.entry(entry.clone()).or_default() += file.memory.content.len();
            for (depth, part) in
                parts.iter().enumerate().take(LISTED_DEPTH).take_while(|(_, part)| !part.starts_with('.'))
            {
                entry = format!("{entry}/{part}");
                let mark = if depth + 1 < parts.len() { "/" } else { "" };
                *sizes.entry(format!("{entry}{mark}")).or_default() += file.memory.content.len();
            }
        }
        let rows: String = sizes.iter().map(|(entry, bytes)| format!("\n{}\t{entry}", size(*bytes))).collect();
        Ok(format!(
            "Here're the files and directories up to {LISTED_DEPTH} levels deep in {path}, excluding hidden items:{rows}"
        ))
    }

    fn create(&self, path: &str, text: String) -> Result<String> {
        let all = self.at(ROOT)?;
        check_free(&all, path)?;
        if all.len() >= MAX_FILES {
            refuse!("There are {MAX_FILES} files, which is the limit. Merge or delete some.");
        }
        let now = self.programs.clock.now();
        let id = id::derive(&[&now.to_string(), &fastrand::u64(..).to_string()]);
        self.save(self.scope.memory(id, Kind::Document, text, Provenance::MEMORY_FILE, now), path)?;
        Ok(format!("File created successfully at: {path}"))
    }

    fn replace(&self, path: &str, old: &str, new: &str) -> Result<String> {
        let file = self.file(path)?;
        let text = &file.memory.content;
        let line_at = |at: usize| text[..at].matches('\n').count() + 1;
        let places: Vec<usize> = text.match_indices(old).map(|(at, _)| at).take(20).collect();
        let line = match places[..] {
            [at] => line_at(at),
            [] => {
                refuse!("No replacement was performed, old_str `{}` did not appear verbatim in {path}.", clip(old, 200))
            }
            _ => {
                let lines = Vec::from_iter(places.iter().map(|at| line_at(*at).to_string())).join(", ");
                refuse!(
                    "No replacement was performed. Multiple occurrences of old_str in lines: {lines}. Make it unique."
                )
            }
        };
        let saved = self.rewrite(&file, text.replacen(old, new, 1), path)?;
        let lines = numbered(&saved, line.saturating_sub(LINES_AROUND_CHANGE).max(1), line + LINES_AROUND_CHANGE);
        Ok(format!("The memory file has been edited. These are the lines around the change:\n{lines}"))
    }

    fn insert(&self, path: &str, after: i64, text: &str) -> Result<String> {
        let file = self.file(path)?;
        let mut lines: Vec<&str> = file.memory.content.split_terminator('\n').collect();
        let Some(at) = usize::try_from(after).ok().filter(|at| *at <= lines.len()) else {
            refuse!("Invalid `insert_line` parameter: {after}. It should be within the range [0, {}].", lines.len())
        };
        lines.insert(at, text.trim_end_matches('\n'));
        self.rewrite(&file, lines.join("\n") + "\n", path)?;
        Ok(format!("The file {path} has been edited."))
    }

    fn delete(&self, path: &str) -> Result<String> {
        if path == ROOT {
            refuse!("Cannot delete the {ROOT} directory itself.");
        }
        self.programs.forget.erase(Actor::Model, || self.existing(path))?;
        Ok(format!("Successfully deleted {path}"))
    }

    fn rename(&self, old: &str, new: &str) -> Result<String> {
        if old == ROOT || is_below(new, old) {
            refuse!("Cannot move {old} into itself.");
        }
        let moved = self.existing(old)?;
        check_free(&self.at(ROOT)?, new)?;
        for file in &moved {
            self.rewrite(
                file,
                file.memory.content.clone(),
                &checked(&format!("{new}{}", &path_of(file)[old.len()..]))?,
            )?;
        }
        Ok(format!("Successfully renamed {old} to {new}"))
    }

    /// The file at `path`, or those below it.
    fn at(&self, path: &str) -> Result<Vec<StoredMemory>> {
        let store = self.programs.store;
        let mut files = store.memories().documents_below(&store.scope_filter(self.scope)?, path)?;
        files.retain(|file @ StoredMemory { memory, .. }| {
            Provenance::of(memory) == Provenance::MEMORY_FILE
                && memory.status != Status::Archived
                && (path_of(file) == path || is_below(path_of(file), path))
        });
        Ok(files)
    }

    fn existing(&self, path: &str) -> Result<Vec<StoredMemory>> {
        match self.at(path)? {
            files if files.is_empty() => refuse!("The path {path} does not exist. Please provide a valid path."),
            files => Ok(files),
        }
    }

    fn file(&self, path: &str) -> Result<StoredMemory> {
        match self.existing(path)?.into_iter().find(|file| path_of(file) == path) {
            Some(file) => Ok(file),
            None => refuse!("The path {path} is a directory, not a file."),
        }
    }

    /// Returns the text as it is stored. An edit of a note would also rebuild the word index, which a model's many small
    /// changes cannot wait for.
    fn rewrite(&self, file: &StoredMemory, content: String, path: &str) -> Result<String> {
        self.programs.changes.delete(file)?;
        let mut memory = file.memory.clone();
        (memory.content, memory.updated_at) = (content, self.programs.clock.now());
        self.save(memory, path)
    }

    fn save(&self, mut memory: Memory, path: &str) -> Result<String> {
        if memory.content.len() > MAX_FILE_BYTES {
            refuse!("A file can hold 1 MB. Split it.");
        }
        memory.reference = Some(path.to_owned());
        match self.programs.redactor.memory(memory).filter(|file| file.reference.as_deref() == Some(path)) {
            Some(file) => Ok(self.programs.changes.add(&file).map(|_| file.into_inner().content)?),
            None => refuse!("That holds a secret, which may not be stored. Leave it out."),
        }
    }
}

fn path_of(file: &StoredMemory) -> &str {
    file.memory.reference.as_deref().unwrap_or_default()
}

fn is_below(path: &str, folder: &str) -> bool {
    path.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/'))
}

/// The path without doubled slashes and single dots. What another back end could read as a way up is refused.
fn checked(path: &str) -> Result<String> {
    let parts: Vec<&str> = path.split('/').filter(|part| !["", "."].contains(part)).collect();
    let goes_up = |part: &&str| {
        part.to_lowercase()
            .replace("%2e", ".")
            .replace("%2f", "\\")
            .replace("%5c", "\\")
            .split('\\')
            .any(|step| step == "..")
    };
    if path.len() > MAX_PATH_BYTES || path.contains(char::is_control) || path.trim() != path {
        refuse!("A path has at most {MAX_PATH_BYTES} bytes, no control character, and no space at its ends.");
    } else if !path.starts_with('/') || parts.first() != Some(&&ROOT[1..]) || parts.iter().any(goes_up) {
        refuse!("The path {path} is not inside {ROOT}. Give one that starts with {ROOT} and has no \"..\".");
    }
    Ok(format!("/{}", parts.join("/")))
}

fn check_free(all: &[StoredMemory], path: &str) -> Result<()> {
    if path == ROOT || all.iter().map(path_of).any(|other| other == path || is_below(other, path)) {
        refuse!("The path {path} already exists.");
    } else if let Some(file) = all.iter().map(path_of).find(|other| is_below(path, other)) {
        refuse!("The path {file} is a file, not a directory.");
    }
    Ok(())
}

fn numbered(text: &str, first: usize, last: usize) -> String {
    let lines = (1..).zip(text.split('\n')).take(last).skip(first - 1);
    lines.map(|(number, line): (usize, _)| format!("{number:>6}\t{line}")).collect::<Vec<_>>().join("\n")
}

fn size(bytes: usize) -> String {
    if bytes < 1024 { format!("{bytes}B") } else { format!("{:.1}K", bytes as f64 / 1024.0) }
}
