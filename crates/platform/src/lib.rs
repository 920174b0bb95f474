//! What any program needs from its operating system. Nothing here knows about memories.

pub mod files;
pub mod http;
pub mod json;
pub mod lines;
pub mod process;
pub mod text;
