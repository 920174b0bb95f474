//! Judgements about stored notes. The engine acts on them.

pub mod commit_message;
pub mod echo;
pub mod extract;
pub mod fitted;
pub mod guard;
pub mod instruction;
pub mod instruction_files;
pub mod named_files;
pub mod profile;
pub mod progress;
pub mod quote;
pub mod recurrence;
pub mod relation;
pub mod reversal;
pub mod standing;
pub mod summary;
pub mod tags;
