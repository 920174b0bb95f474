//! Codex's rollouts. Its events hold only what was typed, while its other records have the client's own text too.

use std::path::Path;

use claude_mem_core::conversation::{Origin, Step};
use serde_json::Value;

use crate::json_lines::Dialect;
use crate::turns::{Said, command_steps, text, texts, todo_list};

pub const DIALECT: Dialect =
    Dialect { agent: "codex", is_first_record: |record| record["type"] == "session_meta", read };

fn read(record: &Value, _: &Path) -> Vec<Said> {
    let payload = &record["payload"];
    let said = match (record["type"].as_str().unwrap_or_default(), payload["type"].as_str().unwrap_or_default()) {
        ("session_meta", _) if payload["source"].get("subagent").is_some() => Some(Said::Foreign),
        ("session_meta", _) => Some(Said::Header(Origin {
            session: text(&payload["id"]),
            folder: text(&payload["cwd"]),
            branch: text(&payload["git"]["branch"]),
            ..Origin::default()
        })),
        ("compacted", _) => Some(Said::Compaction),
        ("event_msg", "item_completed") => return of_item(&payload["item"]),
        // Older versions have these in place of items.
        ("event_msg", "user_message") => {
            text(&payload["message"]).map(|text| Said::Prompt { id: record["timestamp"].to_string(), text })
        }
        ("event_msg", "agent_message") => text(&payload["message"]).map(Said::Answer),
        ("response_item", "function_call") if payload["name"] == "update_plan" => {
            let arguments: Value =
                payload["arguments"].as_str().and_then(|json| serde_json::from_str(json).ok()).unwrap_or_default();
            todo_list(&arguments["plan"], "step").map(Said::Step)
        }
        _ => None,
    };
    Vec::from_iter(said)
}

fn of_item(item: &Value) -> Vec<Said> {
    let words = || texts(&item["content"]).collect::<Vec<_>>().join("\n");
    let steps = match (item["type"].as_str().unwrap_or_default(), item["exit_code"].as_i64()) {
        ("UserMessage", _) => return vec![Said::Prompt { id: item["id"].to_string(), text: words() }],
        ("AgentMessage", _) => return vec![Said::Answer(words())],
        ("CommandExecution", Some(status)) if item["status"] != "declined" => {
            // The shell and its flag come first.
            let line = item["command"].as_array().and_then(|words| words.last()?.as_str()).unwrap_or_default();
            command_steps(line, item["aggregated_output"].as_str().unwrap_or_default(), status != 0)
        }
        ("FileChange", _) if item["status"] != "failed" && item["status"] != "declined" => item["changes"]
            .as_object()
            .into_iter()
            .flat_map(|changes| changes.keys().cloned().map(Step::Edited))
            .collect(),
        _ => Vec::new(),
    };
    steps.into_iter().map(Said::Step).collect()
}
