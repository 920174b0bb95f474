//! The tools: their arguments, and their replies as JSON.

use std::path::Path;

use anyhow::{Context as _, Result, anyhow, ensure};
use claude_mem_core::memory::{Kind, Memory, Status, normalise_tags};
use claude_mem_core::text::measure::{clip, start_within, tokens};
use claude_mem_engine::git;
use claude_mem_engine::import::time;
use claude_mem_engine::mcp_tools::{Caller, ToolMemory, Unproven};
use claude_mem_engine::notes::{Note, Remembered};
use claude_mem_store::{ConversationFilter, SearchFilter};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::context::Context;

/// Written by hand, since they are in every request, and generated schemas are twice the size.
pub const DEFINITIONS: &str = include_str!("tools.json");
const RESULTS: usize = 8;
const MAX_RESULTS: usize = 30;
const MAX_IDS: usize = 50;
const EXCERPT_WIDTH: usize = 420;
/// Claude Code refuses a result of over 25,000.
const MAX_REPLY_TOKENS: usize = 18_000;
const MAX_MEMORY_WIDTH: usize = 24_000;
const MAX_TURN_WIDTH: usize = 1500;

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Call {
    Search {
        #[serde(default)]
        query: String,
        kind: Option<String>,
        tag: Option<String>,
        since: Option<String>,
        until: Option<String>,
        limit: Option<usize>,
    },
    Get {
        ids: Vec<String>,
    },
    History {
        id: Option<String>,
        since: Option<String>,
        until: Option<String>,
        file: Option<String>,
        offset: Option<usize>,
    },
    Remember {
        text: String,
        kind: Option<String>,
        tags: Option<Vec<String>>,
        topic: Option<String>,
        replaces: Option<String>,
        quote: Option<String>,
    },
    Update {
        id: String,
        text: Option<String>,
        kind: Option<String>,
        tags: Option<Vec<String>>,
    },
    Forget {
        ids: Vec<String>,
    },
}

impl Call {
    pub fn parse(name: &str, mut arguments: Map<String, Value>) -> Result<Self> {
        // Some models fill every optional argument.
        arguments.retain(|name, value| *value != "" || name == "text");
        arguments.iter_mut().for_each(|(name, value)| *value = in_its_type(name, value.take()));
        let has_nothing = arguments.is_empty();
        let call =
            serde_json::from_value(json!({name: arguments})).context("the call does not fit the tool's schema")?;
        if let Self::Get { ids } | Self::Forget { ids } = &call {
            ensure!((1..=MAX_IDS).contains(&ids.len()), "give from 1 to {MAX_IDS} ids");
        }
        ensure!(!has_nothing || !matches!(call, Self::Search { .. }), "give a query, or a filter such as since");
        Ok(call)
    }

    pub fn run(self, context: &Context, caller: Option<&Caller>) -> Result<Value> {
        let Context { engine, scope, branch, .. } = context;
        let note = |text, kind, tags: Option<_>| -> Result<Note> {
            Ok(Note {
                text,
                kind: kind_of(kind)?,
                tags: tags.unwrap_or_default(),
                branch: branch.clone(),
                ..Note::default()
            })
        };
        Ok(match self {
            Self::Search { query, kind, tag, since, until, limit } => {
                let (since, until) = period(since, until)?;
                let filter = SearchFilter {
                    kind: kind_of(kind)?,
                    tag: normalise_tags(tag).pop(),
                    since,
                    until,
                    ..SearchFilter::default()
                };
                let found = engine.mcp_tools().search(
                    scope,
                    &query,
                    limit.unwrap_or(RESULTS).clamp(1, MAX_RESULTS),
                    &filter,
                )?;
                json!({"memories": found.into_iter().map(|memory| cut(memory, EXCERPT_WIDTH)).collect::<Vec<_>>()})
            }
            Self::Get { ids } => {
                let (ids, unknown) = engine.mcp_tools().known_and_unknown(scope, ids)?;
                with_unknown(get(context, &ids)?, unknown)
            }
            Self::History { id: Some(id), offset, .. } => conversation(context, &id, offset.unwrap_or(0))?,
            Self::History { id: None, since, until, file, offset } => {
                let ((since, until), offset) = (period(since, until)?, offset.unwrap_or(0));
                let path = file.map(|path| git::within(engine.repository().unwrap_or(Path::new("")), &path));
                let limit = offset.saturating_add(MAX_RESULTS);
                let found = engine.mcp_tools().conversations(
                    scope,
                    &ConversationFilter { since, until, path, words: Vec::new() },
                    limit.saturating_add(1),
                )?;
                let page: Vec<_> =
                    found.iter().take(limit).skip(offset).map(|overview| overview.clone().abridged()).collect();
                json!({"conversations": page, "next_offset": (found.len() > limit).then_some(limit)})
            }
            Self::Remember { text, kind, tags, topic, replaces, quote } => {
                let note = Note { topic, replaces, ..note(text, kind, tags)? };
                let (kept, unproven) = match quote {
                    Some(quote) => engine.mcp_tools().remember_quoted(scope, caller, note, &quote)?,
                    None => (engine.mcp_tools().remember(scope, note)?, None),
                };
                stored(kept, unproven)
            }
            Self::Update { id, text, kind, tags } => {
                stored(engine.mcp_tools().update(scope, &id, note(text.unwrap_or_default(), kind, tags)?)?, None)
            }
            Self::Forget { ids } => {
                let (ids, unknown) = engine.mcp_tools().known_and_unknown(scope, ids)?;
                let ids: Vec<String> =
                    engine.mcp_tools().forget(scope, &ids)?.into_iter().map(|memory| memory.id).collect();
                with_unknown(
                    json!({"out_of_recall": ids, "next": "The user can erase or keep them with `claude-mem review`."}),
                    unknown,
                )
            }
        })
    }
}

