use serde_json::{Value, json};

use crate::world::{World, repository};

const RULE: &str = "Nothing under src/legacy/ is edited.";

fn before_tool(world: &World, tool: &str, input: Value) -> Value {
    world.chat("a").event("PreToolUse", json!({"tool_name": tool, "tool_input": input}))["hookSpecificOutput"].clone()
}

#[test]
fn a_guarded_edit_or_command_asks_and_quotes_the_rule() {
    let world = World::without_model();
    repository(&world.folder, None);
    world.write("project/src/legacy/old.rs", "");
    world.write("project/.claude/worktrees/fix/.git", "");
    let id = world.remember(&[RULE, "--guard-path", "src/legacy/**"]);
    world.remember(&["不许强推", "--guard-command", "git push --force*"]);
    let on_file = |tool, path: &str| before_tool(&world, tool, json!({"file_path": world.folder.join(path)}));
    let on_command = |line: &str| before_tool(&world, "Bash", json!({"command": line}));

    for path in
        ["src/legacy/old.rs", "src/legacy/new/a.rs", "src/../src/legacy/b.rs", ".claude/worktrees/fix/src/legacy/c.rs"]
    {
        let reply = on_file("Write", path);
        assert!(
            reply["permissionDecision"] == "ask" && reply["permissionDecisionReason"].as_str().unwrap().contains(RULE),
            "{path}"
        );
    }
    assert!(
        on_command("cargo test && git push origin main --force")["permissionDecisionReason"]
            .to_string()
            .contains("不许强推")
    );
    assert_eq!(on_command("rm -r src/legacy")["permissionDecision"], "ask");
    for reply in [
        on_file("Read", "src/legacy/old.rs"),
        on_file("Edit", "src/new.rs"),
        on_command("git push"),
        on_command("ls src/legacy"),
    ] {
        assert_eq!(reply, Value::Null);
    }

    let other = World::without_model();
    other.json(&["import", &other.write("all.jsonl", world.text(&["export"]))]);
    assert_eq!(other.text(&["export", "--all"]), world.text(&["export"]));
    world.text(&["archive", &id]);
    assert_eq!(on_file("Edit", "src/legacy/old.rs"), Value::Null);
    assert!(
        world.error(&["remember", "It is old.", "--kind", "fact", "--guard-path", "a"]).contains("--kind constraint")
    );
}

#[test]
fn review_suggests_a_guard_for_a_named_path() {
    let world = World::without_model();
    world.remember(&[RULE, "--kind", "constraint"]);
    world.remember(&["Never reformat schema.sql."]);
    let queue = world.findings("review");
    world.fix(&queue[0], "no guard");
    world.fix(&queue[1], "guard");
    assert!(world.findings("review").is_empty());
    assert_eq!(before_tool(&world, "Edit", json!({"file_path": "src/legacy/a.rs"}))["permissionDecision"], "ask");
}

#[test]
fn a_note_comes_with_the_first_touch_of_its_file() {
    let world = World::without_model();
    let note = "pay/refund.rs rounds half to even on purpose.";
    world.remember(&[note]);
    let touch = |chat: &str, path: &str, agent: Value| {
        let input = json!({"file_path": world.folder.join(path)});
        world
            .chat(chat)
            .injected("PreToolUse", json!({"tool_name": "Read", "tool_input": input, "agent_id": agent}))
            .contains(note)
    };
    let (file, main) = ("src/pay/refund.rs", || Value::Null);
    assert!(!touch("a", "src/shop/refund.rs", main()));
    assert!(touch("a", file, json!("helper")) && touch("a", file, main()) && touch("b", file, main()));
    assert!(!touch("a", file, json!("helper")) && !touch("a", file, main()));
    world.chat("a").compact();
    assert!(touch("a", file, main()));
}

#[test]
fn the_model_cannot_lift_a_guard_by_forgetting_its_rule() {
    let world = World::without_model();
    let id = world.remember(&[RULE, "--guard-path", "src/legacy/**"]);
    world.tool("forget", json!({"ids": [id]})).unwrap();
    let edit = || before_tool(&world, "Edit", json!({"file_path": "src/legacy/a.rs"}));
    assert_eq!(edit()["permissionDecision"], "ask");
    world.fix(&world.findings("review")[0], "erase for good");
    assert_eq!(edit(), Value::Null);
}
