//! The one filter on what a model may be told. Every way out of the store asks it.

use claude_mem_core::memory::{Memory, Status};
use claude_mem_core::settings::NoteSettings;

/// A way by which a memory reaches a model.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Outlet {
    /// The brief, and the Markdown export that stands in for it.
    Brief,
    /// The block for a prompt or a file.
    Block,
    /// The results of a search, and the MCP tool `get`.
    Search,
    /// The question before a guarded tool call. The store chooses these by status, since a soft-deleted rule guards on.
    Guard,
}

pub fn may_tell(memory: &Memory, outlet: Outlet, settings: &NoteSettings) -> bool {
    let is_active = memory.status == Status::Active;
    let is_recallable = is_active || memory.status == Status::Proposed && !settings.strict;
    match outlet {
        Outlet::Brief => is_active && memory.is_injectable(),
        Outlet::Block => is_recallable && memory.is_injectable(),
        // A teammate's note that no admin has accepted is found, and marked as unconfirmed.
        Outlet::Search => is_recallable,
        Outlet::Guard => memory.is_injectable(),
    }
}
