//! The YAML between two rules that tools put above a text. Models write it, so it often is not valid. A key counts at any depth.

use serde_json::{Map, Value};

use super::Fields;

const RULE: &str = "---";

/// Each block's fields, and the text up to the next block.
pub fn blocks(text: &str) -> Vec<(Fields, &str)> {
    let mut rules = Vec::new();
    let mut at = 0;
    for line in text.split_inclusive('\n') {
        rules.extend((line.trim_end() == RULE).then_some(at..at + line.len()));
        at += line.len();
    }
    let (mut found, mut next): (Vec<(Fields, &str)>, usize) = (Vec::new(), 0);
    for pair in rules.windows(2) {
        if let Some(fields) = fields(&text[pair[0].end..pair[1].start]).filter(|_| pair[0].start >= next) {
            found.last_mut().into_iter().for_each(|(_, body)| *body = &text[next..pair[0].start]);
            next = pair[1].end;
            found.push((fields, &text[next..]));
        }
    }
    found
}

/// The block that opens `text`, if one does, and all the rest.
pub fn split(text: &str) -> (Option<Fields>, &str) {
    let opened = text.trim_start().strip_prefix(RULE).and_then(|rest| rest.split_once(&format!("\n{RULE}")));
    opened.and_then(|(head, body)| Some((Some(fields(head)?), body))).unwrap_or((None, text))
}

fn fields(head: &str) -> Option<Fields> {
    match serde_saphyr::from_str(head) {
        Ok(Value::Object(fields)) if fields.keys().any(|name| is_name(name)) => {
            Some(flattened(fields).into_iter().collect())
        }
        _ => of_lines(head),
    }
}

fn is_name(name: &str) -> bool {
    name.chars().all(|letter| letter.is_ascii_alphanumeric() || "_-".contains(letter))
}

/// An outer key comes after an inner one of the same name, and so wins.
fn flattened(fields: Map<String, Value>) -> Vec<(String, Value)> {
    let (inner, own): (Vec<_>, Vec<_>) = fields.into_iter().partition(|(_, value)| value.is_object());
    let inner = inner.into_iter().flat_map(|(_, value)| flattened(value.as_object().cloned().unwrap_or_default()));
    let as_text = |(name, value): (String, Value)| {
        (name, if value.is_number() || value.is_boolean() { value.to_string().into() } else { value })
    };
    inner.chain(own.into_iter().map(as_text)).collect()
}

/// For what is nearly YAML, such as `description: Note: this`.
fn of_lines(head: &str) -> Option<Fields> {
    let pair = |line: &str| {
        let (name, value) = line.trim().split_once(':')?;
        let value = value.trim().trim_matches(['"', '\'']);
        let value = value
            .strip_prefix('[')
            .and_then(|list| list.strip_suffix(']'))
            .map_or_else(|| value.to_owned(), |list| list.replace(['"', '\''], ""));
        is_name(name).then(|| (name.to_owned(), Value::from(value)))
    };
    let lines = || head.lines().filter(|line| !line.trim().is_empty());
    let is_sound = lines().all(|line| line.starts_with([' ', '-', '\t']) || pair(line).is_some());
    (is_sound && lines().next().and_then(pair).is_some()).then(|| lines().filter_map(pair).collect())
}
