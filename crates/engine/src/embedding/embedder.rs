//! The encoder as the engine uses it: which text is embedded, and in which space the vectors are stored.

use std::cell::Cell;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::thread::{self, JoinHandle};

use claude_mem_agents::markup;
use claude_mem_core::capture::small_talk::is_small_talk;
use claude_mem_core::recall::fitted::Fitted;
use claude_mem_core::recall::query::essence;
use claude_mem_core::vector::Vector;
use claude_mem_embed::{Encoder, Error, Task};

use super::Result;
use crate::error::LogFailure;

/// A passage is about a hundred tokens, and a whole note at most about three hundred.
const MAX_PASSAGE_TOKENS: usize = 384;
/// Time grows with length, and the user is waiting.
const MAX_QUERY_TOKENS: usize = 80;
/// As in training.
const MAX_CLASSIFIED_TOKENS: usize = 80;
/// Raise it when memories are cut into passages in another way, which also outdates their vectors.
const PASSAGE_SCHEME: u32 = 1;
const _: () = assert!(claude_mem_embed::DIMENSION == claude_mem_core::vector::DIMENSION);

/// Text in, unit vectors out. Tests of logic pass a stand-in for the model.
pub trait Encode: Send + Sync {
    /// An error says why nothing can be embedded.
    fn check(&self) -> Result<(), Error>;

    fn query(&self, text: &str) -> Result<Vector, Error>;

    fn passages(&self, texts: &[String], threads: usize) -> Result<Vec<Vector>, Error>;

    /// The chance of each class. A stand-in leaves the judging to the models of words.
    fn classify(&self, _task: Task, _texts: &[&str]) -> Option<Vec<f32>> {
        None
    }
}

/// The real model, which is opened on first use.
struct Model {
    folder: PathBuf,
    encoder: OnceLock<Encoder>,
}

impl Model {
    fn encoder(&self) -> Result<&Encoder, Error> {
        match self.encoder.get() {
            Some(encoder) => Ok(encoder),
            None => Encoder::open(&self.folder).map(|encoder| self.encoder.get_or_init(|| encoder)),
        }
    }
}

impl Encode for Model {
    fn check(&self) -> Result<(), Error> {
        self.encoder().map(drop)
    }

    fn query(&self, text: &str) -> Result<Vector, Error> {
        self.encoder()?.embed_ends(text, MAX_QUERY_TOKENS)
    }

    fn passages(&self, texts: &[String], threads: usize) -> Result<Vec<Vector>, Error> {
        self.encoder()?.embed_all(texts, MAX_PASSAGE_TOKENS, threads)
    }

    fn classify(&self, task: Task, texts: &[&str]) -> Option<Vec<f32>> {
        self.encoder().ok()?.classify(task, texts, MAX_CLASSIFIED_TOKENS).or_log("classify a text")
    }
}

/// A query that another thread is embedding.
pub(crate) struct PendingQuery {
    text: String,
    thread: Option<JoinHandle<Result<Vector, Error>>>,
}

impl PendingQuery {
    /// `None` without the model.
    pub fn wait(self) -> Option<Vector> {
        self.thread?.join().ok()?.or_log("embed a query")
    }
}

pub struct Embedder {
    encoder: Arc<dyn Encode>,
    expected: Cell<Option<PendingQuery>>,
}

/// Clones share the encoder.
impl Clone for Embedder {
    fn clone(&self) -> Self {
        Self { encoder: self.encoder.clone(), expected: Cell::default() }
    }
}

impl Embedder {
    pub fn new(encoder: impl Encode + 'static) -> Self {
        Self { encoder: Arc::new(encoder), expected: Cell::default() }
    }

    /// With the model that is installed in the folder `models`.
    pub fn with_model_in(models: PathBuf) -> Self {
        Self::new(Model { folder: models, encoder: OnceLock::new() })
    }

    /// An error says why recall has only words to go by.
    pub fn check(&self) -> Result<(), Error> {
        self.encoder.check()
    }

    /// Starts on a prompt that is about to be recalled for, so that opening the store hides behind the encoder.
    pub fn expect(&self, prompt: &str) {
        if !markup().is_machine_made(prompt) && !is_small_talk(prompt) {
            self.expected.set(Some(self.query(&essence(prompt, markup()))));
        }
    }

    pub fn fingerprint(&self) -> String {
        format!("{}/{}/{PASSAGE_SCHEME}", claude_mem_embed::FINGERPRINT, Fitted::shipped().space.fingerprint())
    }

    pub(crate) fn query(&self, text: &str) -> PendingQuery {
        self.expected.take().filter(|pending| pending.text == text).unwrap_or_else(|| {
            let (encoder, own) = (self.encoder.clone(), text.to_owned());
            let embed = move || encoder.query(&own).map(|raw| Fitted::shipped().space.project(&raw));
            PendingQuery { text: text.to_owned(), thread: thread::Builder::new().spawn(embed).ok() }
        })
    }

    pub(crate) fn clause_adapter(&self) -> impl Fn(&[&str]) -> Option<Vec<f32>> {
        |texts| self.encoder.classify(Task::Clause, texts)
    }

    pub(crate) fn pair_adapter(&self) -> impl Fn(&[&str]) -> Option<Vec<f32>> {
        |texts| self.encoder.classify(Task::Pair, texts)
    }

    /// For a few texts, each on a thread of its own.
    pub(crate) fn at_once(&self) -> impl Fn(&[String]) -> Option<Vec<Vector>> {
        |texts| self.passages(texts, texts.len()).or_log("embed the nearest passages")
    }

    /// `None` without the model.
    pub(crate) fn passage(&self, text: &str) -> Option<Vector> {
        self.passages(&[text.to_owned()], 1).or_log("embed a sentence")?.pop()
    }

    pub(crate) fn passages(&self, texts: &[String], threads: usize) -> Result<Vec<Vector>, Error> {
        // Each part of a long answer has the same passage of its question.
        let mut distinct = texts.to_vec();
        distinct.sort_unstable();
        distinct.dedup();
        let raw = self.encoder.passages(&distinct, threads)?;
        let place = |text| distinct.partition_point(|other| other < text);
        Ok(texts.iter().map(|text| Fitted::shipped().space.project(&raw[place(text)])).collect())
    }
}
