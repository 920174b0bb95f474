//! No record vanishes, and no tool's file is taken for another's.

use std::fs;

use serde_json::{Value, json};

use crate::world::World;

/// Each memory's source and text, in order, and what the command said.
fn imported(world: &World, path: &str) -> (Vec<String>, String) {
    let said = world.text(&["import", path]);
    let line =
        |memory: &Value| format!("{} {}", memory["source"].as_str().unwrap(), memory["content"].as_str().unwrap());
    let mut lines: Vec<String> = world.everything().iter().map(line).collect();
    lines.sort();
    (lines, said)
}

#[test]
fn the_databases_of_engram_and_the_memory_service_are_read_without_their_deleted_rows() {
    for (sql, expected) in [
        (
            "CREATE TABLE observations (id, type, title, content, project, deleted_at);
             INSERT INTO observations VALUES (1, 'decision', 'Refunds', 'Use the ledger.', 'shop', NULL), (2, 'bugfix', 'A', 'B', 'shop', '2026-01-01')",
            "model:engram Refunds\nUse the ledger.",
        ),
        (
            "CREATE TABLE memories (content_hash, content, tags, created_at, deleted_at);
             INSERT INTO memories VALUES ('a', 'The port is 6543.', 'db,x', 1771516800.5, NULL), ('b', 'Gone.', '', 1771516800, 1771516900)",
            "model:mcp-memory-service The port is 6543.",
        ),
    ] {
        let world = World::without_model();
        let path = world.write("other.db", "");
        rusqlite::Connection::open(&path).unwrap().execute_batch(sql).unwrap();
        let (lines, said) = imported(&world, &path);
        assert!(lines == [expected] && said.contains("1 deleted"), "{lines:?} {said}");
    }
}

#[test]
fn records_are_read_in_any_envelope_or_counted() {
    let node = |role: &str, text: &str, parent: &str| json!({"id": text, "parent": parent, "message": {"author": {"role": role}, "content": {"parts": [text]}}});
    let tree = json!({"a": node("user", "Which port?", ""), "b": node("assistant", "It is 80.", "a"), "c": node("assistant", "It is 9090.", "a")});
    for (file, expected, skipped) in [
        (
            json!({"status": "success", "data": [{"id": "1", "memory": "Likes tabs"}]}),
            &["model:mem0 Likes tabs"][..],
            "",
        ),
        (
            json!({"results": [{"memory": "Likes tea"}], "relations": [{"source": "al", "relationship": "works_at", "target": "acme"}], "users": [{}]}),
            &["model:mem0 Likes tea", "model:mem0 al works at acme"],
            "1 in a list",
        ),
        (
            json!({"name": "Ledger", "entity_type": "Service", "observations": [{"text": "Runs nightly"}]}),
            &["model:mcp-memory Ledger: Runs nightly"],
            "",
        ),
        (
            json!({"memories": [{"content": "Never deploy.", "content_hash": "a"}]}),
            &["model:mcp-memory-service Never deploy."],
            "",
        ),
        (
            json!([{"id": "c", "current_node": "c", "mapping": tree}]),
            &["conversation:chatgpt User: Which port?\nClaude: It is 9090."],
            "1 on an abandoned",
        ),
    ] {
        let world = World::without_model();
        let (lines, said) = imported(&world, &world.write("export.json", file.to_string()));
        assert!(lines == expected && said.contains(skipped), "{lines:?} {said}");
    }
}

#[test]
fn other_json_is_refused_with_advice() {
    let world = World::without_model();
    for (file, advice) in [
        (json!([{"rating": "thumbs_up", "conversation_id": "c", "content": "{}"}]), "format"),
        (json!([{"role": "assistant", "content": "Never deploy."}]), "format"),
        (json!({"data_files": [{"export_url": "https://example.com/x"}]}), "download its zip"),
    ] {
        assert!(world.error(&["import", &world.write("other.json", file.to_string())]).contains(advice));
    }
    assert!(world.everything().is_empty());
}

#[test]
fn front_matter_may_be_any_yaml() {
    let world = World::without_model();
    let text = "---\n# written by hand\nname: ports\ndescription: >-\n  The port\n  is 9090\nmetadata: {type: project}\n---\nIt moved in May.";
    assert_eq!(
        imported(&world, &world.write("ports.md", text)).0,
        ["model:auto-memory The port is 9090\nIt moved in May."]
    );
}

#[test]
fn a_folder_loses_its_deleted_files_and_a_dry_run_creates_nothing() {
    let world = World::without_model();
    let gone = world.write("docs/gone.md", "The wombat host is in rack nine.");
    world.write("docs/kept.md", "Invoices are numbered by year.");
    world.write("docs/subagents/workflows/a/journal.jsonl", "{\"type\":\"started\",\"key\":\"v2:01\"}\n");
    let folder = world.home.join("docs");
    assert_eq!(world.json(&["import", "--dry-run", folder.to_str().unwrap()])["added"], 2);
    assert!(!world.data().exists());
    world.text(&["import", folder.to_str().unwrap()]);
    fs::remove_file(gone).unwrap();
    let (lines, said) = imported(&world, folder.to_str().unwrap());
    assert!(lines.len() == 1 && lines[0].contains("Invoices") && said.contains("Removed 1"), "{said}");
}
