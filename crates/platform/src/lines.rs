//! Reads a file of JSON Lines in bounded memory, knowing where each line stands.

use std::io::{self, BufRead, Read};

/// A line of a transcript can hold several images.
pub const MAX_LINE_BYTES: u64 = 64 << 20;

pub fn too_long() -> String {
    format!("the line is over the limit of {} MB", MAX_LINE_BYTES >> 20)
}

pub struct Line {
    pub number: usize,
    pub offset: u64,
    /// `None` if it is over [`MAX_LINE_BYTES`].
    pub bytes: Option<Vec<u8>>,
}

impl Line {
    pub fn is_complete(&self) -> bool {
        self.bytes.as_ref().is_none_or(|bytes| bytes.ends_with(b"\n"))
    }
}

/// Passes over blank lines.
pub struct Lines<R> {
    reader: R,
    number: usize,
    pub offset: u64,
}

impl<R: BufRead> Lines<R> {
    /// `offset` is where `reader` stands in its file.
    pub fn new(reader: R, offset: u64) -> Self {
        Self { reader, number: 0, offset }
    }

    fn read(&mut self) -> io::Result<Option<Line>> {
        let mut bytes = Vec::new();
        loop {
            let offset = self.offset;
            let read = self.reader.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut bytes)? as u64;
            let is_too_long = read == MAX_LINE_BYTES && !bytes.ends_with(b"\n");
            self.offset += read + if is_too_long { self.reader.skip_until(b'\n')? as u64 } else { 0 };
            self.number += 1;
            if read == 0 {
                return Ok(None);
            } else if !bytes.trim_ascii().is_empty() {
                return Ok(Some(Line { number: self.number, offset, bytes: (!is_too_long).then_some(bytes) }));
            }
            bytes.clear();
        }
    }
}

impl<R: BufRead> Iterator for Lines<R> {
    type Item = io::Result<Line>;

    fn next(&mut self) -> Option<Self::Item> {
        self.read().transpose()
    }
}
