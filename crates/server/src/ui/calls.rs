//! What the page can ask. `page/types.d.ts` has its side of each answer.

use std::collections::BTreeMap;

use claude_mem_core::capture::exchange::answerer_of;
use claude_mem_core::id;
use claude_mem_core::memory::{Kind, Memory, Provenance, Status};
use claude_mem_core::recall::gate::THRESHOLD;
use claude_mem_core::settings::MAX_BLOCK_TOKENS;
use claude_mem_core::text::measure::tokens;
use claude_mem_engine::forget::Target;
use claude_mem_engine::notes::Finding;
use claude_mem_engine::rules::Placed;
use claude_mem_store::{ConversationFilter, PageQuery, SearchFilter};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::Deserialize;
use serde_json::{Value, json};

use super::actions::{self, Action};
use super::conversations::{glance, timeline, whole};
use super::markdown::passages;
use super::place::Place;
use super::problem::Result;

/// Of any list. Past it, a search or a filter serves better.
const MAX_ROWS: usize = 5000;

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
        limit: usize,
    },
    Details {
        id: String,
    },
    Rules,
    Review,
    Checkup,
    Timeline {
        limit: usize,
    },
    Conversations {
        #[serde(default)]
        query: String,
        file: Option<String>,
        since: Option<Timestamp>,
        until: Option<Timestamp>,
        limit: usize,
    },
    Conversation {
        id: String,
        mark: Option<String>,
    },
    Why {
        prompt: String,
        id: Option<String>,
        conversation: Option<String>,
    },
    /// In the browser's time zone.
    Trends {
        zone: String,
    },
    Changes {
        limit: usize,
    },
    /// What forgetting these would take or, with a new text, editing the first.
    Erasure {
        ids: Vec<String>,
        new_text: Option<String>,
    },
    /// `seen` has the version of each memory that the page showed for it.
    Act {
        actions: Vec<Action>,
        seen: BTreeMap<String, String>,
    },
}

impl Call {
    pub fn answer(self, place: &Place) -> Result<Value> {
        let mut answer = self.bare_answer(place)?;
        annotate(&mut answer);
        Ok(answer)
    }

    fn bare_answer(self, place: &Place) -> Result<Value> {
        let Place { engine, scope, own, branch, .. } = *place;
        let said_in = |memory: &Memory| -> Result<Value> {
            Ok(engine.history().where_said(scope, memory)?.iter().map(glance).collect())
        };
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
            Self::List { query, kind, status, tag, since, until, limit } => {
                let filter = SearchFilter { kind, tag, since, until, ..SearchFilter::default() };
                json!(engine.browse().page(scope, &PageQuery { text: query, filter, status }, limit.min(MAX_ROWS))?)
            }
            Self::Details { id } => {
                let memory = engine.lookup().get(scope, &id)?;
                json!({
                    "passages": passages(&memory),
                    "history": engine.lookup().history(scope, &id)?,
                    "said_in": said_in(&memory)?,
                    "is_outdated": engine.recall().is_marked_outdated(&memory)?,
                    "memory": memory,
                })
            }
            Self::Rules => {
                let (brief, rules) = engine.rules().in_brief(scope)?;
                let rule = |Placed { memory, place, lapses_at }| {
                    Ok(json!({"said_in": said_in(&memory)?, "memory": memory, "place": place, "lapses_at": lapses_at}))
                };
                json!({
                    "rules": rules.into_iter().map(rule).collect::<Result<Value>>()?,
                    "tokens": tokens(&brief.text),
                    "text": brief.text,
                    "budget": engine.settings().brief.tokens,
                    "max_budget": MAX_BLOCK_TOKENS,
                })
            }
            Self::Review => json!(engine.notes().review_queue(scope)?),
            Self::Checkup => {
                let mut findings = engine.notes().checkup(scope, branch)?;
                // The page shows no tag that is not in use.
                findings.retain(|finding| !matches!(finding, Finding::RareTag { uses: 0, .. }));
                json!(findings)
            }
            Self::Timeline { limit } => timeline(place, limit.min(MAX_ROWS))?,
            Self::Conversations { query, file, since, until, limit } => {
                let path =
                    file.map(|file| file.replace('\\', "/").trim_start_matches("./").trim_matches('/').to_owned());
                let filter = ConversationFilter {
                    since,
                    until,
                    path,
                    words: query.split_whitespace().map(str::to_owned).collect(),
                };
                let found = engine.history().list(scope, &filter, limit.min(MAX_ROWS) + 1)?;
                json!({"has_more": found.len() > limit, "conversations": found.iter().take(limit).map(glance).collect::<Value>()})
            }
            Self::Conversation { id, mark } => whole(place, &id, mark.as_deref())?,
            Self::Why { prompt, id, conversation } => {
                let mut answer = json!(engine.hooks().trial(scope, &prompt, id.as_deref(), conversation.as_deref())?);
                answer["tokens"] = tokens(answer["text"].as_str().unwrap_or_default()).into();
                answer["threshold"] = THRESHOLD.into();
                answer
            }
            Self::Trends { zone } => {
                json!(engine.browse().trends(scope, &TimeZone::get(&zone).unwrap_or_else(|_| TimeZone::system()))?)
            }
            Self::Changes { limit } => json!(engine.notes().recent_actions(scope, limit.min(MAX_ROWS) as u32)?),
            Self::Erasure { ids, new_text } => {
                let edit = ids.first().zip(new_text.as_deref()).map(|(id, new_text)| Target::OldText { id, new_text });
                let erasure = engine.forget().preview(scope, edit.unwrap_or(Target::Ids(&ids)))?;
                json!({"digest": actions::digest(&erasure), "erased": erasure.erased, "shortened": erasure.shortened})
            }
            Self::Act { actions, seen } => json!(actions::carry_out(actions, &seen, place)?),
        })
    }
}

/// Gives each memory in an answer its `memory::version` and its answerer, wherever the engine's types have put it.
fn annotate(value: &mut Value) {
    let is_memory = ["id", "content", "kind", "created_at"].iter().all(|field| value.get(field).is_some());
    match value {
        memory if is_memory => {
            memory["version"] = id::derive(&[&memory.to_string()]).into();
            memory["answerer"] = answerer_of(Provenance::parse(memory["source"].as_str().unwrap_or_default())).into();
        }
        Value::Object(fields) => fields.values_mut().for_each(annotate),
        Value::Array(items) => items.iter_mut().for_each(annotate),
        _ => {}
    }
}
