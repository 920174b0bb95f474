//! Any bytes, as any format, transcripts included, up to the texts that would be stored. The first byte is the format.

#![no_main]

use std::io::Cursor;
use std::path::Path;
use std::sync::LazyLock;

use claude_mem_core::capture::chunk::{Said, chunk};
use claude_mem_core::capture::document;
use claude_mem_core::capture::redact::Redactor;
use claude_mem_core::memory::Scope;
use claude_mem_engine::import::{self, Format, Input, Item, Reading};

static REDACTOR: LazyLock<Redactor> = LazyLock::new(|| Redactor::new(&Default::default()).unwrap());

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((choice, bytes)) = bytes.split_first() else { return };
    let format =
        [Format::Transcript, Format::Markdown, Format::AutoMemory, Format::Document].get(usize::from(*choice)).copied();
    let scope = Scope { project: "fuzz".into(), user: None, role: None };
    let reading = Reading { format, scope, now: jiff::ZonedDateTime::now(), depth: 0, claude_folder: None };
    let input = Input::streamed(Path::new("input"), Box::new(Cursor::new(bytes.to_vec())), None).unwrap();
    let _refusing_is_right = import::read(&input, &reading, &mut |_, item| {
        match item {
            Item::Turn(_, turn) => {
                let (question, answers) = (&turn.question, &turn.answers);
                let said = Said { question, answers, is_interjection: false, is_continuation: false, may_merge: true };
                chunk(&said, Some("User: a\nClaude: b"), claude_mem_agents::markup(), &REDACTOR);
            }
            Item::Document(_, file) => drop(document::chunks(&file.title, &REDACTOR.hide(&file.text))),
            Item::Foreign(foreign) => drop(REDACTOR.memory(foreign.memory)),
            _ => {}
        }
        Ok(())
    });
});
