//! JSON files as trees that keep their layout and comments.

use jsonc_parser::cst::{CstInputValue, CstRootNode};
use serde_json::{Value, json};

use super::{Malformed, Result};

const BYTE_ORDER_MARK: &str = "\u{feff}";

/// It allows no comments and no trailing commas.
pub fn value(text: &str) -> Result<Value, Malformed> {
    let text = text.trim_start_matches(BYTE_ORDER_MARK).trim();
    if text.is_empty() {
        Ok(json!({}))
    } else {
        serde_json::from_str(text).map_err(|cause| Malformed::Json(cause.to_string()))
    }
}

pub fn strict_tree(text: &str) -> Result<CstRootNode, Malformed> {
    value(text).and_then(|_| tree(text))
}

pub fn tree(text: &str) -> Result<CstRootNode, Malformed> {
    let root = CstRootNode::parse(text.trim_start_matches(BYTE_ORDER_MARK), &Default::default())
        .map_err(|cause| Malformed::Json(cause.to_string()))?;
    if root.value().is_none() || root.object_value().is_some() { Ok(root) } else { Err(Malformed::NoObject) }
}

pub fn written(original: &str, root: &CstRootNode) -> String {
    format!("{}{root}", if original.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK } else { "" })
}

pub fn object<'a>(fields: impl IntoIterator<Item = (&'a str, CstInputValue)>) -> CstInputValue {
    CstInputValue::Object(fields.into_iter().map(|(name, value)| (name.to_owned(), value)).collect())
}
