use serde_json::json;

use crate::world::{World, stderr};

#[test]
fn remember_answers_with_the_contracts_json() {
    let world = World::new();
    let reply = world.json(&["remember", "Never force-push.", "--tag", "Git", "--project", "shop"]);
    let memory = &reply["memory"];
    let expected = json!({
        "memory": {
            "id": memory["id"], "kind": "constraint", "content": "Never force-push.", "project": "shop", "user": null,
            "role": null, "tags": ["git"], "status": "active", "confidence": "high", "importance": 0.9,
            "source": "user:remember", "created_at": memory["created_at"], "updated_at": memory["created_at"],
        },
        "outcome": "added",
        "clashes": [],
    });
    assert_eq!(reply, expected);
    memory["created_at"].as_str().unwrap().parse::<jiff::Timestamp>().unwrap();

    let again = world.json(&["remember", "never force push", "--project", "shop"]);
    assert_eq!((&again["outcome"], &again["memory"]["id"]), (&json!("reinforced"), &memory["id"]));
}

#[test]
fn a_topic_or_an_id_replaces_a_note_reversibly() {
    let world = World::without_model();
    let first = world.remember(&["CI runs on Node 18.", "--topic", "node"]);
    let second = world.json(&["remember", "CI runs on Node 20.", "--topic", "Node"]);
    assert_eq!(second["outcome"], "replaced");
    assert_eq!(world.json(&["show", &first])["memory"]["replaced_by"], second["memory"]["id"]);
    world.remember(&["CI runs on Node 22.", "--replaces", second["memory"]["id"].as_str().unwrap()]);
    assert_eq!(world.contents(&["search", "node"]), ["CI runs on Node 22."]);
    assert_eq!(world.contents(&["list", "--status", "archived"]).len(), 2);

    assert_eq!(world.json(&["restore", &first])["memory"]["status"], "active");
    assert_eq!(world.contents(&["search", "node"]).len(), 2);
    assert!(world.error(&["remember", "x", "--replaces", "nosuchid"]).contains("claude-mem list"));
}

#[test]
fn an_edit_changes_what_is_found_and_leaves_no_old_text() {
    let world = World::new();
    let id = world.remember(&["The mascot is a quokka."]);
    world.remember(&["Invoices are sent monthly."]);
    assert_eq!(
        world.json(&["edit", &id, "Backups run at midnight.", "--kind", "decision"])["memory"]["kind"],
        "decision"
    );
    assert_eq!(world.contents(&["search", "什么时候备份", "--limit", "1"]), ["Backups run at midnight."]);
    assert!(!world.data_holds("quokka"));
    world.text(&["archive", &id]);
    assert_eq!(world.contents(&["search", "backups"]), ["Invoices are sent monthly."]);
    assert!(world.error(&["edit", &id]).contains("nothing to change"));
}

#[test]
fn forget_about_asks_first_and_takes_only_full_matches() {
    let world = World::without_model();
    let id = world.remember(&["The Orion pricing is 40 a seat."]);
    world.remember(&["Orion ships in June."]);
    assert!(world.error(&["forget", "--about", "orion pricing"]).contains("--yes"));
    assert!(world.error(&["forget", &id, "nosuchid"]).contains("nosuchid"));
    assert_eq!(world.json(&["forget", "--about", "the Orion pricing", "--yes"]), json!({"forgotten": [id]}));
    assert_eq!(world.contents(&["list"]), ["Orion ships in June."]);
}

#[test]
fn users_and_roles_see_only_their_own() {
    let world = World::new();
    world.remember(&["Never ship the shared build."]);
    let secret = world.remember(&["Never ship the private build.", "--user", "u1"]);
    world.remember(&["Never ship the reviewer build.", "--role", "reviewer"]);
    for read in [
        &["list"][..],
        &["search", "ship build"],
        &["brief"],
        &["recall", "never ship the shared private reviewer build"],
    ] {
        let seen = |scope: &[&str]| world.contents(&[read, scope].concat()).concat();
        assert_eq!(seen(&[]), "Never ship the shared build.");
        assert_eq!(seen(&["--user", "u1"]), "Never ship the private build.");
        assert_eq!(seen(&["--user", "u2"]), "");
        assert!(seen(&["--role", "reviewer"]).contains("reviewer build"));
        assert_eq!(seen(&["--role", "tester"]), "Never ship the shared build.");
    }
    for verb in [&["show"][..], &["forget"], &["archive"], &["why", "ship"]] {
        assert!(world.error(&[verb, &[&secret, "--user", "u2"]].concat()).contains("no memory"));
    }
    assert!(!world.text(&["export", "--all", "--user", "u2"]).contains("build"));
}

