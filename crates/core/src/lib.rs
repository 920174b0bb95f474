//! The rules of claude-mem: what is kept, what is found, and how it is worded. No I/O and no clock.

pub mod capture;
pub mod classifier;
pub mod id;
pub mod memory;
pub mod recall;
pub mod settings;
pub mod sketch;
pub mod text;
pub mod upkeep;
pub mod vector;
