//! Turns bytes into text.

use std::io::Read;

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;

/// UTF-8 as it is, UTF-16 by its byte order mark, or else `encoding`.
pub fn decoded<'a>(raw: impl Read + 'a, encoding: Option<&'static Encoding>) -> impl Read + 'a {
    let mut builder = DecodeReaderBytesBuilder::new();
    builder
        .encoding(encoding.filter(|encoding| *encoding != UTF_8))
        .bom_override(true)
        .utf8_passthru(true)
        .strip_bom(true)
        .build(raw)
}
