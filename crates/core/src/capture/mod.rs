//! From what was said to what is stored.

pub mod chunk;
pub mod classify;
pub mod clauses;
pub mod command;
pub mod decision;
pub mod document;
pub mod exchange;
pub mod narration;
pub mod own_words;
pub mod question;
pub mod redact;
pub mod small_talk;
