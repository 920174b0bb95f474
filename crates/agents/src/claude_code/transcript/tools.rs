//! Claude Code's tool calls and their results, narrowed to what is worth keeping of them.

use claude_mem_core::conversation::{Decision, Report, Step, Todo};
use claude_mem_core::work::{errors, shell};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::turns::command_steps;

const REFUSAL: &str = "To tell you how to proceed, the user said:";
/// The client adds advice of its own after the user's words.
const AFTER_REFUSAL: &str = "\n\nNote: ";
const FAILURE: &str = "Exit code ";
const PLANS_FOLDER: &str = ".claude/plans/";

#[derive(Debug)]
pub struct Call {
    pub id: String,
    name: String,
    input: Value,
}

#[derive(Debug)]
pub struct ToolResult {
    pub call: String,
    pub is_error: bool,
    pub text: String,
    /// It can hold a whole file, so it is parsed only for the tools that need it.
    pub details: Option<Box<RawValue>>,
}

pub enum Effect {
    Step(Step),
    Decision(Decision),
    Report(Report),
}

impl Call {
    pub fn of(block: &Value) -> Option<Self> {
        Some(Self {
            id: block["id"].as_str()?.to_owned(),
            name: block["name"].as_str()?.to_owned(),
            input: block["input"].clone(),
        })
    }

    pub fn effects(&self, result: &ToolResult) -> Vec<Effect> {
        let details = || -> Value {
            result.details.as_ref().and_then(|raw| serde_json::from_str(raw.get()).ok()).unwrap_or_default()
        };
        let step = |step: Option<Step>| Vec::from_iter(step.map(Effect::Step));
        match self.name.as_str() {
            _ if result.is_error && result.text.starts_with("The user") => {
                Vec::from_iter(self.refusal(result, &details()))
            }
            "Bash" | "PowerShell" => self.command(result).into_iter().map(Effect::Step).collect(),
            _ if result.is_error => Vec::new(),
            "Edit" | "MultiEdit" | "Write" | "NotebookEdit" => {
                step(self.path().filter(|path| !path.replace('\\', "/").contains(PLANS_FOLDER)).map(Step::Edited))
            }
            "TodoWrite" => step(todos(&self.input["todos"], "content").map(Step::Listed)),
            "TaskList" => step(todos(&details()["tasks"], "subject").map(Step::Listed)),
            "TaskCreate" => {
                let id = result.text.split_once('#').and_then(|(_, rest)| rest.split(' ').next()).map(str::to_owned);
                step(id.or(text(&details()["task"]["id"])).map(|id| Step::Updated {
                    id,
                    text: text(&self.input["subject"]),
                    is_done: Some(false),
                }))
            }
            "TaskUpdate" => step(text(&self.input["taskId"]).map(|id| match self.input["status"].as_str() {
                Some("deleted") => Step::Dropped { id },
                status => Step::Updated {
                    id,
                    text: text(&self.input["subject"]),
                    is_done: status.map(|status| status == "completed"),
                },
            })),
            "AskUserQuestion" => self.answers(result, &details()),
            "ExitPlanMode" => {
                let printed = || Some(result.text.split_once("## Approved Plan")?.1.split_once('\n')?.1.to_owned());
                let plan = text(&details()["plan"]).or_else(printed).or(text(&self.input["plan"]));
                Vec::from_iter(plan.map(|plan| Effect::Decision(Decision::Plan(plan))))
            }
            "Agent" | "Task" => {
                Vec::from_iter(report(result, &details()).map(|report| Effect::Report(Report::Subagent(report))))
            }
            _ => Vec::new(),
        }
    }

    fn path(&self) -> Option<String> {
        text(&self.input["file_path"]).or(text(&self.input["notebook_path"]))
    }

