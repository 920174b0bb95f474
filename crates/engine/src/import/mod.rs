//! Tells the formats that can be imported apart, and reads each into [`Item`]s. `driver.rs` stores them.

mod database;
mod driver;
mod error;
mod fields;
mod files;
mod formats;
mod front_matter;
mod input;
mod item;
mod json_file;
mod records;
mod store_item;
mod text_file;
pub mod time;

use std::fmt;
use std::io::Read;
use std::path::PathBuf;

use claude_mem_core::capture::redact::Redactor;
use claude_mem_core::memory::Scope;
use claude_mem_core::settings::Settings;
use claude_mem_platform::lines::Lines;
use claude_mem_platform::text::decoded;
use claude_mem_store::Store;
pub use encoding_rs::Encoding;
use jiff::ZonedDateTime;
use strum::{EnumString, VariantNames};

use crate::capture::Capture;
use crate::changes::Changes;
use crate::clock::Clock;
use crate::notes::Notes;
use crate::projects::Projects;
use database::Database;
pub use driver::{ImportEvent, ImportOptions, ImportReport};
pub use error::{Error, Result};
pub(crate) use fields::Fields;
pub(crate) use files::is_text;
pub use files::{Files, Found, files_in};
pub(crate) use formats::thedotmack::PROMPT_SOURCE;
use formats::{engram, home_made, memory_service, opencode, thedotmack};
pub use input::Input;
pub use item::{Document, Foreign, Item, Owner, Project};

const ZIP_MAGIC: &[u8] = b"PK\x03\x04";
const LINES_TO_TELL_JSON: usize = 100;

#[derive(Debug, Clone, Copy, PartialEq, Eq, EnumString, VariantNames)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub enum Format {
    Jsonl,
    Transcript,
    /// `claude_memory.json`.
    Json,
    /// The home-made table `memories`.
    Sqlite,
    /// CONTEXT.md or CLAUDE.md.
    Markdown,
    AutoMemory,
    Thedotmack,
    ClaudeAi,
    #[strum(serialize = "mem0")]
    Mem0,
    McpMemory,
    McpMemoryService,
    Engram,
    Chatgpt,
    Specstory,
    Document,
}

#[derive(Clone, Copy)]
pub struct Import<'a> {
    pub(crate) store: &'a Store,
    pub(crate) settings: &'a Settings,
    pub(crate) redactor: &'a Redactor,
    pub(crate) clock: &'a dyn Clock,
    pub(crate) changes: Changes<'a>,
    pub(crate) projects: Projects<'a>,
    pub(crate) notes: Notes<'a>,
    pub(crate) capture: Capture<'a>,
}

/// Where in its file an item stands.
#[derive(Debug, Clone, Copy)]
pub enum Position {
    Whole,
    Line(usize),
    Record(usize),
}

/// As it follows a file's name.
impl fmt::Display for Position {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Whole => Ok(()),
            Self::Line(number) => write!(formatter, ":{number}"),
            Self::Record(number) => write!(formatter, ", record {number}"),
        }
    }
}

pub type Sink<'a> = dyn FnMut(Position, Item) -> Result<()> + 'a;

#[derive(Clone)]
pub struct Reading {
    /// In place of the guess.
    pub format: Option<Format>,
    pub scope: Scope,
    pub now: ZonedDateTime,
    /// As [`Found`] has it.
    pub depth: usize,
    /// Its CLAUDE.md is for every project.
    pub claude_folder: Option<PathBuf>,
}

/// False if the input is of no known format.
pub fn read(input: &Input, reading: &Reading, sink: &mut Sink) -> Result<bool> {
    let raw = input.head()?;
    if raw.starts_with(database::MAGIC) || raw.starts_with(ZIP_MAGIC) {
        return match input.is_file() {
            true if raw.starts_with(ZIP_MAGIC) => read_archive(input, reading, sink),
            true => read_database(&Database::open(&input.path)?, reading, sink),
            false => Err(Error::Unreadable("a database or an archive cannot be streamed; give its path".into())),
        };
    }
    let mut head = Vec::new();
    decoded(&raw[..], input.encoding).read_to_end(&mut head).map_err(Error::at(&input.path))?;
    let ending = files::ending(&input.path);
    let is_json = match reading.format {
        Some(Format::Markdown | Format::AutoMemory | Format::Specstory | Format::Document) => false,
        Some(Format::Sqlite) => return Err(Error::Unreadable("not a SQLite database; leave out --format".into())),
        Some(Format::Mem0) | None if matches!(&*ending, "md" | "markdown" | "mdx") => false,
        Some(_) => true,
        None => matches!(&*ending, "json" | "jsonl" | "ndjson") || holds_records(&head),
    };
    match is_json {
        true => json_file::read(input, records::is_document(&head), reading, sink),
        false => text_file::read(input, reading, sink),
    }
}

/// For a file whose name does not say that it is JSON.
fn holds_records(head: &[u8]) -> bool {
    let opening: Vec<u8> = head.iter().copied().filter(|byte| !byte.is_ascii_whitespace()).take(3).collect();
    let lines: Vec<_> = Lines::new(head, 0).take(LINES_TO_TELL_JSON).flatten().collect();
    let records =
        lines.iter().filter(|line| Fields::parse(line).is_ok_and(|record| json_file::format_of("", &record).is_some()));
    opening.starts_with(b"{\"") || opening == b"[{\"" || opening == b"[]" || 2 * records.count() >= lines.len().max(1)
}

fn read_database(database: &Database, reading: &Reading, sink: &mut Sink) -> Result<bool> {
    let own = database.columns(home_made::TABLE)?;
    let has = |name: &str| own.iter().any(|column| column.name == name);
    let observations =
        if reading.format == Some(Format::Sqlite) { Vec::new() } else { database.columns(thedotmack::TABLE)? };
    let is_observed = |name: &str| observations.iter().any(|column| column.name == name);
    if has("shelf") {
        Err(Error::Unreadable("this is a store of claude-mem; `claude-mem backup --restore` brings it back".into()))
    } else if !observations.is_empty()
        && !is_observed("content")
        && (is_observed("narrative") || is_observed("text") || !database.columns("user_prompts")?.is_empty())
    {
        thedotmack::read_tables(database, sink).map(|()| true)
    } else if is_observed("content") && is_observed("title") {
        engram::read_tables(database, sink).map(|()| true)
    } else if opencode::is_one(database)? {
        opencode::read_tables(database, sink).map(|()| true)
    } else if has(memory_service::MARK) && has("content") {
        memory_service::read_table(database, sink).map(|()| true)
    } else if has("content") {
        home_made::read_table(database, reading, sink).map(|()| true)
    } else {
        Ok(false)
    }
}

/// Exports hold other JSON too, such as the account's details.
fn read_archive(archive: &Input, reading: &Reading, sink: &mut Sink) -> Result<bool> {
    let mut has_known_entry = false;
    for entry in archive.entries()? {
        if matches!(&*files::ending(&entry.path), "json" | "jsonl") && !entry.name().starts_with('.') {
            let is_known =
                json_file::read(&entry, records::is_document(&entry.head()?), reading, sink).map_err(|error| {
                    match error {
                        Error::Unreadable(problem) => Error::Unreadable(format!("{}: {problem}", entry.name())),
                        other => other,
                    }
                })?;
            has_known_entry |= is_known;
            if !is_known {
                sink(Position::Whole, Item::LeftOut("of an archive's other files"))?;
            }
        }
    }
    Ok(has_known_entry)
}
