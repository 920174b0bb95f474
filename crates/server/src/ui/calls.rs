//! What the page can ask. `page/types.d.ts` has its side of each answer.

use claude_mem_core::memory::{Kind, Memory, Scope, Status};
use claude_mem_core::recall::gate::THRESHOLD;
use claude_mem_core::text::measure::tokens;
use claude_mem_engine::Engine;
use claude_mem_engine::forget::Target;
use claude_mem_engine::notes::Note;
use claude_mem_store::{PageQuery, SearchFilter};
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};

use super::actions::Action;
use super::markdown::rendered;
use crate::Host;

/// The page only shows a message, so any error will do.
pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

const TIMELINE_ENTRIES: usize = 100;

#[derive(Deserialize)]
pub struct Envelope {
    pub project: Option<String>,
    pub role: Option<String>,
    #[serde(flatten)]
    pub call: Call,
}

#[derive(Deserialize)]
#[serde(tag = "call", rename_all = "snake_case")]
pub enum Call {
    Overview,
    Tags,
    List {
        #[serde(default)]
        query: String,
        kind: Option<Kind>,
        status: Option<Status>,
        tag: Option<String>,
        since: Option<Timestamp>,
        until: Option<Timestamp>,
        before: Option<(i64, i64)>,
    },
    Details {
        id: String,
    },
    Brief,
    Review,
    Checkup,
    Told,
    Why {
        prompt: String,
    },
    Trends,
    Add {
        content: String,
        kind: Option<Kind>,
        tags: Vec<String>,
        is_global: bool,
    },
    /// What forgetting these would take or, with a new text, editing the first.
    Erasure {
        ids: Vec<String>,
        new_text: Option<String>,
    },
    Act {
        actions: Vec<Action>,
        #[serde(default)]
        seen: Vec<Value>,
    },
}

pub struct Place<'a> {
    pub engine: &'a Engine,
    pub scope: &'a Scope,
    /// The one that the server was started in.
    pub own: &'a Scope,
    pub branch: Option<&'a str>,
    pub host: &'a dyn Host,
}

impl Call {
    pub fn answer(self, place: &Place) -> Result<Value> {
        let Place { engine, scope, own, branch, .. } = *place;
        Ok(match self {
            Self::Overview => {
                let (mut projects, mut roles) = engine.browse().projects_and_roles(scope.user.as_deref())?;
                projects.extend([&scope.project, &own.project].map(String::clone));
                roles.extend(scope.role.clone());
                json!({"project": scope.project, "role": scope.role, "projects": projects, "roles": roles})
            }
            Self::Tags => {
                engine.notes().tags(scope)?.into_iter().filter(|tag| tag.uses > 0).map(|tag| tag.name).collect()
            }
            Self::List { query, kind, status, tag, since, until, before } => {
                json!(engine.browse().page(
                    scope,
                    &PageQuery {
                        text: query,
                        filter: SearchFilter { kind, tag, since, until, ..SearchFilter::default() },
                        status,
                        before
                    }
                )?)
            }
            Self::Details { id } => {
                let memory = engine.lookup().get(scope, &id)?;
                json!({
                    "own": rendered(&memory),
                    "history": engine.lookup().history(scope, &id)?,
                    "conversation": engine.browse().surroundings(scope, &id)?.iter().map(rendered).collect::<Vec<_>>(),
                    "is_outdated": engine.recall().is_marked_outdated(&memory)?,
                })
            }
            Self::Brief => {
                let text = engine.recall().brief(scope, branch)?.text;
                json!({"tokens": tokens(&text), "budget": engine.settings().brief.tokens, "text": text})
            }
            Self::Review => json!(engine.notes().review_queue(scope)?),
            Self::Checkup => json!(engine.notes().checkup(scope, branch)?),
            Self::Told => timeline(engine, scope)?,
            Self::Why { prompt } => {
                let explanation = engine.recall().explain(scope, &prompt, None, None)?;
                let mut answer = json!(explanation);
                (answer["tokens"], answer["threshold"]) = (tokens(&explanation.text).into(), THRESHOLD.into());
                answer
            }
            Self::Trends => json!(engine.browse().trends(scope)?),
            Self::Add { content, kind, tags, is_global } => {
                let note =
                    Note { text: content, kind, tags, is_global, branch: branch.map(str::to_owned), ..Note::default() };
                let remembered = engine.notes().remember(scope, note)?;
                json!({"outcome": remembered.outcome, "clashes": remembered.clashes.len()})
            }
            Self::Erasure { ids, new_text } => {
                let edit = ids.first().zip(new_text.as_deref()).map(|(id, new_text)| Target::OldText { id, new_text });
                json!(engine.forget().preview(scope, edit.unwrap_or(Target::Ids(&ids)))?)
            }
            Self::Act { actions, seen } => Action::carry_out_all(actions, &seen, place).map(|()| Value::Null)?,
        })
    }
}

fn timeline(engine: &Engine, scope: &Scope) -> Result<Value> {
    let given =
        |memory: Memory| Ok(json!({"is_outdated": engine.recall().is_marked_outdated(&memory)?, "memory": memory}));
    let entries = engine.sessions().log(scope, None, TIMELINE_ENTRIES)?.into_iter().map(|entry| {
        let memories = entry.memories.iter().filter_map(|id| engine.lookup().get(scope, id).ok());
        let mut shown = json!(entry);
        shown["memories"] = memories.map(given).collect::<Result<_>>()?;
        Ok(shown)
    });
    entries.collect()
}
