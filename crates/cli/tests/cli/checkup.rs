use serde_json::json;

use crate::world::{World, days_ago, soon, stderr};

#[test]
fn each_finding_goes_with_its_fix() {
    let world = World::new();
    world.text(&["config", "set", "brief.tokens", "100"]);
    world.import([
        json!({"content": "CI runs on Node 18."}),
        json!({"content": "CI runs on Node 22."}),
        json!({"content": "Invoices are rendered by Typst."}),
        json!({"content": "The invoices are rendered by Typst", "tags": ["databse"]}),
        json!({"content": "搜索已经上线了", "kind": "progress"}),
        json!({"content": "The office closes at six.", "created_at": days_ago(200)}),
        json!({"content": "Write in full. ".repeat(30), "kind": "preference"}),
    ]);
    for (name, fix) in [
        ("duplicate", "keep the newer"),
        ("clash", "keep the newer"),
        ("finished", "archive"),
        ("stale", "it still holds"),
        ("rare_tag", "merge into database"),
        ("brief_over_budget", "raise the budget"),
    ] {
        let finding = &world.findings("checkup")[0];
        assert_eq!(finding["finding"], name);
        world.fix(finding, fix);
    }
    assert_eq!(world.text(&["checkup"]).trim(), "All is in order.");
}

#[test]
fn tags_come_from_the_projects_list() {
    let world = World::without_model();
    let names = |project| world.json(&["tag", "--project", project])["tags"].as_array().unwrap().len();
    let warning = |tag| stderr(&world.run(&["remember", &format!("About {tag}."), "--tag", tag, "--project", "a"]));
    assert!(warning("db").contains("did you mean `database`") && !warning("api").contains("list"));
    let tag = |args: &[&str]| world.text(&[&["tag"], args, &["--project", "a"]].concat());
    tag(&["add", "Billing"]);
    assert!(!warning("billing").contains("list"));
    tag(&["rename", "billing", "计费"]);
    tag(&["merge", "db", "api", "backend"]);
    assert_eq!(world.contents(&["search", "backend", "--project", "a"]).len(), 2);
    assert_eq!(world.contents(&["search", "计费", "--project", "a"]), ["About billing."]);
    assert_eq!([names("a"), names("b")], [12, 12]);
    assert!(world.error(&["tag", "rename", "secruity", "safety"]).contains("did you mean `security`"));
}

#[test]
fn tidy_erases_only_trivial_exchanges_that_went_unused() {
    let world = World::without_model();
    let line = |kind, importance: f64, text| json!({"id": text, "kind": kind, "importance": importance, "created_at": days_ago(900), "content": text});
    world.import([
        line("exchange", 0.3, "quokka"),
        line("exchange", 0.3, "recalled"),
        line("exchange", 0.5, "ordinary"),
        line("fact", 0.1, "note"),
    ]);
    assert_eq!(world.json(&["tidy"])["forgotten"], json!([]));
    world.let_days_pass(89);
    assert!(world.chat("a").prompt("recalled").contains("recalled"));
    world.text(&["config", "set", "tidy.daily", "false"]);
    world.let_days_pass(2);
    assert_eq!(world.json(&["tidy", "--dry-run"])["forgotten"], json!(["quokka"]));
    world.text(&["catch-up"]);
    assert!(world.data_holds("quokka"));

    world.text(&["config", "unset", "tidy.daily"]);
    world.chat("b").start("startup");
    assert!(soon(|| !world.data_holds("quokka")));
    world.text(&["config", "set", "tidy.below_importance", "1"]);
    world.text(&["catch-up"]);
    assert_eq!(world.contents(&["list"]).len(), 3, "it ran twice in a day");
    assert_eq!(world.json(&["tidy"])["forgotten"], json!(["ordinary"]));
}
