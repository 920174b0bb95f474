//! From what was said to what is stored.

pub mod chunk;
pub mod classify;
pub mod exchange;
pub mod prompt;
pub mod redact;
