//! Reads `config.toml`.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use claude_mem_core::capture::redact::Redactor;
use claude_mem_core::settings::Settings;

use claude_mem_platform::files::FileError;
use claude_mem_platform::text::decoded;

use crate::error::{Cause, Failure};

pub const NAME: &str = "config.toml";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{path}: {problem}; mend the file, or use `claude-mem config unset KEY`")]
    Invalid { path: PathBuf, problem: String },
    #[error(transparent)]
    File(#[from] FileError),
}

impl Failure for Error {
    fn root_cause(&self) -> Cause<'_> {
        match self {
            Self::Invalid { .. } => Cause::Invalid,
            Self::File(error) => error.root_cause(),
        }
    }
}

/// A broken file is an error and not the defaults, which would record what the user's own patterns hide.
pub fn read(path: &Path) -> Result<Settings, Error> {
    parse(&text(path)?).map_err(|problem| Error::Invalid { path: path.to_owned(), problem })
}

/// Empty if there is no file.
pub fn text(path: &Path) -> Result<String, FileError> {
    let mut text = String::new();
    match std::fs::File::open(path).and_then(|file| decoded(file, None).read_to_string(&mut text)) {
        Err(cause) if cause.kind() != io::ErrorKind::NotFound => Err(FileError::at(path)(cause)),
        _ => Ok(text),
    }
}

pub fn parse(text: &str) -> Result<Settings, String> {
    let settings: Settings = toml_edit::de::from_str(text).map_err(|error| {
        let line =
            error.span().map_or(1, |span| text.bytes().take(span.start).filter(|byte| *byte == b'\n').count() + 1);
        format!("{} (line {line})", error.message().trim())
    })?;
    Redactor::new(&settings.redaction).map_err(|error| error.to_string())?;
    Ok(settings)
}
