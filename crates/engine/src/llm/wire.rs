//! The Anthropic Messages API and OpenAI's chat completions, narrowed to one text and its cost.

use claude_mem_core::notes::summary::{MAX_REPLY_TOKENS, Prompt};
use claude_mem_core::settings::Provider;
use claude_mem_platform::http;
use serde_json::{Value, json};

pub const ANTHROPIC_URL: &str = "https://api.anthropic.com";

pub struct Api {
    pub base_url: &'static str,
    /// After the base URL and `/v1`.
    pub path: &'static str,
    pub key_variable: &'static str,
}

pub struct Completion {
    /// An error says why there is no whole text.
    pub text: Result<String, &'static str>,
    /// In and out together, if the server says.
    pub tokens: Option<u32>,
}

pub fn api(provider: Provider) -> Api {
    match provider {
        Provider::Anthropic => Api { base_url: ANTHROPIC_URL, path: "/messages", key_variable: "ANTHROPIC_API_KEY" },
        Provider::OpenAi => {
            Api { base_url: "https://api.openai.com", path: "/chat/completions", key_variable: "OPENAI_API_KEY" }
        }
    }
}

pub fn headers(provider: Provider, key: Option<&String>, is_bearer: bool) -> Vec<(&'static str, String)> {
    let mut headers = vec![("content-type", "application/json".to_owned())];
    let is_anthropic = provider == Provider::Anthropic;
    headers.extend(is_anthropic.then(|| ("anthropic-version", "2023-06-01".to_owned())));
    headers.extend(key.map(|key| {
        if is_anthropic && !is_bearer { ("x-api-key", key.clone()) } else { ("authorization", format!("Bearer {key}")) }
    }));
    headers
}

pub fn request(provider: Provider, model: &str, prompt: &Prompt, room: u32) -> Value {
    let user = json!({"role": "user", "content": *prompt.texts});
    match provider {
        Provider::Anthropic => {
            json!({"model": model, "max_tokens": room, "system": prompt.system, "messages": [user]})
        }
        Provider::OpenAi => json!({
            "model": model,
            "max_tokens": MAX_REPLY_TOKENS,
            // llama.cpp ignores plain JSON mode, and a small model then answers in prose.
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "summary", "strict": true, "schema": prompt.schema},
            },
            "messages": [{"role": "system", "content": prompt.system}, user],
        }),
    }
}

/// Some services, such as DeepSeek, refuse a schema. Takes it out of `request` if `body` says so.
pub fn drop_refused_schema(request: &mut Value, status: u16, body: &Value) -> bool {
    let is_named = ["response_format", "json_schema"].iter().any(|field| body.to_string().contains(field));
    matches!(status, 400 | 422)
        && is_named
        && request.as_object_mut().is_some_and(|fields| fields.remove("response_format").is_some())
}

/// OpenAI's reasoning models refuse `max_tokens`, and other services know nothing else. Changes `request` if `refusal` says so.
pub fn allow_reasoning(request: &mut Value, refusal: &str, room: u32) -> bool {
    let Some(fields) = request.as_object_mut().filter(|_| refusal.contains("max_completion_tokens")) else {
        return false;
    };
    fields.remove("max_tokens").is_some() && fields.insert("max_completion_tokens".into(), room.into()).is_none()
}

pub fn completion(provider: Provider, body: &Value) -> Completion {
    let (text, stop, counts) = match provider {
        Provider::Anthropic => {
            let blocks = body["content"].as_array().into_iter().flatten().filter(|block| block["type"] == "text");
            (
                blocks.filter_map(|block| block["text"].as_str()).collect(),
                &body["stop_reason"],
                ["input_tokens", "output_tokens"],
            )
        }
        Provider::OpenAi => {
            let choice = &body["choices"][0];
            let text = choice["message"]["content"].as_str().unwrap_or_default().to_owned();
            (text, &choice["finish_reason"], ["prompt_tokens", "completion_tokens"])
        }
    };
    let text = match stop.as_str() {
        Some("end_turn" | "stop") => Ok(text),
        Some("max_tokens" | "model_context_window_exceeded" | "length") => {
            Err("the reply was cut off; try a lower summary.part_tokens")
        }
        Some("refusal" | "content_filter") => Err("the model refused"),
        _ => Err("the reply is not a finished message; check summary.provider"),
    };
    let tokens =
        counts.iter().map(|count| body["usage"][count].as_u64()).try_fold(0u64, |sum, count| sum.checked_add(count?));
    Completion { text, tokens: tokens.and_then(|tokens| tokens.try_into().ok()) }
}

/// Both APIs answer 429 when the money has run out too, and then waiting does not help.
pub fn is_worth_retrying(status: u16, body: &Value) -> bool {
    let error = body["error"].to_string();
    let is_spent = ["spend_limit", "insufficient_quota", "credit_balance"].iter().any(|code| error.contains(code));
    http::is_retried(status) && !is_spent
}
