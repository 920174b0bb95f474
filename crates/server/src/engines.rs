//! What a server needs to open the store.

use std::sync::Arc;
use std::time::Duration;

use claude_mem_engine::{Options, Pool};

const CHECK_EVERY: Duration = Duration::from_millis(500);

/// The program that runs a server.
pub trait Host: Send + Sync + 'static {
    /// Asked for each request, so that a change of settings applies at once. If they cannot be read, the defaults, and
    /// why.
    fn options(&self) -> (Options, Option<String>);
    fn report(&self, problem: &str);
    /// As `config set`.
    fn set(&self, setting: &str, value: &str) -> Result<(), String>;
}

/// Its idle engines are closed when another process needs the store to itself.
pub fn watched_pool() -> Arc<Pool> {
    let pool = Arc::<Pool>::default();
    let watched = Arc::downgrade(&pool);
    std::thread::spawn(move || {
        while watched.upgrade().inspect(|pool| pool.close_if_wanted()).is_some() {
            std::thread::sleep(CHECK_EVERY);
        }
    });
    pool
}
