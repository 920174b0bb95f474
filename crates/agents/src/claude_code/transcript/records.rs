//! Claude Code's transcript records, narrowed at once to what we act on. Only known types are read: many others
//! repeat the prompt or carry injected text.

use claude_mem_core::conversation::{Origin, PromptForm};
use claude_mem_core::recall::block::ids_in;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::claude_code::markup::{MARKUP, slash_command};

const EDITING_TOOLS: [&str; 4] = ["Edit", "MultiEdit", "Write", "NotebookEdit"];

#[derive(Debug)]
pub enum Record {
    Prompt {
        text: String,
        form: PromptForm,
    },
    Answer {
        message: Option<String>,
        text: String,
        edits: Vec<Edit>,
        ends_turn: bool,
    },
    /// With the ids of the tool calls that succeeded.
    ToolResults(Vec<String>),
    /// Background work has ended, and what the model says next still answers the last prompt.
    Notification,
    Interrupt,
    /// Input that is not the user's words, such as a shell escape. The reply to it is not recorded.
    Foreign,
    Compaction,
    /// The ids in a block of ours.
    Injection(Vec<String>),
    Irrelevant,
}

#[derive(Debug)]
pub struct Edit {
    pub call: String,
    pub path: String,
}

#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase", default)]
struct Envelope<'a> {
    r#type: String,
    subtype: Option<String>,
    uuid: Option<String>,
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

pub fn parse(line: &str) -> serde_json::Result<(Record, Origin)> {
    let envelope: Envelope = serde_json::from_str(line)?;
    let flags = [envelope.is_sidechain, envelope.is_meta, envelope.is_compact_summary, envelope.is_api_error_message];
    let record = match (envelope.r#type.as_str(), envelope.message, envelope.attachment) {
        _ if flags.contains(&Some(true)) => Record::Irrelevant,
        ("user", Some(message), _) => from_user(&serde_json::from_str(message.get())?, &envelope),
        ("assistant", Some(message), _) => from_assistant(serde_json::from_str(message.get())?),
        ("attachment", _, Some(attachment)) => from_attachment(&serde_json::from_str(attachment.get())?)?,
        ("system", ..) if envelope.subtype.as_deref() == Some("compact_boundary") => Record::Compaction,
        _ => Record::Irrelevant,
    };
    let origin = Origin {
        id: envelope.uuid.unwrap_or_else(|| envelope.timestamp.to_string()),
        session: envelope.session_id,
        folder: envelope.cwd,
        branch: envelope.git_branch.filter(|branch| !branch.is_empty() && branch != "HEAD"),
        at: envelope.timestamp.as_str().and_then(|time| time.parse().ok()),
    };
    Ok((record, origin))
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
        let succeeded = blocks(&message.content, "tool_result").filter(|result| result["is_error"] != true);
        return Record::ToolResults(
            succeeded.filter_map(|result| Some(result["tool_use_id"].as_str()?.to_owned())).collect(),
        );
    }
    let text = MARKUP.without_injected(&text_of(&message.content)).trim().to_owned();
    let origin = envelope.origin["kind"].as_str().unwrap_or("human");
    if origin == "task-notification" || text.starts_with("<task-notification>") {
        Record::Notification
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

fn from_assistant(message: Message) -> Record {
    if message.model.as_deref() == Some("<synthetic>") {
        return Record::Irrelevant;
    }
    let edit = |call: &Value| {
        let path = call["input"]["file_path"].as_str().or(call["input"]["notebook_path"].as_str())?.to_owned();
        EDITING_TOOLS.contains(&call["name"].as_str()?).then_some(Edit { call: call["id"].as_str()?.to_owned(), path })
    };
    let (text, edits) = (text_of(&message.content), blocks(&message.content, "tool_use").filter_map(edit).collect());
    let ends_turn = !text.is_empty() && message.stop_reason.as_deref() == Some("end_turn");
    Record::Answer { message: message.id, text, edits, ends_turn }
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
