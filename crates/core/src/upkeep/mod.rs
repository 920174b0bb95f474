//! Judgements about stored notes. The engine acts on them.

pub mod files;
pub mod fitted;
pub mod guard;
pub mod progress;
pub mod relation;
pub mod summary;
pub mod tags;
