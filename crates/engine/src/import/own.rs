//! Our own JSON Lines, as `export` writes them and as people write them by hand.

use std::collections::HashMap;
use std::str::FromStr;

use claude_mem_core::capture::classify::importance_of_kind;
use claude_mem_core::id;
use claude_mem_core::memory::{Confidence, Kind, Memory, Scope, Status, normalise_tags};
use jiff::{Timestamp, ZonedDateTime};
use serde_json::Value;
use strum::VariantNames;

use crate::json;
use crate::lines::{self, Line};

const MAX_CONTENT_BYTES: usize = 1 << 20;
const MAX_LABEL_BYTES: usize = 4096;
const MAX_LABELS: usize = 100;

pub struct Imported {
    /// Its id is empty if the line gave none.
    pub memory: Memory,
    pub is_dated: bool,
}

struct Fields(HashMap<String, Value>);

/// What a line leaves out comes from `scope`. An error never quotes the line, which has not been redacted.
pub fn parse(line: &Line, scope: &Scope, now: &ZonedDateTime) -> Result<Imported, String> {
    let bytes = line.bytes.as_ref().ok_or_else(lines::too_long)?;
    str::from_utf8(bytes).map_err(|_| "not UTF-8; save the file as UTF-8")?;
    let Value::Object(fields) =
        serde_json::from_str(&json::lenient_text(bytes)).map_err(|error| json::describe(&error))?
    else {
        return Err("not a JSON object; write one object a line".into());
    };
    let fields = Fields(fields.into_iter().map(|(name, value)| (name.trim().to_lowercase(), value)).collect());

    let content = match fields.0.get("content") {
        Some(Value::String(text)) if text.len() > MAX_CONTENT_BYTES => {
            return Err("`content` is over the limit of 1 MB; split it".into());
        }
        Some(Value::String(text)) if !text.trim().is_empty() => text.clone(),
        _ => return Err("`content` must be a text that is not empty".into()),
    };
    let id = fields.label("id")?.unwrap_or_default();
    if !id.is_empty() && !id::is_valid(&id) {
        return Err(format!(
            "`id` may have up to {} letters, digits and -_.: ; put a key of your own in `ref`",
            id::MAX_LENGTH
        ));
    }
    let kind = fields.choice("kind")?.unwrap_or(Kind::Fact);
    let (created_at, updated_at) = (fields.time("created_at", now)?, fields.time("updated_at", now)?);
    let source = fields.label("source")?.unwrap_or_else(|| "user:import".to_owned());
    let mut memory = scope.memory(id, kind, content, &source, created_at.or(updated_at).unwrap_or(now.timestamp()));
    memory.updated_at = updated_at.unwrap_or(memory.created_at);
    // A null project is a global memory, but a null user or role leaves the choice to the caller.
    if fields.0.contains_key("project") {
        memory.project = fields.label("project")?;
    }
    memory.user = fields.label("user")?.or(memory.user);
    memory.role = fields.label("role")?.or(memory.role);
    memory.status = fields.choice("status")?.unwrap_or(Status::Active);
    memory.confidence = fields.choice("confidence")?.unwrap_or(Confidence::High);
    memory.importance = fields.importance()?.unwrap_or(importance_of_kind(kind));
    memory.tags = normalise_tags(fields.labels("tags")?);
    memory.paths = fields.labels("paths")?;
    memory.disputed_by = fields.labels("disputed_by")?;
    memory.guard_paths = fields.labels("guard_paths")?;
    memory.guard_commands = fields.labels("guard_commands")?;
    memory.replaces = fields.label("replaces")?;
    memory.cites = fields.labels("cites")?;
    memory.reference = fields.label("ref")?;
    memory.conversation = fields.label("conversation")?;
    memory.speaker = fields.label("speaker")?;
    memory.topic = fields.label("topic")?;
    memory.branch = fields.label("branch")?;
    memory.replaced_by = fields.label("replaced_by")?;
    Ok(Imported { memory, is_dated: created_at.is_some() })
}

fn label(name: &str, value: &Value) -> Result<Option<String>, String> {
    match value {
        Value::Null => Ok(None),
        Value::Number(number) => Ok(Some(number.to_string())),
        Value::String(text) if text.len() <= MAX_LABEL_BYTES => {
            Ok(Some(text.trim().to_owned()).filter(|text| !text.is_empty()))
        }
        _ => Err(format!("`{name}` must be a text of at most {MAX_LABEL_BYTES} bytes")),
    }
}

impl Fields {
    fn label(&self, name: &str) -> Result<Option<String>, String> {
        label(name, self.0.get(name).unwrap_or(&Value::Null))
    }

    fn labels(&self, name: &str) -> Result<Vec<String>, String> {
        match self.0.get(name) {
            // A digest cites every exchange of its day.
            Some(Value::Array(items)) if items.len() > MAX_LABELS && name != "cites" => {
                Err(format!("`{name}` may have at most {MAX_LABELS} items"))
            }
            Some(Value::Array(items)) => items.iter().filter_map(|item| label(name, item).transpose()).collect(),
            _ => Ok(self
                .label(name)?
                .iter()
                .flat_map(|text| text.split([',', '，']))
                .map(|item| item.trim().to_owned())
                .collect()),
        }
    }

    fn choice<T: FromStr + VariantNames>(&self, name: &str) -> Result<Option<T>, String> {
        let parse =
            |text: String| text.parse().map_err(|_| format!("`{name}` must be one of {}", T::VARIANTS.join(", ")));
        self.label(name)?.map(parse).transpose()
    }

    fn time(&self, name: &str, now: &ZonedDateTime) -> Result<Option<Timestamp>, String> {
        let parse =
            |text: String| super::time::parse(&text, now.time_zone()).map_err(|problem| format!("`{name}` {problem}"));
        self.label(name)?.map(parse).transpose()
    }

    fn importance(&self) -> Result<Option<f64>, String> {
        let parse = |text: String| text.parse().ok().filter(|value| (0.0..=1.0).contains(value));
        self.label("importance")?
            .map(|text| parse(text).ok_or_else(|| "`importance` must be a number from 0 to 1".to_owned()))
            .transpose()
    }
}
