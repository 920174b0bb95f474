//! Files that the release imported. They are known again by hashes, which therefore cannot change.

use serde_json::Value;

use super::{fixture, store};
use crate::world::World;

const OWNER: &[&str] = &[];
/// In the order in which the release read them.
const IMPORTED: [(&str, &[&str]); 7] = [
    ("transcript.jsonl", OWNER),
    ("claude-ai.json", OWNER),
    ("lines.jsonl", OWNER),
    ("mem0-1.json", OWNER),
    ("mem0-2.json", OWNER),
    ("mem0-1.json", &store::CUSTOMER),
    ("mem0-2.json", &store::CUSTOMER),
];
/// A turn of the transcript, and a memory of mem0.
const FORGOTTEN: [&str; 2] = ["marzipan", "tapestry"];

/// Returns how many memories it added.
fn import(world: &World, name: &str, whose: &[&str]) -> u64 {
    let path = fixture("imports").join(name);
    world.json(&[&["import", path.to_str().unwrap(), "--project", "shop"], whose].concat())["added"].as_u64().unwrap()
}

#[test]
fn the_same_files_add_nothing_and_bring_back_nothing_that_was_forgotten() {
    let world = store::open(World::without_model(), "");
    let before = world.everything();
    for (name, whose) in IMPORTED {
        assert_eq!(import(&world, name, whose), 0, "{name}");
    }
    assert_eq!(world.everything(), before);
    assert_eq!(FORGOTTEN.map(|word| world.data_holds(word)), [false; 2]);
}

#[test]
fn a_newer_version_replaces_the_one_that_the_release_imported() {
    let world = store::open(World::without_model(), "");
    for whose in [OWNER, &store::CUSTOMER] {
        assert_eq!(import(&world, "mem0-3.json", whose), 1);
        let mut active = world.contents(&[&["list"], whose].concat());
        active.retain(|text| text.starts_with("Stock"));
        assert_eq!(active, ["Stock is counted every night."], "{whose:?}");
    }
}

/// An export carries no marks, so in the store that reads it only the ids keep a second copy out.
#[test]
fn a_new_store_gives_them_the_same_ids() {
    let (world, old) = (World::without_model(), store::memories());
    for (name, whose) in IMPORTED {
        assert_ne!(import(&world, name, whose), 0, "{name}");
    }
    let is_forgotten = |memory: &Value| FORGOTTEN.iter().any(|word| memory["content"].to_string().contains(word));
    let (forgotten, kept): (Vec<_>, Vec<_>) = world.everything().into_iter().partition(is_forgotten);
    assert_eq!((forgotten.len(), kept.len()), (3, 13));
    for new in kept {
        assert!(old.iter().any(|old| old["id"] == new["id"] && old["content"] == new["content"]), "{new}");
    }
}
