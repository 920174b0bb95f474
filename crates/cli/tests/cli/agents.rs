//! `setup --client`. The files are where these clients keep them on Linux.
#![cfg(target_os = "linux")]

use std::fs;

use serde_json::{Value, json};

use crate::world::World;

const FILES: [(&str, &str, &str); 5] = [
    ("claude-code", ".claude/.claude.json", "{\n  \"numStartups\": 3,\n  \"mcpServers\": {}\n}"),
    (
        "claude-desktop",
        ".config/Claude/claude_desktop_config.json",
        "\u{feff}{\"mcpServers\": {\"files\": {\"command\": \"x\"}}}\r\n",
    ),
    ("cursor", ".cursor/mcp.json", ""),
    ("gemini", ".gemini/settings.json", "{\n  // mine\n  \"theme\": \"dark\"\n}\n"),
    ("codex", ".codex/config.toml", "# mine\r\nmodel = 'x'\r\n\r\n[mcp_servers.docs]\r\ncommand = 'y'\r\n"),
];

#[test]
fn each_clients_file_is_wired_once_and_restored_to_the_byte() {
    let world = World::new();
    for (client, name, theirs) in FILES {
        let path = world.write(name, theirs);
        let wired = [(); 2].map(|()| {
            world.text(&["setup", "--client", client]);
            fs::read_to_string(&path).unwrap()
        });
        assert!(
            wired[0] == wired[1]
                && wired[0].contains("\"mcp\"")
                && wired[0].contains("mine") == theirs.contains("mine"),
            "{wired:?}"
        );
    }
    world.text(&["uninstall", "--client", "cursor"]);
    assert_eq!(world.json(&["uninstall"])["changed"].as_array().unwrap().len(), 5);
    for (_, name, theirs) in FILES {
        assert_eq!(fs::read_to_string(world.home.join(name)).unwrap(), theirs);
    }
    assert!(!world.home.join(".claude/commands").exists());
}

#[test]
fn a_broken_file_or_anothers_server_of_our_name_is_left_alone() {
    let taken = json!({"mcpServers": {"claude-mem": {"command": "node", "args": ["server.js"]}}}).to_string();
    for (client, name, theirs) in [
        ("cursor", FILES[2].1, &taken[..]),
        ("gemini", FILES[3].1, "{\"a\": "),
        ("codex", FILES[4].1, "mcp_servers = 1"),
    ] {
        let world = World::new();
        let path = world.write(name, theirs);
        assert!(world.error(&["setup", "--client", client]).contains("left as it is"));
        world.text(&["uninstall"]);
        assert_eq!(fs::read_to_string(path).unwrap(), theirs);
    }
}

#[test]
fn a_client_with_no_folder_shares_the_project_that_setup_ran_in() {
    let mut world = World::new();
    world.remember(&["Refunds take five days."]);
    world.text(&["setup", "--client", "claude-desktop"]);
    let file: Value = serde_json::from_slice(&fs::read(world.home.join(FILES[1].1)).unwrap()).unwrap();
    let server = &file["mcpServers"]["claude-mem"];
    assert_eq!(server["env"]["CLAUDE_MEM_HOME"], json!(world.data()));
    world.folder = "/".into();
    let arguments: Vec<&str> = server["args"].as_array().unwrap().iter().map(|word| word.as_str().unwrap()).collect();
    let reply = world.mcp(&arguments[1..], "tools/call", json!({"name": "search", "arguments": {"query": "refunds"}}));
    assert!(reply.to_string().contains("five days"), "{reply}");
}