/// Some clients send every argument as a string.
fn in_its_type(name: &str, value: Value) -> Value {
    let parsed = |text: &str| serde_json::from_str::<Value>(text).ok();
    match (name, value) {
        ("ids" | "tags", Value::String(text)) => parsed(&text)
            .filter(|list| list.is_array() || list.is_null())
            .unwrap_or_else(|| text.split([',', '，']).map(str::trim).collect()),
        ("limit" | "offset", Value::String(text)) => {
            parsed(&text).filter(|number| !number.is_string()).map_or(text.into(), |number| in_its_type(name, number))
        }
        ("limit" | "offset", Value::Number(number)) => number.as_f64().map(|number| number as u64).into(),
        (_, value) => value,
    }
}

fn with_unknown(mut reply: Value, ids: Vec<String>) -> Value {
    if !ids.is_empty() {
        reply["not_found"] = ids.into();
    }
    reply
}

fn get(context: &Context, ids: &[String]) -> Result<Value> {
    let (mut memories, mut used) = (Vec::new(), 0);
    for id in ids {
        let mut fetched = context.engine.mcp_tools().get(&context.scope, id)?.into_iter();
        let mut memory = json!(fetched.next().map(|memory| cut(memory, MAX_MEMORY_WIDTH)));
        memory["around"] = json!(fetched.map(|turn| cut(turn, MAX_TURN_WIDTH)).collect::<Vec<_>>());
        used += tokens(&memory.to_string());
        if used > MAX_REPLY_TOKENS && !memories.is_empty() {
            return Ok(json!({"left_for_another_call": ids[memories.len()..], "memories": memories}));
        }
        memories.push(memory);
    }
    Ok(json!({"memories": memories}))
}

fn conversation(context: &Context, id: &str, offset: usize) -> Result<Value> {
    let ((overview, memories), mut used) = (context.engine.mcp_tools().conversation(&context.scope, id)?, 0);
    let count = memories.len();
    let fits = |memory: &Value| {
        used += tokens(&memory.to_string());
        used <= MAX_REPLY_TOKENS
    };
    let page: Vec<Value> = memories
        .into_iter()
        .skip(offset)
        .map(|memory| json!(cut(memory, 2 * MAX_TURN_WIDTH)))
        .take_while(fits)
        .collect();
    let next = Some(offset + page.len()).filter(|next| *next < count);
    Ok(json!({"conversation": overview.abridged(), "memories": page, "next_offset": next}))
}

fn stored(Remembered { memory, outcome, replaced, clashes, .. }: Remembered, unproven: Option<Unproven>) -> Value {
    let brief = |note: &Memory| json!({"id": note.id, "text": clip(&note.content, EXCERPT_WIDTH)});
    let clashes: Vec<Value> =
        clashes.iter().filter(|old| memory.replaces.as_ref() != Some(&old.id)).map(brief).collect();
    let unproven = unproven.filter(|_| memory.status == Status::Proposed).map(|why| why.to_string());
    let next = [
        unproven.as_deref(),
        (!clashes.is_empty()).then_some("If one of the clashes is outdated, call again with its id as `replaces`."),
        (memory.status == Status::Proposed)
            .then_some("Only the user can accept it, with /mem:review or `claude-mem review`."),
    ];
    json!({
        "id": memory.id,
        "status": memory.status,
        "outcome": outcome,
        "replaces": memory.replaces.or(replaced.into_iter().next().map(|old| old.id)),
        "clashes": clashes,
        "next": next.into_iter().flatten().collect::<Vec<_>>(),
    })
}

fn cut(mut memory: ToolMemory, width: usize) -> ToolMemory {
    let start = start_within(&memory.text, width);
    if start.len() < memory.text.len() {
        memory.text = format!("{start}…");
    }
    memory
}

fn kind_of(name: Option<String>) -> Result<Option<Kind>> {
    name.map(|name| name.parse().map_err(|_| anyhow!("`{name}` is not one of the kinds in the tool's schema")))
        .transpose()
}

/// Both days are included.
fn period(since: Option<String>, until: Option<String>) -> Result<(Option<Timestamp>, Option<Timestamp>)> {
    Ok((moment(since, SignedDuration::ZERO)?, moment(until, SignedDuration::new(86_399, 999_999_000))?))
}

/// `into_day` is added to a date that has no time.
fn moment(text: Option<String>, into_day: SignedDuration) -> Result<Option<Timestamp>> {
    let parse = |text: String| {
        let start = time::parse(&text, &TimeZone::system()).map_err(|problem| anyhow!("`{text}` {problem}"))?;
        Ok(if text.contains(':') { start } else { start.checked_add(into_day)? })
    };
    text.map(parse).transpose()
}
