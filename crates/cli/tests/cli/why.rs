use serde_json::json;

use crate::world::World;

const NOTE: &str = "Refunds go through the ledger service.";
const QUESTION: &str = "Which service do refunds go through?";

#[test]
fn why_names_the_stage_at_which_a_memory_stopped() {
    let world = World::new();
    let id = world.remember(&[NOTE]);
    let why = |args: &[&str]| world.text(&[&["why"], args].concat());
    let recalled = why(&[QUESTION, &id]);
    for part in ["verdict     recalled", "refund", "meaning", "× age", "passed: the chance"] {
        assert!(recalled.contains(part), "{part} in {recalled}");
    }
    assert_eq!(world.json(&["why", QUESTION])["text"], world.json(&["recall", QUESTION])["text"]);
    assert!(why(&["what is a monad?", &id]).contains("the gate stopped it"));
    assert!(why(&[QUESTION, &id, "--project", "other"]).contains("another project"));
    assert!(
        why(&[QUESTION, &world.remember(&["Refunds are audited.", "--role", "auditor"])]).contains("--role auditor")
    );

    world.chat("a").prompt(QUESTION);
    assert!(why(&[QUESTION, &id]).contains("in the latest conversation"));
    assert!(why(&[QUESTION, &id, "--conversation", "a"]).contains("it is already in context"));
    world.text(&["archive", &id]);
    assert!(why(&[QUESTION, &id]).contains("archived"));

    let long =
        world.remember(&[&format!("{NOTE} {}", "It books each refund twice, as a debit and a credit. ".repeat(8))]);
    world.text(&["config", "set", "recall.tokens", "100"]);
    assert!(why(&[QUESTION, &long]).contains("did not fit the budget"));
}

#[test]
fn why_tells_of_a_missing_vector() {
    let world = World::without_model();
    let id = world.remember(&[NOTE]);
    assert!(world.text(&["why", "退款走哪里", &id]).contains("no vector yet"));
}

#[test]
fn the_log_shows_each_prompt_with_its_memories_and_cost_and_is_bounded() {
    let world = World::new();
    let id = world.remember(&[NOTE]);
    let chat = world.chat("a");
    let block = chat.prompt(&format!("{QUESTION} password=hunter2"));
    let entry = &world.json(&["log"])["entries"][0];
    assert_eq!(
        (&entry["prompt"], &entry["memories"]),
        (&json!(format!("{QUESTION} password=[REDACTED]")), &json!([id]))
    );
    assert_eq!(entry["tokens"], claude_mem_core::text::measure::tokens(&block));
    assert!(world.text(&["log"]).contains(NOTE));
    assert_eq!(world.json(&["log", "--project", "other"])["entries"], json!([]));

    let copy = "INSERT INTO log SELECT NULL, at, session, project, user, role, event, prompt, memories, tokens, NULL, NULL FROM log;";
    world.database().execute_batch(&copy.repeat(13)).unwrap();
    chat.prompt("thanks");
    assert_eq!(world.database().query_row("SELECT count(*) FROM log", [], |row| row.get::<_, i64>(0)).unwrap(), 5000);
    world.text(&["forget", &id]);
    assert!(!world.data_holds(NOTE));
    let log = world.json(&["log"]).to_string();
    assert!(!log.contains(&id) && !log.contains(QUESTION), "{log}");
}
