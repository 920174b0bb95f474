//! A store of each format, which every later version must open whole.

use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::world::{STORE_KEY, World, soon};

pub fn put_store(world: &World, name: &str) -> Vec<Value> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/stores");
    world.write("data/memory.db", fs::read(folder.join(name)).unwrap());
    fs::read_to_string(folder.join("memories.jsonl"))
        .unwrap()
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

#[test]
fn each_format_opens_whole() {
    for name in [
        "format-1.db",
        "format-2.db",
        "format-2-encrypted.db",
        "format-4.db",
        "format-4-encrypted.db",
        "format-6.db",
        "format-6-encrypted.db",
        "format-7.db",
        "format-8.db",
        "format-9.db",
    ] {
        let mut world = World::new();
        world.key = Some(STORE_KEY);
        let expected = put_store(&world, name);
        assert_eq!(world.everything(), expected, "{name}");
        assert!(world.contents(&["search", "退款走哪个服务", "--project", "shop"])[0].contains("ledger"), "{name}");
        assert!(world.text(&["doctor"]).contains("store") && !world.data().join("memory.db.old").exists());
    }
}

#[test]
fn a_migration_that_fails_changes_nothing_and_keeps_its_copy() {
    let world = World::without_model();
    let expected = put_store(&world, "format-1.db");
    world.database().execute_batch("CREATE TABLE api_turn_memories (in_the_way)").unwrap();
    world.error(&["list"]);
    assert!(world.data().join("memory.db.old").exists());
    world.database().execute_batch("DROP TABLE api_turn_memories").unwrap();
    assert_eq!(world.everything(), expected);
}

#[test]
fn a_hook_leaves_the_upgrade_of_a_large_store_to_the_worker() {
    let world = World::without_model();
    put_store(&world, "format-1.db");
    world.database().execute_batch("INSERT INTO turns VALUES (x'00', zeroblob(9000000))").unwrap();
    assert!(world.chat("chat").notice().contains("being upgraded"));
    assert!(soon(|| !world.chat("chat").notice().contains("not working")));
}
