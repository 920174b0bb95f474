//! Reads `config.toml`.

use std::io::{self, Read};
use std::path::Path;

use claude_mem_core::capture::redact::Redactor;
use claude_mem_core::settings::Settings;

use crate::{Error, Result, import};

pub const NAME: &str = "config.toml";

/// A broken file is an error and not the defaults, which would record what the user's own patterns hide.
pub fn read(path: &Path) -> Result<Settings> {
    let invalid = |problem| {
        Error::Invalid(format!("{}: {problem}; mend the file, or use `claude-mem config unset KEY`", path.display()))
    };
    parse(&text(path)?).map_err(invalid)
}

/// Empty if there is no file.
pub fn text(path: &Path) -> Result<String> {
    let mut text = String::new();
    match std::fs::File::open(path).and_then(|file| import::decoded(file, None).read_to_string(&mut text)) {
        Err(cause) if cause.kind() != io::ErrorKind::NotFound => Err(Error::at(path)(cause)),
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
