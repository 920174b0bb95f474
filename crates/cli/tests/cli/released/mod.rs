//! What a release stored and offered, which every later version must keep. `fixtures/released/README.md` lists it.

mod formats;
mod imports;
mod notes;
mod proxy;
mod sessions;
mod store;
mod surface;
mod team;

use std::path::{Path, PathBuf};

use serde_json::Value;

pub use formats::put_store;

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/released").join(name)
}

fn text_of(name: &str) -> String {
    std::fs::read_to_string(fixture(name)).unwrap()
}

fn json_of(name: &str) -> Value {
    serde_json::from_str(&text_of(name)).unwrap()
}

/// Later versions may add fields to any object.
fn is_kept(old: &Value, new: &Value) -> bool {
    match (old, new) {
        (Value::Object(old), Value::Object(new)) => {
            old.iter().all(|(key, old)| new.get(key).is_some_and(|new| is_kept(old, new)))
        }
        (Value::Array(old), Value::Array(new)) => {
            old.len() == new.len() && old.iter().zip(new).all(|(old, new)| is_kept(old, new))
        }
        _ => old == new,
    }
}

#[track_caller]
fn assert_kept(old: &Value, new: &Value) {
    assert!(is_kept(old, new), "the release gave\n{old}\nbut this version gives\n{new}");
}
