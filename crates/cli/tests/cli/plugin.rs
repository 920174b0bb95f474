//! The tools and the commands in the real Claude Code, through the plugin and through `setup`.
#![cfg(unix)]

use std::path::Path;

use serde_json::json;

use crate::harness::{claude, launch, wired_world};
use crate::world::{BINARY, World};

const RULE: &str = "Never force-push.";

fn checkout() -> &'static str {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap().to_str().unwrap()
}

fn add_plugin(world: &World) {
    for args in [&["plugin", "marketplace", "add", checkout()][..], &["plugin", "install", "mem@claude-mem"]] {
        let run = launch(world, json!([]), args);
        assert_eq!(run["returncode"], 0, "{run}");
    }
}

fn add_program(world: &World) {
    std::fs::create_dir_all(world.home.join(".local/bin")).unwrap();
    std::os::unix::fs::symlink(BINARY, world.home.join(".local/bin/claude-mem")).unwrap();
}

fn use_everything(world: &World, server: &str) {
    world.remember(&[RULE]);
    let [port, host] = ["The admin port is 9090.", "The wombat host is retired."].map(|note| world.remember(&[note]));
    let calls = [
        ("search", json!({"query": "管理端口"})),
        ("get", json!({"ids": [host]})),
        ("remember", json!({"text": "Invoices are rendered by Typst."})),
        ("update", json!({"id": port, "text": "The admin port is 9191."})),
        ("forget", json!({"ids": [host]})),
    ];
    let script = json!(calls.map(|(tool, input)| json!({"tool": format!("{server}__{tool}"), "input": input})));
    // The other three need no permission.
    let run = claude(world, "Go.", script, &["--allowedTools", &format!("{server}__update,{server}__forget")]);
    assert_eq!(
        [RULE, "Memories are background"].map(|once| run.requests[0].matches(once).count()),
        [1, 1],
        "{}",
        run.requests[0]
    );
    assert_eq!(run.tools.matches("Search this project's memory").count(), 1, "{}", run.tools);
    assert!(
        !run.requests[0].contains("9090") && run.requests[1].contains("9090") && run.requests[2].contains("around"),
        "{}",
        run.requests[2]
    );
    assert_eq!(world.proposals(), ["The admin port is 9191.", "Invoices are rendered by Typst."]);
    assert_eq!(world.contents(&["list", "--status", "archived"]), ["The wombat host is retired."]);

    let typed = |command| claude(world, command, json!([]), &[]).requests.remove(0);
    assert!(typed("/mem:remember Badges are teal.").contains("The user wants this remembered: Badges are teal."));
    assert_eq!(world.contents(&["list", "--status", "active"])[0], "Badges are teal.");
    assert!(typed("/mem:search badges").contains("`search` for: badges"));
    assert!(typed("/mem:review").contains("2. “Invoices are rendered by Typst.”"));
    assert!(typed("/mem:wrap").contains("Wrap up this conversation"));
    assert!(typed("/mem:forget badges").contains("is out of long-term memory"));
    assert!(!world.text(&["list"]).to_lowercase().contains("badges"));
}

#[test]
#[ignore = "needs Linux, npm and Python"]
fn through_setup() {
    use_everything(&wired_world(), "mcp__claude-mem");
}

#[test]
#[ignore = "needs Linux, npm and Python"]
fn through_the_plugin() {
    let world = World::new();
    for folder in [checkout().to_owned(), format!("{}/plugin", checkout())] {
        let run = launch(&world, json!([]), &["plugin", "validate", "--strict", &folder]);
        assert_eq!(run["returncode"], 0, "{run}");
    }
    add_plugin(&world);
    add_program(&world);
    use_everything(&world, "mcp__plugin_mem_claude-mem");
}

#[test]
#[ignore = "needs Linux, npm and Python"]
fn through_both_at_once_nothing_comes_twice() {
    let world = wired_world();
    add_plugin(&world);
    add_program(&world);
    use_everything(&world, "mcp__claude-mem");
}

#[test]
#[ignore = "needs Linux, npm and Python"]
fn without_the_program_the_plugin_says_how_to_get_it_and_blocks_nothing() {
    let world = World::new();
    add_plugin(&world);
    let run = launch(
        &world,
        json!([{"text": "Still here."}]),
        &["-p", "Hello", "--output-format", "stream-json", "--verbose"],
    );
    let shown = run["stdout"].as_str().unwrap();
    assert!(shown.contains("Still here.") && shown.contains("cargo install"), "{shown}");
}

#[test]
fn the_plugin_has_the_hooks_that_setup_wires() {
    let events = |path: &Path| {
        let settings: serde_json::Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
        settings["hooks"]
            .as_object()
            .unwrap()
            .iter()
            .map(|(event, groups)| (event.clone(), groups[0]["matcher"].clone()))
            .collect::<Vec<_>>()
    };
    let world = wired_world();
    assert_eq!(
        events(&Path::new(checkout()).join("plugin/hooks/hooks.json")),
        events(&world.home.join(".claude/settings.json"))
    );
}
