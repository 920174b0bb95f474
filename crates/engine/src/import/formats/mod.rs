//! A file for each format. None promises to stay as it is, so unknown fields are ignored.

pub mod auto_memory;
mod bullets;
pub mod chatgpt;
pub mod claude_ai;
pub mod context;
mod dialogue;
pub mod engram;
pub mod home_made;
pub mod knowledge_graph;
pub mod mem0;
pub mod memory_service;
pub mod opencode;
pub mod own;
pub mod specstory;
pub mod thedotmack;
