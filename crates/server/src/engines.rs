//! Keeps the store open between requests, since opening it takes longer than most of them.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use claude_mem_engine::{Engine, OpenError, Options};

const CHECK_EVERY: Duration = Duration::from_millis(500);
const MAX_IDLE: usize = 4;

/// The program that runs a server.
pub trait Host: Send + Sync + 'static {
    /// Asked for each request, so that a change of settings applies at once. If they cannot be read, the defaults, and
    /// why.
    fn options(&self) -> (Options, Option<String>);
    fn report(&self, problem: &str);
    /// As `config set`.
    fn set(&self, setting: &str, value: &str) -> Result<(), String>;
}

#[derive(Default)]
pub struct Engines(Mutex<Vec<Engine>>);

impl Engines {
    /// Idle ones are closed when another process needs the store to itself.
    pub fn start() -> Arc<Self> {
        let engines = Arc::<Self>::default();
        let watched = Arc::downgrade(&engines);
        std::thread::spawn(move || {
            while watched.upgrade().inspect(|engines| engines.idle().retain(|engine| !engine.should_close())).is_some()
            {
                std::thread::sleep(CHECK_EVERY);
            }
        });
        engines
    }

    /// It blocks.
    pub fn lend<T, E: From<OpenError>>(
        &self,
        options: Options,
        step: impl FnOnce(&Engine) -> Result<T, E>,
    ) -> Result<T, E> {
        let idle = self.idle().pop();
        let engine = match idle {
            Some(engine) => engine.reopened(options),
            None => Engine::open(options),
        }?;
        let result = step(&engine)?;
        let mut idle = self.idle();
        if idle.len() < MAX_IDLE {
            idle.push(engine);
        }
        Ok(result)
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Engine>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
