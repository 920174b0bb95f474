//! The entities and relations of the official MCP memory server. Each observation and relation becomes a fact.

use claude_mem_core::memory::{Kind, Provenance, normalise_tags};

use crate::import::{Fields, Foreign, Item};

/// In the output of its tool `read_graph`.
pub const LISTS: [&str; 5] = ["entities", "relations", "relationships", "nodes", "edges"];
/// Its forks spell the keys in their own ways.
const KEYS: [&[&str]; 5] = [
    &["name"],
    &["entitytype", "entity_type", "type"],
    &["from", "source", "from_entity"],
    &["relationtype", "relation_type", "relationship", "type"],
    &["to", "target", "destination", "to_entity"],
];

pub fn is_record(fields: &Fields) -> bool {
    ["entitytype", "relationtype", "entity_type", "relation_type"].iter().any(|name| fields.has(name))
        || fields.has("name") && fields.has("observations")
}

pub fn items(fields: &Fields) -> Result<Vec<Item>, String> {
    let mut texts: Vec<String> =
        ["observations", "contents", "facts", "description"].iter().flat_map(|name| fields.texts(name)).collect();
    match KEYS.map(|names| fields.any_text(names)) {
        ["", _, from, relation, to] if ![from, relation, to].contains(&"") => {
            texts = vec![format!("{from} {} {to}", relation.replace('_', " "))];
        }
        ["", ..] => return Err("neither an entity with a `name` nor a whole relation".into()),
        [name, sort, ..] if texts.is_empty() => texts.push(format!("{name}: {sort}")),
        [name, ..] => texts.iter_mut().for_each(|text| *text = format!("{name}: {text}")),
    }
    let fact = |text| {
        let mut fact = Foreign::new(Kind::Fact, text, Provenance::Model("mcp-memory"));
        fact.memory.tags = normalise_tags([fields.any_text(&KEYS[1][..2])]);
        fact.into()
    };
    Ok(texts.into_iter().map(fact).collect())
}
