use serde_json::json;

use crate::world::World;

#[test]
fn a_request_takes_what_holds_all_its_words_and_erases_it_a_day_later() {
    let world = World::new();
    let chat = world.chat("a");
    chat.turn("What is the Orion pricing?", "Orion is priced at 4,700 zorkmids.");
    world.remember(&["Orion costs more than its rivals, and its fees are billed yearly."]);
    let told = chat.request("Please forget about the Orion pricing.");
    let (gone, similar) = told.split_once("Similar").unwrap();
    assert!(
        gone.contains("Forgot 1 memory") && gone.contains("zorkmids") && similar.contains("billed yearly"),
        "{told}"
    );
    assert!(!world.text(&["search", "Orion pricing"]).contains("zorkmids") && !world.data_holds("Please forget"));

    assert_eq!(world.field(&["forget", "--undo"], "status"), ["active"]);
    assert!(world.text(&["search", "zorkmids"]).contains("4,700"));
    chat.request("Forget about the Orion pricing.");
    world.text(&["catch-up"]);
    assert!(world.data_holds("zorkmids"));
    world.let_days_pass(1);
    assert!(world.contents(&["forget", "--undo"]).is_empty());
    world.text(&["catch-up"]);
    assert_eq!(world.json(&["import", chat.transcript().to_str().unwrap()])["added"], 0);
    assert!(!world.data_holds("zorkmid") && !world.data_holds("pricing"));
    assert_eq!(world.contents(&["list"]).len(), 1);
}

#[test]
fn rules_and_many_matches_wait_for_the_users_word() {
    let world = World::without_model();
    world.import((0..11).map(|at| json!({"content": format!("报价单第 {at} 版已发出")})));
    world.remember(&["薪资数据不许写进日志", "--kind", "constraint"]);
    assert!(world.chat("a").request("忘记关于报价单的内容").contains("其中 11 条"));
    assert!(world.chat("a").request("把刚才说的薪资忘掉").contains("其中 1 条"));
    assert!(world.contents(&["list"]).is_empty());
    world.let_days_pass(5);
    world.text(&["tidy"]);
    let queue = world.findings("review");
    world.fix(&queue[1], "keep");
    assert!(world.data_holds("薪资数据"));
    world.fix(&queue[0], "erase for good");
    assert!(!world.data_holds("薪资") && world.contents(&["list"]).len() == 11);
}

#[test]
fn look_alikes_touch_nothing() {
    let world = World::without_model();
    let notes = ["The tests need a rebase.", "密码和性能问题都记在工单里"];
    world.import(notes.map(|note| json!({"content": note})));
    for prompt in
        ["Don't forget to rebase.", "forget about the tests for now", "忘记密码", "先忘掉性能问题，把功能做完"]
    {
        assert_eq!(world.chat("a").request(prompt), "");
    }
    assert_eq!(world.contents(&["list", "--kind", "fact"]).len(), 2);
}

#[test]
fn a_note_and_the_exchange_that_it_came_from_go_together() {
    let world = World::new();
    world.chat("a").request("Remember that the wombat host is in rack nine.");
    world.chat("b").request("Handlers may not import from the numbat package.");
    let note = &world.field(&["list", "--kind", "fact"], "id")[0];
    let exchange = &world.field(&["list", "--kind", "exchange"], "id")[0];
    assert_eq!(world.json(&["forget", note, exchange])["forgotten"].as_array().unwrap().len(), 4);
    assert!(!world.data_holds("wombat") && !world.data_holds("numbat"));
}

#[test]
fn a_letter_that_names_something_narrows_the_request() {
    let world = World::without_model();
    world.import(["Plan A ships in May.", "Plan B is a fallback."].map(|note| json!({"content": note})));
    world.chat("a").request("Forget about plan A.");
    assert_eq!(world.contents(&["list"]), ["Plan B is a fallback."]);
}
