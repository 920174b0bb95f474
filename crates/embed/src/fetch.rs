//! Brings one published file into the model's folder. It gets its real name only once its checksum holds.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use claude_mem_platform::http;
use sha2::{Digest, Sha256};

use crate::Error;
use crate::model::{NAME, Published, REVISION};

/// A transfer is cut after this long and taken up again, so a stalled one cannot hang for ever.
const TRANSFER_TIME: Duration = Duration::from_secs(90);
const CONNECT_TIME: Duration = Duration::from_secs(20);
/// A mirror may fetch the whole file itself before it answers.
const RESPONSE_TIME: Duration = Duration::from_secs(300);
const FRUITLESS_TRIES: usize = 3;

/// Where the model's files come from.
#[derive(Debug, Clone)]
pub enum Source {
    /// The base URL of the Hugging Face hub or of a mirror.
    Hub(String),
    /// A folder that holds `model.safetensors` and `tokenizer.json`, or a model that is installed.
    Folder(PathBuf),
}

impl Source {
    /// The mirror that `HF_ENDPOINT` names, else the hub itself.
    pub fn hub() -> Self {
        let mirror = std::env::var("HF_ENDPOINT").ok().filter(|url| !url.is_empty());
        Self::Hub(mirror.unwrap_or_else(|| "https://huggingface.co".to_owned()))
    }
}

pub fn sha256(path: &Path) -> io::Result<String> {
    let (mut file, mut hasher, mut buffer) = (File::open(path)?, Sha256::new(), vec![0; 1 << 18]);
    loop {
        match file.read(&mut buffer)? {
            0 => return Ok(hex::encode(hasher.finalize())),
            read => hasher.update(&buffer[..read]),
        }
    }
}

/// `progress` is told how many of the file's bytes are there.
pub fn fetch(file: &Published, source: &Source, target: &Path, progress: &mut dyn FnMut(u64)) -> Result<(), Error> {
    let partial = target.with_added_extension("part");
    let origin = match source {
        Source::Hub(endpoint) => {
            let mut from = |revision: &str| {
                let url = format!("{}/{NAME}/resolve/{revision}/{}", endpoint.trim_end_matches('/'), file.name);
                download(&url, &partial, file.bytes, progress).map(|()| url)
            };
            // A mirror may have only the main branch.
            from(REVISION).or_else(|_| from("main"))?
        }
        Source::Folder(folder) => {
            let original = folder.join(file.name);
            let mut input = File::open(&original).map_err(Error::at(&original))?;
            let copied = File::create(&partial).and_then(|mut output| io::copy(&mut input, &mut output));
            progress(copied.map_err(Error::at(&partial))?);
            original.display().to_string()
        }
    };
    if sha256(&partial).map_err(Error::at(&partial))? != file.sha256 {
        fs::remove_file(&partial).map_err(Error::at(&partial))?;
        return Err(Error::Checksum { origin });
    }
    fs::rename(&partial, target).map_err(Error::at(target))
}

fn download(url: &str, partial: &Path, size: u64, progress: &mut dyn FnMut(u64)) -> Result<(), Error> {
    let agent = http::download_client(url, CONNECT_TIME, RESPONSE_TIME, TRANSFER_TIME);
    let mut file = OpenOptions::new().append(true).create(true).open(partial).map_err(Error::at(partial))?;
    let length = |file: &File| file.metadata().map(|metadata| metadata.len()).map_err(Error::at(partial));
    let (mut furthest, mut fruitless) = (length(&file)?, 0);
    while length(&file)? < size {
        let Err(cause) = transfer(&agent, url, &mut file, size, progress) else { break };
        let reached = length(&file)?;
        fruitless = if reached > furthest { 0 } else { fruitless + 1 };
        furthest = furthest.max(reached);
        if fruitless == FRUITLESS_TRIES || matches!(cause, ureq::Error::StatusCode(404)) {
            return Err(Error::Download { url: url.to_owned(), cause: format!("{cause}{}", http::route(url)) });
        }
    }
    file.sync_all().map_err(Error::at(partial))
}

