use serde_json::{Value, json};

use crate::world::{World, fixtures, stderr};

fn sorted(mut texts: Vec<String>) -> Vec<String> {
    texts.sort();
    texts
}

#[test]
fn real_transcripts_give_just_the_prompts_and_the_answers() {
    let world = World::without_model();
    let folder = fixtures();
    assert!(world.json(&["import", folder.to_str().unwrap()])["added"].as_u64() > Some(0));
    let list = ["list", "--project", "/home/dev/project", "--kind", "exchange"];
    let expected = [
        "User: /greet Ada\nClaude: Hello, Ada.".to_owned(),
        "User: Ask a subagent which port we use.\nClaude: The subagent is running.\n\nThe subagent says 9090.".into(),
        "User: Change the port to 9090; 8000 clashes with the admin UI.\nClaude: The port is now 9090.\n\
         User: Why did we move it?\nClaude: 8000 clashed with the admin UI."
            .into(),
        format!("User: Look at this: \n\n{}\nClaude: OK", "\nlog line".repeat(30)),
        "User: Run the slow check.\nUser: Also use port 9090.\nClaude: Check done; using 9090.\nUser: Run it again."
            .into(),
        "User: Thanks, anything left?\nClaude: Nothing is left.".into(),
        "User: Try a fork.\nClaude: Forked.".into(),
        "User: We deploy on Fridays only. Remember that.\nClaude: Noted: Fridays only.".into(),
    ];
    assert_eq!(sorted(world.contents(&list)), expected);
    let reports = world.field(&["list", "--project", "/home/dev/project", "--kind", "summary"], "source");
    assert_eq!(sorted(reports), ["model:compaction", "model:compaction", "model:title"]);
    assert_eq!(
        world.json(&["search", "app.py", "--project", "/home/dev/project"])["memories"][0]["paths"],
        json!(["app.py"])
    );

    assert_eq!(world.json(&["import", folder.to_str().unwrap()])["added"], 0);
    let moved = World::without_model();
    moved.text(&["import", &moved.write("all.jsonl", world.text(&["export", "--all"])), folder.to_str().unwrap()]);
    assert_eq!(sorted(moved.contents(&list)), expected);
}

#[test]
#[ignore = "needs OLDER_TRANSCRIPTS: the sample project of d-kimuson/claude-code-viewer, written by client 1.0"]
fn transcripts_of_older_clients_are_read_too() {
    let (world, folder) = (World::without_model(), std::env::var("OLDER_TRANSCRIPTS").unwrap());
    world.text(&["import", &folder, "--project", "old"]);
    let contents = world.contents(&["list", "--project", "old", "--kind", "exchange"]);
    let mut questions = sorted(contents.iter().map(|content| content.lines().next().unwrap().to_owned()).collect());
    questions.dedup();
    let expected = [
        "User: /init",
        "User: /orchestrator @CLAUDE.md を最新の状態にアップデートしてください",
        "User: /orchestrator create TODO app by Next.js",
        "User: Thanks! Please update CLAUDE.md for current changes",
    ];
    assert_eq!(questions, expected);
    assert!(contents.concat().contains("TODO App Creation Complete"));
    for foreign in
        ["<command-", "Split complex tasks", "Please analyze this codebase", "tool_use", "Todos have been modified"]
    {
        assert!(!contents.concat().contains(foreign), "{foreign}");
    }
    assert_eq!(world.json(&["import", &folder, "--project", "old"])["added"], 0);
}

#[test]
fn a_bad_line_is_named_and_the_rest_is_kept() {
    let world = World::without_model();
    let lines = [
        &b"{broken"[..],
        br#"{"content": "ok"}"#,
        b"",
        br#"{"content": "ok"}"#,
        br#"{"content": "x", "kind": "poem"}"#,
        br#"{"content": "x", "created_at": "01/02/2026"}"#,
        b"{\"content\": \"\xd6\xd0\"}",
        br#"{"text": "x"}"#,
    ];
    let file = world.write("notes.jsonl", lines.join(&b'\n'));
    let output = world.run(&["import", &file, "--json"]);
    assert!(output.status.success());
    assert_eq!(serde_json::from_slice::<Value>(&output.stdout).unwrap(), json!({"added": 2, "skipped": 5}));
    for problem in [
        ":1: not valid JSON",
        ":5: `kind` must be one of",
        ":6: `created_at` could be day/month",
        ":7: not UTF-8",
        ":8: `content`",
    ] {
        assert!(stderr(&output).contains(&format!("notes.jsonl{problem}")), "{problem} in {}", stderr(&output));
    }
    assert_eq!(world.json(&["import", &file])["added"], 0);
    assert!(world.error(&["import", &world.write("prose.csv", "Dear diary")]).contains("prose.csv: neither"));
    assert!(world.error(&["import", "missing.jsonl"]).contains("missing.jsonl"));
}

#[test]
fn files_as_people_save_them_read_the_same() {
    let world = World::without_model();
    let clean = "{\"content\": \"端口是 9090\", \"kind\": \"decision\", \"created_at\": \"2026-02-20T00:00:00Z\"}\n";
    let messy =
        "\u{feff}\r\n{\"Content\": \"端口是 9090\", \"KIND\": \"Decision\", \"created_at\": \"2026/2/20\"}\r\n\r\n";
    let wide: Vec<u8> = messy.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let files = [world.write("clean.jsonl", clean), world.write("messy.jsonl", messy), world.write("wide.jsonl", wide)];
    assert_eq!(world.json(&["import", &files[0], &files[1], &files[2]]), json!({"added": 1, "skipped": 2}));
}

#[test]
fn an_export_restores_everything() {
    let world = World::without_model();
    let old = world.remember(&["Use tabs.", "--global", "--tag", "style", "--unsure", "--topic", "indent"]);
    world.remember(&["Use spaces.", "--global", "--replaces", &old]);
    world.remember(&["Mine alone.", "--user", "u1", "--role", "writer", "--project", "other"]);
    world.import([
        json!({"content": "second\nline", "kind": "exchange", "conversation": "c", "speaker": "A", "ref": 7, "importance": 0.123456789}),
        json!({"content": "earlier", "conversation": "c", "status": "proposed", "created_at": "2020-01-01T00:00:00.123456Z", "paths": ["a.rs"]}),
    ]);
    let exported = world.text(&["export", "--all"]);
    assert_eq!((exported.lines().count(), world.text(&["export"]).lines().count()), (5, 4));

    let fresh = World::without_model();
    assert_eq!(fresh.json(&["import", &fresh.write("all.jsonl", &exported)]), json!({"added": 5, "skipped": 0}));
    assert_eq!(fresh.text(&["export", "--all"]), exported);
    assert_eq!(fresh.json(&["export", "--all"])["memories"].as_array().unwrap().len(), 5);
}
