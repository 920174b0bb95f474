//! What each verb prints with `--json`. Most run with the fewest arguments, so a newly required one is noticed too.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use super::Surface;
use crate::api::{Api, KEY};
use crate::world::{World, days_ago, git, repository, stderr};

/// A command line is its own subject, so whatever differs from run to run goes by the environment.
pub struct Terminal {
    pub world: World,
    pub surface: Surface,
    pub variables: Vec<(&'static str, String)>,
}

impl Terminal {
    pub fn new(world: World) -> Self {
        Self { world, surface: Surface::default(), variables: Vec::new() }
    }

    fn command(&self, line: &str, more: &[&str]) -> Command {
        let mut command = self.world.command(&["--json"]);
        command.args(shlex::split(line).unwrap()).args(more).envs(self.variables.iter().cloned());
        command
    }

    /// `more` are arguments that are no part of the subject.
    pub fn run_with(&mut self, line: &str, more: &[&str]) -> Value {
        let output = self.command(line, more).output().unwrap();
        let printed = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{line}: {}", stderr(&output)));
        self.surface.add(line, format!("exit:{}", output.status.code().unwrap()));
        self.surface.add_json(line, &printed);
        printed
    }

    pub fn run(&mut self, lines: &[&str]) {
        lines.iter().for_each(|line| drop(self.run_with(line, &[])));
    }

