//! Reads a transcript from where the last hook stopped. It is a file of JSON Lines, and a position is a byte offset.

mod parser;
mod records;
mod rewinds;
mod tools;

use std::fs::File;
use std::io::{self, BufReader, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use claude_mem_core::conversation::{Cursor, Position};
use claude_mem_platform::files::FileError;
use claude_mem_platform::lines::Lines;

use crate::transcript::{Entry, Error, Result, Transcript};
pub use parser::Parser;

pub(super) fn read(path: &Path, cursor: Cursor, final_answer: Option<&str>) -> Result<Option<Transcript>> {
    let mut entries = match Entries::open(path, cursor.last_turn_start, final_answer) {
        // There is none before the first answer, or if the user told Claude Code to keep none.
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(None),
        opened => opened.map_err(FileError::at(path))?,
    };
    let mut was_rewritten = false;
    if cursor.last_turn.is_some() {
        // The prompt that should stand here opens a turn, and completes no entry.
        entries.read_line()?;
        was_rewritten = entries.parser.open_turn() != cursor.last_turn;
    }
    if was_rewritten {
        entries = Entries::open(path, Position::START, final_answer).map_err(FileError::at(path))?;
    }
    Ok(Some(Transcript { was_rewritten, entries: Box::new(entries) }))
}

struct Entries {
    path: PathBuf,
    start: Position,
    lines: Lines<BufReader<File>>,
    parser: Parser,
    final_answer: Option<String>,
    has_readable_line: bool,
    first_problem: Option<String>,
    /// What is left to yield, once the file has no more lines.
    tail: Option<std::vec::IntoIter<Entry>>,
}

impl Entries {
    fn open(path: &Path, start: Position, final_answer: Option<&str>) -> io::Result<Self> {
        let mut file = File::open(path)?;
        file.seek(SeekFrom::Start(start.into_raw()))?;
        Ok(Self {
            path: path.to_owned(),
            start,
            lines: Lines::new(BufReader::new(file), start.into_raw()),
            parser: Parser::default(),
            final_answer: final_answer.map(str::to_owned),
            has_readable_line: false,
            first_problem: None,
            tail: None,
        })
    }

    /// Returns the entry that the line completes.
    fn read_line(&mut self) -> Result<Option<Entry>> {
        let Some(line) = self.lines.next().transpose().map_err(FileError::at(&self.path))? else {
            return self.finish().map(|()| None);
        };
        match self.parser.read(&line) {
            Ok(entry) => {
                self.has_readable_line = true;
                if self.parser.rewinds.take_lost_parent() && self.start > Position::START {
                    self.find_undone(line.offset).map_err(FileError::at(&self.path))?;
                }
                return Ok(entry);
            }
            Err(problem) if line.is_complete() => drop(self.first_problem.get_or_insert(problem)),
            // A line that is still being written is read again next time.
            Err(_) => {}
        }
        Ok(None)
    }

    /// The prompt at `offset` hangs from a record before the cursor, so only the whole file tells what it undoes.
    fn find_undone(&mut self, offset: u64) -> io::Result<()> {
        let mut parser = Parser::default();
        for line in Lines::new(BufReader::new(File::open(&self.path)?), 0) {
            let line = line?;
            if parser.read(&line).is_ok() && line.offset == offset {
                break;
            }
        }
        if let Some((own, found)) = self.parser.undone_by_open_turn().zip(parser.undone_by_open_turn()) {
            *own = std::mem::take(found);
        }
        Ok(())
    }

    fn finish(&mut self) -> Result<()> {
        let last_turn = std::mem::take(&mut self.parser).finish(self.final_answer.as_deref());
        let end = Entry::End(Position::from_raw(self.lines.offset));
        self.tail = Some(Vec::from_iter(last_turn.into_iter().chain([end])).into_iter());
        match self.first_problem.take().filter(|_| !self.has_readable_line) {
            Some(problem) => Err(Error::Unreadable { path: self.path.clone(), problem }),
            None => Ok(()),
        }
    }
}

impl Iterator for Entries {
    type Item = Result<Entry>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            if let Some(tail) = &mut self.tail {
                return tail.next().map(Ok);
            } else if let Some(entry) = self.read_line().transpose() {
                return Some(entry);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn prompt(text: &str) -> String {
        format!("{}\n", json!({"type": "user", "uuid": text, "message": {"content": text}}))
    }

    /// Whether it was rewritten, the questions, and the cursor after them.
    fn read_text(text: &str, mut cursor: Cursor) -> Result<(bool, Vec<String>, Cursor)> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();
        let (transcript, mut questions) = (read(file.path(), cursor, None)?.unwrap(), Vec::new());
        for entry in transcript.entries {
            if let Entry::Turn(turn) = entry? {
                (cursor.last_turn_start, cursor.last_turn) = (turn.position, Some(turn.key));
                questions.push(turn.question);
            }
        }
        Ok((transcript.was_rewritten, questions, cursor))
    }

    #[test]
    fn reading_goes_on_from_the_last_turn_unless_the_file_was_rewritten() {
        let text = prompt("a") + &prompt("b");
        let (_, _, cursor) = read_text(&text, Cursor::default()).unwrap();
        for (text, was_rewritten, questions) in [
            (text + &prompt("c"), false, vec!["b", "c"]),
            (prompt("x") + &prompt("y"), true, vec!["x", "y"]),
            (prompt("a"), true, vec!["a"]),
        ] {
            let read = read_text(&text, cursor).unwrap();
            assert_eq!(read.0, was_rewritten);
            assert_eq!(read.1, questions);
        }
    }

    #[test]
    fn only_a_file_with_no_readable_line_is_an_error() {
        assert!(matches!(read_text("not JSON\n", Cursor::default()), Err(Error::Unreadable { .. })));
        assert!(read_text("{\"type\": \"us", Cursor::default()).unwrap().1.is_empty());
        assert_eq!(read_text(&format!("not JSON\n{}", prompt("a")), Cursor::default()).unwrap().1, ["a"]);
    }
}