#[test]
fn settings_are_checked_and_keep_their_comments() {
    let world = World::without_model();
    let path = world.write("data/config.toml", "\u{feff}# mine\r\n[brief]\r\ntokens = 900\r\n");
    assert_eq!(world.json(&["config", "get", "brief.tokens"])["value"], 900);
    assert!(world.error(&["config", "set", "brief.tokens", "9000"]).contains("1500"));
    assert!(world.error(&["config", "set", "brief.size", "1"]).contains("no setting"));
    assert!(world.error(&["config", "add", "redaction.patterns", "("]).contains("regular expression"));
    world.text(&["config", "set", "redaction.mode", "skip"]);
    assert!(std::fs::read_to_string(&path).unwrap().contains("# mine"));
    assert_eq!(world.json(&["config", "unset", "brief.tokens"])["value"], 800);

    world.write("data/config.toml", "[redaction]\nmode = 'SKIP'\n[summary]\nprovider = 'OpenAI'\n");
    assert_eq!(world.json(&["config", "get", "redaction.mode"])["value"], "skip");
    assert_eq!(world.json(&["config", "get", "summary.provider"])["value"], "openai");

    world.write("data/config.toml", "[brief]\ntokns = 900\n");
    assert!(world.error(&["remember", "A note."]).contains("tokns"));
    assert!(crate::world::stderr(&world.run(&["list"])).contains("tokns"));
    world.text(&["config", "unset", "brief.tokns"]);
    world.text(&["list"]);
}

#[test]
fn doctor_really_writes_and_leaves_nothing() {
    let world = World::new();
    world.text(&["setup"]);
    assert_eq!(world.json(&["doctor"])["ok"], true);
    assert_eq!(world.text(&["export", "--all"]), "");

    world
        .database()
        .execute_batch("CREATE TRIGGER broken BEFORE INSERT ON memories BEGIN SELECT raise(ABORT, 'no'); END")
        .unwrap();
    assert!(world.error(&["doctor"]).contains("round trip"));
    assert!(World::without_model().error(&["doctor"]).contains("model"));
}

#[test]
fn reindex_rebuilds_words_and_vectors_from_the_text() {
    let world = World::new();
    world.remember(&["Backups run at midnight."]);
    world
        .database()
        .execute_batch("INSERT INTO words (words) VALUES ('delete-all'); DELETE FROM vectors; DELETE FROM sketches")
        .unwrap();
    assert!(world.contents(&["search", "backups"]).is_empty());
    assert_eq!(world.json(&["reindex"])["reindexed"], 1);
    assert_eq!(world.contents(&["search", "几点"]).len(), 1);
    let stats = world.json(&["stats"]);
    assert_eq!((&stats["by_kind"], &stats["awaiting_vectors"]), (&json!({"fact": 1}), &json!(0)));
}

#[test]
fn a_new_store_is_private_and_a_newer_one_is_refused() {
    let world = World::without_model();
    let first = world.run(&["list", "--json"]);
    assert!(stderr(&first).contains("temporary folder"));
    assert_eq!(first.stdout, b"{\"memories\":[]}\n");
    #[cfg(unix)]
    for path in [world.data(), world.data().join("memory.db")] {
        assert_eq!(std::os::unix::fs::MetadataExt::mode(&path.metadata().unwrap()) & 0o077, 0);
    }
    world.database().pragma_update(None, "user_version", 99).unwrap();
    assert!(world.error(&["list"]).contains("format 99"));
}
