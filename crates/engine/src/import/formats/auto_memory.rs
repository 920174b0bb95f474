//! The files that Claude Code writes for itself in `projects/<project>/memory/`.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Component, Path, PathBuf};

use claude_mem_agents::claude_code::install::AUTO_MEMORY_FOLDER as FOLDER;
use claude_mem_core::memory::{Kind, Provenance, Status};
use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::bullets;
use crate::import::{Document, Fields, Foreign, Item, Owner, Project, front_matter};
use claude_mem_platform::files::paths_in;

const INDEX: &str = "MEMORY.md";
const SOURCE: Provenance = Provenance::Model("auto-memory");
/// A longer file is a document.
const MAX_NOTE_CHARACTERS: usize = 2000;
const LINES_TO_FIND_FOLDER: usize = 50;

pub fn is_one(path: &Path, text: &str) -> bool {
    let folder = path.parent().filter(|folder| folder.ends_with(FOLDER));
    let is_typed = |fields: Fields| {
        fields.has("name")
            && (fields.text("node_type") == "memory"
                || ["user", "feedback", "project", "reference"].contains(&fields.text("type")))
    };
    path.ends_with(INDEX)
        || folder.is_some_and(|folder| folder.join(INDEX).exists() || project_folder(path).is_some())
        || front_matter::split(text).0.is_some_and(is_typed)
}

pub fn items(path: &Path, document: Document) -> Vec<Item> {
    let owner = Owner { project: project_folder(path).map_or(Project::Unnamed, project), user: None };
    let note = |kind, text: &str, at: Option<Timestamp>| {
        let mut note = Foreign { owner: owner.clone(), ..Foreign::new(kind, text.to_owned(), SOURCE).at(at) };
        // A habit would stand in every brief, so the user must accept it first.
        if kind == Kind::Preference {
            note.memory.status = Status::Proposed;
        }
        note
    };
    if path.ends_with(INDEX) {
        let (notes, rest) = bullets::parse(&document.text);
        let of_bullet = |bullet: &bullets::Bullet| match bullet.text.starts_with('[') && bullet.text.contains(".md)") {
            true => Item::LeftOut("in the index of an auto memory"),
            false => note(Kind::Fact, &bullet.text, document.at).into(),
        };
        let notes: Vec<Item> = notes.iter().map(of_bullet).collect();
        return notes.into_iter().chain([Item::Document(owner, Document { text: rest, ..document })]).collect();
    }
    let (fields, body) = front_matter::split(&document.text);
    let fields = fields.unwrap_or_else(|| Fields::from_iter([]));
    let at = fields.time("modified", &TimeZone::system()).ok().flatten().or(document.at);
    let kind = if matches!(fields.text("type"), "user" | "feedback") { Kind::Preference } else { Kind::Fact };
    let is_long = body.chars().nth(MAX_NOTE_CHARACTERS).is_some();
    let (description, short_body) = (fields.text("description"), if is_long { "" } else { body.trim() });
    let text =
        if short_body.contains(description) { short_body.to_owned() } else { format!("{description}\n{short_body}") };
    // Claude Code rewrites these files.
    let series = Some(document.key.clone());
    let note =
        Some(text.trim()).filter(|text| !text.is_empty()).map(|text| Foreign { series, ..note(kind, text, at) }.into());
    let rest = if is_long { body.to_owned() } else { String::new() };
    note.into_iter().chain([Item::Document(owner, Document { text: rest, at, ..document })]).collect()
}

fn project_folder(file: &Path) -> Option<&Path> {
    let memory = file.parent().filter(|folder| folder.ends_with(FOLDER))?;
    memory.parent().filter(|project| project.parent().is_some_and(|all| all.ends_with("projects")))
}

/// The folder's name is the project's path with every sign turned to a dash. A transcript has the path itself.
fn project(folder: &Path) -> Project {
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    let named_in = |transcript: PathBuf| {
        let lines = BufReader::new(File::open(transcript).ok()?).lines().map_while(Result::ok);
        lines
            .take(LINES_TO_FIND_FOLDER)
            .find_map(|line| Some(serde_json::from_str::<serde_json::Value>(&line).ok()?["cwd"].as_str()?.to_owned()))
    };
    let mut transcripts = paths_in(folder).filter(|path| path.extension().is_some_and(|ending| ending == "jsonl"));
    let root: PathBuf = folder.components().take_while(|part| !matches!(part, Component::Normal(_))).collect();
    let found =
        transcripts.find_map(named_in).or_else(|| Some(path_called(&name, root)?.to_string_lossy().into_owned()));
    found.map_or_else(|| Project::Named(name.into_owned()), Project::Folder)
}

fn path_called(name: &str, below: PathBuf) -> Option<PathBuf> {
    let dashed = |unit: u16| char::from_u32(unit.into()).filter(char::is_ascii_alphanumeric).unwrap_or('-');
    let own: String = below.to_string_lossy().encode_utf16().map(dashed).collect();
    match name.strip_prefix(&own)? {
        "" => Some(below),
        _ => paths_in(&below).filter(|path| path.is_dir()).find_map(|inner| path_called(name, inner)),
    }
}
