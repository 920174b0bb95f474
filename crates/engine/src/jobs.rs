//! The background work that no hook should wait for. A front end runs it in a process or thread of its own.

use std::time::Instant;

use claude_mem_store::Result;

use crate::capture::Capture;
use crate::embedding::{self, Embedder, Embedding};
use crate::error::{AnyError, Failure, LogFailure};
use crate::forget::Forget;
use crate::sessions::Sessions;
use crate::summaries::Summaries;
use crate::team::Team;

#[derive(Clone, Copy)]
pub struct Jobs<'a> {
    pub(crate) embedder: &'a Embedder,
    pub(crate) embedding: Embedding<'a>,
    pub(crate) sessions: Sessions<'a>,
    pub(crate) capture: Capture<'a>,
    pub(crate) forget: Forget<'a>,
    pub(crate) summaries: Summaries<'a>,
    pub(crate) team: Team<'a>,
}

impl Jobs<'_> {
    /// Whether there is anything to summarise, tidy, sync or embed. It is quick enough to ask after every turn.
    pub fn has_work(&self) -> embedding::Result<bool> {
        Ok(self.forget.is_tidying_due()?
            || self.summaries.is_due()?
            || self.team.is_sync_due()?
            || self.embedding.needs_worker()?)
    }

    /// For a program that starts no worker. It erases what is due, and embeds a little of what waits. Returns whether
    /// more is left.
    pub fn keep_up(&self) -> bool {
        self.keep_up_on(embedding::all_cores())
    }

    /// The same on one core, for a thread beside the program's own.
    pub fn keep_up_in_background(&self) -> bool {
        self.keep_up_on(1)
    }

    fn keep_up_on(&self, threads: usize) -> bool {
        self.forget.tidy_if_due().or_log("tidy");
        self.embedding.embed_some(threads).or_log("embed what waits").unwrap_or_default()
    }

    /// Records abandoned sessions, then does what is due. A job that fails does not hold up the others.
    pub fn run(&self) -> Result<(), AnyError> {
        let abandoned = self.sessions.abandoned()?;
        let mut outcomes: Vec<_> =
            abandoned.iter().map(|session| job("capture", || self.capture.read_transcript(session, None))).collect();
        outcomes.push(job("summarise", || self.summaries.summarise_if_due()));
        outcomes.push(job("tidy", || self.forget.tidy_if_due()));
        outcomes.push(job("sync", || self.team.sync_if_due()));
        if self.embedder.check().is_ok() {
            job("embed", || self.embedding.embed_in_background())?;
        }
        outcomes.into_iter().collect()
    }
}

fn job<E: Failure>(name: &'static str, work: impl FnOnce() -> Result<(), E>) -> Result<(), AnyError> {
    let (started, outcome) = (Instant::now(), work());
    tracing::debug!(name, took = ?started.elapsed(), failed = outcome.is_err(), "a background job ended");
    Ok(outcome?)
}
