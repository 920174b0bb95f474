//! Other tools' JSON and databases. Each sample is made here, after the layout that the tool's source shows.

use std::fs;
use std::io::Write;

use rusqlite::Connection;
use serde_json::{Value, json};

use crate::world::{World, repository, stderr};

/// A dry run counts the same and stores nothing, and a repeat adds nothing. Returns the memories.
pub fn imported(world: &World, args: &[&str]) -> Vec<Value> {
    let (import, before) = ([&["import"], args].concat(), world.everything());
    let rehearsed = world.json(&[&import[..], &["--dry-run"]].concat());
    assert_eq!(world.everything(), before);
    assert_eq!(world.json(&import), rehearsed);
    assert_eq!(world.json(&import)["added"], 0);
    world.everything()
}

pub fn columns(memories: &[Value], names: &[&str]) -> Vec<String> {
    let cell = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let mut rows: Vec<String> = memories
        .iter()
        .map(|memory| names.iter().map(|name| cell(&memory[name])).collect::<Vec<_>>().join(" | "))
        .collect();
    rows.sort();
    rows
}

#[test]
fn claude_memory_json_keeps_kinds_states_and_local_times() {
    let world = World::without_model();
    let file = world.write("claude_memory.json", serde_json::to_string_pretty(&json!({"version": 1, "items": [
        {"id": 1, "type": "constraint", "content": "不改 legacy，密码是 hunter22", "tags": ["Code"], "status": "active", "created_at": "2026-02-10T08:30:00.123456"},
        {"id": "2", "type": "Decision", "content": "Redis is the cache.", "status": "archived", "confidence": "low", "created_at": "2026-02-11T08:00:00"},
        {"id": 3, "type": "progress"},
    ]})).unwrap());
    let output = world.command(&["import", &file]).env("TZ", "CST-8").output().unwrap();
    assert!(stderr(&output).contains("claude_memory.json, record 3: `content`"), "{}", stderr(&output));
    let expected = [
        r#"constraint | 不改 legacy，密码是 [REDACTED] | active | high | ["code"] | 1 | 2026-02-10T00:30:00.123456Z"#,
        "decision | Redis is the cache. | archived | low | [] | 2 | 2026-02-11T00:00:00Z",
    ];
    assert_eq!(
        columns(&imported(&world, &[&file]), &["kind", "content", "status", "confidence", "tags", "ref", "created_at"]),
        expected
    );

    world.text(&["forget", "--about", "legacy", "--yes"]);
    assert!(world.text(&["import", &file]).contains("1 that you had forgotten"));
    assert_eq!(world.json(&["import", &file, "--project", "second"])["added"], 2);
}

