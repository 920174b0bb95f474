//! The official SDKs, the examples and the real Claude Code, through the proxy.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::api::{Api, KEY, Proxy, comparable};
use crate::harness::{from_npm, launch_with, wired_world};
use crate::world::{BINARY, World, stderr};

const NOTE: &str = "Refunds go through the ledger service.";
const QUESTION: &str = "Which service do refunds go through?";
const RULE: &str = "Never edit src/legacy/.";

pub fn succeed(command: &mut Command) {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}{}", String::from_utf8_lossy(&output.stdout), stderr(&output));
}

pub fn source(path: &str) -> std::path::PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn try_sdk(conversation: &mut Command, example: &mut Command) {
    let (world, api) = (World::new(), Api::start());
    world.remember(&[NOTE]);
    world.remember(&["The billing export is kept in the bucket cold-archive."]);
    let proxy = Proxy::start(&world, &api, &[]);
    let path = std::env::var("PATH").unwrap();
    let variables = [("ANTHROPIC_BASE_URL", proxy.url.as_str()), ("ANTHROPIC_API_KEY", KEY), ("PATH", &path)];

    succeed(world.lend_environment(conversation.env_clear()).envs(variables));
    let sent = api.last().body;
    assert_eq!([NOTE, "cold-archive", "iVBORw0KGgo="].map(|text| sent.matches(text).count()), [1, 1, 2], "{sent}");
    let stored = world.contents(&["list"]).join("\n");
    assert!(stored.matches("Claude: Answer").count() == 4 && !stored.contains("no trace"), "{stored}");

    succeed(world.lend_environment(example.env_clear()).envs(variables));
    assert!(
        api.newest().contains("orders go to the Lisbon office") && !api.newest().contains("bucket"),
        "{}",
        api.newest()
    );
}

#[test]
#[ignore = "needs Python and PyPI"]
fn the_python_sdk_works_through_the_proxy() {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("python-sdk");
    succeed(Command::new("python3").args(["-m", "venv"]).arg(&folder));
    succeed(Command::new(folder.join("bin/pip")).args(["install", "--quiet", "anthropic==2.25.0"]));
    let python = || Command::new(folder.join("bin/python"));
    try_sdk(python().arg(source("tests/sdk/conversation.py")), python().arg(source("../../examples/chat.py")));
}

#[test]
#[ignore = "needs npm"]
fn the_typescript_sdk_works_through_the_proxy() {
    let folder = from_npm("@anthropic-ai/sdk@1.25.0");
    let compiler = from_npm("typescript@7.1.2").join("node_modules/.bin/tsc");
    fs::copy(source("tests/sdk/conversation.mjs"), folder.join("conversation.mjs")).unwrap();
    fs::copy(source("../../examples/chat.mts"), folder.join("chat.mts")).unwrap();
    let options = ["--strict", "--skipLibCheck", "--module", "nodenext", "--target", "es2022", "chat.mts"];
    succeed(Command::new(compiler).args(options).current_dir(&folder));
    try_sdk(
        Command::new("node").arg(folder.join("conversation.mjs")),
        Command::new("node").arg(folder.join("chat.mjs")),
    );
}

/// Each run has a new proxy. Returns the session, and the messages of each request.
fn claude(world: &World, prompt: &str, script: Value, args: &[&str]) -> (String, Vec<Vec<Value>>) {
    let token = "0".repeat(32);
    world.write("data/proxy.token", &token);
    let project = world.json(&["stats"])["project"].take();
    let sidecar =
        json!([BINARY, "proxy", "--listen", "18081", "--upstream", "http://127.0.0.1:18080", "--project", project]);
    let options =
        ["--sidecar", &sidecar.to_string(), "--env", &format!("ANTHROPIC_BASE_URL=http://127.0.0.1:18081/{token}")];
    let run = launch_with(world, script, &options, &[&["-p", prompt, "--output-format", "json"], args].concat());
    let result: Value = serde_json::from_str(run["stdout"].as_str().unwrap()).unwrap();
    let requests =
        run["requests"].as_array().unwrap().iter().filter_map(|request| request["body"]["messages"].as_array());
    (result["session_id"].as_str().unwrap().to_owned(), requests.map(|messages| comparable(messages)).collect())
}

/// A turn with thinking, a picture and an error on the way, then one more after a restart of both.
fn converse(world: &World) -> String {
    world.remember(&[RULE]);
    world.remember(&[NOTE]);
    let picture = world.folder.join("dot.png");
    fs::copy(source("tests/fixtures/dot.png"), &picture).unwrap();
    let script = json!([
        {"status": 529},
        {"thinking": "Look first.", "tool": "Read", "input": {"file_path": picture}},
        {"text": "They go through the usual place."},
    ]);
    let (session, mut requests) = claude(world, QUESTION, script, &[]);
    world.remember(&["The billing export is kept in the bucket cold-archive."]);
    let script = json!([{"text": "In cold storage."}]);
    requests.extend(claude(world, "Where is the billing export kept?", script, &["--resume", &session]).1);

    assert_eq!(requests.len(), 4);
    assert!(requests.windows(2).all(|pair| pair[1].starts_with(&pair[0])), "{requests:#?}");
    let last = json!(requests[3]).to_string();
    assert_eq!(
        [RULE, NOTE, "cold-archive", "image/png", "Look first."].map(|text| last.matches(text).count()),
        [1; 5],
        "{last}"
    );
    world.json(&["import", world.home.join(".claude/projects").to_str().unwrap()]);
    let stored = world.contents(&["list", "--kind", "exchange"]).join("\n");
    assert_eq!(["usual place", "cold storage", "<"].map(|text| stored.matches(text).count()), [1, 1, 0], "{stored}");
    session
}

#[test]
#[ignore = "needs Linux, npm and Python"]
fn claude_code_has_memory_through_the_proxy_alone() {
    let world = World::new();
    let session = converse(&world);
    assert_eq!(world.field(&["list", "--kind", "exchange"], "source"), ["conversation:api"; 2]);

    claude(
        &world,
        "/compact",
        json!([{"text": "<summary>Some talk about exports.</summary>"}]),
        &["--resume", &session],
    );
    let after = json!(claude(&world, "Hello", json!([]), &["--resume", &session]).1).to_string();
    assert!(after.contains("Some talk") && after.matches(RULE).count() == 1, "{after}");
    assert!(!world.data_holds("Some talk"));
}

#[test]
#[ignore = "needs Linux, npm and Python"]
fn with_hooks_and_proxy_nothing_comes_twice() {
    let world = wired_world();
    converse(&world);
    assert_eq!(world.field(&["list", "--kind", "exchange"], "source"), ["conversation:claude-code"; 2]);
}
