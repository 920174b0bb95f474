//! What programs can rely on. Each test describes one part as this version has it, and that description must hold all
//! of the release's.

mod commands;
mod hook;
mod json;
mod mcp;
mod proxy;
mod settings;
mod team;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use serde_json::Value;

use super::text_of;

/// The value of such a key says which other keys its object has.
const TAGS: [&str; 2] = ["finding", "stage"];
/// Programs compare the values of these keys.
const CHOICES: [&str; 12] = [
    "by",
    "code",
    "confidence",
    "event",
    "hookEventName",
    "kind",
    "level",
    "outcome",
    "permissionDecision",
    "status",
    "type",
    "verdict",
];
/// Starts the one sort of fact that may go but may not come: a caller must give this field.
const REQUIRES: &str = "requires:";

/// Facts by their subject. As text, each line has a subject, ` => `, and facts with spaces between them.
#[derive(Default)]
struct Surface(BTreeMap<String, BTreeSet<String>>);

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    Request,
    Answer,
}

impl Surface {
    fn add(&mut self, subject: &str, fact: impl Into<String>) {
        self.0.entry(subject.to_owned()).or_default().insert(fact.into());
    }

    /// The keys of an object and the types of their values, at every depth.
    fn add_json(&mut self, subject: &str, object: &Value) {
        let tag = TAGS.iter().find_map(|tag| object[tag].as_str());
        let subject = tag.map_or_else(|| subject.to_owned(), |tag| format!("{subject}({tag})"));
        for (key, value) in object.as_object().unwrap_or_else(|| panic!("{subject} is {object}")) {
            self.add_value(&subject, key, value);
        }
    }

    fn add_value(&mut self, subject: &str, key: &str, value: &Value) {
        let name = match value {
            Value::Null => "null",
            Value::Bool(_) => "boolean",
            Value::Number(number) if number.is_f64() => "number",
            Value::Number(_) => "integer",
            Value::String(_) => "string",
            Value::Array(_) => "array",
            Value::Object(_) => "object",
        };
        self.add(subject, format!("{key}:{name}"));
        match value {
            Value::String(choice) if CHOICES.contains(&key) => self.add(subject, format!("{key}={choice}")),
            Value::Array(items) => items.iter().for_each(|item| self.add_value(subject, &format!("{key}[]"), item)),
            Value::Object(_) => self.add_json(&format!("{subject} .{key}"), value),
            _ => {}
        }
    }

    /// The same from the JSON Schema of an object, whose references point into `root`.
    fn add_schema(&mut self, subject: &str, schema: &Value, root: &Value, direction: Direction) {
        let schema = resolved(schema, root);
        self.add(subject, "object");
        for (key, property) in schema["properties"].as_object().into_iter().flatten() {
            self.add_property(subject, key, property, root, direction);
        }
        let start = if direction == Direction::Request { REQUIRES } else { "always:" };
        names(&schema["required"]).for_each(|key| self.add(subject, format!("{start}{key}")));
    }

    fn add_property(&mut self, subject: &str, key: &str, schema: &Value, root: &Value, direction: Direction) {
        let schema = resolved(schema, root);
        for option in ["anyOf", "oneOf"].iter().filter_map(|list| schema[list].as_array()).flatten() {
            self.add_property(subject, key, option, root, direction);
        }
        names(&schema["enum"])
            .chain(names(&schema["const"]))
            .for_each(|name| self.add(subject, format!("{key}={name}")));
        for name in names(&schema["type"]) {
            self.add(subject, format!("{key}:{name}"));
            match name {
                "array" => self.add_property(subject, &format!("{key}[]"), &schema["items"], root, direction),
                "object" => self.add_schema(&format!("{subject} .{key}"), schema, root, direction),
                _ => {}
            }
        }
    }

    /// This version's description is left in `target/tmp/surface`, from where a later release can take its own.
    #[track_caller]
    fn assert_holds(&self, name: &str) {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("surface");
        let lines = self.0.iter().map(|(subject, facts)| {
            format!("{subject} => {}\n", facts.iter().map(String::as_str).collect::<Vec<_>>().join(" "))
        });
        fs::create_dir_all(&folder).and_then(|()| fs::write(folder.join(name), lines.collect::<String>())).unwrap();

        let (released, mut breaks) = (text_of(&format!("surface/{name}")), Vec::new());
        assert!(!released.is_empty());
        for (subject, facts) in released.lines().map(|line| line.split_once(" => ").unwrap()) {
            let old: BTreeSet<&str> = facts.split(' ').collect();
            let new: BTreeSet<&str> = self.0.get(subject).into_iter().flatten().map(String::as_str).collect();
            let lost = old.difference(&new).filter(|fact| !fact.starts_with(REQUIRES));
            let demanded = new.difference(&old).filter(|fact| fact.starts_with(REQUIRES));
            breaks.extend(lost.map(|fact| format!("{subject} has lost {fact}")));
            breaks.extend(demanded.map(|fact| format!("{subject} now {fact}")));
        }
        assert!(breaks.is_empty(), "{}\nSee {}", breaks.join("\n"), folder.join(name).display());
    }
}

fn resolved<'a>(schema: &'a Value, root: &'a Value) -> &'a Value {
    schema["$ref"].as_str().map_or(schema, |target| root.pointer(target.trim_start_matches('#')).unwrap())
}

/// Of a string, or of a list of them.
fn names(value: &Value) -> impl Iterator<Item = &str> {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter().filter_map(Value::as_str)
}
