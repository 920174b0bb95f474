//! A hook cannot fail aloud, so it leaves word for the next session start. This is a plain file, because the store may
//! be the very thing that is broken.

use std::fs;
use std::io::Write;

use claude_mem_core::capture::redact::Redactor;
use claude_mem_engine::{AnyError, Cause, LogFailure};
use claude_mem_platform::files::{self, FileError};
use claude_mem_store::Error;
use claude_mem_store::key::KeyLocation;
use jiff::Timestamp;

use crate::home::Home;
use crate::output;

const FILE: &str = "trouble.txt";
const MAX_WIDTH: usize = 600;

/// The store's own error, if that is behind it.
pub fn store_error(error: &anyhow::Error) -> Option<&Error> {
    if let Cause::Store(error) = error.downcast_ref::<AnyError>()?.root_cause() { Some(error) } else { None }
}

/// Only the latest is kept. If even this cannot be written, the next session start runs into the cause itself.
pub fn record(home: &Home, what: &str, error: &anyhow::Error) {
    let quotes_nothing = matches!(
        store_error(error),
        Some(
            Error::Busy
                | Error::NoKey(_)
                | Error::WrongKey
                | Error::Unwritable(_)
                | Error::ReadOnly(_)
                | Error::Damaged(_)
                | Error::OlderFormat
        )
    );
    let problem = match KeyLocation::of(&home.data) {
        Some(_) if !quotes_nothing => "the cause is not written down beside an encrypted store".to_owned(),
        _ => format!("{error:#}"),
    };
    let Ok(redactor) = Redactor::new(&Default::default()) else { return };
    let line = format!(
        "{what} failed on {}: {}",
        output::local_time(Timestamp::now()),
        *redactor.hide(&problem).clipped(MAX_WIDTH)
    );
    let file = files::create_private_folder(&home.data).and_then(|()| files::open_private_file(&home.data.join(FILE)));
    let written = file.and_then(|mut file| file.set_len(0).and_then(|()| file.write_all(line.as_bytes())));
    written.map_err(FileError::at(&home.data)).or_log("leave word of a failure");
}

/// Returns it once.
pub fn take(home: &Home) -> Option<String> {
    let line = peek(home)?;
    fs::remove_file(home.data.join(FILE)).map_err(FileError::at(&home.data)).or_log("clear the word of a failure");
    Some(line)
}

pub fn peek(home: &Home) -> Option<String> {
    fs::read_to_string(home.data.join(FILE)).ok().filter(|line| !line.is_empty())
}
