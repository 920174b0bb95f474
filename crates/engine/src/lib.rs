//! The steps of claude-mem, and all of its I/O but the terminal's: the store, transcripts, imports and projects.

mod engine;
mod error;
pub mod import;
pub mod json;
pub mod key;
mod lines;
pub mod llm;
pub mod messages;
pub mod platform;
pub mod project;
pub mod settings_file;
mod store;
mod team_client;
mod transcript;
pub mod vault;

pub use engine::*;
pub use error::{Error, Result};
pub use store::{Browsing, Counts, Filter, LogEntry, LoggedEvent, Narrowing, Patience, STORE_FILE};
pub use team_client::TeamClient;
