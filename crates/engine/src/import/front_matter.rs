//! The `key: value` lines between two rules that tools put above a text. Models write them, so they often are not valid
//! YAML; a key counts at any depth.

use serde_json::Value;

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
    let pair = |line: &str| {
        let (name, value) = line.trim().split_once(':')?;
        let value = value.trim().trim_matches(['"', '\'']);
        let value = value
            .strip_prefix('[')
            .and_then(|list| list.strip_suffix(']'))
            .map_or_else(|| value.to_owned(), |list| list.replace(['"', '\''], ""));
        let is_name = name.chars().all(|letter| letter.is_ascii_alphanumeric() || "_-".contains(letter));
        is_name.then(|| (name.to_owned(), Value::from(value)))
    };
    let lines = || head.lines().filter(|line| !line.trim().is_empty());
    let is_sound = lines().all(|line| line.starts_with([' ', '-', '\t']) || pair(line).is_some());
    (is_sound && lines().next().and_then(pair).is_some()).then(|| lines().filter_map(pair).collect())
}
