use std::cell::Cell;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::sync::LazyLock;

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_claude-mem");

pub const STORE_KEY: &str = "000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f";

/// The first run downloads the model.
pub static MODELS: LazyLock<PathBuf> = LazyLock::new(|| {
    let models = Path::new(env!("CARGO_TARGET_TMPDIR")).join("models");
    claude_mem_embed::install(&models, &claude_mem_embed::Source::hub(), &mut |_| ()).unwrap();
    models
});

pub fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/transcripts")
}

/// A home folder, a store and a working folder of its own.
pub struct World {
    _root: TempDir,
    pub home: PathBuf,
    pub folder: PathBuf,
    pub models: PathBuf,
    /// For `CLAUDE_MEM_KEY`.
    pub key: Option<&'static str>,
}

impl World {
    pub fn new() -> Self {
        Self { models: MODELS.clone(), ..Self::without_model() }
    }

    pub fn without_model() -> Self {
        let root = tempfile::tempdir().unwrap();
        let home = root.path().canonicalize().unwrap().join("张 三");
        let folder = home.join("project");
        fs::create_dir_all(&folder).unwrap();
        Self { models: home.join("no-models"), folder, home, key: None, _root: root }
    }

    pub fn data(&self) -> PathBuf {
        self.home.join("data")
    }

    pub fn database(&self) -> rusqlite::Connection {
        rusqlite::Connection::open(self.data().join("memory.db")).unwrap()
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> String {
        let path = self.home.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path.to_str().unwrap().to_owned()
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(BINARY);
        command.args(args).current_dir(&self.folder).env_clear().env("TZ", "UTC").env("HOME", &self.home);
        command.env("CLAUDE_CONFIG_DIR", self.home.join(".claude")).env("CLAUDE_MEM_HOME", self.data());
        command.env("CLAUDE_MEM_MODELS", &self.models).env("HF_ENDPOINT", "not a URL, so nothing is fetched");
        command.envs(["USERPROFILE", "APPDATA", "LOCALAPPDATA"].map(|name| (name, &self.home)));
        // Otherwise the developer's own keyring would be found.
        command.env("DBUS_SESSION_BUS_ADDRESS", format!("unix:path={}", self._root.path().join("no-bus").display()));
        command.envs(self.key.map(|key| ("CLAUDE_MEM_KEY", key)));
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// For another program that will start ours.
    pub fn lend_environment<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        command.envs(self.command(&[]).get_envs().filter_map(|(name, value)| Some((name, value?))))
    }

    pub fn run(&self, args: &[&str]) -> Output {
        self.command(args).output().unwrap()
    }

    pub fn text(&self, args: &[&str]) -> String {
        let output = self.run(args);
        assert!(output.status.success(), "{args:?}: {}", stderr(&output));
        String::from_utf8(output.stdout).unwrap()
    }

    pub fn json(&self, args: &[&str]) -> Value {
        serde_json::from_str(&self.text(&[args, &["--json"]].concat())).unwrap()
    }

    /// The message of a command that must fail.
    pub fn error(&self, args: &[&str]) -> String {
        let output = self.run(args);
        assert!(!output.status.success(), "{args:?} succeeded");
        stderr(&output)
    }

    pub fn field(&self, args: &[&str], field: &str) -> Vec<String> {
        self.json(args)["memories"]
            .as_array()
            .unwrap()
            .iter()
            .map(|memory| memory[field].as_str().unwrap().to_owned())
            .collect()
    }

    pub fn contents(&self, args: &[&str]) -> Vec<String> {
        self.field(args, "content")
    }

    /// Of every project and user, in the order of `export`.
    pub fn everything(&self) -> Vec<Value> {
        self.json(&["export", "--all"])["memories"].as_array().unwrap().clone()
    }

    /// So many notes, each of which names its number.
    pub fn fill(&self, count: usize) {
        self.import((0..count).map(
            |at| json!({"content": format!("Lighthouse {at} 的灯每晚都亮。 {}", "It is tall. ".repeat(at % 50 * 9))}),
        ));
    }

    pub fn proposals(&self) -> Vec<String> {
        self.contents(&["list", "--status", "proposed"])
    }

    /// Of `review` or `checkup`.
    pub fn findings(&self, verb: &str) -> Vec<Value> {
        self.json(&[verb])["findings"].as_array().unwrap().clone()
    }

    /// Runs the fix of a finding that has this label.
    pub fn fix(&self, finding: &Value, label: &str) {
        let fix = finding["fixes"].as_array().unwrap().iter().find(|fix| fix["label"] == label).unwrap();
        self.text(&fix["arguments"].as_array().unwrap().iter().map(|word| word.as_str().unwrap()).collect::<Vec<_>>());
    }

    /// Turns back the store's own clocks, which no import can set.
    pub fn let_days_pass(&self, days: i64) {
        let database = self.database();
        for (table, column) in [("memories", "used_at"), ("withdrawn", "at"), ("chores", "done_at")] {
            database.execute(&format!("UPDATE {table} SET {column} = {column} - ?"), [days * 86_400_000_000]).unwrap();
        }
    }

    /// One call to a new MCP server. An error is the text that the model would read.
    pub fn tool(&self, name: &str, arguments: Value) -> Result<Value, String> {
        call_tool(&mut self.command(&["mcp"]), name, arguments)
    }

    pub fn mcp(&self, args: &[&str], method: &str, params: Value) -> Value {
        ask_server(&mut self.command(&[&["mcp"], args].concat()), method, params)
    }

    /// Runs a verb in a terminal. `answer` sees each line as it grows, until it gives keys to type. Returns all that was shown.
    #[cfg(target_os = "linux")]
    pub fn at_a_terminal(&self, verb: &str, mut answer: impl FnMut(&str) -> Option<&'static str>) -> String {
        use std::io::Read;

        // A question that `answer` does not know must not hang the tests.
        let mut terminal = Command::new("timeout");
        terminal.args(["120", "script", "-qec", &format!("'{BINARY}' {verb}"), "/dev/null"]).current_dir(&self.folder);
        let mut child =
            self.lend_environment(&mut terminal).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (mut keyboard, mut screen, mut answered) = (child.stdin.take().unwrap(), Vec::new(), None);
        for byte in std::io::BufReader::new(child.stdout.take().unwrap()).bytes() {
            let line = screen.iter().rposition(|byte| *byte == b'\n').map_or(0, |at| at + 1);
            screen.push(byte.unwrap());
            if answered != Some(line)
                && let Some(keys) = answer(&String::from_utf8_lossy(&screen[line..]))
            {
                keyboard.write_all(keys.as_bytes()).unwrap();
                answered = Some(line);
            }
        }
        let screen = String::from_utf8_lossy(&screen).into_owned();
        assert!(child.wait().unwrap().success(), "{screen}");
        screen
    }

    /// Returns the id.
    pub fn remember(&self, args: &[&str]) -> String {
        self.json(&[&["remember"], args].concat())["memory"]["id"].as_str().unwrap().to_owned()
    }

    pub fn import(&self, lines: impl IntoIterator<Item = Value>) -> Value {
        self.json(&[
            "import",
            &self.write("lines.jsonl", lines.into_iter().map(|line| format!("{line}\n")).collect::<String>()),
        ])
    }

    pub fn start_hook(&self, args: &[&str], input: &[u8]) -> Child {
        let mut child = self.command(&[&["hook"], args].concat()).stdin(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input).unwrap();
        child
    }

    /// It must exit with 0, and print nothing or one JSON value.
    pub fn hook(&self, args: &[&str], input: &[u8]) -> Value {
        let output = self.start_hook(args, input).wait_with_output().unwrap();
        assert!(output.status.success(), "{}", stderr(&output));
        if output.stdout.is_empty() { Value::Null } else { serde_json::from_slice(&output.stdout).unwrap() }
    }

    pub fn chat(&self, id: &str) -> Chat<'_> {
        Chat { world: self, id: id.to_owned(), records: Cell::new(0) }
    }

