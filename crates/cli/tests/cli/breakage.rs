//! What goes on working, and what is told, when the settings, the disk, the store, the model or the clock is broken.

use std::fs;
use std::process::Command;

use serde_json::json;

use crate::world::{BINARY, World, days_ago, soon, stderr};

fn guarded() -> World {
    let world = World::without_model();
    world.remember(&["Never force-push.", "--guard-command", "git push --force*"]);
    world
}

fn is_stopped(world: &World, command: &str) -> bool {
    let reply = world.chat("a").event("PreToolUse", json!({"tool_name": "Bash", "tool_input": {"command": command}}));
    reply.to_string().contains("permissionDecision")
}

#[test]
fn with_broken_settings_guards_and_reading_work_and_nothing_is_recorded() {
    let world = guarded();
    world.write("data/config.toml", "[brief]\ntoken = 900\n");
    assert!(is_stopped(&world, "git push --force") && world.text(&["export"]).contains("force-push"));
    world.text(&["backup", &world.write("copy.db", "")]);
    for request in ["Remember that refunds go through the ledger.", "Forget about force-push"] {
        assert!(world.chat("a").request(request).contains("config.toml"));
    }
    world.chat("b").turn("Where is the wombat host?", "In rack nine.");
    assert!(!world.data_holds("wombat") && world.error(&["remember", "The wombat host."]).contains("config.toml"));
}

