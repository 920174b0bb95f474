//! Where memory is off, nothing is recorded or injected.

use serde_json::json;

use crate::world::World;

fn with_a_rule() -> World {
    let world = World::without_model();
    world.remember(&["Never force-push to main.", "--global"]);
    world
}

fn is_on(world: &World, id: &str) -> bool {
    let (chat, question) = (world.chat(id), format!("Where is parcel{id} kept?"));
    let is_briefed = chat.start("startup").contains("force-push");
    chat.turn(&question, "In the hold of the ship.");
    assert_eq!(
        (world.data_holds(&question), world.tool("search", json!({"query": "push"})).is_ok()),
        (is_briefed, is_briefed)
    );
    is_briefed
}

#[test]
fn the_nearest_switch_decides() {
    let world = with_a_rule();
    for (number, (command, expected)) in [
        (&["off", "--all"][..], false),
        (&["on", "--folders", "~/pro*"], true),
        (&["on", "--all"], true),
        (&["off", "--folders", "~/project/below"], true),
        (&["off", "--folders", "~/*"], false),
        (&["on"], true),
        (&["off"], false),
    ]
    .into_iter()
    .enumerate()
    {
        world.text(command);
        assert_eq!(is_on(&world, &number.to_string()), expected, "{command:?}");
    }
}

#[test]
fn what_is_said_while_a_conversation_or_a_run_is_off_is_never_recorded() {
    let world = with_a_rule();
    let chat = world.chat("a");
    assert!(chat.request("/mem:off").contains("is off"));
    assert_eq!(chat.turn("May I force-push the wombat to main?", "It is up to you, as you know."), "");
    assert!(is_on(&world, "b") && chat.request("mem:on").contains("is on"));
    chat.turn("Where is the quokka host?", "In rack nine.");

    let other = world.chat("c");
    other.user("Where is the numbat host?");
    let stop = std::fs::File::open(world.write("stop.json", other.payload("Stop", json!({})))).unwrap();
    assert!(world.command(&["hook"]).env("CLAUDE_MEM_OFF", "1").stdin(stop).output().unwrap().status.success());
    world.text(&["import", chat.transcript().to_str().unwrap(), other.transcript().to_str().unwrap()]);
    assert!(world.data_holds("quokka") && !world.data_holds("wombat") && !world.data_holds("numbat"));
}