    pub fn data_holds(&self, text: &str) -> bool {
        let folders = [self.data(), self.data().join("set-aside")].into_iter().flat_map(fs::read_dir);
        let files = folders.flatten().filter_map(|entry| fs::read(entry.unwrap().path()).ok());
        files.into_iter().any(|bytes| bytes.windows(text.len()).any(|window| window == text.as_bytes()))
    }
}

fn call_tool(command: &mut Command, name: &str, arguments: Value) -> Result<Value, String> {
    let result = ask_server(command, "tools/call", json!({"name": name, "arguments": arguments}));
    let text = result["content"][0]["text"].as_str().unwrap();
    if result["isError"] == true { Err(text.to_owned()) } else { Ok(serde_json::from_str(text).unwrap()) }
}

fn ask_server(command: &mut Command, method: &str, params: Value) -> Value {
    let mut server = command.stdin(Stdio::piped()).spawn().unwrap();
    let hello =
        json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
    for message in [
        json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello}),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
        json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}),
    ] {
        writeln!(server.stdin.as_mut().unwrap(), "{message}").unwrap();
    }
    let output = server.wait_with_output().unwrap();
    assert!(output.status.success(), "{}", stderr(&output));
    serde_json::from_str::<Value>(str::from_utf8(&output.stdout).unwrap().lines().last().unwrap()).unwrap()["result"]
        .clone()
}

pub fn days_ago(days: i64) -> Timestamp {
    Timestamp::now() - SignedDuration::from_hours(24 * days)
}

/// For what the background worker does.
pub fn soon(holds: impl Fn() -> bool) -> bool {
    (0..600).any(|_| {
        std::thread::sleep(std::time::Duration::from_millis(50));
        holds()
    })
}

pub fn stderr(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into_owned()
}

pub fn git(folder: &Path, args: &[&str]) -> String {
    fs::create_dir_all(folder).unwrap();
    let mut command = Command::new("git");
    command.args(["-c", "user.name=test", "-c", "user.email=test@example.com"]).args(args).current_dir(folder);
    let output = command.env("GIT_CONFIG_GLOBAL", "/dev/null").output().unwrap();
    assert!(output.status.success(), "{}", stderr(&output));
    String::from_utf8(output.stdout).unwrap()
}

