//! A program's own data on a memory, and filters on it.

use serde_json::{Map, Value};

pub type Metadata = Map<String, Value>;

/// As JSON.
pub const MAX_METADATA_BYTES: usize = 16 << 10;
const MAX_DEPTH: usize = 16;

pub fn is_within_limits(metadata: &Metadata) -> bool {
    fn fits(value: &Value, depth: usize) -> bool {
        match value {
            Value::Array(items) => depth > 0 && items.iter().all(|item| fits(item, depth - 1)),
            Value::Object(fields) => depth > 0 && fields.values().all(|field| fits(field, depth - 1)),
            _ => true,
        }
    }
    metadata.is_empty()
        || metadata.values().all(|value| fits(value, MAX_DEPTH))
            && Value::from(metadata.clone()).to_string().len() <= MAX_METADATA_BYTES
}

/// Each key of `filter` must match. A list, on either side, stands for any of its items, and a missing key for null.
pub fn matches(metadata: &Metadata, filter: &Metadata) -> bool {
    filter.iter().all(|(key, wanted)| {
        let own = items(metadata.get(key).unwrap_or(&Value::Null));
        items(wanted).iter().any(|wanted| own.iter().any(|own| is_equal(own, wanted)))
    })
}

/// The same words about another order or ticket are another memory.
pub fn conflicts(one: &Metadata, other: &Metadata) -> bool {
    one.iter().any(|(key, own)| other.get(key).is_some_and(|value| !is_equal(own, value)))
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

/// 2 and 2.0 are one number, but two large ids must not be rounded into one.
fn is_equal(one: &Value, other: &Value) -> bool {
    one == other || (one.is_f64() || other.is_f64()) && one.as_f64() == other.as_f64()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_filter_wants_each_key_and_any_item_of_a_list() {
        let object = |value| serde_json::from_value::<Metadata>(value).unwrap();
        let own = object(json!({"channel": "mail", "order": 2, "labels": ["late", "gift"], "id": u64::MAX}));
        for (filter, expected) in [
            (json!({}), true),
            (json!({"channel": "mail", "order": 2.0}), true),
            (json!({"channel": "mail", "order": "2"}), false),
            (json!({"channel": ["chat", "mail"], "labels": "gift"}), true),
            (json!({"channel": []}), false),
            (json!({"missing": null}), true),
            (json!({"missing": 1}), false),
            (json!({"id": u64::MAX - 1}), false),
        ] {
            assert_eq!(matches(&own, &object(filter.clone())), expected, "{filter}");
        }
    }
}
