//! A hook cannot fail aloud, so it leaves word for the next session start. This is a plain file, because the store may
//! be the very thing that is broken.

use std::fs;
use std::io::Write;

use claude_mem_core::capture::redact::Redactor;
use claude_mem_engine::key::Keeper;
use claude_mem_engine::{Error, platform};
use jiff::Timestamp;

use crate::home::Home;
use crate::output;

const FILE: &str = "trouble.txt";
const MAX_WIDTH: usize = 600;

/// Only the latest is kept. If even this cannot be written, the next session start runs into the cause itself.
pub fn record(home: &Home, what: &str, error: &anyhow::Error) {
    let quotes_nothing = matches!(
        error.downcast_ref(),
        Some(
            Error::Busy
                | Error::NoKey(_)
                | Error::WrongKey
                | Error::Unwritable(_)
                | Error::Damaged(_)
                | Error::OlderFormat
        )
    );
    let problem = match Keeper::of(&home.data) {
        Some(_) if !quotes_nothing => "the cause is not written down beside an encrypted store".to_owned(),
        _ => format!("{error:#}"),
    };
    let Ok(redactor) = Redactor::new(&Default::default()) else { return };
    let line = format!(
        "{what} failed on {}: {}",
        output::local_time(Timestamp::now()),
        *redactor.hide(&problem).clipped(MAX_WIDTH)
    );
    let file =
        platform::create_private_folder(&home.data).and_then(|()| platform::open_private_file(&home.data.join(FILE)));
    let _nobody_to_tell = file.and_then(|mut file| file.set_len(0).and_then(|()| file.write_all(line.as_bytes())));
}

/// Returns it once.
pub fn take(home: &Home) -> Option<String> {
    let line = peek(home)?;
    let _told_again_next_time = fs::remove_file(home.data.join(FILE));
    Some(line)
}

pub fn peek(home: &Home) -> Option<String> {
    fs::read_to_string(home.data.join(FILE)).ok().filter(|line| !line.is_empty())
}
