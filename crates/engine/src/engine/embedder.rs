//! The encoder as the engine uses it.

use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::thread::{self, JoinHandle};

use claude_mem_core::capture::prompt::{is_machine_made, is_small_talk};
use claude_mem_core::recall::fitted::Fitted;
use claude_mem_core::recall::query::essence;
use claude_mem_core::vector::Vector;
use claude_mem_embed::Encoder;

use crate::Result;

/// A passage is about a hundred tokens, and a whole note at most about three hundred.
const MAX_PASSAGE_TOKENS: usize = 384;
/// Time grows with length, and the user is waiting.
const MAX_QUERY_TOKENS: usize = 80;
/// Raise it when memories are cut into passages in another way, which also outdates their vectors.
const PASSAGE_SCHEME: u32 = 1;
const _: () = assert!(claude_mem_embed::DIMENSION == claude_mem_core::vector::DIMENSION);

/// The encoder, opened on first use, with the space that its vectors are stored in.
pub struct Embedder {
    model: Arc<Model>,
    expected: Cell<Option<Pending>>,
}

struct Model {
    folder: PathBuf,
    encoder: OnceLock<Encoder>,
}

/// A query that another thread is embedding.
pub(super) struct Pending {
    text: String,
    thread: Option<JoinHandle<Result<Vector>>>,
}

/// Clones share the encoder.
impl Clone for Embedder {
    fn clone(&self) -> Self {
        Self { model: self.model.clone(), expected: Cell::default() }
    }
}

impl Model {
    fn encoder(&self) -> Result<&Encoder> {
        match self.encoder.get() {
            Some(encoder) => Ok(encoder),
            None => Ok(Encoder::open(&self.folder).map(|encoder| self.encoder.get_or_init(|| encoder))?),
        }
    }
}

impl Pending {
    /// `None` without the model.
    pub(super) fn wait(self) -> Option<Vector> {
        self.thread?.join().ok()?.ok()
    }
}

impl Embedder {
    pub fn new(models: PathBuf) -> Self {
        Self { model: Arc::new(Model { folder: models, encoder: OnceLock::new() }), expected: Cell::default() }
    }

    pub fn folder(&self) -> &Path {
        &self.model.folder
    }

    /// An error says why recall has only words to go by.
    pub fn encoder(&self) -> Result<&Encoder> {
        self.model.encoder()
    }

    /// Starts on a prompt that is about to be recalled for, so that opening the store hides behind the encoder.
    pub fn expect(&self, prompt: &str) {
        if !is_machine_made(prompt) && !is_small_talk(prompt) {
            self.expected.set(Some(self.query(&essence(prompt))));
        }
    }

    pub fn fingerprint(&self) -> String {
        format!("{}/{}/{PASSAGE_SCHEME}", claude_mem_embed::FINGERPRINT, Fitted::shipped().space.fingerprint())
    }

    pub(super) fn query(&self, text: &str) -> Pending {
        self.expected.take().filter(|pending| pending.text == text).unwrap_or_else(|| {
            let (model, own) = (self.model.clone(), text.to_owned());
            let embed = move || {
                model
                    .encoder()?
                    .embed_ends(&own, MAX_QUERY_TOKENS)
                    .map(|raw| Fitted::shipped().space.project(&raw))
                    .map_err(Into::into)
            };
            Pending { text: text.to_owned(), thread: thread::Builder::new().spawn(embed).ok() }
        })
    }

    /// The encoder's own vector of a sentence, or `None` without the model.
    pub(super) fn raw(&self, text: &str) -> Option<Vector> {
        self.encoder().ok()?.embed(text, MAX_PASSAGE_TOKENS).ok()
    }

    pub(super) fn passages(&self, texts: &[String], threads: usize) -> Result<Vec<Vector>> {
        let raw = self.encoder()?.embed_all(texts, MAX_PASSAGE_TOKENS, threads)?;
        Ok(raw.iter().map(|raw| Fitted::shipped().space.project(raw)).collect())
    }
}
