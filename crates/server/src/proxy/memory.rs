//! The proxy's calls to the engine. Whatever fails here is reported, and the request goes on.

use std::sync::Arc;
use std::time::Duration;

use axum::body::Bytes;
use claude_mem_core::memory::Scope;
use claude_mem_engine::api::{Caller, Pending, Prepared};
use claude_mem_engine::commands::CommandResult;
use claude_mem_engine::messages::{Reply, Request};
use claude_mem_engine::{AnyError, Engine, Options, Pool};
use serde_json::Value;
use tokio::sync::Semaphore;
use tokio::task::spawn_blocking;

use super::calls::Problem;
use crate::engines::{Host, watched_pool};

/// How long a request waits for another process's write, and how long work that nobody waits for does.
const SHORT_TIMEOUT: Duration = Duration::from_secs(1);
const LONG_TIMEOUT: Duration = Duration::from_secs(30);
const MAX_READERS: usize = 16;

/// Each sort of step has a lane of its own, so that a tool loop never queues behind recalls.
pub struct Memory {
    host: Box<dyn Host>,
    engines: Arc<Pool>,
    recalls: Arc<Semaphore>,
    replays: Arc<Semaphore>,
    writes: Arc<Semaphore>,
    afterwork: Arc<Semaphore>,
    calls: Arc<Semaphore>,
}

impl Memory {
    pub fn start(host: impl Host) -> Arc<Self> {
        let lane = |width| Arc::new(Semaphore::new(width));
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let (recalls, replays) = (lane(cores.min(MAX_READERS)), lane(MAX_READERS));
        Arc::new(Self {
            host: Box::new(host),
            engines: watched_pool(),
            recalls,
            replays,
            writes: lane(1),
            afterwork: lane(1),
            calls: lane(MAX_READERS),
        })
    }

    pub fn report(&self, problem: &str) {
        self.host.report(problem);
    }

    /// `None` if the store could not be read.
    pub async fn prepare(self: &Arc<Self>, request: Request<Bytes>, mut caller: Caller) -> Option<Prepared> {
        let lane = if request.may_open_turn() { &self.recalls } else { &self.replays };
        let prepared = self.run(lane, SHORT_TIMEOUT, move |engine, has_settings| {
            // Without the user's own redaction patterns, nothing may be recorded.
            caller.is_off |= !has_settings;
            Ok(engine.api().prepare_for(&request, caller)?)
        });
        let prepared = prepared.await?;
        prepared.trouble.iter().for_each(|trouble| self.report(&trouble.to_string()));
        Some(prepared)
    }

    pub async fn discard(self: Arc<Self>, pending: Pending) {
        self.run(&self.writes, SHORT_TIMEOUT, |engine, _| Ok(engine.api().discard(pending)?)).await;
    }

    /// Returns when the turn is stored. Its vectors and proposals follow.
    pub async fn complete(self: Arc<Self>, pending: Pending, reply: Reply) {
        let completing = self.run(&self.writes, LONG_TIMEOUT, move |engine, has_settings| {
            Ok(engine.api().complete(if has_settings { pending } else { pending.unrecorded() }, &reply)?)
        });
        let Some(completed) = completing.await else { return };
        if let Some(CommandResult::Remembered(Err(error)) | CommandResult::Forgot(Err(error))) = &completed.command {
            self.report(&format!("a request to remember or forget failed: {error}"));
        }
        if completed.has_work_left() {
            tokio::spawn(async move {
                self.run(&self.afterwork, LONG_TIMEOUT, move |engine, _| {
                    Ok(engine.api().after_completion(&completed)?)
                })
                .await
            });
        }
    }

    /// A program's own call, whose failure is its answer.
    pub async fn call(self: &Arc<Self>, scope: Scope, name: String, arguments: Value) -> Result<Value, Problem> {
        let (place, memory) = (self.calls.clone().acquire_owned().await, self.clone());
        let called = spawn_blocking(move || {
            let (_place, (options, broken)) = (place, memory.host.options());
            // Without the user's own redaction patterns, nothing may be recorded.
            let options = Options { read_only: broken, ..options }.with_lock_timeout(LONG_TIMEOUT);
            memory.engines.lend(options, |engine| -> Result<_, AnyError> {
                Ok((
                    engine.programs().run_by_name(&scope, &name, arguments)?,
                    engine.embedding().needs_worker().unwrap_or_default(),
                ))
            })
        });
        let (answer, has_work) =
            called.await.map_err(|_| Problem::new("store", "it hit a bug in claude-mem; please report it"))??;
        if has_work && self.afterwork.available_permits() > 0 {
            let memory = self.clone();
            tokio::spawn(async move {
                let step = |engine: &Engine, _| Ok(engine.jobs().keep_up_in_background());
                while memory.run(&memory.afterwork, LONG_TIMEOUT, step).await == Some(true) {}
            });
        }
        Ok(answer)
    }

    async fn run<T: Send + 'static>(
        self: &Arc<Self>,
        lane: &Arc<Semaphore>,
        timeout: Duration,
        step: impl FnOnce(&Engine, bool) -> Result<T, AnyError> + Send + 'static,
    ) -> Option<T> {
        let (place, memory) = (lane.clone().acquire_owned().await, self.clone());
        let stepped = spawn_blocking(move || {
            let (_place, (options, broken)) = (place, memory.host.options());
            broken.iter().for_each(|problem| memory.report(problem));
            memory.engines.lend(options.with_lock_timeout(timeout), |engine| step(engine, broken.is_none()))
        });
        let outcome =
            stepped.await.inspect_err(|_| self.report("it hit a bug in claude-mem; please report it")).ok()?;
        outcome.inspect_err(|error| self.report(&error.to_string())).ok()
    }
}