    /// For a server, which prints one line and goes on.
    pub fn start(&mut self, line: &str, more: &[&str]) {
        let mut server = self.command(line, &[more, &["--listen", "127.0.0.1:0"]].concat()).spawn().unwrap();
        let first = BufReader::new(server.stdout.take().unwrap()).lines().next();
        server.kill().unwrap();
        let output = server.wait_with_output().unwrap();
        let first = first.unwrap_or_else(|| panic!("{line}: {}", stderr(&output))).unwrap();
        self.surface.add_json(line, &serde_json::from_str(&first).unwrap());
    }
}

/// It has every optional key.
fn full_memory() -> Value {
    json!({"id": "full", "kind": "constraint", "content": "Refunds must go through the ledger service.", "tags": ["api"],
        "ref": "1", "conversation": "chat", "speaker": "lead", "topic": "refunds", "branch": "main",
        "replaced_by": "gone", "replaces": "gone", "cites": ["gone"], "disputed_by": ["gone"],
        "guard_paths": ["ledger/**"], "guard_commands": ["refund *"], "paths": ["ledger/a.rs"]})
}

#[test]
fn of_memories() {
    let mut terminal = Terminal::new(World::new());
    let others = [
        json!({"id": "elsewhere", "content": "The office closes at six.", "project": "other", "status": "proposed"}),
        json!({"id": "of-role", "content": "Soup is served at noon.", "role": "cook", "confidence": "low"}),
        json!({"id": "of-user", "content": "Orders go to the harbour.", "user": "customer", "project": null}),
        json!({"id": "twin-1", "content": "Parking is behind the bakery.", "project": "twins"}),
        json!({"id": "twin-2", "content": "Parking is behind the bakery.", "project": "twins"}),
    ];
    let lines: String = [full_memory()].iter().chain(&others).map(|memory| format!("{memory}\n")).collect();
    terminal.world.write("project/memories.jsonl", lines);
    terminal.run(&[
        "import memories.jsonl",
        "list",
        "show full",
        "search refunds",
        "recall 'Which service do refunds go through?'",
        "brief",
        "why 'Which service do refunds go through?'",
        "why 'refunds since yesterday' elsewhere",
        "why refunds of-role",
        "why thanks full",
        "why 'What is a monad?' full",
        "why parking --project twins",
        "export --all",
        "export --format json",
        "export --format markdown",
        "stats",
        "edit full --importance 0.9",
        "archive full",
        "why refunds full",
        "restore full",
        "remember 'CI runs on Node 18.'",
        "remember 'CI runs on Node 18'",
        "remember 'CI runs on Node 22.'",
        "remember 'Refunds go through the wallet.' --replaces full",
        // Now it has a history.
        "show full",
        "tag",
        "tag list",
        "tag add billing money",
        "tag rename billing invoices",
        "tag merge money invoices",
        "tag remove invoices",
        "forget full",
        "config set notes.strict true",
        "why office elsewhere --project other",
    ]);
    terminal.surface.assert_holds("json-memories.txt");
}

#[test]
fn of_findings() {
    let mut terminal = Terminal::new(World::new());
    let world = &terminal.world;
    repository(&world.folder, None);
    world.write("project/src/old.rs", "");
    git(&world.folder, &["add", "."]);
    git(&world.folder, &["commit", "-m", "add"]);
    git(&world.folder, &["rm", "src/old.rs"]);
    git(&world.folder, &["commit", "-m", "remove"]);
    world.text(&["config", "set", "brief.tokens", "100"]);
    let proposal = |id: &str, text: &str| json!({"id": id, "content": text, "status": "proposed"});
    world.import([
        json!({"id": "older", "content": "CI runs on Node 18.", "disputed_by": ["newer"]}),
        json!({"id": "newer", "content": "CI runs on Node 22."}),
        json!({"id": "once", "content": "Invoices are rendered by Typst."}),
        json!({"id": "twice", "content": "The invoices are rendered by Typst", "tags": ["databse"]}),
        json!({"content": "搜索已经上线了", "kind": "progress"}),
        json!({"id": "stale", "content": "The office closes at six.", "created_at": days_ago(200)}),
        json!({"content": "The parser is in src/old.rs."}),
        json!({"content": "Write in full. ".repeat(30), "kind": "preference"}),
        json!({"id": "unguarded", "content": "Never edit src/legacy/.", "kind": "constraint"}),
        json!({"id": "withdrawn", "content": "The safe is behind the tapestry."}),
        json!({"id": "accepted", "content": "Never edit vendor/.", "kind": "constraint", "status": "proposed",
            "replaces": "stale"}),
        proposal("rejected", "The logo is teal."),
        proposal("reworded", "Soup is served at noon."),
    ]);
    world.tool("forget", json!({"ids": ["withdrawn"]})).unwrap();
    terminal.run(&[
        "review",
        "checkup",
        "review --accept accepted",
        "review --reject rejected",
        "review --edit reworded 'Soup is served at one.'",
        "review --keep newer --over older",
        "review --keep-both once twice",
        "review --no-guard unguarded",
        "forget --undo",
    ]);
    terminal.surface.assert_holds("json-findings.txt");
}

#[test]
fn of_conversations() {
    let (mut terminal, api) = (Terminal::new(World::without_model()), Api::start());
    let world = &terminal.world;
    world.write("data/config.toml", "[tidy]\ndaily = false");
    world.import([
        json!({"content": "Never edit src/legacy/.", "kind": "constraint"}),
        json!({"content": "src/new.rs is built by the nightly job."}),
        json!({"content": "User: Is it raining?", "kind": "exchange", "importance": 0.1, "conversation": "old",
            "created_at": days_ago(200)}),
    ]);
    world.let_days_pass(100);
    terminal.variables = vec![("ANTHROPIC_BASE_URL", api.url.clone()), ("ANTHROPIC_API_KEY", KEY.into())];
    world.text(&["config", "set", "summary.base_url", &api.url]);
    terminal.run(&["config set summary.model small", "summarise --dry-run", "config set summary.input_price 1"]);
    // The mock's answer is no summary, so the report has a failure.
    terminal.run(&["summarise --dry-run", "summarise", "tidy"]);

    let chat = terminal.world.chat("chat");
    chat.start("startup");
    chat.event("SubagentStart", json!({}));
    let file = terminal.world.folder.join("src/new.rs");
    chat.event("PreToolUse", json!({"tool_name": "Read", "tool_input": {"file_path": file}}));
    chat.prompt("What is the capital of Peru?");
    terminal.run(&["log", "ask 'What may I edit?'"]);

    let mut asking = terminal.command("ask", &[]).stdin(Stdio::piped()).spawn().unwrap();
    writeln!(asking.stdin.take().unwrap(), "What may I edit?").unwrap();
    terminal.surface.add_json("ask", &serde_json::from_slice(&asking.wait_with_output().unwrap().stdout).unwrap());
    terminal.start("proxy", &["--upstream", &api.url]);
    terminal.start("ui --no-open", &[]);
    terminal.surface.assert_holds("json-conversations.txt");
}

#[test]
fn of_upkeep() {
    let mut terminal = Terminal::new(World::new());
    terminal.world.remember(&["Refunds go through the ledger service."]);
    terminal.run(&[
        "setup",
        "uninstall",
        "project",
        "project link shop",
        "project show",
        "project list",
        "project unlink",
        "pause",
        "resume",
        "pause --all",
        "resume --all",
        "config",
        "config list",
        "config path",
        "config get brief.tokens",
        "config add recall.synonyms orion billing",
        "config unset recall.synonyms",
        "reindex",
        "backup copy.db",
        "backup copy.db --restore",
        "encrypt --key-file store.key",
        "encrypt",
        "decrypt",
        "completions bash",
        "team",
    ]);
    for check in terminal.run_with("doctor --repair", &[])["checks"].as_array().unwrap() {
        terminal.surface.add("doctor's checks", check["name"].as_str().unwrap().replace(' ', "-"));
    }
    terminal.surface.assert_holds("json-upkeep.txt");
}