    fn command(&self, ToolResult { is_error, text: output, .. }: &ToolResult) -> Vec<Step> {
        let line = self.input["command"].as_str().unwrap_or_default();
        // Any other error is the client's own, which did not let the command run.
        let is_refused =
            *is_error && !output.trim_start_matches("Error: ").starts_with(FAILURE) && !errors::reports_one(output);
        if is_refused || self.input["run_in_background"] == true {
            Vec::new()
        } else {
            command_steps(line, output, *is_error)
        }
    }

    fn refusal(&self, result: &ToolResult, details: &Value) -> Option<Effect> {
        let said = result.text.split_once(REFUSAL).or(details.as_str().and_then(|text| text.split_once(REFUSAL)))?.1;
        let typed = said.split(AFTER_REFUSAL).next()?.trim().to_owned();
        let target = self.input["command"].as_str().map(shell::without_contents).or(self.path()).unwrap_or_default();
        // This is the client's own text, for a dialog that the user left to talk instead.
        let is_typed = !typed.is_empty() && !typed.starts_with("The user wants to clarify");
        is_typed.then(|| Effect::Decision(Decision::Refusal { of: format!("{} {target}", self.name), typed }))
    }

    fn answers(&self, result: &ToolResult, details: &Value) -> Vec<Effect> {
        let answer = |asked: &Value| {
            let question = asked["question"].as_str()?;
            let printed = || {
                let rest = result.text.split_once(&format!("\"{question}\"=\""))?.1;
                let ends = ["\", \"", "\". ", "\" "].into_iter().filter_map(|end| rest.find(end));
                Some(rest[..ends.min().or(rest.rfind('"'))?].to_owned())
            };
            let mut rest = text(&details["answers"][question]).or_else(printed)?;
            let (mut picked, mut meanings) = (Vec::new(), Vec::new());
            for option in asked["options"].as_array().into_iter().flatten() {
                let (list, label) = (format!(", {rest}, "), option["label"].as_str().unwrap_or_default());
                if rest == label || asked["multiSelect"] == true && list.contains(&format!(", {label}, ")) {
                    rest = list.replacen(&format!(", {label}, "), ", ", 1).trim_matches([',', ' ']).to_owned();
                    picked.push(label.to_owned());
                    meanings.extend(text(&option["description"]).map(|description| format!("{label}: {description}")));
                }
            }
            let typed = format!("{rest}\n{}", details["annotations"][question]["notes"].as_str().unwrap_or_default())
                .trim()
                .to_owned();
            Some(Effect::Decision(Decision::Answer {
                question: question.to_owned(),
                picked,
                meaning: meanings.join("; "),
                typed,
            }))
        };
        self.input["questions"].as_array().into_iter().flatten().filter_map(answer).collect()
    }
}

fn text(value: &Value) -> Option<String> {
    value
        .as_str()
        .map(str::to_owned)
        .or(value.as_u64().map(|number| number.to_string()))
        .filter(|text| !text.trim().is_empty())
}

fn todos(list: &Value, field: &str) -> Option<Vec<Todo>> {
    let todo = |item: &Value| {
        let is_done = ["completed", "cancelled"].iter().any(|status| item["status"] == *status);
        // Only the ids of tasks are ever referred to again.
        Some(Todo { id: text(&item["id"]).filter(|_| field == "subject"), text: text(&item[field])?, is_done })
    };
    Some(list.as_array()?.iter().filter_map(todo).collect())
}

/// A subagent in the background only says that it has started, and reports in a notification.
fn report(result: &ToolResult, details: &Value) -> Option<String> {
    let is_launch = details["isAsync"] == true || result.text.starts_with("Async agent launched");
    let texts: Vec<String> =
        details["content"].as_array().into_iter().flatten().filter_map(|block| text(&block["text"])).collect();
    let printed = || result.text.rsplit("The report follows:").next()?.split("\nagentId: ").next().map(str::to_owned);
    if texts.is_empty() { printed() } else { Some(texts.join("\n")) }.filter(|_| !is_launch)
}
