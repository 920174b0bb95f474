//! The bytes of a file, of stdin or of an entry in a zip archive, and the text in them.

use std::cell::RefCell;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::{Path, PathBuf};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use claude_mem_platform::text::decoded;
use encoding_rs::{Encoding, UTF_8};
use zip::ZipArchive;

use super::{Error, Result};

/// The path that stands for standard input.
pub const STDIN: &str = "-";
const HEAD_BYTES: u64 = 256 << 10;
const SURVEY_BYTES: u64 = 1 << 20;
/// Of one entry of an archive, unpacked.
const MAX_ENTRY_BYTES: u64 = 8 << 30;

pub struct Input {
    /// For an entry of an archive, its name there.
    pub path: PathBuf,
    pub encoding: Option<&'static Encoding>,
    origin: Origin,
}

enum Origin {
    File,
    /// It can be read only once, so its start is kept.
    Stream(Vec<u8>, RefCell<Box<dyn Read>>),
    Entry(PathBuf, usize),
}

/// What is wrong with the encoding of a text.
pub struct Misfit {
    pub advice: String,
    /// Otherwise it is UTF-8 with a few broken lines.
    pub is_throughout: bool,
}

impl Input {
    pub fn at(path: &Path, encoding: Option<&'static Encoding>) -> Result<Self> {
        let stream: Box<dyn Read> = match path == Path::new(STDIN) {
            true => Box::new(io::stdin()),
            false if path.is_file() => return Ok(Self { path: path.to_owned(), encoding, origin: Origin::File }),
            false => Box::new(File::open(path).map_err(Error::at(path))?),
        };
        Self::streamed(path, stream, encoding)
    }

    pub fn streamed(path: &Path, mut stream: Box<dyn Read>, encoding: Option<&'static Encoding>) -> Result<Self> {
        let mut head = Vec::new();
        stream.by_ref().take(HEAD_BYTES).read_to_end(&mut head).map_err(Error::at(path))?;
        Ok(Self { path: path.to_owned(), encoding, origin: Origin::Stream(head, RefCell::new(stream)) })
    }

    pub fn is_file(&self) -> bool {
        matches!(self.origin, Origin::File)
    }

    pub fn can_be_read_twice(&self) -> bool {
        !matches!(&self.origin, Origin::Stream(head, _) if head.len() as u64 == HEAD_BYTES)
    }

    pub fn name(&self) -> String {
        self.path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    pub fn entries(&self) -> Result<Vec<Self>> {
        let archive = archive(&self.path)?;
        let entry = |at| {
            let path = archive.name_for_index(at)?.ok()?.into_owned().into();
            Some(Self { path, encoding: self.encoding, origin: Origin::Entry(self.path.clone(), at) })
        };
        Ok((0..archive.len()).filter_map(entry).collect())
    }

    pub fn head(&self) -> Result<Vec<u8>> {
        self.raw(|raw| {
            let mut head = Vec::new();
            raw.take(HEAD_BYTES).read_to_end(&mut head).map(|_| head).map_err(Error::at(&self.path))
        })
    }

    pub fn text<T>(&self, read: impl FnOnce(&mut dyn BufRead) -> Result<T>) -> Result<T> {
        self.raw(|raw| read(&mut BufReader::with_capacity(1 << 16, decoded(raw, self.encoding))))
    }

    fn raw<T>(&self, read: impl FnOnce(&mut dyn Read) -> Result<T>) -> Result<T> {
        match &self.origin {
            Origin::File => read(&mut File::open(&self.path).map_err(Error::at(&self.path))?),
            Origin::Stream(head, _) if self.can_be_read_twice() => read(&mut Cursor::new(head)),
            Origin::Stream(head, rest) => read(&mut Cursor::new(head).chain(&mut *rest.borrow_mut())),
            Origin::Entry(path, at) => match archive(path)?.by_index(*at).map_err(broken_archive)? {
                entry if entry.size() > MAX_ENTRY_BYTES => {
                    Err(Error::Unreadable("an entry is over the limit of 8 GB".into()))
                }
                entry => read(&mut entry.take(MAX_ENTRY_BYTES)),
            },
        }
    }

    /// Looks at all of the text before any is stored, since some GBK is valid UTF-8 too, and would be garbled. Of a long
    /// stream it sees the start.
    pub fn misfit(&self) -> Result<Option<Misfit>> {
        let limit = if self.can_be_read_twice() { u64::MAX } else { HEAD_BYTES };
        let (mut sound, mut broken, mut sample, mut has_nul) = (0, 0, Vec::new(), false);
        self.raw(|raw| {
            let (mut text, mut piece) = (decoded(raw.take(limit), self.encoding), Vec::new());
            loop {
                let is_last =
                    text.by_ref().take(SURVEY_BYTES).read_to_end(&mut piece).map_err(Error::at(&self.path))? == 0;
                // A character may be cut in two at the end.
                let end = if is_last && limit == u64::MAX {
                    piece.len()
                } else {
                    piece.iter().rposition(|byte| !(0x80..0xc0).contains(byte)).unwrap_or(piece.len())
                };
                has_nul |= piece.contains(&0);
                for line in piece[..end].split(|byte| *byte == b'\n').filter(|line| !line.is_ascii()) {
                    if self.is_sound(line) {
                        sound += 1;
                    } else {
                        broken += 1;
                        sample.extend(line.iter().take(SURVEY_BYTES as usize - sample.len()));
                    }
                }
                piece.drain(..end);
                if is_last {
                    return Ok(());
                }
            }
        })?;
        let advice = match self.encoding {
            _ if has_nul => "not text, or UTF-16 with no byte order mark; for that, add --encoding utf-16le".to_owned(),
            _ if broken == 0 => return Ok(None),
            Some(given) if given != UTF_8 => format!("not {}; give its true encoding with --encoding", given.name()),
            _ => advice_for(&sample),
        };
        Ok(Some(Misfit { advice, is_throughout: has_nul || broken >= sound }))
    }

    /// A decoder puts the replacement character for what it cannot read.
    pub fn is_sound(&self, text: &[u8]) -> bool {
        str::from_utf8(text)
            .is_ok_and(|text| self.encoding.is_none_or(|given| given == UTF_8) || !text.contains('\u{fffd}'))
    }
}

pub fn advice_for(not_utf8: &[u8]) -> String {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(not_utf8, true);
    let name = detector.guess(None, Utf8Detection::Deny).name();
    let example = if name == "GBK" { "" } else { ", or another such as gbk" };
    format!("not UTF-8, but perhaps {name}; add --encoding {}{example}, or save it as UTF-8", name.to_lowercase())
}

fn archive(path: &Path) -> Result<ZipArchive<BufReader<File>>> {
    ZipArchive::new(BufReader::new(File::open(path).map_err(Error::at(path))?)).map_err(broken_archive)
}

fn broken_archive(cause: zip::result::ZipError) -> Error {
    Error::Unreadable(format!(
        "the archive cannot be read ({cause}); download it again, or unpack it and import its files"
    ))
}
