//! Google's Gemini CLI.

mod transcript;

use std::path::{Path, PathBuf};

use claude_mem_core::conversation::{Cursor, ToolCall};
use claude_mem_platform::files::{path_in, paths_in};
use serde_json::{Value, json};

use crate::hook::{self, Action, Event, Occasion, Reply, UnreadableEvent};
use crate::install::{self, Both, ConfigFile, History, HookEntries, JsonServer, Result, Wiring};
use crate::transcript::Transcript;
use crate::turns::text;
use crate::{Agent, instructions, json_lines};
pub use transcript::DIALECT;

/// SessionStart's text would be put before the prompt, which a resume then drops. PreCompress fires on every request.
const HOOKS: HookEntries = HookEntries {
    timeout: |_| 10_000,
    allows_comments: true,
    ..HookEntries::of("gemini", &["BeforeAgent", "BeforeTool", "AfterTool", "AfterAgent", "SessionEnd"])
};
const TRUST: &str =
    "Gemini CLI runs hooks only in a folder that you trust: start `gemini` in this one, and say so when it asks";

pub struct Gemini;

fn folder() -> Result<PathBuf> {
    path_in("GEMINI_CLI_HOME").map_or_else(|| install::in_home(".gemini"), |home| Ok(home.join(".gemini")))
}

fn settings() -> Result<ConfigFile> {
    ConfigFile::load(folder()?.join("settings.json"), &Both(&HOOKS, &JsonServer { allows_comments: true }))
}

fn action(event: &Value) -> Option<Action> {
    let (tool, input) = (event["tool_name"].as_str().unwrap_or_default(), &event["tool_input"]);
    let (capture, before) = (
        |occasion| Action::Capture { final_answer: None, occasion },
        |call| Action::BeforeTool { call, subagent: None },
    );
    Some(match (event["hook_event_name"].as_str()?, tool) {
        ("BeforeAgent", _) => Action::Prompt(transcript::typed(event["prompt"].as_str()?).to_owned()),
        ("BeforeTool", transcript::SHELL) => before(ToolCall::Command(text(&input["command"])?)),
        ("BeforeTool", "replace" | "write_file") => before(ToolCall::Edit(text(&input["file_path"])?.into())),
        ("BeforeTool", _) => hook::before_own_tool(tool)?,
        // Only after a tool can anything be added.
        ("AfterTool", "read_file") => before(ToolCall::Read(text(&input["file_path"])?.into())),
        ("AfterTool", transcript::SHELL) => {
            let (output, has_failed) = transcript::outcome(event["tool_response"]["llmContent"].as_str()?);
            has_failed.then(|| Action::AfterFailure { output: output.to_owned(), subagent: None })?
        }
        ("AfterAgent", _) => capture(Occasion::TurnEnd),
        ("SessionEnd", _) => capture(Occasion::SessionEnd),
        _ => return None,
    })
}

impl Agent for Gemini {
    fn name(&self) -> &'static str {
        "gemini"
    }

    fn title(&self) -> &'static str {
        "Gemini CLI"
    }

    fn read_event(&self, input: &[u8]) -> Result<Option<Event>, UnreadableEvent> {
        hook::parse(input).map(|event| Some(Event::of_usual_fields(&event, action(&event)?)))
    }

    fn briefs_on_first_prompt(&self) -> bool {
        true
    }

    fn write_reply(&self, event: &str, _: &[u8], reply: &Reply) -> Option<String> {
        match event {
            "BeforeTool" => reply.refusal().map(|reason| json!({"decision": "deny", "reason": reason}).to_string()),
            _ => hook::usual_reply(event, reply, None),
        }
    }

    fn is_own_transcript(&self, path: &Path) -> bool {
        path.parent().is_some_and(|folder| folder.ends_with("chats"))
    }

    fn read_transcript(
        &self,
        path: &Path,
        cursor: Cursor,
        _: Option<&str>,
    ) -> crate::transcript::Result<Option<Transcript>> {
        json_lines::read(DIALECT, path, cursor)
    }

    fn instructions(&self, start: &Path, repository: &Path) -> Vec<String> {
        instructions::called("GEMINI.md", folder().ok(), start, repository)
    }

    fn is_present(&self) -> bool {
        install::is_present(folder(), "gemini")
    }

    fn config_files(&self) -> Vec<Result<ConfigFile>> {
        vec![settings()]
    }

    fn check_wiring(&self, here: &Path) -> Result<Wiring> {
        let listed = install::read_if_there(&folder()?.join("trustedFolders.json"))?
            .and_then(|text| install::json::value(&text).ok());
        let covers = |(trusted, level): (&String, &Value)| match level.as_str() {
            Some("TRUST_FOLDER") => here.starts_with(trusted),
            Some("TRUST_PARENT") => Path::new(trusted).parent().is_some_and(|parent| here.starts_with(parent)),
            _ => false,
        };
        let is_trusted = listed.iter().filter_map(Value::as_object).flatten().any(covers);
        HOOKS.check(&settings()?, (!is_trusted).then_some(TRUST))
    }

    fn history(&self) -> Result<Vec<History>> {
        let chats = paths_in(&folder()?.join("tmp"))
            .flat_map(|project| paths_in(&project.join("chats")))
            .filter(|path| path.is_file());
        Ok(vec![History::of(["past conversation of Gemini CLI", "past conversations of Gemini CLI"], chats.collect())])
    }
}
