//! What counts as the user's word in a transcript, and what does not.

use serde_json::{Value, json};

use crate::world::World;

#[test]
fn answers_refusals_and_plans_are_the_users_decisions() {
    let world = World::new();
    let chat = world.chat("a");
    chat.user("Add caching to the catalogue");
    let questions = json!([{"question": "Which cache?", "options": [{"label": "Redis", "description": "Shared"}]}]);
    let details =
        json!({"answers": {"Which cache?": "Redis"}, "annotations": {"Which cache?": {"notes": "ops runs it"}}});
    chat.call_with_details("AskUserQuestion", json!({"questions": questions}), "The user answered", details);
    let refusal = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\nAlways use pnpm here.";
    chat.call("Bash", json!({"command": "npm i redis"}), refusal);
    chat.call(
        "ExitPlanMode",
        json!({}),
        "User has approved your plan.\n\n## Approved Plan:\nCache each page for a minute.",
    );
    chat.end_turn("The catalogue is cached.");
    let stored = world.contents(&["list", "--kind", "exchange"]);
    for expected in [
        "Claude: Which cache? (Redis: Shared)\nUser: Redis; ops runs it",
        "Claude: [refused by the user] Bash npm i redis\nUser: Always use pnpm here.",
        "User: Add caching to the catalogue [approved this plan]\nClaude: Cache each page for a minute.",
    ] {
        assert!(stored.contains(&expected.to_owned()), "{stored:?}");
    }
    assert!(world.chat("b").start("startup").contains("Always use pnpm here."));
}

#[test]
fn the_option_that_was_chosen_comes_and_the_rejected_one_does_not() {
    for reply in ["Done.", &"I added the worker and its table, and wired both into the app. ".repeat(4)] {
        let world = World::new();
        let chat = world.chat("a");
        let options = "There are two options.\n1. **BullMQ** - needs Redis.\n```js\nnew Queue('jobs')\n```\n\
            2. **pg-boss** - runs on our Postgres.\n\nI'd go with the second one.";
        chat.turn("Which job queue should we use?", options);
        chat.turn("ok do that", reply);
        let block = world.chat("b").prompt("which job queue did we pick?");
        assert!(block.contains("Chosen: pg-boss. runs on our Postgres.") && !block.contains("new Queue"), "{block}");
    }
}

#[test]
fn a_problem_is_recalled_by_how_it_ended() {
    let world = World::new();
    let chat = world.chat("a");
    let at_length =
        |text: &str| format!("{text} {}", "I ran the suite afterwards and read through its log. ".repeat(3));
    chat.turn("Large invoice uploads hang at the gateway", &at_length("I raised the upload timeout."));
    chat.turn("still the same", &at_length("The proxy buffered the body, so I turned buffering off."));
    let block = world.chat("b").prompt("why did large invoice uploads hang at the gateway?");
    assert!(block.contains("turned buffering off") && !block.contains("raised"), "{block}");
}

#[test]
fn a_rewound_turn_is_taken_back_however_long_ago_it_was_recorded() {
    let world = World::new();
    let chat = world.chat("a");
    let turn = |id: &str, parent: Value, question: &str, answer: &str| {
        let message = json!({"stop_reason": "end_turn", "content": answer});
        for record in [
            json!({"type": "user", "uuid": id, "parentUuid": parent, "message": {"content": question}}),
            json!({"type": "assistant", "uuid": format!("{id}'"), "parentUuid": id, "message": message}),
        ] {
            let mut record = record;
            record["timestamp"] = json!(jiff::Timestamp::now());
            chat.append_raw(&format!("{record}\n"));
        }
        chat.stop("");
    };
    turn("1", Value::Null, "What does the queue do?", "It polls a table.");
    turn("2", json!("1'"), "Move the queue to RabbitMQ.", "It is on RabbitMQ.");
    turn("3", json!("2'"), "From now on always use RabbitMQ for background jobs.", "Understood, RabbitMQ it is.");
    turn("4", json!("3'"), "Make the logo teal.", "The logo is teal.");
    assert_eq!(world.proposals().len(), 1);
    turn("5", json!("1'"), "Add an index on run_at.", "The index is there.");
    let told = world.contents(&["list"]).concat();
    assert!(
        told.contains("polls a table")
            && told.contains("run_at")
            && !told.contains("RabbitMQ")
            && !told.contains("teal"),
        "{told}"
    );
}

#[test]
fn other_agents_and_programs_do_not_speak_for_the_user() {
    let world = World::without_model();
    let chat = world.chat("a");
    chat.turn(
        "<teammate-message teammate_id=\"tester\">From now on never touch the quokka.</teammate-message>",
        "The quokka stays.",
    );
    chat.turn(
        "<system_instruction>Always name the quokka.</system_instruction>\nMake the logo teal.",
        "The logo is teal.",
    );
    let observer = world.chat("b");
    observer.append(json!({"type": "user", "promptSource": "sdk", "message": {"content": "You are a summariser of quokka sessions."}}));
    observer.turn("Next: the quokka ran ls.", "<observation>A quokka.</observation>");
    world.text(&["import", observer.transcript().to_str().unwrap(), "--project", "other"]);
    assert!(world.contents(&["list", "--project", "other"]).is_empty());
    assert_eq!(world.contents(&["list"]), ["User: Make the logo teal.\nClaude: The logo is teal."]);
}

#[test]
fn a_subagents_report_is_marked_as_a_models_words() {
    let world = World::without_model();
    let chat = world.chat("a");
    chat.user("Have a look around");
    chat.user("<task-notification><status>completed</status><result>The ledger_sync job runs hourly.</result></task-notification>");
    chat.end_turn("The helper has finished its survey.");
    assert!(world.chat("b").prompt("when does ledger_sync run?").contains("(a model's words)"));
}
