//! The entities and relations of the official MCP memory server. Each observation and relation becomes a fact.

use claude_mem_core::memory::{Kind, Provenance, normalise_tags};

use crate::import::{Fields, Foreign, Item};

/// In the output of its tool `read_graph`.
pub const LISTS: [&str; 2] = ["entities", "relations"];

pub fn is_record(fields: &Fields) -> bool {
    fields.has("entitytype") || fields.has("relationtype")
}

pub fn items(fields: &Fields) -> Result<Vec<Item>, String> {
    let mut texts = fields.texts("observations");
    match ["name", "entitytype", "from", "relationtype", "to"].map(|name| fields.text(name)) {
        ["", _, from, relation, to] if ![from, relation, to].contains(&"") => {
            texts = vec![format!("{from} {} {to}", relation.replace('_', " "))];
        }
        ["", ..] => return Err("neither an entity with a `name` nor a whole relation".into()),
        [name, sort, ..] if texts.is_empty() => texts.push(format!("{name}: {sort}")),
        [name, ..] => texts.iter_mut().for_each(|text| *text = format!("{name}: {text}")),
    }
    let fact = |text| {
        let mut fact = Foreign::new(Kind::Fact, text, Provenance::Model("mcp-memory"));
        fact.memory.tags = normalise_tags([fields.text("entitytype")]);
        fact.into()
    };
    Ok(texts.into_iter().map(fact).collect())
}
