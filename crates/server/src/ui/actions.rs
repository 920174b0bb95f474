//! What the page can change.

use std::collections::BTreeMap;
use std::slice::from_ref;

use claude_mem_core::id;
use claude_mem_core::memory::{Kind, Memory, Status};
use claude_mem_engine::Edit;
use claude_mem_engine::forget::{Erasure, Target};
use claude_mem_engine::notes::{Note, Outcome};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::place::Place;
use super::problem::{Problem, Result};

#[derive(Deserialize)]
#[serde(tag = "do", rename_all = "snake_case")]
pub enum Action {
    Add {
        #[serde(flatten)]
        fields: Fields,
        is_global: bool,
    },
    Edit {
        id: String,
        #[serde(flatten)]
        fields: Fields,
        /// The digest of what the user saw that a new text would erase.
        erasure: Option<String>,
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
    MakeGlobal {
        id: String,
    },
    /// As an admin of the team's project.
    AcceptShared {
        id: String,
    },
    Forget {
        ids: Vec<String>,
        erasure: String,
    },
    UndoForget {
        ids: Vec<String>,
    },
    MarkOutdated {
        id: String,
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
    KeepFinished {
        id: String,
    },
    DeclineGuard {
        id: String,
    },
    ReplaceTag {
        tag: String,
        by: Option<String>,
    },
    KeepTag {
        tag: String,
    },
    SetBudget {
        tokens: usize,
    },
    Undo {
        action: i64,
    },
}

/// Only those that the user has changed.
#[derive(Deserialize)]
pub struct Fields {
    content: Option<String>,
    kind: Option<Kind>,
    tags: Option<Vec<String>>,
    guard_paths: Option<Vec<String>>,
    guard_commands: Option<Vec<String>>,
}

#[derive(Default, Serialize)]
pub struct Done {
    /// For `Undo`, which leaves out text that was erased.
    action: Option<i64>,
    /// The note that was added or edited, as it is stored.
    saved: Option<Memory>,
    was_known: bool,
    clashes: Vec<Memory>,
    /// Other notes that were archived or brought back with it.
    archived: Vec<Memory>,
    restored: Vec<Memory>,
}

pub fn digest(erasure: &Erasure) -> String {
    id::derive(&[&json!(erasure).to_string()])
}

/// All of them or none, and only if the memories still have the versions that the page showed.
pub fn carry_out(mut actions: Vec<Action>, seen: &BTreeMap<String, String>, place: &Place) -> Result<Done> {
    let (&Place { engine, scope, .. }, mut done) = (place, Done::default());
    // These wait for the team's server, which must not keep the store locked.
    let shared: Vec<_> = actions.extract_if(.., |action| matches!(action, Action::AcceptShared { .. })).collect();
    // Of two proposals on one topic, the newer wins.
    actions.sort_by_cached_key(|action| match action {
        Action::Accept { id } => engine.lookup().get(scope, id).ok().map(|note| note.created_at),
        _ => None,
    });
    done.action = engine.together(|| -> Result<_> {
        seen.iter()
            .try_for_each(|(id, version)| engine.lookup().check_versions(scope, from_ref(id), from_ref(version)))?;
        actions.into_iter().try_for_each(|action| action.carry_out(place, &mut done))?;
        Ok(engine.notes().running_action()?)
    })?;
    shared.into_iter().try_for_each(|action| action.carry_out(place, &mut done))?;
    Ok(done)
}

impl Action {
    fn carry_out(self, &Place { engine, scope, host, branch, .. }: &Place, done: &mut Done) -> Result<()> {
        let notes = engine.notes();
        let check = |target, shown: &str| -> Result<()> {
            (digest(&engine.forget().preview(scope, target)?) == shown).then_some(()).ok_or_else(Problem::changed)
        };
        match self {
            Self::Add { fields: Fields { content, kind, tags, guard_paths, guard_commands }, is_global } => {
                let note = Note {
                    text: content.unwrap_or_default(),
                    kind,
                    tags: tags.unwrap_or_default(),
                    guard_paths: guard_paths.unwrap_or_default(),
                    guard_commands: guard_commands.unwrap_or_default(),
                    is_global,
                    branch: branch.map(str::to_owned),
                    ..Note::default()
                };
                let added = notes.remember(scope, note)?;
                (done.saved, done.was_known) = (Some(added.memory), added.outcome == Outcome::Reinforced);
                (done.clashes, done.archived) = (added.clashes, added.replaced);
            }
            Self::Edit { ref id, fields: Fields { ref content, kind, tags, guard_paths, guard_commands }, erasure } => {
                if let Some(new_text) = content {
                    check(Target::OldText { id, new_text }, &erasure.unwrap_or_default())?;
                }
                let edit =
                    Edit { content: content.clone(), kind, tags, guard_paths, guard_commands, ..Edit::default() };
                done.saved = Some(notes.edit(scope, id, edit)?.0);
                done.clashes = notes.disputed_by(scope, id)?;
            }
            Self::Archive { id } => notes.archive(scope, &id).map(drop)?,
            Self::Reject { id } => done.restored.extend(notes.reject(scope, &id)?.1),
            Self::Restore { id } => notes.restore(scope, &id).map(drop)?,
            Self::MakeGlobal { id } => notes.make_global(scope, &id).map(drop)?,
            Self::AcceptShared { id } => {
                engine.team().accept(scope, &id).and_then(|()| engine.team().sync()).map(drop)?
            }
            Self::Forget { ref ids, erasure } => {
                check(Target::Ids(ids), &erasure)?;
                engine.forget().erase_target(scope, Target::Ids(ids))?;
            }
            Self::UndoForget { ids } => engine.forget().undo(scope, &ids).map(drop)?,
            Self::MarkOutdated { id } => notes.mark_outdated(scope, &id, true).map(drop)?,
            Self::Accept { id } => notes.accept(scope, &id).map(drop)?,
            Self::Keep { id, over } if engine.lookup().get(scope, &id)?.status != Status::Archived => {
                notes.keep_over(scope, &id, &over).map(drop)?
            }
            // An earlier answer of the same bulk has settled it.
            Self::Keep { .. } => {}
            Self::KeepBoth { ids: [one, other] } => notes.keep_both(scope, [&one, &other]).map(drop)?,
            Self::KeepFinished { id } => notes.keep_finished(scope, &id)?,
            Self::DeclineGuard { id } => notes.decline_guard(scope, &id).map(drop)?,
            Self::ReplaceTag { tag, by } => notes.replace_tags(scope, &[tag], by.as_slice()).map(drop)?,
            Self::KeepTag { tag } => notes.keep_tag(scope, &tag)?,
            Self::SetBudget { tokens } => {
                host.set("brief.tokens", &tokens.to_string()).map_err(|cause| Problem::of_settings(&cause))?
            }
            Self::Undo { action } => notes.undo_action(scope, action).map(drop)?,
        }
        Ok(())
    }
}