#[test]
fn a_commit_message_sets_off_no_guard() {
    let world = guarded();
    assert!(!is_stopped(&world, r#"git commit -m "Say why git push --force is banned""#));
    assert!(is_stopped(&world, r#"git commit -m "Fix it" && git push --force"#));
}

#[test]
#[ignore = "needs Linux, and the right to mount in a namespace"]
fn on_a_full_or_read_only_disk_guards_export_and_backup_work() {
    let world = guarded();
    let call = json!({"tool_name": "Bash", "tool_input": {"command": "git push --force"}});
    world.write("project/call.json", world.chat("a").payload("PreToolUse", call));
    world.write("project/prompt.json", world.chat("a").payload("UserPromptSubmit", json!({"prompt": "Why not?"})));
    let script = r#"set -e; mkdir small; mount -t tmpfs -o size=4m none small; cp -a "$CLAUDE_MEM_HOME" small/data
        export CLAUDE_MEM_HOME=$PWD/small/data
        check() { "$0" hook < call.json | grep permissionDecision; "$0" export | grep force-push; "$0" backup copy.db; }
        for log in none left; do
            mount -o remount,ro small; check; mount -o remount,rw small
            rm -f small/data/*-shm; cat /dev/zero > small/filler || check; rm small/filler
            "$0" hook < prompt.json
        done"#;
    let mut shell = Command::new("unshare");
    world.lend_environment(shell.env_clear()).env("PATH", "/usr/sbin:/usr/bin:/bin").current_dir(&world.folder);
    let output = shell.args(["--map-root-user", "--mount", "sh", "-c", script, BINARY]).output().unwrap();
    assert!(output.status.success(), "{}", stderr(&output));
}

#[test]
fn a_request_that_meets_a_lock_is_carried_out_later() {
    let world = guarded();
    let lock = world.database();
    lock.execute_batch("BEGIN IMMEDIATE").unwrap();
    assert!(world.chat("a").request("Remember that refunds go through the ledger.").contains("as soon as it is free"));
    drop(lock);
    assert!(soon(|| world.text(&["export"]).contains("ledger")));
}

#[test]
fn a_request_to_a_damaged_store_is_answered_at_once() {
    let world = World::without_model();
    world.write("data/memory.db", "not a database at all, whatever it is");
    assert!(world.chat("a").request("Remember that refunds go through the ledger.").contains("damaged"));
}

#[test]
fn an_emptied_store_is_noticed_and_replaces_no_backup() {
    let world = World::without_model();
    world.fill(5);
    let copy = world.write("copy.db", "");
    world.text(&["backup", &copy]);
    world.write("data/memory.db", "");
    world.remember(&["The only note."]);
    assert!(world.chat("a").notice().contains("empty or missing"));
    assert!(world.error(&["backup", &copy]).contains("holds 5 memories"));
    assert_eq!(world.json(&["backup", &copy, "--yes"])["memories"], 1);
}

#[test]
fn a_damaged_model_is_noticed_and_the_vectors_are_made_again() {
    let (mut world, name) = (World::new(), "granite-embedding-97m-multilingual-r2");
    let (good, own) = (world.models.join(name), world.home.join("models").join(name));
    fs::create_dir_all(&own).unwrap();
    for file in fs::read_dir(&good).unwrap().flatten() {
        fs::copy(file.path(), own.join(file.file_name())).unwrap();
    }
    world.models = world.home.join("models");
    world.remember(&["Refunds go through the ledger service."]);
    world.database().execute_batch("UPDATE vectors SET data = zeroblob(length(data))").unwrap();
    let layers = fs::File::options().write(true).open(own.join("layers-v2.bin")).unwrap();
    let size = layers.metadata().unwrap().len();
    layers.set_len(size / 4).and_then(|()| layers.set_len(size)).unwrap();

    assert!(world.chat("a").notice().contains("damaged"));
    world.text(&["setup", "--model-only", "--model-from", good.to_str().unwrap()]);
    assert_eq!(world.contents(&["recall", "退款走哪个服务？"]).len(), 1);
}

#[test]
fn a_torn_line_never_joins_an_answer_to_another_question() {
    for (torn, expected) in
        [(r#"{"type":"assistant","message":{"content":"No, ke"#, "temp folder?\nClaude: Yes"), ("", "")]
    {
        let world = World::without_model();
        let chat = world.chat("a");
        chat.user("Should we drop the orders table?");
        if torn.is_empty() {
            chat.append_raw("{\"type\":\"user\",\"message\":{\"content\":\"Should we del\n");
        } else {
            chat.append_raw(torn);
            chat.user("Should we delete the temp folder?");
        }
        chat.end_turn("Yes, it is safe to remove.");
        let stored = world.contents(&["list"]).join("\n");
        assert!(
            !stored.contains("table?\nClaude: Yes") && stored.contains("orders table") && stored.contains(expected),
            "{stored}"
        );
    }
}

#[test]
fn progress_from_the_future_gives_way_to_what_is_stored_later() {
    let world = World::without_model();
    world.import([json!({"kind": "progress", "content": "The parser is half done.", "created_at": days_ago(-4000)})]);
    world.import([json!({"kind": "progress", "content": "The parser has shipped."})]);
    let brief = world.text(&["brief"]);
    assert!(brief.contains("has shipped") && !brief.contains("half done"), "{brief}");
}

#[test]
fn what_remember_accepts_an_import_restores() {
    let (world, other) = (World::without_model(), World::without_model());
    let (tags, topic): (Vec<String>, _) = ((0..101).map(|at| format!("--tag=t{at}")).collect(), "t".repeat(5000));
    world
        .remember(&[&["Many tags.", "--topic", &topic], &Vec::from_iter(tags.iter().map(String::as_str))[..]].concat());
    other.import(world.everything());
    assert_eq!(other.everything(), world.everything());
}

#[test]
fn stored_text_drives_no_terminal() {
    let world = World::without_model();
    let id = world.remember(&["Never \u{1b}]0;zebra\u{7} or \u{9b}2J.", "--kind", "constraint", "--topic", "a\u{9b}"]);
    for verb in [
        &["export"][..],
        &["export", "--format", "md"],
        &["list", "--json"],
        &["show", &id],
        &["brief"],
        &["rules"],
        &["why", "zebra"],
    ] {
        let shown = world.command(verb).env("CLICOLOR_FORCE", "1").output().unwrap().stdout;
        let shown = String::from_utf8(shown).unwrap();
        assert!(shown.contains("zebra") && !shown.contains("\u{1b}]") && !shown.contains('\u{9b}'), "{verb:?}");
    }
}

#[test]
fn the_folders_below_a_home_that_is_a_checkout_stay_apart() {
    let world = World::without_model();
    crate::world::repository(&world.home, Some("https://example.com/me/dotfiles.git"));
    assert_eq!(world.json(&["stats"])["project"], world.folder.to_str().unwrap());
}
