use serde_json::json;

use crate::world::{World, days_ago, git, repository};

const OUTDATED: [&str; 2] = ["may be outdated", "此条可能过时，请确认"];

fn is_marked(block: &str, text: &str) -> bool {
    let mut lines = block.lines().filter(|line| line.contains(text)).peekable();
    lines.peek().is_some() && lines.all(|line| OUTDATED.iter().any(|mark| line.contains(mark)))
}

#[test]
fn a_clash_marks_the_older_note_and_brings_the_newer_along() {
    for (older, newer, prompt) in [
        ("接口返回用 snake_case", "接口返回改成 camelCase", "接口返回的字段怎么命名"),
        ("CI runs on Node 18.", "CI runs on Node 22.", "which Node does CI run on?"),
        ("Logs go to stdout.", "Logs must not go to stdout.", "where do our logs go?"),
        ("Serving uses vLLM", "推理改用 SGLang，不用 vLLM 了", "what does our serving use?"),
    ] {
        for world in [World::new(), World::without_model()] {
            let id = world.remember(&[older]);
            assert_eq!(world.json(&["remember", newer])["clashes"], json!([id]), "{newer}");
            assert_eq!(world.field(&["list"], "status"), ["active"; 2]);
            let block = world.text(&["recall", if world.models.exists() { prompt } else { older }]);
            assert!(block.contains(newer) && !is_marked(&block, newer), "{block}");
            assert!(!block.contains(older) || is_marked(&block, older), "{block}");

            world.fix(&world.findings("review")[0], "keep the newer");
            assert_eq!(world.contents(&["list"]), [newer]);
        }
    }
}

#[test]
fn notes_that_both_hold_are_left_alone_and_a_restatement_reinforces() {
    let world = World::new();
    let notes = [
        "Linux builds use gcc.",
        "macOS builds use clang.",
        "头像最大 2MB",
        "附件最大 50MB",
        "web is on port 3000",
        "api is on port 8080",
        "Never force-push to main.",
    ];
    for note in notes {
        let reply = world.json(&["remember", note]);
        assert_eq!((&reply["outcome"], &reply["clashes"]), (&json!("added"), &json!([])), "{note}");
    }
    for restated in ["never force push to main", "Do not force-push to main."] {
        assert_eq!(world.json(&["remember", restated])["outcome"], "reinforced", "{restated}");
    }
    let opposed = ["Use mocks", "do not use mocks"].map(|note| world.remember(&[note]));
    world.text(&["review", "--keep-both", &opposed[0], &opposed[1]]);
    assert_eq!(world.contents(&["list"]).len(), notes.len() + 2);
    assert!(world.findings("review").is_empty() && world.findings("checkup").is_empty());
}

#[test]
fn the_everyday_rules_of_one_project_do_not_clash() {
    let world = World::new();
    let rules = "Use pnpm, not npm.|Avoid global state.|注释写英文，回复用中文|Tests live next to the code.|Never force-push.|\
        Always run the tests before you commit.|部署前先跑 migration|The staging server is on port 8443.|Answer briefly.|\
        No emojis in commit messages.|Indent with tabs.|测试不要连网|Use Redis for sessions.|api is on port 8080|\
        Never edit src/legacy/.|src/new.rs is built by the nightly job.";
    for rule in rules.split('|') {
        assert_eq!(world.json(&["remember", rule])["clashes"], json!([]), "{rule}");
    }
}

#[test]
fn a_proposal_marks_a_rule_but_takes_no_note_out_of_a_full_brief() {
    let world = World::new();
    world.text(&["config", "set", "brief.tokens", "100"]);
    world.import((0..20).map(|at| json!({"kind": "constraint", "content": format!("Rule {at}.")})));
    world.remember(&["API fields must use snake_case.", "--guard-path", "api/**"]);
    let before = world.field(&["brief"], "id");
    world.chat("a").turn("From now on API fields must use camelCase.", "Understood.");
    let (after, brief) = (world.field(&["brief"], "id"), world.text(&["brief"]));
    assert!(before.iter().all(|id| after.contains(id)), "{brief}");
    assert!(is_marked(&brief, "snake_case") && brief.find("camelCase") < brief.find("snake_case"), "{brief}");
    world.fix(&world.findings("review")[0], "reject");
    assert!(!is_marked(&world.text(&["brief"]), "snake_case"));
}

