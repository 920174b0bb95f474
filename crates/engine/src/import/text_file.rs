//! Reads Markdown or plain text: as notes if it is a known sort of memory file, and otherwise as a document.

use std::io::Read;

use super::files::{TEXT_ENDINGS, ending};
use super::formats::{auto_memory, context, mem0, specstory};
use super::input::advice_for;
use super::{Document, Format, Input, Item, Owner, Position, Project, Reading, Sink};
use super::{Error, Result};

const MAX_BYTES: u64 = 32 << 20;

/// Returns whether it was of a known format.
pub fn read(input: &Input, reading: &Reading, sink: &mut Sink) -> Result<bool> {
    let ending = ending(&input.path);
    if reading.format.is_none() && !ending.is_empty() && !TEXT_ENDINGS.contains(&&*ending) {
        return Ok(false);
    }
    let document = document(input)?;
    let path = std::path::Path::new(&document.key).to_owned();
    // One that lies deeper is about that folder, or is somebody else's.
    let has_context_name =
        reading.depth <= 1 && context::NAMES.iter().any(|name| name.eq_ignore_ascii_case(&input.name()));
    let format = match reading.format {
        Some(format) => format,
        None if specstory::is_one(&document.text) => Format::Specstory,
        None if has_context_name => Format::Markdown,
        None if auto_memory::is_one(&path, &document.text) => Format::AutoMemory,
        None if mem0::is_markdown(&document.text) => Format::Mem0,
        None if reading.depth == 0 && context::looks_like_one(&document.text) => Format::Markdown,
        None if input.is_file() || document.text.trim().is_empty() => Format::Document,
        None => return Ok(false),
    };
    let is_global =
        reading.claude_folder.as_ref().and_then(|folder| dunce::canonicalize(folder).ok()).as_deref() == path.parent();
    let owner = Owner { project: if is_global { Project::Global } else { Project::Unnamed }, user: None };
    let items = match format {
        Format::Markdown => context::items(owner, document),
        Format::AutoMemory => auto_memory::items(&path, document),
        Format::Specstory => specstory::items(&document),
        Format::Mem0 => mem0::markdown_items(&document.text, reading),
        _ => vec![Item::Document(Owner::default(), document)],
    };
    items.into_iter().try_for_each(|item| sink(Position::Whole, item)).map(|()| true)
}

fn document(input: &Input) -> Result<Document> {
    let metadata = input.path.metadata().ok().filter(|_| input.is_file());
    let too_large = || Error::Unreadable(format!("a text may have at most {} MB; split it", MAX_BYTES >> 20));
    if metadata.as_ref().is_some_and(|metadata| metadata.len() > MAX_BYTES) {
        return Err(too_large());
    } else if let Some(misfit) = input.misfit()? {
        return Err(Error::Unreadable(misfit.advice));
    }
    let mut bytes = Vec::new();
    // UTF-8 can take three times the bytes of the file.
    input.text(|text| text.take(3 * MAX_BYTES + 1).read_to_end(&mut bytes).map_err(Error::at(&input.path)))?;
    if bytes.len() as u64 > 3 * MAX_BYTES {
        return Err(too_large());
    }
    let text = String::from_utf8(bytes).map_err(|error| Error::Unreadable(advice_for(error.as_bytes())))?;
    let key = match dunce::canonicalize(&input.path) {
        Ok(path) if input.is_file() => path.to_string_lossy().into_owned(),
        // With no name, it replaces nothing.
        _ => format!("stream/{}", claude_mem_core::id::derive(&[&text])),
    };
    Ok(Document {
        key,
        title: if input.is_file() { input.name() } else { String::new() },
        text: text.replace("\r\n", "\n").replace('\r', "\n"),
        at: metadata.and_then(|metadata| metadata.modified().ok()?.try_into().ok()),
    })
}
