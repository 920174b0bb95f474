//! The HTTP servers. They translate requests and call the engine.

mod engines;
mod guard;
mod platform;
pub mod proxy;
mod serve;
#[cfg(feature = "team-server")]
pub mod team;
pub mod ui;

pub use engines::Host;
pub use guard::{Guard, token_in};
pub use serve::Listener;
