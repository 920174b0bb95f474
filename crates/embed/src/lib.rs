//! Text in, vectors out, with `ibm-granite/granite-embedding-97m-multilingual-r2` on the CPU.
//!
//! [`install`] downloads the model and lays it out, once, in files that are used straight from the page cache.
//! [`Encoder::open`] therefore costs next to nothing, which lets a new process embed a prompt without a daemon.

// Memory maps and vector instructions need it.
#![allow(unsafe_code)]

mod activation;
mod adapter;
mod attention;
mod error;
mod fetch;
mod forward;
mod install;
mod instructions;
mod kernel;
mod model;
mod quantise;
mod tokenizer;
mod weights;

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

pub use adapter::Task;
pub use error::Error;
pub use fetch::Source;
pub use install::{Progress, download, install, verify};
pub use instructions::Instructions;
pub use model::{DIMENSION, FINGERPRINT, NAME, default_folder};

use adapter::Adapter;
use forward::Batch;
use tokenizer::Tokenizer;
use weights::Weights;

/// A batch is closed at so many. More would no longer fit the second cache.
const BATCH_TOKENS: usize = 100;

/// The model, ready to embed. It can be shared between threads.
pub struct Encoder {
    tokenizer: Tokenizer,
    weights: Weights,
    instructions: Instructions,
}

impl Encoder {
    /// Opens the model that [`install`] put in the folder `models`.
    pub fn open(models: &Path) -> Result<Self, Error> {
        Self::open_with(models, Instructions::best())
    }

    /// As [`Encoder::open`], on one of the [`Instructions::available`].
    pub fn open_with(models: &Path, instructions: Instructions) -> Result<Self, Error> {
        let files = model::Files::under(models);
        install::upgrade_if_needed(&files)?;
        install::check_quickly(&files)?;
        Ok(Self { tokenizer: Tokenizer::open(&files)?, weights: Weights::open(&files)?, instructions })
    }

    /// The ids of the first `max_tokens` tokens, the two enclosing markers included.
    pub fn tokenize(&self, text: &str, max_tokens: usize) -> Vec<u32> {
        self.tokenizer.encode(text, max_tokens)
    }

    /// The unit-length vector of the first `max_tokens` tokens of `text`.
    pub fn embed(&self, text: &str, max_tokens: usize) -> Result<Vec<f32>, Error> {
        self.embed_tokens(self.tokenize(text, max_tokens))
    }

    /// As [`Encoder::embed`], but a long text loses its middle. It tokenizes all of `text`.
    pub fn embed_ends(&self, text: &str, max_tokens: usize) -> Result<Vec<f32>, Error> {
        let mut ids = self.tokenize(text, usize::MAX);
        let head = ids.len().min(max_tokens.div_ceil(2));
        ids.drain(head..head + ids.len().saturating_sub(max_tokens));
        self.embed_tokens(ids)
    }

    fn embed_tokens(&self, ids: Vec<u32>) -> Result<Vec<f32>, Error> {
        Ok(self.forward(&[ids], None)?.concat())
    }

    fn forward(&self, texts: &[Vec<u32>], adapter: Option<&Adapter>) -> Result<Vec<Vec<f32>>, Error> {
        let lengths: Vec<usize> = texts.iter().map(Vec::len).collect();
        let mut state = Vec::with_capacity(lengths.iter().sum());
        for id in texts.iter().flatten() {
            state.push(self.weights.token_row(*id)?);
        }
        Ok(self.instructions.forward(Batch { weights: &self.weights, adapter, state, lengths: &lengths }))
    }

    /// The chance of each of the task's classes. The texts are read as one, each up to its first `max_tokens` tokens.
    pub fn classify(&self, task: Task, texts: &[&str], max_tokens: usize) -> Result<Vec<f32>, Error> {
        // Only the first keeps its opening marker.
        let tokens = |(at, text): (usize, &&str)| self.tokenize(text, max_tokens).into_iter().skip(at.min(1));
        let ids: Vec<u32> = texts.iter().enumerate().flat_map(tokens).collect();
        Ok(task.adapter().chances(&self.forward(&[ids], Some(task.adapter()))?.concat()))
    }

    /// Embeds each of `texts`, on at most `threads` threads. A text gets the same vector whatever is beside it.
    pub fn embed_all(&self, texts: &[String], max_tokens: usize, threads: usize) -> Result<Vec<Vec<f32>>, Error> {
        let (next, share) = (AtomicUsize::new(0), texts.len().div_ceil(threads.max(1)));
        let work = || -> Result<Vec<(usize, Vec<f32>)>, Error> {
            let mut done = Vec::new();
            loop {
                let (mut indexes, mut batch) = (Vec::new(), Vec::<Vec<u32>>::new());
                while batch.iter().map(Vec::len).sum::<usize>() < BATCH_TOKENS && batch.len() < share {
                    let index = next.fetch_add(1, Ordering::Relaxed);
                    let Some(text) = texts.get(index) else { break };
                    indexes.push(index);
                    batch.push(self.tokenize(text, max_tokens));
                }
                if batch.is_empty() {
                    return Ok(done);
                }
                done.extend(indexes.into_iter().zip(self.forward(&batch, None)?));
            }
        };
        let mut done = std::thread::scope(|scope| {
            let helpers: Vec<_> = (1..threads.min(texts.len())).map(|_| scope.spawn(work)).collect();
            let mut done = work()?;
            for helper in helpers {
                done.extend(helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?);
            }
            Ok::<_, Error>(done)
        })?;
        done.sort_by_key(|(index, _)| *index);
        Ok(done.into_iter().map(|(_, vector)| vector).collect())
    }
}
