//! Copies of the store that the release made.

use std::fs;

use jiff::Timestamp;
use serde_json::Value;

use super::{fixture, text_of};
use crate::world::World;

/// The release hashed names as Rust's `{:?}` prints them, so these hold what it escapes and what it does not.
pub const CUSTOMER: [&str; 4] =
    ["--user", "顾客 \"cafe\u{301}\" o'clock \\ \u{200b}🙂", "--role", "厨师 \"sous\u{a0}chef\" ❤\u{fe0f}"];

/// Shortly before the store's first write.
const MADE_AT: &str = "2026-12-31T20:55:34Z";

/// The folder of `world` becomes the project `shop`. `sql` runs first, so it meets the release's own tables.
pub fn open(world: World, sql: &str) -> World {
    world.write("data/memory.db", fs::read(fixture("memory.db")).unwrap());
    // By now anything may listen on the port that the store names.
    world.database().execute_batch(&format!("UPDATE team SET url = 'not a URL'; {sql}")).unwrap();
    world.text(&["project", "link", "shop"]);
    world
}

/// SQL after which the store is a few minutes old, whatever today's date is.
pub fn wind_clocks() -> String {
    let made_at = MADE_AT.parse::<Timestamp>().unwrap().as_microsecond();
    let passed = Timestamp::now().as_microsecond() - made_at - 300_000_000;
    let clocks = [
        ("memories", "created_at"),
        ("memories", "updated_at"),
        ("memories", "used_at"),
        ("sessions", "active_at"),
        ("api_turns", "at"),
        ("withdrawn", "at"),
        ("chores", "done_at"),
        ("log", "at"),
    ];
    // An earlier time came from a transcript or an import, which still has it.
    clocks.map(|(table, at)| format!("UPDATE {table} SET {at} = {at} + {passed} WHERE {at} >= {made_at};")).concat()
}

/// As the release exported them.
pub fn memories() -> Vec<Value> {
    text_of("memories.jsonl").lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// How often each of `texts` stands in the exchanges of all users.
pub fn times_recorded<const N: usize>(world: &World, texts: [&str; N]) -> [usize; N] {
    let exchanges = world.everything().into_iter().filter(|memory| memory["kind"] == "exchange");
    let recorded: String = exchanges.map(|memory| memory["content"].as_str().unwrap().to_owned()).collect();
    texts.map(|text| recorded.matches(text).count())
}
