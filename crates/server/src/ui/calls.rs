//! What the page can ask. `page/types.d.ts` has its side of each answer.

use claude_mem_core::memory::{Kind, Memory, Scope, Status};
use claude_mem_core::recall::gate::THRESHOLD;
use claude_mem_core::text::measure::tokens;
use claude_mem_engine::{Browsing, Engine, Narrowing, Note, Result};
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};

use super::actions::Action;
use super::markdown::rendered;
use crate::Host;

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
    Act {
        actions: Vec<Action>,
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
                let (mut projects, mut roles) = engine.projects_and_roles(scope.user.as_deref())?;
                projects.extend([&scope.project, &own.project].map(String::clone));
                roles.extend(scope.role.clone());
                json!({"project": scope.project, "role": scope.role, "projects": projects, "roles": roles})
            }
            Self::Tags => engine.tags(scope)?.into_iter().filter(|tag| tag.uses > 0).map(|tag| tag.name).collect(),
            Self::List { query, kind, status, tag, since, until, before } => {
                json!(engine.browse(
                    scope,
                    &Browsing { text: query, narrowing: Narrowing { kind, tag, since, until }, status, before }
                )?)
            }
            Self::Details { id } => {
                let memory = engine.get(scope, &id)?;
                json!({
                    "own": rendered(&memory),
                    "history": engine.history(scope, &id)?,
                    "conversation": engine.surroundings(scope, &id)?.iter().map(rendered).collect::<Vec<_>>(),
                    "is_outdated": engine.is_marked_outdated(&memory)?,
                })
            }
            Self::Brief => {
                let text = engine.brief(scope, branch)?.text;
                json!({"tokens": tokens(&text), "budget": engine.settings().brief.tokens, "text": text})
            }
            Self::Review => json!(engine.review_queue(scope)?),
            Self::Checkup => json!(engine.checkup(scope, branch)?),
            Self::Told => timeline(engine, scope)?,
            Self::Why { prompt } => {
                let explanation = engine.explain(scope, &prompt, None, None)?;
                let mut answer = json!(explanation);
                (answer["tokens"], answer["threshold"]) = (tokens(&explanation.text).into(), THRESHOLD.into());
                answer
            }
            Self::Trends => json!(engine.trends(scope)?),
            Self::Add { content, kind, tags, is_global } => {
                let note =
                    Note { text: content, kind, tags, is_global, branch: branch.map(str::to_owned), ..Note::default() };
                let remembered = engine.remember(scope, note)?;
                json!({"outcome": remembered.outcome, "clashes": remembered.clashes.len()})
            }
            Self::Act { actions } => Action::carry_out_all(actions, place).map(|()| Value::Null)?,
        })
    }
}

fn timeline(engine: &Engine, scope: &Scope) -> Result<Value> {
    let given = |memory: Memory| Ok(json!({"is_outdated": engine.is_marked_outdated(&memory)?, "memory": memory}));
    let entries = engine.log(scope, None, TIMELINE_ENTRIES)?.into_iter().map(|entry| {
        let memories = entry.memories.iter().filter_map(|id| engine.get(scope, id).ok());
        let mut shown = json!(entry);
        shown["memories"] = memories.map(given).collect::<Result<_>>()?;
        Ok(shown)
    });
    entries.collect()
}
