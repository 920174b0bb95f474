//! Judgements about stored notes. The engine acts on them.

pub mod extract;
pub mod fitted;
pub mod guard;
pub mod named_files;
pub mod progress;
pub mod relation;
pub mod summary;
pub mod tags;
