//! Secrets stay off the disk, however they are labelled and whenever they come again.

use serde_json::{Value, json};

use crate::released::put_store;
use crate::world::World;

#[test]
fn labelled_secrets_are_hidden_and_look_alikes_are_kept() {
    let rows: Vec<Value> = include_str!("../../../../training/held-out/secrets.jsonl")
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    let world = World::without_model();
    world.import(rows.iter().enumerate().map(|(at, row)| json!({"content": row["text"], "ref": at})));
    let (mut hidden, mut kept) = (0, 0);
    for memory in world.everything() {
        let row = &rows[memory["ref"].as_str().unwrap().parse::<usize>().unwrap()];
        match row["secret"].as_str() {
            Some(secret) => hidden += usize::from(!memory["content"].as_str().unwrap().contains(secret)),
            None => kept += usize::from(memory["content"] == row["text"]),
        }
    }
    println!("Of 100 each, {hidden} secrets are hidden and {kept} look-alikes are kept");
    assert!(rows.len() == 200 && hidden >= 95 && kept >= 95);
}

#[test]
fn a_secret_stays_hidden_when_a_later_turn_repeats_it_bare() {
    let world = World::without_model();
    let chat = world.chat("a");
    chat.turn(
        "Connect with DB_PASSWORD=Tr0ub4dor!x, and the wifi password is marmalade.",
        "Connected to the database.",
    );
    chat.turn("Why is marmalade refused by the router?", "The router has another one.");
    world
        .chat("b")
        .turn("Staging refuses Tr0ub4dor!x, do you know why?", "It was rotated. Try `Tr0ub4dor!x` on the replica.");
    assert!(!world.data_holds("Tr0ub4dor") && world.data_holds("Staging refuses"));
    assert!(!world.text(&["export"]).contains("marmalade"));
    world.chat("c").turn("Find a recipe for marmalade", "Boil the oranges for two hours.");
    assert!(world.text(&["export"]).contains("recipe for marmalade"));
}

#[test]
fn new_rules_reach_what_is_stored_only_after_they_are_shown() {
    let world = World::without_model();
    world.remember(&["The badge for the Quux lab is ACME-4711."]);
    world.chat("a").prompt("Which door does ACME-4711 open?");
    world.text(&["config", "add", "redaction.patterns", r"ACME-\d+"]);
    let shown = world.text(&["redact"]);
    assert!(
        shown.contains("lab is [REDACTED]") && shown.contains("1 logged prompt") && world.data_holds("ACME-4711"),
        "{shown}"
    );
    assert_eq!(world.json(&["redact", "--yes"])["changed"], true);
    assert!(!world.data_holds("4711"));
    assert_eq!(world.contents(&["search", "Quux"]), ["The badge for the Quux lab is [REDACTED]."]);
}

#[test]
fn the_user_is_told_of_the_new_rules_once_after_upgrading() {
    let world = World::without_model();
    put_store(&world, "format-4.db");
    assert!(world.chat("a").notice().contains("claude-mem redact"));
    assert!(!world.chat("b").notice().contains("claude-mem redact"));
    assert!(!World::without_model().chat("a").notice().contains("redact"));
}

#[test]
fn phone_numbers_are_kept_by_a_setting() {
    let (world, text) = (World::without_model(), "客户电话是13800138000");
    world.remember(&[text]);
    world.text(&["config", "set", "redaction.keep_phone_numbers", "true"]);
    world.remember(&[text]);
    assert_eq!(world.contents(&["list"]), [text, "客户电话是[REDACTED]"]);
}

#[test]
fn forgetting_reaches_a_prompt_whose_turn_was_never_recorded() {
    let world = World::without_model();
    world.chat("a").prompt("Draft the memo: the Quuxmerger closes in May.");
    assert!(world.data_holds("Quuxmerger"));
    world.text(&["forget", "--about", "Quuxmerger", "--yes"]);
    assert!(!world.data_holds("Quuxmerger"));
}
