//! What the user does with notes: remember, edit, archive, review, checkup and tags.

mod checkup;
mod draft;
mod edit;
mod error;
mod rejected;
mod related;
mod remember;
mod review;
mod tags;
mod undo;

use claude_mem_core::capture::redact::Redactor;
use claude_mem_core::settings::Settings;
use claude_mem_store::Store;

use crate::changes::Changes;
use crate::clock::Clock;
use crate::embedding::{Embedder, Embedding};
use crate::forget::Forget;
use crate::lookup::Lookup;
use crate::recall::Recall;
pub use draft::Note;
pub(crate) use draft::check_metadata;
pub use error::{Error, Result};
pub use remember::{Outcome, Remembered};
pub use review::Finding;
pub use tags::Tag;
pub use undo::{PastChange, Undone};

#[derive(Clone, Copy)]
pub struct Notes<'a> {
    pub(crate) store: &'a Store,
    pub(crate) settings: &'a Settings,
    pub(crate) redactor: &'a Redactor,
    pub(crate) clock: &'a dyn Clock,
    pub(crate) embedder: &'a Embedder,
    pub(crate) lookup: Lookup<'a>,
    pub(crate) changes: Changes<'a>,
    pub(crate) embedding: Embedding<'a>,
    pub(crate) recall: Recall<'a>,
    pub(crate) forget: Forget<'a>,
}
