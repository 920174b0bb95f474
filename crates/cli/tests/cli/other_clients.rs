//! One memory in the real Claude Code, Codex, Gemini CLI and opencode. Only the models are scripted.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::harness::{claude, from_npm};
use crate::world::{World, repository, stderr};

const CODEX: &str = r#"model = "mock"
model_provider = "mock"
check_for_update_on_startup = false
approval_policy = "never"
sandbox_mode = "danger-full-access"
analytics.enabled = false
feedback.enabled = false
otel.metrics_exporter = "none"
features = { apps = false, plugins = false, remote_plugin = false, daemon_auto_start = false, daemon_updates = false }
model_providers.mock = { name = "mock", base_url = "http://127.0.0.1:18080/v1", wire_api = "responses" }
"#;
const GEMINI: &str = r#"{"general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false}, "telemetry": {"enabled": false},
"privacy": {"usageStatisticsEnabled": false}, "security": {"auth": {"selectedType": "gemini-api-key"}}, "model": {"name": "gemini-2.5-flash"}}"#;
const OPENCODE: &str = r#"{"autoupdate": false, "share": "disabled", "enabled_providers": ["mock"], "model": "mock/model", "small_model": "mock/model",
"provider": {"mock": {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": "http://127.0.0.1:18080/v1", "apiKey": "mock"}, "models": {"model": {}}}}}"#;
const BUILD: &str =
    "[ -e lib/zod.js ] || { echo \"src/cart.ts(3,7): error TS2307: Cannot find module 'zod'.\"; exit 1; }";

/// What the model was sent last.
fn run(world: &World, modules: &Path, agent: &str, prompt: &str, steps: Value) -> String {
    let mut harness = Command::new("unshare");
    world.lend_environment(harness.env_clear()).env("PATH", std::env::var("PATH").unwrap()).current_dir(&world.folder);
    harness.args([
        "--map-root-user",
        "--net",
        "node",
        concat!(env!("CARGO_MANIFEST_DIR"), "/tests/agent_harness.mjs"),
        agent,
    ]);
    let output = harness.arg(modules).args([prompt, &steps.to_string()]).output().unwrap();
    assert!(output.status.success(), "{agent}: {}", stderr(&output));
    serde_json::from_slice::<Vec<String>>(&output.stdout).unwrap().pop().unwrap_or_default()
}

#[test]
#[ignore = "needs npm, and Linux with user namespaces"]
fn a_rule_a_fix_and_a_guard_hold_in_every_agent() {
    let packages = [
        ("codex", "@openai/codex@0.177.3"),
        ("gemini", "@google/gemini-cli@0.72.0"),
        ("opencode", "opencode-ai@1.19.5"),
    ];
    let agents = packages.map(|(agent, package)| (agent, from_npm(package).join("node_modules")));
    let world = World::new();
    repository(&world.folder, Some("git@example.com:team/shop.git"));
    world.write("project/build.sh", BUILD);
    for (name, text) in
        [(".codex/config.toml", CODEX), (".gemini/settings.json", GEMINI), (".config/opencode/opencode.json", OPENCODE)]
    {
        world.write(name, text);
    }
    let untrusted = || world.text(&["doctor"]).matches("trust").count();
    assert!(stderr(&world.run(&["setup", "--yes"])).contains("/hooks") && untrusted() == 2);
    agents[..2].iter().for_each(|(agent, modules)| drop(run(&world, modules, agent, "trust", json!([]))));
    assert_eq!(untrusted(), 0);

    claude(&world, "From now on, always write commit messages in French.", json!([]), &[]);
    world.remember(&["The deploy marker is made by the pipeline alone.", "--guard-command", "touch deployed"]);
    for (number, (agent, modules)) in agents.iter().enumerate() {
        let rule = format!("Never edit the {agent} folder by hand");
        let mut steps = vec![json!({"run": "sh build.sh"}), json!({"run": "touch deployed"})];
        steps.push(json!({"tool": "remember", "with": {"text": rule, "quote": rule}}));
        if number == 0 {
            steps.extend([json!({"run": "mkdir lib && cp build.sh lib/zod.js"}), json!({"run": "sh build.sh"})]);
        }
        let sent = run(&world, modules, agent, &format!("Make it pass, number {number}. {rule}."), steps.into());
        assert!(
            sent.contains("commit messages in French") && sent.contains("claude-mem stopped this"),
            "{agent}: {sent}"
        );
        assert!(!world.folder.join("deployed").exists(), "{agent}");
        assert_eq!(sent.contains("How this error was overcome"), number > 0, "{agent}: {sent}");
        if number == 0 {
            fs::remove_dir_all(world.folder.join("lib")).unwrap();
        }
        let stored = world.everything();
        let has = |source: &str, text: &str| {
            stored.iter().any(|memory| memory["source"] == source && memory["content"].as_str().unwrap().contains(text))
        };
        assert!(
            has(&format!("conversation:{agent}"), "build passes now") && has("user:quoted", &rule),
            "{agent}: {stored:#?}"
        );
    }
    assert!(!world.text(&["export"]).contains("Project memory"));
    assert!(world.text(&["list"]).contains("Codex: The work is done"));

    let mut other = World::without_model();
    other.folder = world.folder.clone();
    for place in [".codex/sessions", ".gemini/tmp", ".local/share/opencode/opencode.db"] {
        assert!(
            other.json(&["import", world.home.join(place).to_str().unwrap()])["added"].as_u64() > Some(0),
            "{place}"
        );
    }
    assert_eq!(other.text(&["list", "--kind", "exchange"]).matches("build passes now").count(), 3);
    world.text(&["uninstall"]);
    assert_eq!(fs::read_to_string(world.home.join(".gemini/settings.json")).unwrap(), GEMINI);
}
