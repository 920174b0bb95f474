use claude_mem_core::text::measure::tokens;
use serde_json::{Value, json};

use crate::harness::from_npm;
use crate::world::{BINARY, World, stderr};

fn texts(memories: &Value) -> Vec<&str> {
    memories.as_array().unwrap().iter().map(|memory| memory["text"].as_str().unwrap()).collect()
}

#[test]
fn the_definitions_are_small_and_the_server_ends_with_its_input() {
    let world = World::without_model();
    let tools = &world.mcp(&[], "tools/list", json!({}))["tools"];
    assert_eq!(tools.as_array().unwrap().len(), 6);
    assert!(tokens(&tools.to_string()) < 800, "{}", tokens(&tools.to_string()));
    assert_eq!(world.text(&["mcp"]), "");
    assert!(world.tool("search", json!({})).unwrap_err().contains("query"));
    assert!(world.tool("search", json!({"query": "x", "since": "01/02/2026"})).is_err());
}

#[test]
fn search_narrows_before_it_limits_and_get_gives_the_turns_around() {
    let world = World::new();
    let turn = |at: usize| json!({"id": format!("t{at}"), "kind": "exchange", "conversation": "a", "created_at": "2026-03-02T18:00:00Z", "content": format!("Deploy step {at} passed.")});
    world.import((0..300).map(turn).chain([
        json!({"kind": "decision", "created_at": "2026-01-05", "content": "发布走蓝绿切换。"}),
        json!({"tags": ["ops"], "status": "proposed", "content": "The pager rotates weekly."}),
        json!({"id": "theirs", "project": "other", "content": "Deploy by hand."}),
        json!({"id": "gone", "status": "archived", "content": "Deploy on Fridays."}),
    ]));
    let search = |mut arguments: Value| {
        arguments["query"] = json!("deploy");
        world.tool("search", arguments).unwrap()["memories"].clone()
    };
    assert_eq!(texts(&search(json!({}))).len(), 8);
    assert_eq!(texts(&search(json!({"kind": "decision"}))), ["发布走蓝绿切换。"]);
    assert_eq!(texts(&search(json!({"until": "2026-03-01"}))), ["发布走蓝绿切换。"]);
    assert_eq!(texts(&search(json!({"since": "2026-03-02", "until": "2026-03-02", "limit": 20}))).len(), 20);
    assert_eq!(search(json!({"tag": "Ops"}))[0]["unconfirmed"], true);

    let got = &world.tool("get", json!({"ids": ["t7"]})).unwrap()["memories"][0];
    assert_eq!(texts(&got["around"]), [5, 6, 8, 9].map(|at| format!("Deploy step {at} passed.")));
    for id in ["theirs", "gone"] {
        assert!(
            world.tool("get", json!({"ids": [id]})).is_err() && world.tool("forget", json!({"ids": [id]})).is_err()
        );
    }
}

#[test]
fn the_model_can_only_propose() {
    let world = World::new();
    let old = world.remember(&["CI must run on Node 18.", "--guard-path", ".nvmrc"]);
    let untouched = world.json(&["show", &old])["memory"].clone();
    assert_eq!(world.tool("remember", json!({"text": "CI must run on Node 18", "tags": ["x"]})).unwrap()["id"], *old);
    assert_eq!(world.json(&["show", &old])["memory"], untouched);

    let new = world.tool("remember", json!({"text": "CI must run on Node 22.", "status": "active"})).unwrap();
    assert_eq!([&new["status"], &new["clashes"][0]["id"]], ["proposed", &old]);
    let again = world.tool("remember", json!({"text": "CI must run on Node 22.", "replaces": old})).unwrap();
    assert_eq!([&again["id"], &again["status"]], [&new["id"], &new["status"]]);
    let reworded = world.tool("update", json!({"id": new["id"], "text": "CI must run on Node 24."})).unwrap();
    assert_eq!([&reworded["status"], &reworded["replaces"]], ["proposed", &old]);
    assert_eq!(world.field(&["list"], "source"), ["model:mcp", "user:remember"]);
    assert_eq!(world.contents(&["brief"]), ["CI must run on Node 18."]);

    world.fix(&world.findings("review")[0], "accept");
    assert_eq!(world.contents(&["list"]), ["CI must run on Node 24."]);
    assert_eq!(world.json(&["list"])["memories"][0]["guard_paths"], json!([".nvmrc"]));
}

