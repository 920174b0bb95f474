//! The features of claude-mem. A front end opens an [`Engine`], and asks it for the feature that it needs.

pub mod api;
pub mod browse;
pub mod capture;
mod changes;
mod clock;
pub mod commands;
pub mod embedding;
mod engine;
mod error;
pub mod forget;
pub mod git;
mod guards;
pub mod history;
pub mod hooks;
pub mod import;
pub mod jobs;
pub mod llm;
pub mod lookup;
pub mod maintenance;
pub mod mcp_tools;
pub mod messages;
pub mod notes;
mod pool;
pub mod programs;
pub mod projects;
pub mod recall;
pub mod rules;
pub mod sessions;
pub mod settings_file;
pub mod summaries;
pub mod switches;
pub mod team;
mod team_client;
mod team_documents;
#[cfg(test)]
mod testing;

pub use changes::Edit;
pub use clock::{Clock, SystemClock};
pub use engine::{Engine, OpenError, Options, models_folder};
pub use error::{AnyError, Cause, Failure, LogFailure};
pub use pool::Pool;
pub use team_client::TeamClient;
