//! Claude Code's transcript records, narrowed at once to what we act on. Only known types are read: many others
//! repeat the prompt or carry injected text.

use claude_mem_core::conversation::{Origin, PromptForm, Report, is_observer};
use claude_mem_core::recall::block::ids_in;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::rewinds::{Link, Parent};
use super::tools::{Call, ToolResult};
use crate::claude_code::markup::{MARKUP, slash_command};

const OBSERVER_FOLDER: &str = "observer-sessions";

#[derive(Debug)]
pub enum Record {
    Prompt {
        text: String,
        form: PromptForm,
    },
    Answer {
        message: Option<String>,
        text: String,
        calls: Vec<Call>,
        ends_turn: bool,
    },
    ToolResults(Vec<ToolResult>),
    /// Background work has ended, and what the model says next still answers the last prompt. A subagent
    /// gives its report.
    Notification(Option<String>),
    Interrupt,
    /// Input that is not the user's words, such as a shell escape. The reply to it is not recorded.
    Foreign,
    /// The prompt of a program that holds the whole conversation.
    Automated,
    Report(Report),
    OldTitle {
        last_record: String,
        title: String,
    },
    Compaction,
    /// The ids in a block of ours.
    Injection(Vec<String>),
    Irrelevant,
}

#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase", default)]
struct Envelope<'a> {
    r#type: String,
    subtype: Option<String>,
    uuid: Option<String>,
    /// Null is not the same as missing.
    #[serde(deserialize_with = "given")]
    parent_uuid: Option<Value>,
    version: Value,
    entrypoint: Value,
    #[serde(alias = "customTitle")]
    ai_title: Value,
    summary: Value,
    leaf_uuid: Value,
    #[serde(borrow)]
    tool_use_result: Option<&'a RawValue>,
    session_id: Option<String>,
    cwd: Option<String>,
    git_branch: Option<String>,
    timestamp: Value,
    is_sidechain: Option<bool>,
    is_meta: Option<bool>,
    is_compact_summary: Option<bool>,
    is_api_error_message: Option<bool>,
    prompt_source: Option<String>,
    origin: Value,
    #[serde(borrow)]
    message: Option<&'a RawValue>,
    #[serde(borrow)]
    attachment: Option<&'a RawValue>,
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct Message {
    id: Option<String>,
    model: Option<String>,
    stop_reason: Option<String>,
    content: Value,
}

#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase", default)]
struct Attachment<'a> {
    r#type: String,
    prompt: Value,
    origin: Value,
    command_mode: Option<String>,
    #[serde(borrow)]
    content: Option<&'a RawValue>,
}

pub fn parse(line: &str) -> serde_json::Result<(Record, Origin, Link)> {
    let envelope: Envelope = serde_json::from_str(line)?;
    let flags = [envelope.is_sidechain, envelope.is_meta, envelope.is_compact_summary, envelope.is_api_error_message];
    let record = match (envelope.r#type.as_str(), envelope.message, envelope.attachment) {
        ("user", Some(message), _)
            if envelope.is_compact_summary == Some(true) && envelope.is_sidechain != Some(true) =>
        {
            Record::Report(Report::Compaction(summary_in(&text_of(
                &serde_json::from_str::<Message>(message.get())?.content,
            ))))
        }
        _ if flags.contains(&Some(true)) => Record::Irrelevant,
        ("user", Some(message), _) => from_user(&serde_json::from_str(message.get())?, &envelope),
        ("assistant", Some(message), _) => from_assistant(serde_json::from_str(message.get())?),
        ("attachment", _, Some(attachment)) => from_attachment(&serde_json::from_str(attachment.get())?)?,
        ("system", ..) if envelope.subtype.as_deref() == Some("compact_boundary") => Record::Compaction,
        ("ai-title" | "custom-title", ..) if let Some(title) = envelope.ai_title.as_str() => {
            Record::Report(Report::Title(title.to_owned()))
        }
        ("summary", ..) if let Some((last, title)) = envelope.leaf_uuid.as_str().zip(envelope.summary.as_str()) => {
            Record::OldTitle { last_record: last.to_owned(), title: title.to_owned() }
        }
        _ => Record::Irrelevant,
    };
    let parent = match &envelope.parent_uuid {
        Some(Value::String(id)) => Parent::Record(id.clone()),
        // Clients before version 2 also began again after `/clear`, which undoes nothing.
        Some(_) if envelope.version.as_str().is_some_and(|version| !version.starts_with(['0', '1'])) => Parent::Root,
        _ => Parent::NotGiven,
    };
    let link = Link { id: envelope.uuid.clone(), parent };
    let origin = Origin {
        id: envelope.uuid.unwrap_or_else(|| envelope.timestamp.to_string()),
        session: envelope.session_id,
        folder: envelope.cwd,
        branch: envelope.git_branch.filter(|branch| !branch.is_empty() && branch != "HEAD"),
        at: envelope.timestamp.as_str().and_then(|time| time.parse().ok()),
    };
    Ok((record, origin, link))
}

