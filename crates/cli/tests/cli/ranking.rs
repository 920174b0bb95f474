use serde_json::{Value, json};

use crate::world::{World, days_ago};

const NOTES: [&str; 8] = [
    "Uploads are retried three times with exponential backoff, then parked in a dead-letter queue.",
    "The invoice PDF is rendered by Typst, because the headless browser leaked memory.",
    "订单超过三十分钟未支付会自动取消。",
    "Feature flags live in Unleash and are removed two releases after rollout.",
    "短信验证码每个手机号每天最多发十条。",
    "The mobile app supports the last three major iOS versions.",
    "Search is backed by Meilisearch.",
    "客服后台只能在公司内网访问。",
];

fn stocked() -> World {
    let world = World::new();
    world.import(NOTES.map(|note| json!({"content": note})));
    world
}

fn refs(world: &World, query: &str) -> Vec<String> {
    world.field(&["search", query], "ref")
}

#[test]
fn the_gate_passes_questions_and_instructions_and_stops_chores() {
    let world = stocked();
    for (prompt, note) in [
        ("add retries to the uploader", 0),
        ("发票是用什么生成的来着", 1),
        ("what happens to an order that nobody pays for?", 2),
    ] {
        assert_eq!(world.contents(&["recall", prompt]).first().map(String::as_str), Some(NOTES[note]), "{prompt}");
    }
    for prompt in ["commit this and push", "把这个函数格式化一下", "what is a monad?", "法国的首都是哪里", "thanks!"]
    {
        assert_eq!(world.json(&["recall", prompt]), json!({"memories": [], "text": ""}), "{prompt}");
    }
}

#[test]
fn a_time_in_the_question_picks_the_memory() {
    let world = World::new();
    let said = |name: &str, at: Value, what: &str| json!({"ref": name, "kind": "exchange", "created_at": at, "content": format!("We fixed the {what} bug.")});
    world.import([
        said("today", json!(days_ago(0)), "login"),
        said("yesterday", json!(days_ago(1)), "cart"),
        said("old", json!("2021-05-04T12:00:00Z"), "export"),
    ]);
    assert_eq!(refs(&world, "which bug did we fix yesterday?")[0], "yesterday");
    assert_eq!(refs(&world, "2021年5月4号修的是哪个 bug")[0], "old");
    for prompt in ["What did we do yesterday?", "昨天我们聊了什么"] {
        assert_eq!(world.field(&["recall", prompt], "ref"), ["yesterday"]);
    }
}

#[test]
fn an_exact_identifier_beats_its_look_alikes() {
    let world = World::new();
    let things = ["ERR_POOL_4417", "ERR_POOL_4471", "src/pay/refund.rs", "src/pay/refunds_v2.rs"];
    world.import(things.map(|thing| json!({"ref": thing, "content": format!("{thing} broke the nightly build.")})));
    for thing in things {
        assert_eq!(world.field(&["recall", &format!("what is {thing}")], "ref")[0], thing);
    }
}

#[test]
fn age_and_importance_decide_between_equals_and_no_more() {
    let world = stocked();
    let note = |name: &str, days, importance: f64, text: &str| json!({"ref": name, "created_at": days_ago(days), "importance": importance, "content": text});
    world.import([
        note("newer", 10, 0.5, "Backups run at midnight."),
        note("older", 400, 0.5, "Backups run at midnight."),
        note("ancient", 4000, 0.1, "The VPN certificate is renewed by hand."),
    ]);
    let first = |query| world.field(&["search", query, "--limit", "1"], "ref");
    assert_eq!(first("when do backups run"), ["newer"]);
    assert_eq!(first("who renews the VPN certificate"), ["ancient"]);
    world.import([note("weighty", 20, 1.0, "Backups run at midnight.")]);
    assert_eq!(first("when do backups run"), ["weighty"]);

    let age = || world.json(&["why", "when do backups run"])["candidates"][0]["score"]["age"].as_f64().unwrap();
    let by_default = age();
    world.text(&["config", "set", "aging.fact", "1"]);
    assert!(by_default > 0.96 && (age() - 0.85).abs() < 0.001);
}

#[test]
fn a_tag_counts_for_more_than_a_word() {
    for world in [World::new(), World::without_model()] {
        world.import([
            json!({"ref": "tagged", "content": "Totals are rounded once per order.", "tags": ["billing"]}),
            json!({"ref": "worded", "content": "Billing totals are exported once per day."}),
        ]);
        assert_eq!(refs(&world, "billing")[0], "tagged");
    }
}

#[test]
fn synonyms_work_both_ways_on_words_alone() {
    let world = World::without_model();
    world.import([
        json!({"ref": "zh", "content": "数据库每晚维护"}),
        json!({"ref": "en", "content": "The API is versioned."}),
        json!({"ref": "own", "content": "Orion is on call."}),
    ]);
    assert_eq!([refs(&world, "db"), refs(&world, "接口")], [["zh"], ["en"]]);
    assert!(refs(&world, "计费服务").is_empty());
    world.text(&["config", "add", "recall.synonyms", "orion", "计费服务"]);
    assert_eq!(refs(&world, "计费服务"), ["own"]);
}

#[test]
fn eighteen_rewordings_take_one_slot() {
    let world = stocked();
    let rewordings = [
        "We use PostgreSQL as the main database.",
        "The main database is PostgreSQL.",
        "PostgreSQL is our primary database.",
        "Our primary datastore is Postgres.",
        "The project stores its data in PostgreSQL.",
        "For the database we picked PostgreSQL.",
        "Postgres is the database of this project.",
        "The team chose PostgreSQL for the main DB.",
        "Main DB: PostgreSQL.",
        "We went with Postgres as the primary database.",
        "The app's database runs on PostgreSQL.",
        "Data is kept in a PostgreSQL database.",
        "PostgreSQL serves as the main data store.",
        "Our database engine is PostgreSQL.",
        "We rely on PostgreSQL as our database.",
        "主数据库用的是 PostgreSQL。",
        "项目的数据库是 Postgres。",
        "我们选了 PostgreSQL 作为主库。",
    ];
    world.import(rewordings.map(|text| json!({"content": text})));
    let chat = world.chat("a");
    assert_eq!(chat.prompt("Which database do we use?").matches("Postgre").count(), 1);
    assert!(!chat.prompt("我们的主数据库是什么？").contains("Postgre"), "a rewording of what is in context");
}

#[test]
fn notes_that_differ_in_substance_are_not_duplicates() {
    for (prompt, notes) in [
        ("which ports are web and api on?", ["web is on port 3000", "api is on port 8080"]),
        ("should these tests use mocks?", ["Use mocks in tests.", "Do not use mocks in tests."]),
        ("which database is the main one?", ["The main database is PostgreSQL.", "The main database is MySQL."]),
        ("how is code indented here?", ["Code is indented with tabs.", "Code is indented with spaces."]),
        ("which compiler do our builds use?", ["Linux builds use gcc.", "macOS builds use clang."]),
        (
            "which queue do our services use?",
            ["The order service uses Kafka as its queue.", "The mail service uses RabbitMQ as its queue."],
        ),
    ] {
        let world = World::new();
        world.import(notes.map(|note| json!({"content": note})));
        assert_eq!(world.contents(&["recall", prompt]).len(), 2, "{prompt}");
    }
}
