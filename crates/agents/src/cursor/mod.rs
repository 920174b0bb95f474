//! Cursor, by its documentation and by reports. It needs a login, so it has not been run.

use std::path::{Path, PathBuf};

use claude_mem_core::conversation::{Cursor as ReadCursor, Origin, ToolCall};
use serde_json::{Value, json};

use crate::hook::{self, Action, Event, Occasion, PROJECT_VARIABLE, Reply, Start, UnreadableEvent};
use crate::install::{self, Changed, ConfigFile, HookEntries, JsonServer, Launch, Result, Wiring};
use crate::json_lines::{self, Dialect};
use crate::transcript::Transcript;
use crate::turns::{Said, text, texts};
use crate::{Agent, instructions};

const HOOKS: HookEntries = HookEntries {
    is_flat: true,
    ..HookEntries::of("cursor", &["sessionStart", "beforeSubmitPrompt", "beforeShellExecution", "stop"])
};
pub const DIALECT: Dialect = Dialect {
    agent: "cursor",
    is_first_record: |record| record["role"] == "user" && record["message"]["content"].is_array(),
    read,
};

pub struct Cursor;

fn hooks_file() -> Result<ConfigFile> {
    ConfigFile::load(install::in_home(".cursor/hooks.json")?, &HOOKS)
}

/// Cursor can run Claude Code's hooks beside its own.
pub(crate) fn has_own_hooks() -> bool {
    hooks_file().and_then(|file| file.has_ours()).unwrap_or(false)
}

fn action(event: &Value) -> Option<Action> {
    Some(match event["hook_event_name"].as_str()? {
        "sessionStart" => Action::Start(Start::EmptyContext),
        "beforeSubmitPrompt" => Action::Prompt(text(&event["prompt"])?),
        "beforeShellExecution" => {
            Action::BeforeTool { call: ToolCall::Command(text(&event["command"])?), subagent: None }
        }
        "stop" => Action::Capture { final_answer: None, occasion: Occasion::TurnEnd },
        _ => return None,
    })
}

/// Its records have no ids, no times and no results of tools.
fn read(record: &Value, path: &Path) -> Vec<Said> {
    let (words, session) = (
        texts(&record["message"]["content"]).collect::<Vec<_>>().join("\n"),
        path.file_stem().unwrap_or_default().to_string_lossy(),
    );
    match (
        record["role"].as_str(),
        words.split_once("<user_query>").and_then(|(_, rest)| rest.rsplit_once("</user_query>")),
    ) {
        (Some("user"), Some((typed, _))) => vec![
            Said::Header(Origin { session: Some(session.to_string()), ..Origin::default() }),
            Said::Prompt { id: session.into_owned(), text: typed.trim().to_owned() },
        ],
        (Some("assistant"), _) => vec![Said::Answer(words)],
        _ => Vec::new(),
    }
}

impl Agent for Cursor {
    fn name(&self) -> &'static str {
        "cursor"
    }

    fn title(&self) -> &'static str {
        "Cursor"
    }

    fn read_event(&self, input: &[u8]) -> Result<Option<Event>, UnreadableEvent> {
        let event = hook::parse(input)?;
        let (session, project_folder) = (
            text(&event["conversation_id"]).unwrap_or_default(),
            text(&event["workspace_roots"][0]).map(PathBuf::from),
        );
        Ok(action(&event).map(|action| Event { session, project_folder, ..Event::of_usual_fields(&event, action) }))
    }

    fn write_reply(&self, event: &str, _: &[u8], reply: &Reply) -> Option<String> {
        let reply = match event {
            "beforeShellExecution" => {
                json!({"permission": "ask", "user_message": format!("claude-mem: {}", reply.question.as_ref()?)})
            }
            _ if reply.context.is_empty() => return None,
            "beforeSubmitPrompt" => json!({"continue": true, "additional_context": reply.context}),
            _ => json!({"additional_context": reply.context}),
        };
        Some(reply.to_string())
    }

    fn is_own_transcript(&self, path: &Path) -> bool {
        path.iter().any(|part| part == "agent-transcripts")
    }

    fn read_transcript(
        &self,
        path: &Path,
        cursor: ReadCursor,
        _: Option<&str>,
    ) -> crate::transcript::Result<Option<Transcript>> {
        json_lines::read(DIALECT, path, cursor)
    }

    fn instructions(&self, start: &Path, repository: &Path) -> Vec<String> {
        instructions::called("AGENTS.md", None, start, repository)
    }

    fn is_present(&self) -> bool {
        install::is_present(install::in_home(".cursor"), "cursor")
    }

    fn config_files(&self) -> Vec<Result<ConfigFile>> {
        let servers = || ConfigFile::load(install::in_home(".cursor/mcp.json")?, &JsonServer { allows_comments: true });
        vec![hooks_file(), servers()]
    }

    /// Cursor starts a user's servers outside the workspace.
    fn install(&self, launch: &Launch) -> Vec<Result<Changed>> {
        let mut launch = launch.clone();
        launch.environment.push((PROJECT_VARIABLE, "${workspaceFolder}".to_owned()));
        self.config_files().into_iter().map(|file| file?.install(&launch)).collect()
    }

    fn check_wiring(&self, _: &Path) -> Result<Wiring> {
        HOOKS.check(&hooks_file()?, None)
    }
}
