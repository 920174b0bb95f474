//! Gemini CLI's log of a session. A message is written again as its tool calls proceed, and only finished calls count.

use std::path::Path;

use claude_mem_core::conversation::{Origin, Step};
use serde_json::Value;

use crate::json_lines::Dialect;
use crate::turns::{Said, command_steps, text, texts, todo_list};

pub const DIALECT: Dialect =
    Dialect { agent: "gemini", is_first_record: |record| record.get("projectHash").is_some(), read };
pub(super) const SHELL: &str = "run_shell_command";

fn read(record: &Value, path: &Path) -> Vec<Said> {
    match record["type"].as_str() {
        None if record["kind"] == "subagent" => vec![Said::Foreign],
        None if let Some(session) = text(&record["sessionId"]) => {
            let folder =
                path.ancestors().nth(2).and_then(|project| std::fs::read_to_string(project.join(".project_root")).ok());
            vec![Said::Header(Origin {
                session: Some(session),
                folder: folder.map(|folder| folder.trim().to_owned()),
                ..Origin::default()
            })]
        }
        Some("user") => {
            // The content also has the files that the prompt names.
            let words: Vec<&str> = texts(record.get("displayContent").unwrap_or(&record["content"]))
                .map(typed)
                .filter(|text| !text.is_empty())
                .collect();
            Vec::from_iter(
                (!words.is_empty()).then(|| Said::Prompt { id: record["id"].to_string(), text: words.join("\n") }),
            )
        }
        Some("gemini") => {
            let calls = record["toolCalls"].as_array().map_or(&[][..], Vec::as_slice);
            let has_ended = calls.iter().all(|call| call.get("result").is_some() || call["status"] == "cancelled");
            let steps = calls.iter().filter(|call| has_ended && call["status"] == "success").flat_map(steps);
            [Said::Answer(texts(&record["content"]).collect())].into_iter().chain(steps.map(Said::Step)).collect()
        }
        _ => Vec::new(),
    }
}

fn steps(call: &Value) -> Vec<Step> {
    let arguments = &call["args"];
    match call["name"].as_str().unwrap_or_default() {
        SHELL if arguments["is_background"] != true => {
            let (output, has_failed) =
                outcome(call["result"][0]["functionResponse"]["response"]["output"].as_str().unwrap_or_default());
            command_steps(arguments["command"].as_str().unwrap_or_default(), output, has_failed)
        }
        "replace" | "write_file" => Vec::from_iter(text(&arguments["file_path"]).map(Step::Edited)),
        "write_todos" => Vec::from_iter(todo_list(&arguments["todos"], "description")),
        _ => Vec::new(),
    }
}

/// Without what the client and hooks put before it. Our block is among that, with its tags escaped.
pub(super) fn typed(text: &str) -> &str {
    match text.trim() {
        text if text.starts_with("<session_context>") => "",
        text if text.starts_with("<hook_context>") => {
            typed(text.rsplit_once("</hook_context>").map_or("", |(_, rest)| rest))
        }
        text => text,
    }
}

/// A command's own output, and whether it failed.
pub(super) fn outcome(result: &str) -> (&str, bool) {
    let result = result.split("<hook_context>").next().unwrap_or(result);
    let result = result.split_once("Output: ").map_or(result, |(_, rest)| rest);
    match result.rsplit_once("\nExit Code: ") {
        Some((output, status)) => (output, !status.starts_with('0')),
        None => (result.rsplit_once("\nProcess Group PGID").map_or(result, |(output, _)| output), false),
    }
}