/// Appends what the server gives of the bytes that `file` lacks.
fn transfer(
    agent: &ureq::Agent,
    url: &str,
    file: &mut File,
    size: u64,
    progress: &mut dyn FnMut(u64),
) -> Result<(), ureq::Error> {
    let mut have = file.metadata()?.len();
    let response = agent.get(url).header("Range", format!("bytes={have}-")).call()?;
    let resent = if response.status() == ureq::http::StatusCode::PARTIAL_CONTENT { 0 } else { have };
    let mut body = response.into_body().into_reader();
    io::copy(&mut body.by_ref().take(resent), &mut io::sink())?;
    let (mut body, mut buffer) = (body.take(size - have), vec![0; 1 << 16]);
    loop {
        progress(have);
        let read = body.read(&mut buffer)?;
        if read == 0 {
            return Ok(());
        }
        file.write_all(&buffer[..read])?;
        have += read as u64;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::io::{BufRead, BufReader};
    use std::net::TcpListener;

    const GREETING: Published = Published {
        name: "greeting",
        bytes: 11,
        sha256: "b94d27b9934d3e08a52e52d7da7dabfac484efe37a5380ee9088f7ace2efcde9",
    };

    /// Answers each request with the next of `replies`, and returns the ranges that were asked for.
    fn mirror(replies: &'static [&'static str]) -> (Source, std::thread::JoinHandle<Vec<String>>) {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let source = Source::Hub(format!("http://{}/", listener.local_addr().unwrap()));
        let serve = move |reply: &&str| {
            let (mut stream, _) = listener.accept().unwrap();
            let head: Vec<_> =
                BufReader::new(&stream).lines().map(Result::unwrap).take_while(|l| !l.is_empty()).collect();
            write!(stream, "HTTP/1.1 {reply}").unwrap();
            head.iter().find_map(|line| line.strip_prefix("range: ")).unwrap().to_owned()
        };
        (source, std::thread::spawn(move || replies.iter().map(serve).collect()))
    }

    fn fetched(source: &Source) -> (Result<(), Error>, Vec<String>) {
        let folder = tempfile::tempdir().unwrap();
        let result = fetch(&GREETING, source, &folder.path().join("greeting"), &mut |_| ());
        let files = fs::read_dir(&folder).unwrap().map(|entry| fs::read_to_string(entry.unwrap().path()).unwrap());
        (result, files.collect())
    }

    #[test]
    fn a_broken_download_resumes() {
        let (source, server) =
            mirror(&["200 OK\r\ncontent-length: 11\r\n\r\nhello", "206 Partial\r\ncontent-length: 6\r\n\r\n world"]);
        assert_eq!(fetched(&source).1, ["hello world"]);
        assert_eq!(server.join().unwrap(), ["bytes=0-", "bytes=5-"]);
    }

    #[test]
    fn a_mirror_may_ignore_the_range() {
        let (source, _) =
            mirror(&["200 OK\r\ncontent-length: 11\r\n\r\nhello", "200 OK\r\ncontent-length: 11\r\n\r\nhello world"]);
        assert_eq!(fetched(&source).1, ["hello world"]);
    }

    #[test]
    fn a_mirror_may_lack_the_revision() {
        let (source, _) = mirror(&[
            "404 Not Found\r\nconnection: close\r\ncontent-length: 0\r\n\r\n",
            "200 OK\r\ncontent-length: 11\r\n\r\nhello world",
        ]);
        assert_eq!(fetched(&source).1, ["hello world"]);
    }

    #[test]
    fn a_wrong_file_is_not_kept() {
        let (source, _) = mirror(&["200 OK\r\ncontent-length: 11\r\n\r\nhello moon!"]);
        let (result, files) = fetched(&source);
        assert!(matches!(result, Err(Error::Checksum { .. })));
        assert!(files.is_empty());
    }

    #[test]
    fn a_refusal_names_the_ways_out() {
        let (source, _) = mirror(&["404 Not Found\r\nconnection: close\r\ncontent-length: 0\r\n\r\n"; 2]);
        let message = fetched(&source).0.unwrap_err().to_string();
        assert!(message.contains("404") && message.contains("HF_ENDPOINT"), "{message}");
    }
}
