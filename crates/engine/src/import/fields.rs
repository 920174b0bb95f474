//! The fields of one record, from JSON or from a row of SQLite. An error never quotes a value, which has not been
//! redacted.

use std::collections::HashMap;
use std::str::FromStr;

use claude_mem_core::memory::{MAX_LABEL_BYTES, MAX_LABELS};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde_json::Value;
use strum::VariantNames;

use claude_mem_platform::json;
use claude_mem_platform::lines::{self, Line};

const MAX_CONTENT_BYTES: usize = 1 << 20;

/// By their names in lower case.
pub struct Fields(HashMap<String, Value>);

impl FromIterator<(String, Value)> for Fields {
    fn from_iter<Pairs: IntoIterator<Item = (String, Value)>>(pairs: Pairs) -> Self {
        Self(pairs.into_iter().map(|(name, value)| (name.trim().to_lowercase(), value)).collect())
    }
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

/// An object where a text is expected mostly has one, beside its time. Any other is kept as it is written.
fn text_in(value: &Value) -> Option<String> {
    let inner = ["text", "content", "observation", "value", "description"].iter().find_map(|name| value[name].as_str());
    match value.as_str().or(inner) {
        Some(text) => Some(text.trim().to_owned()),
        None => (!value.is_null()).then(|| value.to_string()),
    }
}

impl Fields {
    pub fn parse(line: &Line) -> Result<Self, String> {
        let bytes = line.bytes.as_ref().ok_or_else(lines::too_long)?;
        Self::of(serde_json::from_str(&json::lenient_text(bytes)).map_err(|error| json::describe(&error))?)
    }

    pub fn of(value: Value) -> Result<Self, String> {
        match value {
            Value::Object(fields) => Ok(fields.into_iter().collect()),
            _ => Err("not a JSON object; write one object for each memory".into()),
        }
    }

    pub fn with(mut self, name: &str, text: &str) -> Self {
        self.0.insert(name.to_owned(), text.into());
        self
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    pub fn get(&self, name: &str) -> &Value {
        self.0.get(name).unwrap_or(&Value::Null)
    }

    /// Trimmed, and empty if there is none.
    pub fn text(&self, name: &str) -> &str {
        self.get(name).as_str().unwrap_or_default().trim()
    }

    /// The objects in a list, which is used up.
    pub fn take_records(&mut self, name: &str) -> impl Iterator<Item = Self> + use<> {
        let items = if let Some(Value::Array(items)) = self.0.remove(name) { items } else { Vec::new() };
        items.into_iter().filter_map(|item| Self::of(item).ok())
    }

    /// Of a list, which a database holds as JSON text.
    pub fn texts(&self, name: &str) -> Vec<String> {
        let list = serde_json::from_str(self.text(name)).unwrap_or_else(|_| self.get(name).clone());
        let items = list.as_array().map_or(std::slice::from_ref(&list), Vec::as_slice);
        items.iter().filter_map(text_in).filter(|text| !text.is_empty()).collect()
    }

    /// Tools keep a deleted row, and mark it.
    pub fn is_deleted(&self) -> bool {
        let is_set = |name: &&str| ![Value::Null, false.into(), 0.into(), "".into()].contains(self.get(name));
        ["deleted_at", "deletedat", "deleted", "is_deleted", "isdeleted"].iter().any(is_set)
            || ["state", "status"].iter().any(|name| self.text(name).eq_ignore_ascii_case("deleted"))
    }

    /// The first of these that is not empty.
    pub fn any_text(&self, names: &[&str]) -> &str {
        names.iter().map(|name| self.text(name)).find(|text| !text.is_empty()).unwrap_or_default()
    }

    pub fn content(&self, name: &str) -> Result<String, String> {
        match self.get(name) {
            Value::String(text) if text.len() > MAX_CONTENT_BYTES => {
                Err(format!("`{name}` is over the limit of 1 MB; split it"))
            }
            Value::String(text) if !text.trim().is_empty() => Ok(text.clone()),
            _ => Err(format!("`{name}` must be a text that is not empty")),
        }
    }

    pub fn label(&self, name: &str) -> Result<Option<String>, String> {
        label(name, self.get(name))
    }

    /// The first of these that is there.
    pub fn any_label(&self, names: &[&str]) -> Result<Option<String>, String> {
        names.iter().find_map(|name| self.label(name).transpose()).transpose()
    }

    pub fn labels(&self, name: &str) -> Result<Vec<String>, String> {
        match self.get(name) {
            // A digest cites every exchange of its day.
            Value::Array(items) if items.len() > MAX_LABELS && name != "cites" => {
                Err(format!("`{name}` may have at most {MAX_LABELS} items"))
            }
            Value::Array(items) => items.iter().filter_map(|item| label(name, item).transpose()).collect(),
            _ => Ok(self
                .label(name)?
                .iter()
                .flat_map(|text| text.split([',', '，']))
                .map(|item| item.trim().to_owned())
                .collect()),
        }
    }

    pub fn choice<T: FromStr + VariantNames>(&self, name: &str) -> Result<Option<T>, String> {
        let parse =
            |text: String| text.parse().map_err(|_| format!("`{name}` must be one of {}", T::VARIANTS.join(", ")));
        self.label(name)?.map(parse).transpose()
    }

    pub fn time(&self, name: &str, zone: &TimeZone) -> Result<Option<Timestamp>, String> {
        let parse = |text: String| super::time::parse(&text, zone).map_err(|problem| format!("`{name}` {problem}"));
        self.label(name)?.map(parse).transpose()
    }

    pub fn importance(&self) -> Result<Option<f64>, String> {
        let parse = |text: String| text.parse().ok().filter(|value| (0.0..=1.0).contains(value));
        self.label("importance")?
            .map(|text| parse(text).ok_or_else(|| "`importance` must be a number from 0 to 1".to_owned()))
            .transpose()
    }
}
