//! The HTTP servers. They translate requests and call the engine.

mod engines;
mod guard;
pub mod proxy;
mod serve;

pub use engines::Host;
pub use guard::{Guard, token_in};
pub use serve::Listener;
