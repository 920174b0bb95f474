//! Text in, vectors out, with `ibm-granite/granite-embedding-97m-multilingual-r2` on the CPU.
//!
//! [`install`] downloads the model and lays it out, once, in files that are used straight from the page cache.
//! [`Encoder::open`] therefore costs next to nothing, which lets a new process embed a prompt without a daemon.

// Memory maps and vector instructions need it; every other crate forbids it.
#![allow(unsafe_code)]

mod adapter;
mod error;
mod fetch;
mod forward;
mod install;
mod instructions;
mod kernel;
mod model;
mod tokenizer;
mod weights;

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

pub use adapter::Task;
pub use error::Error;
pub use fetch::Source;
pub use install::{Progress, install, verify};
pub use instructions::Instructions;
pub use model::{DIMENSION, FINGERPRINT, NAME, default_folder};

use tokenizer::Tokenizer;
use weights::Weights;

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
        install::check_quickly(&files)?;
        Ok(Self { tokenizer: Tokenizer::open(&files)?, weights: Weights::open(&files)?, instructions })
    }

    /// The ids of the first `max_tokens` tokens, the two enclosing markers included.
    pub fn tokenize(&self, text: &str, max_tokens: usize) -> Vec<u32> {
        self.tokenizer.encode(text, max_tokens)
    }

    /// The unit-length vector of the first `max_tokens` tokens of `text`.
    pub fn embed(&self, text: &str, max_tokens: usize) -> Result<Vec<f32>, Error> {
        self.embed_tokens(&self.tokenize(text, max_tokens))
    }

    /// As [`Encoder::embed`], but a long text loses its middle. It tokenizes all of `text`.
    pub fn embed_ends(&self, text: &str, max_tokens: usize) -> Result<Vec<f32>, Error> {
        let mut ids = self.tokenize(text, usize::MAX);
        let head = ids.len().min(max_tokens.div_ceil(2));
        ids.drain(head..head + ids.len().saturating_sub(max_tokens));
        self.embed_tokens(&ids)
    }

    fn embed_tokens(&self, ids: &[u32]) -> Result<Vec<f32>, Error> {
        Ok(self.instructions.forward(&self.weights, None, self.weights.token_rows(ids)?))
    }

    /// The chance of each of the task's classes. The texts are read as one, each up to its first `max_tokens` tokens.
    pub fn classify(&self, task: Task, texts: &[&str], max_tokens: usize) -> Result<Vec<f32>, Error> {
        // Only the first keeps its opening marker.
        let tokens = |(at, text): (usize, &&str)| self.tokenize(text, max_tokens).into_iter().skip(at.min(1));
        let ids: Vec<u32> = texts.iter().enumerate().flat_map(tokens).collect();
        let (adapter, rows) = (task.adapter(), self.weights.token_rows(&ids)?);
        Ok(adapter.chances(&self.instructions.forward(&self.weights, Some(adapter), rows)))
    }

    /// Embeds each of `texts`, on at most `threads` threads.
    pub fn embed_all(&self, texts: &[String], max_tokens: usize, threads: usize) -> Result<Vec<Vec<f32>>, Error> {
        let next = AtomicUsize::new(0);
        let work = || {
            let claims = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
            let embed = |index| Some((index, self.embed(texts.get(index).map(String::as_str)?, max_tokens)));
            claims.map_while(embed).collect::<Vec<_>>()
        };
        let mut done = std::thread::scope(|scope| {
            let helpers: Vec<_> = (1..threads.min(texts.len())).map(|_| scope.spawn(work)).collect();
            let mut done = work();
            for helper in helpers {
                done.extend(helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            }
            done
        });
        done.sort_by_key(|(index, _)| *index);
        done.into_iter().map(|(_, vector)| vector).collect()
    }
}
