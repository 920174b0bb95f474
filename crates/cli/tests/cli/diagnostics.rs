use serde_json::json;

use crate::world::{World, stderr};

#[test]
fn diagnostics_are_off_unless_asked_for_and_never_quote_the_user() {
    let world = World::without_model();
    let id = world.remember(&["The wombat host is in rack nine."]);
    assert!(!stderr(&world.run(&["archive", &id])).contains("claude_mem"));

    let logged = |args: &[&str]| stderr(&world.command(args).env("CLAUDE_MEM_LOG", "trace").output().unwrap());
    let text = logged(&["edit", &id, "The wombat host is in rack ten."]) + &logged(&["search", "wombat"]);
    assert!(text.contains(r#"actor="user" change="edit""#) && text.contains(r#"cause="Model""#), "{text}");

    // The MCP library would log each message whole.
    let hello =
        json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "wombat", "version": "1"}});
    let input = world
        .write("input", format!("{}\n", json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello})));
    let served = world
        .command(&["mcp"])
        .env("CLAUDE_MEM_LOG", "trace")
        .stdin(std::fs::File::open(input).unwrap())
        .output()
        .unwrap();
    assert!(!served.stdout.is_empty() && !(text + &stderr(&served)).contains("wombat"));
}