#[test]
fn a_home_made_table_becomes_exchanges_of_its_projects_and_users() {
    let (world, rows) = (World::without_model(), "
        ('b', 's', 'assistant', 'On port 9090.', '2026-02-10 08:00:05', 'api', 'u1'), ('a', 's', 'user', 'Where does it listen?', '2026-02-10 08:00:00', 'api', 'u1'),
        ('c', 't', 'Assistant', '欢迎回来，上次说到退款。', '2026-02-11 08:00:00', NULL, 'u2'), ('d', 't', 'system', 'Be kind.', '2026-02-11 08:00:01', NULL, 'u2')");
    let file = world.write("my memories.sqlite", "");
    let schema = "CREATE TABLE memories (id TEXT PRIMARY KEY, session_id, role, content, created_at TIMESTAMP, project_id, user_id)";
    Connection::open(&file).unwrap().execute_batch(&format!("{schema}; INSERT INTO memories VALUES {rows}")).unwrap();
    let expected = [
        format!("{} | u2 | 欢迎回来，上次说到退款。 | 2026-02-11T08:00:00Z", world.folder.display()),
        "shop | u1 | User: Where does it listen?\nClaude: On port 9090. | 2026-02-10T08:00:00Z".into(),
    ];
    assert_eq!(
        columns(&imported(&world, &[&file, "--map", "api=shop"]), &["project", "user", "content", "created_at"]),
        expected
    );
}

fn thedotmack(world: &World, session: &str) -> String {
    let file = world.write(".claude-mem/claude-mem.db", "");
    let observations = (0..50).map(|at| format!("INSERT INTO observations (project, type, title, created_at_epoch) VALUES ('old', 'change', 'Step {at} must never fail', 1770710400000);"));
    let script = format!(
        "PRAGMA journal_mode = WAL;
         CREATE TABLE observations (id INTEGER PRIMARY KEY, project, merged_into_project, type, title, narrative, facts, concepts, files_modified, created_at_epoch);
         CREATE TABLE session_summaries (id INTEGER PRIMARY KEY, project, request, learned, created_at);
         CREATE TABLE sdk_sessions ({session}, project); CREATE TABLE user_prompts (id INTEGER PRIMARY KEY, {session}, prompt_text, created_at_epoch);
         INSERT INTO observations VALUES (1, 'x', 'project/feature', 'decision', 'Chose Axum', 'For its middleware.', '[\"It is async\"]', '[\"Why\"]', '[\"a.rs\"]', 1770710400000);
         INSERT INTO session_summaries VALUES (1, 'project', 'Pick a server', 'Axum fits', '2026-02-10T09:00:00.000Z');
         INSERT INTO sdk_sessions VALUES ('s', 'project'); INSERT INTO user_prompts VALUES (1, 's', 'Pick a web server.', 1770710400000); {}",
        observations.collect::<String>()
    );
    Connection::open(&file).unwrap().execute_batch(&script).unwrap();
    file
}

#[test]
fn thedotmacks_database_is_only_read_and_floods_neither_brief_nor_review() {
    for session in ["content_session_id", "claude_session_id"] {
        let world = World::without_model();
        repository(&world.folder, Some("git@example.com:team/shop.git"));
        let file = thedotmack(&world, session);
        let before = fs::read(&file).unwrap();
        assert_eq!(imported(&world, &[&file]).len(), 53);
        assert!(
            fs::read(&file).unwrap() == before && fs::read_dir(world.home.join(".claude-mem")).unwrap().count() == 1
        );
        let expected = [
            "decision | Chose Axum\nFor its middleware.\nIt is async | low | 2026-02-10T08:00:00Z",
            "exchange | User: Pick a web server. | high | 2026-02-10T08:00:00Z",
            "summary | Request: Pick a server\nLearned: Axum fits | low | 2026-02-10T09:00:00Z",
        ];
        assert_eq!(
            columns(
                world.json(&["list"])["memories"].as_array().unwrap(),
                &["kind", "content", "confidence", "created_at"]
            ),
            expected
        );

        world.text(&["project", "link", "old"]);
        assert_eq!(world.contents(&["list"]).len(), 53);
        assert!(!world.text(&["brief"]).contains("never fail") && world.findings("review").is_empty());
    }
}

#[test]
fn a_claude_ai_export_reads_the_same_zipped_or_not() {
    let message = |sender, text: &str| {
        json!({"uuid": text, "sender": sender, "text": "a copy, with thinking", "created_at": "2026-02-10T08:00:00Z",
        "content": [{"type": "thinking", "thinking": "hm"}, {"type": "text", "text": text}, {"type": "tool_use", "name": "search"}]})
    };
    let files = [
        (
            "conversations.json",
            json!([{"uuid": "empty", "chat_messages": []}, {"uuid": "c", "chat_messages": [message("human", "里斯本冬天冷吗？"), message("assistant", "不冷。")]}]),
        ),
        (
            "projects.json",
            json!([{"uuid": "p", "name": "Trip", "prompt_template": "", "docs": [{"filename": "plan.md", "content": "Leave on Monday."}]}]),
        ),
        (
            "memories.json",
            json!([{"conversations_memory": "Likes trains.", "project_memories": {"p": "Plans a trip."}}]),
        ),
        ("users.json", json!([{"uuid": "u", "email_address": "a@example.com"}])),
    ];
    let (zipped, unpacked) = (World::without_model(), World::without_model());
    let path = zipped.write("data-2026.zip", "");
    let mut archive = zip::ZipWriter::new(fs::File::create(&path).unwrap());
    for (name, records) in &files {
        archive.start_file(format!("export/{name}"), zip::write::SimpleFileOptions::default()).unwrap();
        write!(archive, "{records}").unwrap();
        unpacked.write(&format!("export/{name}"), format!("{records:#}"));
    }
    archive.finish().unwrap();
    let expected = [
        "document | Trip/plan.md\nLeave on Monday.",
        "exchange | User: 里斯本冬天冷吗？\nClaude: 不冷。",
        "summary | Likes trains.",
        "summary | Plans a trip.",
    ];
    assert_eq!(columns(&imported(&zipped, &[&path]), &["kind", "content"]), expected);
    assert_eq!(columns(&imported(&unpacked, &["../export"]), &["kind", "content"]), expected);
}

#[test]
fn an_export_that_was_cut_off_gives_what_it_has_and_the_whole_one_the_rest() {
    let world = World::without_model();
    let talk =
        |at| json!({"uuid": at, "chat_messages": [{"sender": "human", "text": format!("Where is crate {at}?")}]});
    let whole = Value::from_iter((0..4).map(talk)).to_string();
    assert!(
        world
            .error(&["import", &world.write("conversations.json", &whole[..whole.len() - 20])])
            .contains("not valid JSON")
    );
    assert_eq!(world.json(&["import", &world.write("conversations.json", &whole)]), json!({"added": 1, "skipped": 3}));
}

#[test]
fn mem0_with_one_user_is_mine_and_several_stay_apart() {
    let memory = |user: &str| json!({"id": user, "memory": "Always flies economy", "user_id": user, "metadata": null, "created_at": "2026-02-10T00:00:00-08:00"});
    for (file, expected) in [
        (json!({"results": [memory("a")]}), &["null"][..]),
        (json!({"count": 2, "next": null, "results": [memory("a"), memory("b")]}), &["a", "b"]),
        (json!([memory("a")]), &["null"]),
        (
            json!({"user": {}, "memories": [{"content": "Always flies economy", "state": "active", "app_id": 1, "created_at": "2026-02-10T08:00:00Z"}, {"content": "x", "state": "deleted"}]}),
            &["null"],
        ),
    ] {
        let world = World::without_model();
        let memories = imported(&world, &[&world.write("out.json", file.to_string())]);
        assert_eq!(columns(&memories, &["user"]), expected);
        assert_eq!(
            columns(&memories, &["kind", "content", "created_at"])[0],
            "fact | Always flies economy | 2026-02-10T08:00:00Z"
        );
    }
    let (world, block) = (World::without_model(), |id| {
        format!("---\nid: {id}\ncreated_at: 2026-02-10\ncategories: [a, b]\n---\nFact {id}.\n\n")
    });
    let memories = imported(&world, &[&world.write("mem0-export-shop.md", block(1) + &block(2))]);
    assert_eq!(columns(&memories, &["content", "tags"]), [r#"Fact 1. | ["a","b"]"#, r#"Fact 2. | ["a","b"]"#]);
}

#[test]
fn a_knowledge_graph_becomes_facts() {
    let world = World::without_model();
    let lines = r#"{"type":"entity","name":"Ledger","entityType":"Service","observations":["Runs on port 9090","用 Go 写的"]}
        {"type":"relation","from":"Shop","to":"Ledger","relationType":"depends_on"}"#;
    let memories = imported(&world, &[&world.write("memory.json", lines)]);
    assert_eq!(
        columns(&memories, &["content"]),
        ["Ledger: Runs on port 9090", "Ledger: 用 Go 写的", "Shop depends on Ledger"]
    );
}

#[test]
fn setup_offers_what_it_finds() {
    let world = World::new();
    thedotmack(&world, "content_session_id");
    world.write("project/CONTEXT.md", "- [约束] 不改 legacy");
    world.write(".claude/projects/-gone/memory/note.md", "The staging host is slow.");
    let offered = stderr(&world.run(&["setup"]));
    assert!(
        ["claude-mem.db", "CONTEXT.md", "1 file of Claude Code's auto memory"]
            .iter()
            .all(|name| offered.contains(name)),
        "{offered}"
    );
    assert!(world.everything().is_empty());
    assert_eq!(world.json(&["setup", "--yes"])["imported"], 55);
}
