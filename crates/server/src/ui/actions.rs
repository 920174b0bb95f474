//! What the page can change.

use claude_mem_core::memory::{Kind, Status};
use claude_mem_core::settings::MAX_BLOCK_TOKENS;
use claude_mem_engine::forget::Target;
use claude_mem_engine::{Edit, lookup};
use serde::Deserialize;
use serde_json::{Value, json};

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
    Reject {
        id: String,
    },
    Restore {
        id: String,
    },
    /// As an admin of the team's project.
    AcceptShared {
        id: String,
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
    /// All of them or none, and only if the memories `seen` are still as the page showed them.
    pub fn carry_out_all(mut actions: Vec<Self>, seen: &[Value], place: &Place) -> Result<()> {
        let Place { engine, scope, .. } = *place;
        // These wait for the team's server, which must not keep the store locked.
        let shared: Vec<Self> = actions.extract_if(.., |action| matches!(action, Self::AcceptShared { .. })).collect();
        // Of two proposals on one topic, the newer wins.
        actions.sort_by_key(|action| match action {
            Self::Accept { id } => engine.lookup().get(scope, id).ok().map(|note| note.created_at),
            _ => None,
        });
        engine.together(|| -> Result<()> {
            for shown in seen {
                let now = json!(engine.lookup().get(scope, shown["id"].as_str().unwrap_or_default())?);
                if ["content", "kind", "status", "tags", "updated_at"].iter().any(|field| now[field] != shown[field]) {
                    return Err(lookup::Error::Changed(now["id"].as_str().unwrap_or_default().to_owned()).into());
                }
            }
            actions.into_iter().try_for_each(|action| action.carry_out(place))
        })?;
        shared.into_iter().try_for_each(|action| action.carry_out(place))
    }

    fn carry_out(self, &Place { engine, scope, host, .. }: &Place) -> Result<()> {
        match self {
            Self::Edit { id, content, kind, tags } => engine
                .notes()
                .edit(scope, &id, Edit { content: Some(content), kind, tags: Some(tags), ..Edit::default() })
                .map(drop)?,
            Self::Archive { id } => engine.notes().archive(scope, &id).map(drop)?,
            Self::Reject { id } => engine.notes().reject(scope, &id).map(drop)?,
            Self::Restore { id } => engine.notes().restore(scope, &id).map(drop)?,
            Self::AcceptShared { id } => {
                engine.team().accept(scope, &id).and_then(|()| engine.team().sync()).map(drop)?
            }

            Self::Forget { ids } => engine.forget().erase_target(scope, Target::Ids(&ids)).map(drop)?,
            Self::UndoForget { ids } => engine.forget().undo(scope, &ids).map(drop)?,
            Self::MarkOutdated { id, is_outdated } => {
                engine.notes().mark_outdated(scope, &id, is_outdated).map(drop)?
            }
            Self::Accept { id } => engine.notes().accept(scope, &id).map(drop)?,
            Self::Keep { id, over } if engine.lookup().get(scope, &id)?.status != Status::Archived => {
                engine.notes().keep_over(scope, &id, &over).map(drop)?
            }
            // An earlier answer of the same bulk has settled it.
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