pub fn repository(folder: &Path, remote: Option<&str>) {
    git(folder, &["init", "-b", "main"]);
    git(folder, &["commit", "--allow-empty", "-m", &folder.to_string_lossy()]);
    if let Some(remote) = remote {
        git(folder, &["remote", "add", "origin", remote]);
    }
}

/// Plays Claude Code's part: it writes a transcript and calls the hooks.
pub struct Chat<'a> {
    world: &'a World,
    id: String,
    records: Cell<usize>,
}

impl Chat<'_> {
    pub fn transcript(&self) -> PathBuf {
        self.world.home.join(format!(".claude/projects/demo/{}.jsonl", self.id))
    }

    pub fn append_raw(&self, text: &str) {
        fs::create_dir_all(self.transcript().parent().unwrap()).unwrap();
        fs::File::options()
            .append(true)
            .create(true)
            .open(self.transcript())
            .unwrap()
            .write_all(text.as_bytes())
            .unwrap();
    }

    pub fn append(&self, mut record: Value) {
        record["uuid"] = json!(format!("{}-{}", self.id, self.records.replace(self.records.get() + 1)));
        record["sessionId"] = json!(self.id);
        record["cwd"] = json!(self.world.folder);
        record["timestamp"] = json!(Timestamp::now());
        self.append_raw(&format!("{record}\n"));
    }

    pub fn user(&self, text: &str) {
        self.append(json!({"type": "user", "message": {"role": "user", "content": text}}));
    }

    pub fn assistant(&self, text: &str) {
        self.append(json!({"type": "assistant", "message": {"stop_reason": "end_turn", "content": [{"type": "text", "text": text}]}}));
    }

    pub fn payload(&self, event: &str, mut fields: Value) -> Vec<u8> {
        fields["hook_event_name"] = json!(event);
        fields["session_id"] = json!(self.id);
        fields["transcript_path"] = json!(self.transcript());
        fields["cwd"] = json!(self.world.folder);
        fields.to_string().into_bytes()
    }

    pub fn event(&self, event: &str, fields: Value) -> Value {
        self.world.hook(&[], &self.payload(event, fields))
    }

    /// What the event injects.
    pub fn injected(&self, event: &str, fields: Value) -> String {
        let reply = self.event(event, fields);
        assert!(reply["hookSpecificOutput"].is_null() || reply["hookSpecificOutput"]["hookEventName"] == event);
        reply["hookSpecificOutput"]["additionalContext"].as_str().unwrap_or_default().to_owned()
    }

    pub fn start(&self, source: &str) -> String {
        self.injected("SessionStart", json!({"source": source}))
    }

    pub fn notice(&self) -> String {
        self.event("SessionStart", json!({"source": "startup"}))["systemMessage"]
            .as_str()
            .unwrap_or_default()
            .to_owned()
    }

    pub fn prompt(&self, text: &str) -> String {
        self.injected("UserPromptSubmit", json!({"prompt": text}))
    }

    /// A whole turn. Returns what the user was told.
    pub fn request(&self, text: &str) -> String {
        let reply = self.event("UserPromptSubmit", json!({"prompt": text}));
        self.user(text);
        self.assistant(&format!("About \"{text}\": done."));
        self.stop("");
        reply["systemMessage"].as_str().unwrap_or_default().to_owned()
    }

    /// A whole turn. Returns what the user was told at its end.
    pub fn say(&self, text: &str) -> String {
        self.prompt(text);
        self.user(text);
        self.assistant("Done.");
        self.stop("Done.")
    }

    /// One call to an MCP server that this conversation started.
    pub fn tool(&self, name: &str, arguments: Value) -> Result<Value, String> {
        call_tool(self.world.command(&["mcp"]).env("CLAUDE_CODE_SESSION_ID", &self.id), name, arguments)
    }

    /// Returns what the user was told. Anything more would keep the model from stopping.
    pub fn stop(&self, answer: &str) -> String {
        let reply = self.event("Stop", json!({"last_assistant_message": answer}));
        assert!(reply.as_object().is_none_or(|fields| fields.keys().eq(["systemMessage"])), "{reply}");
        reply["systemMessage"].as_str().unwrap_or_default().to_owned()
    }

    /// A whole turn. Returns what was injected for it.
    pub fn turn(&self, question: &str, answer: &str) -> String {
        let injected = self.prompt(question);
        self.user(question);
        self.assistant(answer);
        self.stop(answer);
        injected
    }

    pub fn compact(&self) -> String {
        self.event("PreCompact", json!({"trigger": "manual"}));
        self.append(json!({"type": "system", "subtype": "compact_boundary"}));
        self.start("compact")
    }

    /// As the worker would, but waited for.
    pub fn settle(&self) {
        self.world.text(&["setup", "--no-import"]);
        assert!(soon(|| self.world.json(&["stats"])["awaiting_vectors"] == 0));
    }
}
