//! Ways in which memory tools fail their users.

use std::fs;
use std::process::Stdio;
use std::time::Duration;

use serde_json::{Value, json};

use crate::world::{World, stderr};

const EVENTS: [&str; 6] = ["SessionStart", "UserPromptSubmit", "SubagentStart", "Stop", "PreCompact", "SessionEnd"];

/// Each must exit with 0.
fn send_every_event(world: &World, args: &[&str]) {
    let chat = world.chat("a");
    chat.user("Invoices are numbered by year.");
    for event in EVENTS {
        world.hook(args, &chat.payload(event, json!({"prompt": "How are invoices numbered?"})));
    }
}

#[test]
fn bad_input_never_blocks_a_prompt() {
    let world = World::new();
    world.remember(&["Invoices are numbered by year."]);
    for input in [
        "",
        "{broken",
        "[]",
        "{\"hook_event_name\": \"Novel\"}",
        "{\"hook_event_name\": \"UserPromptSubmit\", \"prompt\": 7}",
    ] {
        assert_eq!(world.hook(&[], input.as_bytes()), Value::Null);
    }
    send_every_event(&world, &["--no-such-flag"]);
    let huge = format!(
        "How are invoices numbered?\n<pasted_content id=\"1\">{}</pasted_content id=\"1\">",
        "x".repeat(20_000_000)
    );
    assert!(world.chat("b").prompt(&huge).contains("by year"));

    let mut never_fed = world.command(&["hook"]).stdin(Stdio::piped()).spawn().unwrap();
    let _held_open = never_fed.stdin.take();
    assert!(never_fed.wait().unwrap().success());
}

#[test]
fn a_broken_store_or_config_blocks_nothing_and_is_told_at_session_start() {
    for (file, content, told) in [
        ("data/memory.db", "not a database at all, whatever it is", "damaged"),
        ("data/config.toml", "[[", "config.toml"),
        ("data", "a file", "permissions"),
    ] {
        let world = World::without_model();
        let path = world.write(file, content);
        send_every_event(&world, &[]);
        let notice = world.chat("b").notice();
        assert!(notice.contains(told) && notice.contains("doctor"), "{notice}");
        assert_eq!(fs::read_to_string(path).unwrap(), content);
    }
}

#[test]
fn a_locked_store_still_recalls_and_the_failed_capture_is_told_and_made_up() {
    let world = World::new();
    world.remember(&["Refunds go through the ledger service."]);
    let (chat, lock) = (world.chat("a"), world.database());
    lock.execute_batch("BEGIN IMMEDIATE").unwrap();
    assert!(chat.turn("Which service do refunds go through?", "The ledger one.").contains("ledger"));
    drop(lock);

    let notice = world.chat("b").notice();
    assert!(notice.contains("Stop hook failed") && notice.contains("locked"), "{notice}");
    assert_eq!(world.chat("c").notice(), "");
    chat.event("SessionEnd", json!({}));
    assert_eq!(world.contents(&["list", "--kind", "exchange"]).len(), 1);
}

#[test]
fn one_event_sent_ten_times_at_once_gives_one_row() {
    let world = World::without_model();
    let chat = world.chat("a");
    chat.user("Invoices are numbered by year.");
    let hooks: Vec<_> = (0..10)
        .map(|_| world.start_hook(&[], &chat.payload("Stop", json!({"last_assistant_message": "Noted."}))))
        .collect();
    assert!(hooks.into_iter().all(|mut hook| hook.wait().unwrap().success()));
    assert_eq!(
        world.contents(&["list", "--kind", "exchange"]),
        ["User: Invoices are numbered by year.\nClaude: Noted."]
    );
}

#[cfg(target_os = "linux")]
#[test]
fn no_process_is_left_after_fifty_hooks() {
    let world = World::new();
    let start = |number: usize| {
        let chat = world.chat(&number.to_string());
        chat.user(&format!("Worker {number} owns a shard."));
        world.start_hook(&[], &chat.payload("Stop", json!({})))
    };
    let mut hooks: Vec<_> = (0..50).map(start).collect();
    hooks.iter_mut().step_by(5).for_each(|hook| hook.kill().unwrap());
    hooks.iter_mut().for_each(|hook| drop(hook.wait()));
    start(50).wait().unwrap();

    let environments =
        || fs::read_dir("/proc").unwrap().filter_map(|process| fs::read(process.ok()?.path().join("environ")).ok());
    let is_any_left = || {
        environments().any(|environment| String::from_utf8_lossy(&environment).contains(world.home.to_str().unwrap()))
    };
    let has_settled = (0..3000).any(|_| {
        std::thread::sleep(Duration::from_millis(100));
        !is_any_left()
    });
    assert!(has_settled);
    let stats = world.json(&["stats"]);
    assert!(stats["memories"].as_u64() > Some(0) && stats["awaiting_vectors"] == 0, "{stats}");
}

