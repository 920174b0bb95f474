//! Plays Claude Code's part: it writes a transcript, and runs `claude-mem hook` for each event.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Result, ensure};
use claude_mem_agents::claude_code::install::CONFIG_VARIABLE;
use claude_mem_engine::embedding::Embedder;
use claude_mem_engine::{Engine, Options};
use claude_mem_store::replace::LockedStore;
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::home::{HOME_VARIABLE, MODELS_VARIABLE};

pub struct Stage {
    folder: PathBuf,
    store: PathBuf,
    models: PathBuf,
}

impl Stage {
    pub fn new(folder: &Path, models: &Path) -> Result<Self> {
        let stage = Self { folder: folder.to_owned(), store: folder.join("store"), models: models.to_owned() };
        // A hook that made the store would warn that it is in a temporary folder.
        stage.engine().map(|_| stage)
    }

    /// Returns the brief.
    pub fn start(&self, session: &str) -> Result<String> {
        let reply = self.hook(session, "SessionStart", json!({"source": "startup"}))?;
        ensure!(reply["systemMessage"].is_null(), "the SessionStart hook says {}", reply["systemMessage"]);
        Ok(told(reply))
    }

    /// Returns what Claude is told.
    pub fn prompt(&self, session: &str, prompt: &str) -> Result<String> {
        self.hook(session, "UserPromptSubmit", json!({"prompt": prompt})).map(told)
    }

    /// Returns what the user is told.
    pub fn play_turn(&self, session: &str, prompt: &str, answer: &str) -> Result<String> {
        let reply = self.hook(session, "UserPromptSubmit", json!({"prompt": prompt}))?;
        let mut transcript = fs::File::options().append(true).create(true).open(self.transcript(session))?;
        for (speaker, text) in [("user", prompt), ("assistant", answer)] {
            let record =
                json!({"type": speaker, "uuid": text, "timestamp": Timestamp::now(), "message": {"content": text}});
            writeln!(transcript, "{record}")?;
        }
        let replies = [reply, self.hook(session, "Stop", json!({}))?];
        Ok(replies.iter().filter_map(|reply| reply["systemMessage"].as_str()).collect::<Vec<_>>().join("\n"))
    }

    /// It waits for the vectors, which the background worker would make before a person had started again.
    pub fn end(&self, session: &str) -> Result<()> {
        self.hook(session, "SessionEnd", json!({}))?;
        Ok(self.engine()?.embedding().embed_pending(&mut |_, _| ())?)
    }

    /// So that none of them writes to the folder while it is removed.
    pub fn wait_for_workers(self) -> Result<()> {
        Ok(LockedStore::lock(&self.store).map(drop)?)
    }

    fn engine(&self) -> Result<Engine> {
        let embedder = Embedder::with_model_in(self.models.clone());
        Ok(Engine::open(Options { embedder, ..Options::new(self.store.clone(), Default::default()) })?)
    }

    fn transcript(&self, session: &str) -> PathBuf {
        self.folder.join(session).with_extension("jsonl")
    }

    fn hook(&self, session: &str, event: &str, mut input: Value) -> Result<Value> {
        (input["hook_event_name"], input["session_id"]) = (event.into(), session.into());
        (input["transcript_path"], input["cwd"]) = (json!(self.transcript(session)), json!(self.folder));
        let mut command = Command::new(std::env::current_exe()?);
        for (name, _) in std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"CLAUDE_")) {
            command.env_remove(name);
        }
        command.envs([(HOME_VARIABLE, &self.store), (MODELS_VARIABLE, &self.models), (CONFIG_VARIABLE, &self.folder)]);
        command.args(["hook", "--project", "demo"]).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn()?;
        child.stdin.take().map(|mut stdin| write!(stdin, "{input}")).transpose()?;
        let output = child.wait_with_output()?;
        // A hook exits with 0 whatever happens.
        ensure!(
            output.stderr.is_empty(),
            "the {event} hook failed: {}",
            String::from_utf8_lossy(&output.stderr).trim()
        );
        Ok(if output.stdout.is_empty() { Value::Null } else { serde_json::from_slice(&output.stdout)? })
    }
}

fn told(reply: Value) -> String {
    reply["hookSpecificOutput"]["additionalContext"].as_str().unwrap_or_default().to_owned()
}