fn given<'de, D: serde::Deserializer<'de>>(value: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(value).map(Some)
}

/// Without the client's own sentences around it.
fn summary_in(text: &str) -> String {
    let summary = text.split_once("Summary:").map_or(text, |(_, summary)| summary);
    let ends = ["\nIf you need specific details", "\nPlease continue the conversation", "\nContinue the conversation"];
    summary[..ends.iter().filter_map(|end| summary.find(end)).min().unwrap_or(summary.len())].to_owned()
}

fn report_in(notification: &str) -> Option<String> {
    let result = notification.split_once("<result>")?.1.rsplit_once("</result>")?.0;
    notification.contains("<status>completed<").then(|| result.to_owned())
}

fn blocks<'a>(content: &'a Value, kind: &'a str) -> impl Iterator<Item = &'a Value> {
    content.as_array().into_iter().flatten().filter(move |block| block["type"] == kind)
}

fn text_of(content: &Value) -> String {
    let texts = content.as_str().into_iter().chain(blocks(content, "text").filter_map(|block| block["text"].as_str()));
    texts.collect::<Vec<_>>().join("\n")
}

fn from_user(message: &Message, envelope: &Envelope) -> Record {
    if blocks(&message.content, "tool_result").next().is_some() {
        let result = |result: &Value| {
            Some(ToolResult {
                call: result["tool_use_id"].as_str()?.to_owned(),
                is_error: result["is_error"] == true,
                text: text_of(&result["content"]),
                details: envelope.tool_use_result.map(RawValue::to_owned),
            })
        };
        return Record::ToolResults(blocks(&message.content, "tool_result").filter_map(result).collect());
    }
    let text = MARKUP.without_known_elements(&text_of(&message.content)).trim().to_owned();
    let origin = envelope.origin["kind"].as_str().unwrap_or("human");
    if origin == "task-notification" || text.starts_with("<task-notification>") {
        Record::Notification(report_in(&text))
    } else if is_automated(&text, envelope) {
        Record::Automated
    } else if text.starts_with("[Request interrupted by user") {
        Record::Interrupt
    } else if origin != "human" || envelope.prompt_source.as_deref() == Some("system") || MARKUP.is_machine_made(&text)
    {
        Record::Foreign
    } else if let Some(command) = slash_command(&text) {
        Record::Prompt { text: command, form: PromptForm::SlashCommand }
    } else {
        Record::Prompt { text, form: PromptForm::Typed }
    }
}

/// A program tells the model who it is, which people do not do in a prompt that they pipe in.
fn is_automated(prompt: &str, envelope: &Envelope) -> bool {
    let is_piped = envelope.prompt_source.as_deref() == Some("sdk")
        || envelope.entrypoint.as_str().is_some_and(|name| name.starts_with("sdk"));
    is_piped
        && (is_observer(prompt)
            || ["You are a ", "You are an ", "You are the "].iter().any(|opening| prompt.starts_with(opening)))
        || envelope.cwd.as_ref().is_some_and(|folder| folder.ends_with(OBSERVER_FOLDER))
}

fn from_assistant(message: Message) -> Record {
    if message.model.as_deref() == Some("<synthetic>") {
        return Record::Irrelevant;
    }
    let (text, calls) =
        (text_of(&message.content), blocks(&message.content, "tool_use").filter_map(Call::of).collect());
    let ends_turn = !text.is_empty() && message.stop_reason.as_deref() == Some("end_turn");
    Record::Answer { message: message.id, text, calls, ends_turn }
}

fn from_attachment(attachment: &Attachment) -> serde_json::Result<Record> {
    Ok(match (attachment.r#type.as_str(), attachment.content) {
        ("queued_command", _) => {
            let text = text_of(&attachment.prompt);
            let is_typed = match attachment.origin["kind"].as_str() {
                Some(origin) => origin == "human",
                None => attachment.command_mode.as_deref().is_none_or(|mode| mode == "prompt"),
            };
            if is_typed && !MARKUP.is_machine_made(&text) {
                Record::Prompt { text, form: PromptForm::MidTurn }
            } else if let Some(report) = report_in(&text) {
                Record::Notification(Some(report))
            } else {
                Record::Irrelevant
            }
        }
        ("hook_additional_context", Some(content)) => {
            let texts: Value = serde_json::from_str(content.get())?;
            Record::Injection(
                texts.as_array().into_iter().flatten().filter_map(Value::as_str).flat_map(ids_in).collect(),
            )
        }
        _ => Record::Irrelevant,
    })
}
