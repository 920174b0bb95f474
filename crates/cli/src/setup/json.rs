//! JSON files as trees that keep their layout and comments.

use anyhow::{Context, Result, ensure};
use jsonc_parser::cst::{CstInputValue, CstRootNode};
use serde_json::{Value, json};

const BYTE_ORDER_MARK: &str = "\u{feff}";

/// As strictly as Claude Code reads it.
pub fn value(text: &str) -> Result<Value> {
    let text = text.trim_start_matches(BYTE_ORDER_MARK).trim();
    if text.is_empty() { Ok(json!({})) } else { serde_json::from_str(text).context("it is not valid JSON") }
}

pub fn strict_tree(text: &str) -> Result<CstRootNode> {
    value(text).and_then(|_| tree(text))
}

pub fn tree(text: &str) -> Result<CstRootNode> {
    let root = CstRootNode::parse(text.trim_start_matches(BYTE_ORDER_MARK), &Default::default())
        .context("it is not valid JSON")?;
    ensure!(root.value().is_none() || root.object_value().is_some(), "it is not a JSON object");
    Ok(root)
}

pub fn written(original: &str, root: &CstRootNode) -> String {
    format!("{}{root}", if original.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK } else { "" })
}

pub fn object<'a>(fields: impl IntoIterator<Item = (&'a str, CstInputValue)>) -> CstInputValue {
    CstInputValue::Object(fields.into_iter().map(|(name, value)| (name.to_owned(), value)).collect())
}
