//! Actions are whole, and can be taken back exactly.

use serde_json::json;

use crate::world::{World, days_ago};

fn with_a_clash() -> World {
    let world = World::without_model();
    world.import([
        json!({"id": "old", "kind": "constraint", "content": "CI runs on Node 18.", "disputed_by": ["new"], "tags": ["api"], "guard_paths": ["ci/**"], "created_at": days_ago(3)}),
        json!({"id": "new", "kind": "fact", "content": "CI runs on Node 22.", "tags": ["api"]}),
        json!({"id": "first", "status": "proposed", "topic": "cache", "content": "The cache is Redis.", "created_at": days_ago(2)}),
        json!({"id": "second", "status": "proposed", "topic": "cache", "content": "Keep it in process.", "created_at": days_ago(1)}),
    ]);
    world
}

#[test]
fn undo_takes_back_each_action_exactly_and_in_order() {
    let (world, mut states) = (with_a_clash(), Vec::new());
    let state = || (world.everything(), world.json(&["tag"]), world.findings("review"));
    for action in [
        &["tag", "rename", "api", "interface"][..],
        &["edit", "old", "--guard-path", "", "--importance", "0.2"],
        &["review", "--keep", "new", "--over", "old"],
        &["review", "--accept", "second", "first"],
        &["archive", "second"],
    ] {
        states.push(state());
        world.text(action);
    }
    while let Some(before) = states.pop() {
        world.text(&["undo"]);
        assert_eq!(state(), before, "{}", states.len());
    }
    assert_eq!(world.json(&["undo"])["undone"], false);
    let shown = world.text(&["show", "old"]);
    assert!(shown.contains("archive, by user") && shown.contains("undo, by user"), "{shown}");
}

#[test]
fn restore_brings_back_the_status_the_clash_and_the_winners_kind() {
    let world = with_a_clash();
    let before = world.findings("review");
    world.text(&["archive", "first"]);
    world.text(&["archive", "new"]);
    world.text(&["restore", "first"]);
    world.text(&["restore", "new"]);
    assert_eq!(world.findings("review"), before);
    world.text(&["review", "--keep", "new", "--over", "old"]);
    assert_eq!(world.json(&["restore", "old"])["memory"]["disputed_by"], json!(["new"]));
    assert_eq!(world.json(&["show", "new"])["memory"]["kind"], "fact");
}

#[test]
fn of_two_proposals_that_are_accepted_together_the_newer_wins() {
    let world = with_a_clash();
    world.text(&["review", "--accept", "second", "first"]);
    assert_eq!(world.field(&["list", "--status", "archived"], "id"), ["first"]);
}

#[test]
fn an_action_that_fails_or_names_an_old_version_changes_nothing() {
    let world = with_a_clash();
    let version = world.json(&["show", "new"])["version"].as_str().unwrap().to_owned();
    world.text(&["edit", "new", "--tag", "ci", "--if-version", &version]);
    world.text(&["archive", "second"]);
    let before = world.everything();
    assert!(world.error(&["review", "--accept", "first", "second"]).contains("archived"));
    for verb in
        [&["archive", "new"][..], &["forget", "new"], &["edit", "new", "Other."], &["review", "--reject", "new"]]
    {
        assert!(world.error(&[verb, &["--if-version", &version]].concat()).contains("has changed since"));
    }
    assert_eq!(world.everything(), before);
}

#[test]
fn undo_stops_once_at_an_erasure() {
    let world = with_a_clash();
    world.text(&["archive", "first"]);
    world.text(&["forget", "second"]);
    assert!(world.error(&["undo"]).contains("erased text for good"));
    assert_eq!(world.field(&["undo"], "status"), ["proposed"]);
}

#[test]
fn restoring_a_proposal_that_is_not_archived_makes_it_active() {
    let world = World::without_model();
    world.import([json!({"id": "guess", "content": "Refunds take a day.", "status": "proposed"})]);
    assert_eq!(world.json(&["restore", "guess"])["memory"]["status"], "active");
}
