//! A strict mock of the Messages API on loopback, and the proxy in front of it.
//!
//! Each answer carries a serial number. A request that sends one back must have, before it, the very messages that the
//! answer was written for. The header `x-script` holds any of: think, tool, same, break, fail, endless, and a status.
//! With "memory" and a command as JSON, the first answer calls the memory tool.

use std::io::{BufRead, BufReader, Write};
use std::process::Child;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use serde_json::{Value, json};
use tiny_http::Server;

use crate::world::World;

pub const KEY: &str = "key-of-the-caller-4711";

#[derive(Default)]
pub struct Log {
    pub requests: Vec<Received>,
    /// The bytes of the latest answer.
    pub answer: String,
    /// Only answers with thinking are checked, as in the real API.
    pub checks_only_thinking: bool,
    pub was_cancelled: bool,
}

#[derive(Clone)]
pub struct Received {
    pub target: String,
    pub headers: Vec<String>,
    pub body: String,
}

impl Received {
    pub fn messages(&self) -> Vec<Value> {
        serde_json::from_str::<Value>(&self.body)
            .ok()
            .and_then(|body| body["messages"].as_array().cloned())
            .unwrap_or_default()
    }
}

pub struct Api {
    pub url: String,
    log: Arc<Mutex<Log>>,
}

/// As the API compares them: a string is one text block, and cache markers do not count.
pub fn comparable(messages: &[Value]) -> Vec<Value> {
    let mut messages = messages.to_vec();
    for content in messages.iter_mut().map(|message| &mut message["content"]) {
        if content.is_string() {
            *content = json!([{"type": "text", "text": content}]);
        }
        content
            .as_array_mut()
            .unwrap()
            .iter_mut()
            .for_each(|block| drop(block.as_object_mut().unwrap().remove("cache_control")));
    }
    messages
}

impl Api {
    pub fn start() -> Self {
        let (server, log) = (Server::http("127.0.0.1:0").unwrap(), Arc::<Mutex<Log>>::default());
        let api = Self { url: format!("http://{}", server.server_addr()), log: log.clone() };
        std::thread::spawn(move || server.incoming_requests().for_each(|request| answer(request, &log)));
        api
    }

    pub fn log(&self) -> MutexGuard<'_, Log> {
        self.log.lock().unwrap()
    }

    pub fn last(&self) -> Received {
        self.log().requests.last().unwrap().clone()
    }

    /// The latest request's last message, as JSON.
    pub fn newest(&self) -> String {
        self.last().messages().last().unwrap().to_string()
    }
}

fn answer(mut request: tiny_http::Request, shared: &Mutex<Log>) {
    let headers: Vec<String> = request.headers().iter().map(|header| header.to_string().to_lowercase()).collect();
    let script =
        headers.iter().find_map(|header| header.strip_prefix("x-script:")).unwrap_or_default().trim().to_owned();
    let (target, body) =
        (format!("{} {}", request.method(), request.url()), std::io::read_to_string(request.as_reader()).unwrap());
    let (received, mut log) = (Received { target, headers, body }, shared.lock().unwrap());
    log.requests.push(received.clone());
    let error = |message: &str| json!({"type": "error", "error": {"type": "api_error", "message": message}});
    let mut message = reply(log.requests.len() - 1, &script);
    if let Some(input) = script.strip_prefix("memory ").filter(|_| !received.body.contains("tool_result")) {
        let input: Value = serde_json::from_str(input).unwrap();
        message["content"] = json!([{"type": "tool_use", "id": "call_1", "name": "memory", "input": input}]);
        message["stop_reason"] = "tool_use".into();
    }
    let is_streamed = serde_json::from_str::<Value>(&received.body).is_ok_and(|body| body["stream"] == true);
    let (status, kind, text) = match script.parse() {
        Ok(status) => (status, "application/json", error("scripted").to_string()),
        _ if !received.headers.iter().any(|header| header.ends_with(KEY)) => {
            (401, "application/json", error("bad key").to_string())
        }
        _ if !is_consistent(&received.messages(), &log, log.checks_only_thinking || script == "think only") => (
            400,
            "application/json",
            error("an earlier message changed; its thinking is bound to a different conversation").to_string(),
        ),
        _ if received.target.contains("count_tokens") => {
            (200, "application/json", json!({"input_tokens": received.body.len()}).to_string())
        }
        _ if is_streamed => (200, "text/event-stream", events(&message, &script)),
        _ => (200, "application/json", message.to_string()),
    };
    log.answer.clone_from(&text);
    drop(log);

    let mut writer = request.into_writer();
    let framing = if kind == "application/json" {
        format!("content-length: {}", text.len())
    } else {
        "transfer-encoding: chunked".into()
    };
    let head = format!(
        "HTTP/1.1 {status} Mock\r\ncontent-type: {kind}\r\n{framing}\r\nanthropic-ratelimit-requests-remaining: 7\r\nretry-after: 0\r\n\r\n"
    );
    let mut send = |text: &str| writer.write_all(text.as_bytes()).and_then(|()| writer.flush());
    let chunk = |text: &str| format!("{:x}\r\n{text}\r\n", text.len());
    if kind == "application/json" {
        return drop(send(&(head + &text)));
    }
    let _client_may_be_gone = send(&(head + &text.split_inclusive("\n\n").map(chunk).collect::<String>()));
    if script == "endless" {
        let ping = || (std::thread::sleep(Duration::from_millis(20)), send(&chunk("event: ping\ndata: {}\n\n"))).1;
        let was_cancelled = std::iter::repeat_with(ping).take(1000).any(|sent| sent.is_err());
        shared.lock().unwrap().was_cancelled = was_cancelled;
    }
    let _client_may_be_gone = send(&chunk(""));
}

