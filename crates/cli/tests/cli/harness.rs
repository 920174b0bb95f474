//! Runs the real Claude Code, from npm, against a scripted API in a network namespace of its own.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use serde_json::Value;

use crate::world::{World, repository, stderr};

const PACKAGE: &str = "@anthropic-ai/claude-code@2.1.358";

static CLIENT: LazyLock<PathBuf> = LazyLock::new(|| from_npm(PACKAGE).join("node_modules/.bin/claude"));

/// The folder that it is installed in.
pub fn from_npm(package: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(package.replace('/', "-"));
    let output = Command::new("npm")
        .args(["install", "--no-audit", "--no-fund", "--prefix"])
        .arg(&folder)
        .arg(package)
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", stderr(&output));
    folder
}

pub struct Run {
    pub session: String,
    /// The messages of each request that reached the API, as JSON.
    pub requests: Vec<String>,
    /// The tools that the first request offered.
    pub tools: String,
}

/// The harness's account of `claude ARGS`.
pub fn launch(world: &World, script: Value, args: &[&str]) -> Value {
    launch_with(world, script, &[], args)
}

pub fn launch_with(world: &World, script: Value, options: &[&str], args: &[&str]) -> Value {
    let mut harness = Command::new("python3");
    harness.arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/claude_harness.py"));
    harness.arg("--claude").arg(&*CLIENT).arg("--home").arg(&world.home).arg("--project").arg(&world.folder);
    harness.args(["--script", &world.write("script.json", script.to_string())]);
    for (name, folder) in [("CLAUDE_MEM_HOME", world.data()), ("CLAUDE_MEM_MODELS", world.models.clone())] {
        harness.args(["--env", &format!("{name}={}", folder.display())]);
    }
    let output = harness.args(options).arg("--").args(args).output().unwrap();
    assert!(output.status.success(), "{}{}", String::from_utf8_lossy(&output.stdout), stderr(&output));
    serde_json::from_slice(&output.stdout).unwrap()
}

pub fn claude(world: &World, prompt: &str, script: Value, args: &[&str]) -> Run {
    let run = launch(world, script, &[&["-p", prompt, "--output-format", "json"], args].concat());
    let result: Value = serde_json::from_str(run["stdout"].as_str().unwrap()).unwrap();
    let requests = run["requests"].as_array().unwrap().iter().map(|request| request["body"]["messages"].to_string());
    Run {
        session: result["session_id"].as_str().unwrap().to_owned(),
        requests: requests.collect(),
        tools: run["requests"][0]["body"]["tools"].to_string(),
    }
}

pub fn wired_world() -> World {
    let world = World::new();
    repository(&world.folder, Some("git@example.com:team/fetcher.git"));
    world.text(&["setup", "--yes"]);
    world
}
