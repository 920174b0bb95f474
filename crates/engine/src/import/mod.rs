//! The formats that can be imported, and how to find and open their files. The engine drives the import.

pub(crate) mod own;
pub mod time;

use std::cmp::Reverse;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytesBuilder;
use serde_json::Value;
use walkdir::WalkDir;

use crate::lines::{Line, Lines};
use crate::{Error, Result, json};

/// The path that stands for standard input.
const STDIN: &str = "-";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Format {
    Own,
    Transcript,
}

impl Format {
    /// `None` for a line that settles nothing.
    pub(crate) fn of(line: &Line) -> Option<Self> {
        let record: Value = serde_json::from_str(&json::lenient_text(line.bytes.as_ref()?)).ok()?;
        let has =
            |key: &str| record.as_object().is_some_and(|fields| fields.keys().any(|own| own.eq_ignore_ascii_case(key)));
        if has("type") && ["sessionId", "leafUuid", "messageId", "message"].into_iter().any(has) {
            Some(Self::Transcript)
        } else {
            has("content").then_some(Self::Own)
        }
    }
}

/// The files that `paths` name. A folder stands for the `.jsonl` files below it, the newest first.
pub fn files_in(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        if path == Path::new(STDIN) || !path.metadata().map_err(Error::at(path))?.is_dir() {
            files.push(path.clone());
            continue;
        }
        let mut found = Vec::new();
        for entry in WalkDir::new(path).sort_by_file_name() {
            let entry = entry.map_err(|cause| Error::at(path)(cause.into()))?;
            if entry.path().extension().is_some_and(|ending| ending.eq_ignore_ascii_case("jsonl"))
                && entry.path().is_file()
            {
                found.push(entry.into_path());
            }
        }
        found.sort_by_cached_key(|file| Reverse(file.metadata().and_then(|metadata| metadata.modified()).ok()));
        files.extend(found);
    }
    Ok(files)
}

/// UTF-8, or UTF-16 with a byte order mark.
pub(crate) fn decoded(raw: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(raw)
}

pub(crate) fn open(path: &Path) -> Result<Lines<impl BufRead>> {
    let raw: Box<dyn Read> = match path == Path::new(STDIN) {
        true => Box::new(io::stdin()),
        false => Box::new(File::open(path).map_err(Error::at(path))?),
    };
    Ok(Lines::new(BufReader::new(decoded(raw)), 0))
}