fn is_consistent(messages: &[Value], log: &Log, only_thinking: bool) -> bool {
    messages.iter().enumerate().filter(|(_, message)| message["role"] == "assistant").all(|(at, message)| {
        let text = message.to_string();
        let serial = text.split_once("serial_").and_then(|(_, rest)| rest.split('_').next()?.parse::<usize>().ok());
        let serial = serial.filter(|_| !only_thinking || text.contains("signature"));
        serial.is_none_or(|serial| comparable(&log.requests[serial].messages()) == comparable(&messages[..at]))
    })
}

fn reply(serial: usize, script: &str) -> Value {
    let mark = format!("serial_{serial}_");
    let thinking =
        script.contains("think").then(|| json!({"type": "thinking", "thinking": "Pondering.", "signature": mark}));
    let (last, stop_reason) = match script {
        _ if script.contains("tool") => {
            (json!({"type": "tool_use", "id": mark, "name": "look", "input": {}}), "tool_use")
        }
        "same" => (json!({"type": "text", "text": "OK"}), "end_turn"),
        _ => (json!({"type": "text", "text": format!("Answer {mark} 好。")}), "end_turn"),
    };
    json!({"id": "msg_1", "type": "message", "role": "assistant", "model": "claude-test", "stop_reason": stop_reason,
        "content": thinking.into_iter().chain([last]).collect::<Vec<_>>(), "usage": {"input_tokens": 9, "output_tokens": 9}})
}

fn events(message: &Value, script: &str) -> String {
    let mut start = message.clone();
    (start["content"], start["stop_reason"]) = (json!([]), Value::Null);
    let mut events = vec![json!({"type": "message_start", "message": start}), json!({"type": "ping"})];
    for (index, mut block) in message["content"].as_array().unwrap().iter().cloned().enumerate() {
        let fields = ["text", "thinking", "signature"]
            .into_iter()
            .filter(|field| block.get(field).is_some())
            .collect::<Vec<_>>();
        let deltas: Vec<_> = (fields.into_iter())
            .map(|field| json!({"type": format!("{field}_delta"), field: std::mem::replace(&mut block[field], json!(""))}))
            .collect();
        events.push(json!({"type": "content_block_start", "index": index, "content_block": block}));
        events
            .extend(deltas.iter().map(|delta| json!({"type": "content_block_delta", "index": index, "delta": delta})));
        events.push(json!({"type": "content_block_stop", "index": index}));
    }
    match script {
        "break" | "endless" => {}
        "fail" => events.push(json!({"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}})),
        _ => events.extend([
            json!({"type": "message_delta", "delta": {"stop_reason": message["stop_reason"]}, "usage": {"output_tokens": 9}}),
            json!({"type": "message_stop"}),
        ]),
    }
    events.iter().map(|event| format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap())).collect()
}

/// It is killed when it is dropped.
pub struct Proxy {
    pub url: String,
    process: Child,
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).unwrap();
    }
}

pub fn agent() -> ureq::Agent {
    ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build().into()
}

impl Proxy {
    pub fn start(world: &World, api: &Api, flags: &[&str]) -> Self {
        let args = [&["proxy", "--listen", "127.0.0.1:0", "--upstream", &api.url], flags].concat();
        let mut process = world.command(&args).spawn().unwrap();
        let url = BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self { url, process }
    }

    pub fn post(&self, path: &str, headers: &[(&str, &str)], body: &str) -> (u16, String) {
        let has_key = headers.iter().any(|(name, _)| *name == "x-api-key");
        let headers = headers.iter().copied().chain((!has_key).then_some(("x-api-key", KEY)));
        let call =
            headers.fold(agent().post(format!("{}{path}", self.url)), |call, (name, value)| call.header(name, value));
        let mut response = call.send(body).unwrap();
        (response.status().as_u16(), response.body_mut().read_to_string().unwrap())
    }

    /// One more message, which must be answered. Returns the answer's blocks.
    pub fn say(&self, history: &mut Vec<Value>, content: impl Into<Value>, headers: &[(&str, &str)]) -> Value {
        history.push(json!({"role": "user", "content": content.into()}));
        let (status, answer) = self.post("/v1/messages", headers, &body(history, false));
        assert_eq!(status, 200, "{answer}");
        let content = serde_json::from_str::<Value>(&answer).unwrap()["content"].take();
        history.push(json!({"role": "assistant", "content": content}));
        content
    }
}

pub fn body(messages: &[Value], stream: bool) -> String {
    json!({"model": "claude-test", "max_tokens": 100, "system": "Be brief.", "stream": stream, "messages": messages})
        .to_string()
}

pub fn user(text: &str) -> Value {
    json!({"role": "user", "content": text})
}
