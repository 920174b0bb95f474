//! Keeps the store open between calls, since opening it takes longer than most of them.

use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::engine::{Engine, OpenError, Options};

const MAX_IDLE: usize = 4;

#[derive(Default)]
pub struct Pool(Mutex<Vec<Engine>>);

impl Pool {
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

    /// To be called often, so that another process can have the store to itself.
    pub fn close_if_wanted(&self) {
        self.idle().retain(|engine| !engine.should_close());
    }

    pub fn close(&self) {
        self.idle().clear();
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Engine>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
