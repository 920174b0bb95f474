//! A hook cannot fail aloud, so it leaves word for the next session start. This is a plain file, because the store may
//! be the very thing that is broken.

use std::fs;
use std::io::Write;

use claude_mem_core::capture::redact::Redactor;
use claude_mem_engine::platform;
use jiff::Timestamp;

use crate::home::Home;
use crate::output;

const FILE: &str = "trouble.txt";
const MAX_WIDTH: usize = 600;

/// Only the latest is kept. If even this cannot be written, the next session start runs into the cause itself.
pub fn record(home: &Home, what: &str, problem: &str) {
    let Ok(redactor) = Redactor::new(&Default::default()) else { return };
    let line = format!(
        "{what} failed on {}: {}",
        output::local_time(Timestamp::now()),
        *redactor.hide(problem).clipped(MAX_WIDTH)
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