#[test]
fn the_exchange_that_stated_a_replaced_note_is_marked_too() {
    let world = World::new();
    world.chat("a").request("Remember that CI runs on Node 18.");
    let old = &world.field(&["list", "--kind", "fact"], "id")[0];
    let new = world.remember(&["CI runs on Node 22.", "--replaces", old]);
    let block = world.chat("b").prompt("Does CI run on Node 18?");
    assert!(is_marked(&block, "Node 18") && block.contains("Node 22"), "{block}");
    assert_eq!(world.json(&["show", &new])["history"][0]["id"], **old);
    assert!(world.text(&["show", old]).contains("Node 22"));
}

#[test]
fn progress_replaces_progress_of_the_same_work_and_branch() {
    let world = World::new();
    repository(&world.folder, None);
    let outcome = |text| world.json(&["remember", text, "--kind", "progress"])["outcome"].clone();
    assert_eq!(
        ["Orders is half done.", "Search is half done.", "Orders is finished."].map(outcome),
        ["added", "added", "replaced"]
    );
    world.tool("remember", json!({"text": "Search is shipped, filters are still to do.", "kind": "progress"})).unwrap();
    assert!(world.contents(&["list", "--status", "active"]).contains(&"Search is half done.".into()));
    world.fix(&world.findings("review")[0], "accept");
    assert_eq!(world.contents(&["list", "--status", "archived"]), ["Search is half done.", "Orders is half done."]);
    git(&world.folder, &["switch", "-c", "experiment"]);
    assert_eq!(outcome("Orders is blocked."), "added");
}

#[test]
fn a_note_that_nobody_confirms_is_marked_in_time() {
    let world = World::without_model();
    let note = |kind, days, text| json!({"id": text, "kind": kind, "created_at": days_ago(days), "content": text});
    world.import([note("constraint", 89, "alpha"), note("constraint", 91, "beta"), note("progress", 15, "gamma")]);
    let marked = || ["alpha", "beta", "gamma"].map(|text| is_marked(&world.text(&["brief"]), text));
    assert_eq!(marked(), [false, true, true]);
    world.text(&["review", "--accept", "beta"]);
    world.text(&["config", "set", "notes.stale_days", "30"]);
    world.text(&["config", "set", "notes.stale_progress_days", "0"]);
    assert_eq!(marked(), [true, false, false]);
}

#[test]
fn a_note_on_a_file_that_is_gone_is_marked() {
    let world = World::without_model();
    repository(&world.folder, None);
    let names = ["src/old.rs", "moved.rs", "kept.rs", "src/planned.rs"];
    for file in ["old", "moved", "kept"] {
        world.write(&format!("project/src/{file}.rs"), file);
    }
    git(&world.folder, &["add", "."]);
    git(&world.folder, &["commit", "-m", "add"]);
    git(&world.folder, &["rm", "src/old.rs"]);
    git(&world.folder, &["commit", "-m", "remove"]);
    std::fs::remove_file(world.folder.join("src/moved.rs")).unwrap();
    world.import(names.map(|name| json!({"kind": "constraint", "content": format!("不要手改 {name}。")})));

    let mut missing = world.findings("checkup");
    missing.retain(|finding| finding["finding"] == "missing_file");
    assert_eq!(missing.iter().map(|finding| &finding["path"]).collect::<Vec<_>>(), ["moved.rs", "src/old.rs"]);
    world.fix(&missing[0], "it still holds");
    let brief = world.text(&["brief"]);
    assert_eq!(names.map(|name| is_marked(&brief, name)), [true, false, false, false]);
}

#[test]
fn the_shortest_notes_clash_too() {
    let world = World::new();
    for [older, newer] in [["We use npm.", "We use pnpm."], ["Alert when load < 3", "Alert when load > 3"]] {
        let id = world.remember(&[older, "--project", older]);
        assert_eq!(world.json(&["remember", newer, "--project", older])["clashes"], json!([id]), "{newer}");
    }
}

#[test]
fn what_takes_the_place_of_a_rule_is_a_rule() {
    let world = World::without_model();
    let old = world.remember(&["Field names must be snake_case."]);
    world.remember(&["Field names are camelCase.", "--replaces", &old]);
    world.remember(&["Tests run in CI."]);
    world.remember(&["Tests must run in CI."]);
    assert_eq!(world.field(&["brief"], "kind"), ["constraint", "constraint"]);
}

#[test]
fn a_proposal_shows_what_it_would_replace() {
    let world = World::without_model();
    let old = world.remember(&["Sessions live in Redis.", "--topic", "sessions"]);
    world.tool("remember", json!({"text": "A signed cookie holds the login.", "topic": "sessions"})).unwrap();
    let queue = world.findings("review");
    assert!(queue.len() == 1 && queue[0]["would_replace"][0]["id"] == old);
}