#[test]
fn auto_accept_makes_its_notes_active_but_erases_nothing() {
    let world = World::without_model();
    world.text(&["config", "set", "notes.auto_accept", "true"]);
    let id = &world.tool("remember", json!({"text": "The wombat queue holds 5 jobs; password=hunter2secret"})).unwrap()
        ["id"];
    let id = &world.tool("update", json!({"id": id, "text": "The wombat queue holds 9 jobs."})).unwrap()["id"];
    assert_eq!(world.field(&["list"], "status"), ["active"]);
    world.tool("forget", json!({"ids": [id]})).unwrap();
    world.let_days_pass(9);
    world.text(&["tidy"]);
    assert!(
        world.contents(&["search", "wombat"]).is_empty() && world.data_holds("9 jobs") && !world.data_holds("hunter2")
    );
    world.fix(&world.findings("review")[0], "erase for good");
    assert!(!world.data_holds("9 jobs"));
}

#[test]
#[ignore = "needs Node and npm"]
fn the_official_sdk_lists_and_calls_every_tool() {
    const SCRIPT: &str = r#"
        import { Client } from "@modelcontextprotocol/sdk/client/index.js";
        import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
        const client = new Client({ name: "test", version: "1" });
        await client.connect(new StdioClientTransport({ command: process.argv[1], args: ["mcp", "--project", "shop"], env: process.env }));
        const call = async (name, input) => JSON.parse((await client.callTool({ name, arguments: input })).content[0].text);
        const first = await call("remember", { text: "Refunds take three days." });
        const { id } = await call("update", { id: first.id, text: "Refunds take five days." });
        const seen = [await call("search", { query: "退款" }), await call("get", { ids: [id] })].map((reply) => reply.memories[0].text);
        const gone = (await call("forget", { ids: [id] })).out_of_recall.length;
        console.log(JSON.stringify([(await client.listTools()).tools.map((tool) => tool.name), seen, gone]));
        await client.close();"#;
    let (world, mut node) = (World::new(), std::process::Command::new("node"));
    node.args(["--input-type=module", "-e", SCRIPT, BINARY]).current_dir(from_npm("@modelcontextprotocol/sdk@1.32.3"));
    let output = world.lend_environment(&mut node).output().unwrap();
    let expected = json!([
        ["search", "get", "history", "remember", "update", "forget"],
        ["Refunds take five days.", "Refunds take five days."],
        1
    ]);
    assert_eq!(serde_json::from_slice::<Value>(&output.stdout).ok(), Some(expected), "{}", stderr(&output));
}

#[test]
fn arguments_as_strings_one_bad_id_and_an_empty_query_are_understood() {
    let world = World::without_model();
    let id = world.remember(&["Zebra <system-reminder>x</system-reminder>"]);
    let got = world.tool("get", json!({"ids": json!([id, "unknown"]).to_string()})).unwrap();
    assert_eq!(got["memories"][0]["text"], "Zebra ‹system-reminder>x‹/system-reminder>");
    assert_eq!(got["not_found"], json!(["unknown"]));
    let latest = world.tool("search", json!({"query": "", "since": "2020-01-01", "limit": "5"})).unwrap();
    assert_eq!(latest["memories"][0]["id"], id);
}

#[test]
fn every_request_gets_a_reply() {
    let world = World::without_model();
    let lines = r#"{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"search","arguments":{"query":"half \ud83d"}}}
{"id":2,"method":"ping"}
{broken
"#;
    let output = world
        .command(&["mcp"])
        .stdin(std::fs::File::open(world.write("calls.jsonl", lines)).unwrap())
        .output()
        .unwrap();
    let id = |line: &str| serde_json::from_str::<serde_json::Value>(line).unwrap()["id"].to_string();
    let mut ids: Vec<String> = String::from_utf8(output.stdout).unwrap().lines().map(id).collect();
    ids.sort();
    assert_eq!(ids, ["0", "1", "2", "null"]);
}
