//! Reads a transcript of JSON Lines from where the last hook stopped. A position is a byte offset.

use std::fs::File;
use std::io::{self, BufReader, Seek, SeekFrom};
use std::path::Path;

use claude_mem_core::conversation::{Cursor, Position};
use claude_mem_platform::files::FileError;
use claude_mem_platform::json;
use claude_mem_platform::lines::{self, Line, Lines};
use serde_json::Value;

use crate::transcript::{Entry, Result, Transcript};
use crate::turns::{Said, Turns};

/// How one agent writes its lines.
#[derive(Clone, Copy)]
pub struct Dialect {
    pub agent: &'static str,
    /// Whether a file that starts with this record is of the agent's.
    pub is_first_record: fn(&Value) -> bool,
    /// It is also given the file's path.
    pub(crate) read: fn(&Value, &Path) -> Vec<Said>,
}

pub struct Parser {
    dialect: Dialect,
    path: Box<Path>,
    turns: Turns,
    /// A program started the conversation, as for a subagent.
    is_automated: bool,
}

impl Parser {
    pub fn new(dialect: Dialect, path: &Path) -> Self {
        Self { dialect, path: path.into(), turns: Turns::of_agent(dialect.agent), is_automated: false }
    }

    /// An error says why the line cannot be read. It may have been a prompt, so what follows it joins no earlier one.
    pub fn read(&mut self, line: &Line) -> (Vec<Entry>, Option<String>) {
        let parse = |bytes: &Vec<u8>| {
            serde_json::from_str::<Value>(&json::lenient_text(bytes)).map_err(|error| json::describe(&error))
        };
        let record = match line.bytes.as_ref().ok_or_else(lines::too_long).and_then(parse) {
            Ok(record) => record,
            Err(problem) => return (Vec::from_iter(self.finish()), Some(problem)),
        };
        let (said, position) = ((self.dialect.read)(&record, &self.path), Position::from_raw(line.offset));
        self.is_automated |= said.iter().any(|said| matches!(said, Said::Foreign));
        let at = record["timestamp"].as_str().and_then(|time| time.parse().ok());
        (
            said.into_iter()
                .filter(|_| !self.is_automated)
                .filter_map(|said| self.turns.add(said, position, at))
                .collect(),
            None,
        )
    }

    pub fn finish(&mut self) -> Option<Entry> {
        self.turns.finish()
    }
}

pub(crate) fn end(path: &Path) -> Position {
    Position::from_raw(path.metadata().map_or(0, |metadata| metadata.len()))
}

pub(crate) fn read(dialect: Dialect, path: &Path, cursor: Cursor) -> Result<Option<Transcript>> {
    let open = |start| entries(dialect, path, start).map_err(FileError::at(path));
    if !path.exists() {
        return Ok(None);
    }
    let first_turn = |entry| if let Ok(Entry::Turn(turn)) = entry { Some(turn.key) } else { None };
    let was_rewritten =
        cursor.last_turn.is_some() && open(cursor.last_turn_start)?.find_map(first_turn) != cursor.last_turn;
    let start = if was_rewritten { Position::START } else { cursor.last_turn_start };
    Ok(Some(Transcript { was_rewritten, entries: Box::new(open(start)?) }))
}

fn entries(dialect: Dialect, path: &Path, start: Position) -> io::Result<impl Iterator<Item = Result<Entry>> + use<>> {
    let (mut parser, mut file) = (Parser::new(dialect, path), BufReader::new(File::open(path)?));
    if start > Position::START {
        // The first line says where the conversation takes place.
        Lines::new(&mut file, 0).next().transpose()?.map(|header| parser.read(&header));
        parser.finish();
    }
    file.seek(SeekFrom::Start(start.into_raw()))?;
    let mut lines = Some(Lines::new(file, start.into_raw()));
    let next = move || {
        let entries = match lines.as_mut()?.next() {
            Some(Ok(line)) => parser.read(&line).0,
            Some(Err(cause)) => return Some(vec![Err(FileError::at(&parser.path)(cause).into())]),
            None => parser.finish().into_iter().chain([Entry::End(Position::from_raw(lines.take()?.offset))]).collect(),
        };
        Some(entries.into_iter().map(Ok).collect())
    };
    Ok(std::iter::from_fn(next).flatten())
}
