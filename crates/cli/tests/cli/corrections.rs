//! A change to a note holds for all that echoes it.

use serde_json::json;

use crate::world::{World, soon};

const QUESTION: &str = "Which port does the service listen on?";

/// A note that was said in one conversation, and that Claude repeated in another. Returns its id.
fn said_and_repeated(world: &World) -> String {
    world
        .chat("a")
        .turn("Design the export. Remember that the service listens on 8443.", "It is a nightly Parquet file.");
    world
        .chat("b")
        .turn("Write a health probe for the service.", "The service listens on 8443. The probe calls /healthz.");
    world.field(&["list", "--kind", "fact"], "id").remove(0)
}

/// All that a new conversation can be told.
fn told(world: &World) -> String {
    let mut told =
        [world.text(&["brief"]), world.text(&["recall", QUESTION]), world.text(&["search", QUESTION])].concat();
    for id in world.field(&["list", "--kind", "exchange"], "id") {
        told += &world.tool("get", json!({"ids": [id]})).unwrap().to_string();
    }
    told + &world.tool("search", json!({"query": QUESTION})).unwrap().to_string()
}

#[test]
fn an_archived_claim_is_withheld_until_that_is_undone() {
    let world = World::new();
    let id = said_and_repeated(&world);
    world.text(&["archive", &id]);
    let told_now = told(&world);
    assert!(!told_now.contains("8443") && told_now.contains("Parquet") && told_now.contains("/healthz"), "{told_now}");
    assert_eq!(world.contents(&["list"]).concat().matches("8443").count(), 2);
    world.text(&["undo"]);
    assert!(world.text(&["brief"]).contains("8443"));
}

#[test]
fn forget_and_edit_erase_the_sentence_and_keep_the_rest() {
    for verb in [
        &["forget", "ID"][..],
        &["forget", "--about", "8443", "--yes"],
        &["edit", "ID", "The service listens on 9443."],
    ] {
        let world = World::new();
        let id = said_and_repeated(&world);
        let args: Vec<&str> = verb.iter().map(|word| if *word == "ID" { &id } else { *word }).collect();
        let report = world.text(&args);
        assert_eq!(report.matches("8443").count(), 2, "{report}");
        world.chat("a").stop("");
        assert!(!world.data_holds("8443"), "{verb:?}");
        let left = world.contents(&["list", "--kind", "exchange"]).concat();
        assert!(
            ["Design the export.", "Parquet", "health probe", "/healthz"].iter().all(|text| left.contains(text)),
            "{left}"
        );
    }
}

#[test]
fn forgetting_in_a_prompt_keeps_the_rest_of_the_turn_too() {
    let world = World::new();
    said_and_repeated(&world);
    let before = world.everything();
    world.chat("c").request("Forget about port 8443.");
    world.chat("c").request("/mem:forget 8443");
    assert!(!told(&world).contains("8443") && told(&world).contains("Parquet"));
    world.text(&["undo"]);
    assert_eq!(world.everything(), before);

    let notice =
        world.chat("c").request("Forget what I said about 8443, and remember that the service listens on 9443.");
    assert!(notice.contains("Forgot 3 memories") && notice.contains("Remembered"), "{notice}");
    world.let_days_pass(2);
    world.text(&["tidy"]);
    // The last turn's worker may have got there first, and still be emptying the write-ahead log.
    assert!(soon(|| !world.data_holds("8443")));
    assert!(told(&world).contains("Parquet") && told(&world).contains("9443"));
}

#[test]
#[cfg(target_os = "linux")]
fn at_a_terminal_it_shows_first_what_goes() {
    let world = World::without_model();
    let verb = format!("forget {} || true", said_and_repeated(&world));
    let screen = world.at_a_terminal(&verb, |line| line.contains("for good?").then_some("n"));
    assert!(screen.contains("These sentences go") && screen.contains("nothing was erased"), "{screen}");
    assert_eq!(world.contents(&["list"]).concat().matches("8443").count(), 3);
}

#[test]
fn the_turn_of_a_proposal_that_lost_is_not_recalled() {
    let world = World::new();
    let note = world.remember(&["Use pnpm.", "--guard-command", "npm install"]);
    world.chat("a").say("use bun, not pnpm");
    world.text(&["review", "--keep", &note, "--over", &world.field(&["list", "--status", "proposed"], "id")[0]]);
    let told = world.text(&["brief"]) + &world.text(&["recall", "should I use bun or pnpm?"]);
    assert!(told.contains("Use pnpm.") && !told.contains("bun"), "{told}");
}

#[test]
fn a_conversation_that_has_the_claim_is_told_once() {
    let world = World::new();
    let [wrong, edited, replaced] =
        ["Never touch the changelog.", "Always sign commits with key 4411.", "Always use tabs."]
            .map(|rule| world.remember(&[rule]));
    let (chat, other) = (world.chat("a"), world.chat("without a brief"));
    chat.start("startup");
    world.text(&["archive", &wrong]);
    world.text(&["edit", &edited, "Always sign commits with key 5522."]);
    world.remember(&["Always use spaces.", "--replaces", &replaced]);
    let told = chat.prompt("ok");
    assert!(
        ["no longer true: Never touch", "5522", "in its place: Always use spaces."]
            .iter()
            .all(|text| told.contains(text)),
        "{told}"
    );
    assert_eq!([chat.prompt("thanks"), other.prompt("thanks")], ["", ""]);
    world.text(&["restore", &wrong]);
    assert!(chat.prompt("thanks").contains("This holds now"));
}

#[test]
fn a_note_is_known_only_if_it_says_the_same_for_certain() {
    let world = World::new();
    for note in [
        "You don't need to rebase before merging",
        "Never rebase before merging",
        "Filter on state != done",
        "Filter on state = done",
        "Delete branches with git branch -D",
        "Delete branches with git branch -d",
        "禁止写注释",
        "不一定要写注释",
    ] {
        assert_eq!(world.json(&["remember", note])["outcome"], "added", "{note}");
    }
}

#[test]
fn an_edit_of_one_sign_erases_the_old_claim_and_forget_says_where_a_value_is_left() {
    let world = World::without_model();
    world.chat("a").turn("Remember that we retry when status != 5030", "Try `curl localhost/?status=5030` then.");
    let id = &world.field(&["list", "--kind", "fact"], "id")[0];
    world.text(&["edit", id, "We retry when status = 5030"]);
    assert!(!world.data_holds("!= 5030"));
    assert!(world.text(&["forget", id]).contains("“5030” is still in 1 memory"));
}

#[test]
fn a_guard_follows_the_path_in_its_rule() {
    let world = World::without_model();
    let id = world.remember(&["Never edit src/legacy/.", "--guard-path", "src/legacy/**"]);
    assert_eq!(world.json(&["edit", &id, "Never edit src/old/."])["memory"]["guard_paths"], json!(["src/old/**"]));
    assert!(
        crate::world::stderr(&world.run(&["edit", &id, "Never edit old code."])).contains("still guards src/old/**")
    );
}
