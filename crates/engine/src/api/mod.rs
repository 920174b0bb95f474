//! Memory for conversations in the Messages API, which come from the proxy and from `ask`. A request is prepared before it
//! is sent, and completed once it has been answered.

mod ask;
mod complete;
mod error;
mod new_block;
mod prepare;
mod replay;
mod turn;

use claude_mem_core::capture::redact::Redactor;
use claude_mem_core::memory::Scope;
use claude_mem_core::settings::Settings;
use claude_mem_store::Store;

use crate::capture::Capture;
use crate::clock::Clock;
use crate::commands::Commands;
use crate::embedding::{Embedder, Embedding};
use crate::forget::Forget;
use crate::lookup::Lookup;
use crate::recall::Recall;
use crate::sessions::Sessions;
pub use ask::{Answer, Chat};
pub use complete::Completed;
pub use error::{Error, Result};
pub use prepare::{Pending, Prepared};

#[derive(Debug, Clone)]
pub struct Caller {
    pub scope: Scope,
    pub branch: Option<String>,
    /// Nothing is recalled or recorded. Earlier blocks still go back.
    pub is_off: bool,
    /// Tokens are counted, and no answer follows.
    pub is_dry_run: bool,
    /// Its session, if the caller is an agent.
    pub client_session: Option<String>,
    pub is_subagent: bool,
}

impl Caller {
    pub fn new(scope: Scope, branch: Option<String>) -> Self {
        Self { scope, branch, is_off: false, is_dry_run: false, client_session: None, is_subagent: false }
    }
}

#[derive(Clone, Copy)]
pub struct Api<'a> {
    pub(crate) store: &'a Store,
    pub(crate) settings: &'a Settings,
    pub(crate) redactor: &'a Redactor,
    pub(crate) clock: &'a dyn Clock,
    pub(crate) embedder: &'a Embedder,
    pub(crate) lookup: Lookup<'a>,
    pub(crate) embedding: Embedding<'a>,
    pub(crate) sessions: Sessions<'a>,
    pub(crate) recall: Recall<'a>,
    pub(crate) forget: Forget<'a>,
    pub(crate) capture: Capture<'a>,
    pub(crate) commands: Commands<'a>,
}