#[test]
fn five_hundred_events_make_no_request() {
    let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let (world, url) = (World::without_model(), format!("http://{}", server.local_addr().unwrap()));
    let chat = world.chat("a");
    for (number, event) in EVENTS.into_iter().cycle().take(500).enumerate() {
        chat.user(&format!("Shard {number} is full."));
        let input =
            fs::File::open(world.write("event.json", chat.payload(event, json!({"prompt": "Which shard is full?"}))))
                .unwrap();
        let mut hook = world.command(&["hook"]);
        hook.envs(["ANTHROPIC_BASE_URL", "HF_ENDPOINT", "ALL_PROXY"].map(|name| (name, &url)))
            .env("ANTHROPIC_API_KEY", "dummy");
        assert!(hook.stdin(input).output().unwrap().status.success());
    }
    server.set_nonblocking(true).unwrap();
    assert_eq!(server.accept().unwrap_err().kind(), std::io::ErrorKind::WouldBlock);
}

#[test]
fn sixteen_writers_with_kills_lose_no_acknowledged_note() {
    let world = World::without_model();
    let write = |writer: u64| {
        let mut acknowledged = Vec::new();
        for note in 0..200 {
            let text = format!("Writer {writer} wrote note {note}.");
            let mut child = world.command(&["remember", &text]).spawn().unwrap();
            let is_victim = (note + writer).is_multiple_of(7);
            if is_victim {
                std::thread::sleep(Duration::from_millis(note * writer % 60));
                child.kill().unwrap();
            }
            let output = child.wait_with_output().unwrap();
            assert!(is_victim || output.status.success(), "{}", stderr(&output));
            acknowledged.extend(output.status.success().then_some(text));
        }
        acknowledged
    };
    let acknowledged: Vec<String> = std::thread::scope(|scope| {
        let writers: Vec<_> = (0..16).map(|writer| scope.spawn(move || write(writer))).collect();
        writers.into_iter().flat_map(|writer| writer.join().unwrap()).collect()
    });
    let stored: std::collections::HashSet<String> = world.contents(&["list"]).into_iter().collect();
    assert!(acknowledged.iter().all(|note| stored.contains(note)));
    let database = world.database();
    assert_eq!(database.query_row("PRAGMA integrity_check", [], |row| row.get::<_, String>(0)).unwrap(), "ok");
    database.execute("INSERT INTO words (words) VALUES ('integrity-check')", []).unwrap();
}

#[test]
fn chinese_is_found_without_the_model_and_no_query_is_an_error() {
    let world = World::without_model();
    world.remember(&["用户身份验证改用JWT令牌"]);
    world.remember(&["The parser is in C++."]);
    for query in ["用户", "身份验证", "jwt", "ＪＷＴ"] {
        assert_eq!(world.contents(&["search", query]), ["用户身份验证改用JWT令牌"]);
        assert_eq!(world.contents(&["recall", query]), ["用户身份验证改用JWT令牌"]);
    }
    assert_eq!(world.contents(&["search", "C++"]), ["The parser is in C++."]);
    for query in ["a/b", "\"", "NOT", "*", "", "x AND (", "NEAR(", "terms:x", "^"] {
        assert!(world.contents(&["search", query]).is_empty(), "{query}");
    }
    assert!(stderr(&world.run(&["search", "jwt"])).contains("words alone"));
    assert!(world.chat("a").notice().contains("words alone"));
}

#[test]
fn another_models_vectors_are_never_compared_and_words_serve_meanwhile() {
    for other_dimension in ["", "UPDATE vectors SET data = randomblob(772); UPDATE sketches SET data = randomblob(871)"]
    {
        let world = World::new();
        world.remember(&["Backups run at midnight."]);
        world
            .database()
            .execute_batch(&format!("UPDATE vector_model SET fingerprint = 'another'; {other_dimension}"))
            .unwrap();
        let worker_lock = fs::File::create(world.data().join("embedding.lock")).unwrap();
        worker_lock.lock().unwrap();
        assert_eq!(world.contents(&["recall", "backups midnight"]).len(), 1);
        assert!(world.contents(&["search", "几点"]).is_empty());
        drop(worker_lock);
        world.text(&["catch-up"]);
        assert_eq!(world.contents(&["search", "几点"]).len(), 1);
    }
}

#[test]
fn five_thousand_constraints_stay_under_the_clients_cap() {
    let world = World::without_model();
    world.import(
        (0..5000).map(|number| json!({"kind": "constraint", "content": format!("🚫 规则 {number}：不要动 👩‍💻 模块")})),
    );
    world.text(&["config", "set", "brief.tokens", "1500"]);
    let brief = world.chat("a").start("startup");
    let shown = brief.lines().filter(|line| line.starts_with("- ")).count();
    assert!(brief.encode_utf16().count() < 10_000 && brief.contains(&format!("另有 {} 条", 5000 - shown)), "{brief}");
    assert!(world.chat("a").prompt("规则 17").contains("规则 17："), "what overflows comes by match");
}

#[test]
fn a_failure_to_look_for_background_jobs_is_told_beside_the_brief() {
    let world = World::without_model();
    world.remember(&["Never force-push to main."]);
    world.text(&["catch-up"]);
    world.database().execute_batch("ALTER TABLE team RENAME TO gone").unwrap();
    let reply = world.chat("a").event("SessionStart", json!({"source": "startup"})).to_string();
    assert!(reply.contains("Memory is not working") && reply.contains("force-push"), "{reply}");
}
