//! Recall of recorded turns, its reach, and what it learns from use.

use serde_json::{Value, json};

use crate::world::World;

const QUESTION: &str = "What did we set the upload timeout to last time?";

fn with_a_long_turn() -> World {
    let world = World::new();
    let looked: String = (0..40)
        .map(|at| format!("I read part {at} of the upload client, and it handles the timeout as expected.\n"))
        .collect();
    world
        .chat("css")
        .turn("Make the footer sticky", "The footer now uses `position: sticky`, and stays at the bottom.");
    let answer =
        format!("{looked}\n## Result\nThe upload timeout is now 120 seconds instead of 30, because the proxy buffers.");
    world.chat("uploads").turn("Large uploads hang, can you look at the timeout?", &answer);
    world.text(&["reindex"]);
    world
}

#[test]
fn a_turn_of_many_parts_takes_one_place_and_shows_its_outcome() {
    let world = with_a_long_turn();
    assert!(world.everything().len() > 3);
    let block = world.chat("later").prompt(QUESTION);
    assert_eq!(block.matches("Large uploads hang").count(), 1, "{block}");
    assert!(block.contains("120 seconds"), "{block}");
}

#[test]
fn nothing_is_offered_for_what_was_never_done() {
    let world = with_a_long_turn();
    assert_eq!(world.chat("later").prompt("Which Kafka partition count did we settle on back then?"), "");
}

#[test]
fn a_preference_comes_with_a_request_that_does_not_name_it() {
    let world = World::new();
    let allergy = "I am allergic to nuts.";
    world.import(
        [allergy, "My flat has no lift.", "I drive an electric car."]
            .map(|text| json!({"content": text, "kind": "preference"})),
    );
    assert_eq!(world.contents(&["recall", "Can you recommend a snack box for me?"])[0], allergy);
}

#[test]
fn other_projects_are_searched_for_the_user_and_for_claude_only_by_a_setting() {
    let world = World::new();
    world.import([json!({"content": "Refunds go through the ledger service.", "project": "shop"})]);
    let by_tool = || world.tool("search", json!({"query": "refunds"})).unwrap().to_string();
    assert_eq!(world.field(&["search", "refunds", "--all-projects"], "project"), ["shop"]);
    assert!(world.contents(&["search", "refunds"]).is_empty() && !by_tool().contains("ledger"));

    world.text(&["config", "set", "recall.tools_reach_all_projects", "true"]);
    assert!(by_tool().contains(r#""from_project":"shop""#), "{}", by_tool());
    assert_eq!(world.chat("here").prompt("Which service do refunds go through?"), "");
}

#[test]
fn fetching_a_memory_raises_it_within_a_bound() {
    let world = World::new();
    let id = world.remember(&["Refunds go through the ledger service."]);
    let factor = || -> Value { world.json(&["why", "refunds", &id])["candidates"][0]["score"]["feedback"].clone() };
    assert_eq!(factor(), 1.0);
    let mut factors = Vec::new();
    for _ in 0..5 {
        world.tool("get", json!({"ids": [id]})).unwrap();
        factors.push(factor().as_f64().unwrap());
    }
    assert!(1.0 < factors[0] && factors[0] < factors[2] && factors[2] == factors[4], "{factors:?}");
}
