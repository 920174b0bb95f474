//! What was done in a conversation, beside what was said: errors and their fixes, commits, and what is left to do.

pub mod choice;
pub mod errors;
pub mod explanation;
pub mod handover;
pub mod overview;
pub mod record;
pub mod shell;
pub mod signature;
pub mod thread;
pub mod todo;
pub mod turns;
