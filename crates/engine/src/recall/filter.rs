//! The one filter on what a model may be told. Every way out of the store asks it.

use claude_mem_core::memory::{Kind, Memory, Provenance, Status};
use claude_mem_core::notes::standing::{has_lapsed, is_own_words};
use claude_mem_core::recall::passage::is_bookkeeping;
use claude_mem_core::settings::NoteSettings;
use jiff::Timestamp;

/// A way by which a memory reaches a model.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Outlet {
    /// The brief, and the Markdown export that stands in for it.
    Brief,
    /// The block for a prompt or a file.
    Block,
    /// The results of a search.
    Search,
    /// A memory that the model names in an MCP tool.
    ById,
    /// The question before a guarded tool call. The store chooses these by status, since a soft-deleted rule guards on.
    Guard,
}

pub fn may_tell(memory: &Memory, outlet: Outlet, settings: &NoteSettings, now: Timestamp) -> bool {
    let is_active = memory.status == Status::Active;
    let is_recallable =
        is_active || memory.status == Status::Proposed && !settings.strict && !has_lapsed(memory, settings, now);
    match outlet {
        Outlet::Brief => {
            // Where the work stands is the model's to say, and it is marked as unconfirmed.
            let is_wrap_up = memory.kind == Kind::Progress && Provenance::of(memory) == Provenance::MCP_TOOL;
            (is_active || is_recallable && (is_own_words(memory) || is_wrap_up)) && memory.is_injectable()
        }
        // The model reads its own files when it wants them.
        Outlet::Block => {
            is_recallable
                && memory.is_injectable()
                && !is_bookkeeping(memory)
                && Provenance::of(memory) != Provenance::MEMORY_FILE
        }
        // A teammate's note that no admin has accepted is found, and marked as unconfirmed.
        Outlet::Search => is_recallable,
        // The model can always reword or take back its own proposal.
        Outlet::ById => {
            is_recallable || memory.status == Status::Proposed && Provenance::of(memory) == Provenance::MCP_TOOL
        }
        Outlet::Guard => memory.is_injectable(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::TestEngine;

    #[test]
    fn each_outlet_lets_through_only_what_it_should() {
        let unaccepted = Provenance::Teammate { name: "writer", is_accepted: false };
        for (status, source, is_strict, [brief, block, search]) in [
            (Status::Active, Provenance::REMEMBERED, true, [true, true, true]),
            (Status::Proposed, Provenance::EXTRACTED, false, [false, true, true]),
            (Status::Proposed, Provenance::EXTRACTED, true, [false, false, false]),
            (Status::Proposed, Provenance::STATED, false, [true, true, true]),
            (Status::Proposed, Provenance::STATED, true, [false, false, false]),
            (Status::Archived, Provenance::REMEMBERED, false, [false, false, false]),
            (Status::Active, unaccepted, false, [false, false, true]),
        ] {
            let (engine, text) =
                (TestEngine::with(|settings| settings.notes.strict = is_strict), "Never call refund_ledger_v2 twice.");
            engine.insert(Kind::Constraint, text, |note| (note.status, note.source) = (status, source.to_string()));
            let (recall, scope) = (engine.recall(), &engine.scope);
            let found = [
                engine.brief().contains(text),
                recall.for_prompt(scope, "May I call refund_ledger_v2 twice?").unwrap().text.contains(text),
                !recall.search(scope, "refund_ledger_v2", 5).unwrap().is_empty(),
            ];
            assert_eq!(found, [brief, block, search], "{status}, {source}");
        }
    }
}
