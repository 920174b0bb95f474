//! What the page can change.

use claude_mem_core::memory::{Kind, Status};
use claude_mem_core::settings::MAX_BLOCK_TOKENS;
use claude_mem_engine::Edit;
use serde::Deserialize;

use super::calls::{Place, Result};

#[derive(Deserialize)]
#[serde(tag = "do", rename_all = "snake_case")]
pub enum Action {
    Edit {
        id: String,
        content: String,
        kind: Option<Kind>,
        tags: Vec<String>,
    },
    Archive {
        id: String,
    },
    /// A proposal that was archived by mistake comes back as one.
    Restore {
        id: String,
        status: Option<Status>,
    },
    Forget {
        ids: Vec<String>,
    },
    UndoForget {
        ids: Vec<String>,
    },
    MarkOutdated {
        id: String,
        is_outdated: bool,
    },
    Accept {
        id: String,
    },
    Keep {
        id: String,
        over: String,
    },
    KeepBoth {
        ids: [String; 2],
    },
    Guard {
        id: String,
        paths: Vec<String>,
    },
    DeclineGuard {
        id: String,
    },
    ReplaceTag {
        tag: String,
        by: Option<String>,
    },
    RaiseBudget,
}

impl Action {
    /// In bulk, an earlier answer can have settled a later finding, so one failure does not stop the rest.
    pub fn carry_out_all(actions: Vec<Self>, place: &Place) -> Result<()> {
        let outcomes: Vec<_> = actions.into_iter().map(|action| action.carry_out(place)).collect();
        outcomes.into_iter().collect()
    }

    fn carry_out(self, &Place { engine, scope, host, .. }: &Place) -> Result<()> {
        match self {
            Self::Edit { id, content, kind, tags } => {
                // A new text erases the summaries that were written from the old.
                let content = Some(content).filter(|content| {
                    engine.lookup().get(scope, &id).is_ok_and(|old| old.content.trim() != content.trim())
                });
                engine
                    .notes()
                    .edit(scope, &id, Edit { content, kind, tags: Some(tags), ..Edit::default() })
                    .map(drop)?
            }
            Self::Archive { id } => engine.notes().archive(scope, &id).map(drop)?,
            Self::Restore { id, status } => {
                engine.notes().restore(scope, &id, status.unwrap_or(Status::Active)).map(drop)?
            }
            Self::Forget { ids } => engine.forget().erase_ids(scope, &ids).map(drop)?,
            Self::UndoForget { ids } => engine.forget().undo(scope, &ids).map(drop)?,
            Self::MarkOutdated { id, is_outdated } => {
                engine.notes().mark_outdated(scope, &id, is_outdated).map(drop)?
            }
            Self::Accept { id } => engine.notes().accept(scope, &id).map(drop)?,
            Self::Keep { id, over } if engine.lookup().get(scope, &id)?.status != Status::Archived => {
                engine.notes().keep_over(scope, &id, &over).map(drop)?
            }
            Self::Keep { .. } => {}
            Self::KeepBoth { ids: [one, other] } => engine.notes().keep_both(scope, [&one, &other]).map(drop)?,
            Self::Guard { id, paths } => {
                engine.notes().edit(scope, &id, Edit { guard_paths: Some(paths), ..Edit::default() }).map(drop)?
            }
            Self::DeclineGuard { id } => engine.notes().decline_guard(scope, &id).map(drop)?,
            Self::ReplaceTag { tag, by } => engine.notes().replace_tags(scope, &[tag], by.as_slice()).map(drop)?,
            Self::RaiseBudget => host.set("brief.tokens", &MAX_BLOCK_TOKENS.to_string())?,
        }
        Ok(())
    }
}
