//! What a call of the page acts on.

use claude_mem_core::memory::Scope;
use claude_mem_engine::Engine;

use crate::Host;

pub struct Place<'a> {
    pub engine: &'a Engine,
    pub scope: &'a Scope,
    /// The one that the server was started in.
    pub own: &'a Scope,
    pub branch: Option<&'a str>,
    pub host: &'a dyn Host,
}
