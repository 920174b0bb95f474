use serde_json::json;

use crate::world::World;

#[test]
fn an_answer_that_the_transcript_lacks_at_stop_is_recorded_once() {
    let world = World::without_model();
    let chat = world.chat("a");
    chat.user("Which port does the admin UI use?");
    chat.append_raw("{\"type\":\"assist");
    chat.stop("It uses 8000.");
    let expected = ["User: Which port does the admin UI use?\nClaude: It uses 8000."];
    assert_eq!(world.contents(&["list"]), expected);

    chat.append_raw("ant\",\"message\":{\"content\":[{\"type\":\"text\",\"text\":\"It uses 8000.\"}]}}\n");
    chat.event("SessionEnd", json!({}));
    world.text(&["import", chat.transcript().to_str().unwrap()]);
    assert_eq!(world.contents(&["list"]), expected);
}

#[test]
fn stops_answer_is_not_pinned_on_an_earlier_prompt() {
    let world = World::without_model();
    let chat = world.chat("a");
    chat.turn("Which port does the admin UI use?", "It uses 8000.");
    chat.stop("The answer to a prompt that is not written yet.");
    assert_eq!(world.contents(&["list"]), ["User: Which port does the admin UI use?\nClaude: It uses 8000."]);
}

#[test]
fn a_turn_that_is_read_before_its_answer_ends_as_one_memory() {
    let world = World::without_model();
    let chat = world.chat("a");
    chat.user("How do we deploy?");
    chat.event("PreCompact", json!({"trigger": "auto"}));
    let answer = "Build the image, push it to the registry, and roll it out region by region. ".repeat(3);
    chat.assistant(&answer);
    chat.stop(&answer);
    assert_eq!(world.contents(&["list"]), [format!("User: How do we deploy?\nClaude: {}", answer.trim())]);
}

#[test]
fn a_rewritten_transcript_is_read_again_without_duplicates() {
    let world = World::without_model();
    let chat = world.chat("a");
    chat.turn("Invoices are numbered by year.", "Noted.");
    chat.turn("Refunds need a manager.", "Noted.");
    let first_turn: String =
        std::fs::read_to_string(chat.transcript()).unwrap().split_inclusive('\n').take(2).collect();
    std::fs::write(chat.transcript(), first_turn).unwrap();
    chat.turn("Backups run at midnight.", "Noted.");
    assert_eq!(world.contents(&["list", "--kind", "exchange"]).len(), 3);
}

#[test]
fn crlf_and_half_an_emoji_lose_no_turn() {
    let world = World::without_model();
    let chat = world.chat("a");
    chat.append_raw(
        "{\"type\":\"user\",\"uuid\":\"1\",\"message\":{\"content\":\"端口 \\udcaf 是多少\"}}\r\nnot JSON\r\n",
    );
    chat.append_raw(
        "{\"type\":\"assistant\",\"uuid\":\"2\",\"message\":{\"content\":[{\"type\":\"text\",\"text\":\"9090\"}]}}\r\n",
    );
    let payload = String::from_utf8(chat.payload("Stop", json!({"other": "HALF"}))).unwrap().replace("HALF", "\\ud83d");
    world.hook(&[], payload.as_bytes());
    assert_eq!(world.contents(&["list"]), ["User: 端口 \u{fffd} 是多少\nClaude: 9090"]);
}

#[test]
fn our_own_block_is_never_recorded() {
    let world = World::without_model();
    world.remember(&["Never edit the quokka module."]);
    let (chat, block) = (world.chat("a"), world.text(&["brief"]));
    for round in 0..20 {
        chat.user(&format!("{block}{}", if round % 2 == 0 { "" } else { "Is the build green?" }));
        chat.append(json!({"type": "user", "message": {"content": [{"type": "tool_result", "tool_use_id": "t", "content": block}]}}));
        chat.assistant(&format!("The build is green. {block}"));
    }
    chat.stop("");
    let exchanges = world.contents(&["list", "--kind", "exchange"]).concat();
    assert!(
        exchanges.contains("green") && !exchanges.contains("quokka") && !exchanges.contains("claude-mem"),
        "{exchanges}"
    );
}

#[test]
fn a_crashed_session_is_recorded_by_the_worker() {
    let world = World::without_model();
    let chat = world.chat("a");
    chat.prompt("Invoices are numbered by year.");
    chat.user("Invoices are numbered by year.");
    world.database().execute("UPDATE sessions SET active_at = 1", []).unwrap();
    std::fs::File::options().append(true).open(chat.transcript()).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    world.text(&["catch-up"]);
    assert_eq!(world.contents(&["list", "--kind", "exchange"]), ["User: Invoices are numbered by year."]);
}
