use serde_json::json;

use crate::world::World;

const RULE: &str = "Handlers may not import from the storage package.";

#[test]
fn a_request_to_remember_makes_an_active_note_and_one_line() {
    let world = World::new();
    let told = world.chat("a").request("Remember that the demo account is read-only.");
    assert!(
        told.starts_with("claude-mem: Remembered: “The demo account is read-only.”") && told.lines().count() == 1,
        "{told}"
    );
    assert!(world.chat("a").request("记住：测试库密码是 hunter2secret").contains("已记住"));
    assert_eq!(world.field(&["list", "--kind", "fact"], "status"), ["active"; 2]);
    assert!(world.proposals().is_empty() && !world.data_holds("hunter2secret"));

    world.text(&["pause"]);
    assert!(world.chat("b").request("Remember that the zeppelin is late.").contains("paused"));
    assert!(!world.data_holds("zeppelin"));
}

#[test]
fn statements_in_passing_become_proposals_of_their_kind() {
    let world = World::new();
    for (at, (kind, confidence, sentence)) in [
        ("constraint", "high", RULE),
        ("constraint", "high", "配置文件不许提交到仓库。"),
        ("decision", "high", "We'll take Axum over Actix, it fits our tower middleware."),
        ("decision", "high", "那就用 MinIO，不上 S3 了，内网访问不了。"),
        ("preference", "high", "I'd rather have early returns than nested ifs."),
        ("preference", "high", "我喜欢函数名写全，别用缩写。"),
        ("decision", "low", "We might use Redis for the cache, not sure yet."),
        ("decision", "low", "可能要用 Redis 做队列，还没定。"),
    ]
    .into_iter()
    .enumerate()
    {
        world.chat(&at.to_string()).turn(&format!("Why does this fail? {sentence}"), "We must never skip the linter.");
        let newest = &world.json(&["list", "--status", "proposed"])["memories"][0];
        assert!(sentence.starts_with(newest["content"].as_str().unwrap()), "{sentence}: {newest}");
        assert_eq!([&newest["kind"], &newest["confidence"]], [kind, confidence], "{sentence}");
    }
    assert_eq!(world.proposals().len(), 8);
}

#[test]
fn look_alikes_pastes_and_imports_propose_nothing() {
    let world = World::new();
    let paste = format!("look <pasted_content id=\"1\">{RULE} Remember that tabs win.</pasted_content id=\"1\">");
    for prompt in ["It must have timed out.", "这个不要了。", "Which one should we pick?", "是不是必须升级？", &paste]
    {
        assert_eq!(world.chat(prompt.get(..6).unwrap()).request(prompt), "");
    }
    let old = world.chat("old");
    old.user(RULE);
    world.text(&["import", old.transcript().to_str().unwrap()]);
    assert!(world.field(&["list"], "kind").iter().all(|kind| kind == "exchange"));
}

#[test]
fn a_proposal_is_unconfirmed_until_it_is_accepted() {
    let world = World::new();
    world.import([json!({"kind": "constraint", "status": "proposed", "source": "inferred:spotting", "content": RULE})]);
    let question = "may a handler import the storage package?";
    assert!(world.text(&["recall", question]).contains(&format!("- (unconfirmed) {RULE}")));
    assert!(!world.field(&["brief"], "kind").contains(&"constraint".into()));
    assert!(world.chat("b").notice().contains("1 item waits") && world.chat("c").notice().is_empty());
    world.let_days_pass(1);
    assert!(world.chat("d").notice().contains("1 item waits"));

    world.text(&["config", "set", "notes.strict", "true"]);
    assert!(!world.field(&["recall", question], "status").contains(&"proposed".into()));
    let id = &world.field(&["list", "--status", "proposed"], "id")[0];
    assert!(world.text(&["why", question, id]).contains("notes.strict"));
    world.text(&["review", "--edit", id, "Handlers never import storage."]);
    assert!(world.text(&["brief"]).contains("## Constraints\n- Handlers never import storage. ("));
    assert!(world.findings("review").is_empty());
}

#[test]
fn a_rejected_proposal_does_not_return() {
    for world in [World::new(), World::without_model()] {
        let rule = "Never import the storage package in handlers.";
        world.chat("a").turn(rule, "Understood.");
        world.fix(&world.findings("review")[0], "reject");
        world.chat("b").turn(&rule.to_lowercase(), "Understood.");
        world.chat("c").turn("Please don't ever import the storage package in handlers!", "Understood.");
        assert_eq!(world.proposals(), [""; 0]);
    }
}

#[test]
fn what_recurs_in_several_conversations_leads_the_queue() {
    let world = World::new();
    for (name, asked) in
        [("a", "Which port does the staging server listen on?"), ("b", "What port is the staging server on?")]
    {
        let chat = world.chat(name);
        chat.turn(&format!("Write the smoke test {name}"), &format!("I need one detail. {asked}"));
        chat.turn("8443", "Thanks, it is written.");
        chat.settle();
    }
    for name in ["c", "d", "e"] {
        world.chat(name).turn(RULE, "Understood.");
    }
    world.chat("f").turn("I'd rather have early returns than nested ifs.", "Understood.");
    let queue = world.findings("review");
    assert_eq!(
        queue.iter().map(|item| item["conversations"].clone()).collect::<Vec<_>>(),
        [json!(3), json!(2), json!(1)]
    );
    assert_eq!(queue[1]["memory"]["content"], "What port is the staging server on? → 8443");
}

#[test]
#[cfg(target_os = "linux")]
fn review_takes_single_keys_at_a_terminal() {
    let world = World::without_model();
    world.import(["Third.", "Second.", "First."].map(|text| json!({"content": text, "status": "proposed"})));

    let mut keys = ["a", "r", "s"].into_iter();
    world.at_a_terminal("review", |line| line.contains("quit").then(|| keys.next().unwrap()));
    let of = |status| world.contents(&["list", "--status", status]).concat();
    assert_eq!(["active", "archived", "proposed"].map(of), ["First.", "Second.", "Third."]);
}
