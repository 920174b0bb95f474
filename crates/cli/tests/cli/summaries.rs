//! `summarise`, against a scripted server on loopback that speaks both APIs.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use tiny_http::{Header, Response, Server};

use crate::world::{World, days_ago, soon, stderr};

const KEY: &str = "test-key-4711";

enum Step {
    Text(String),
    /// The stop reason of each API.
    Stop([&'static str; 2]),
    Status(u16, &'static str),
    RefusesSchema,
    /// Runs before an ordinary reply.
    Meanwhile(Box<dyn FnOnce() + Send>),
}

#[derive(Default)]
struct Api {
    script: VecDeque<Step>,
    /// The path, the headers and the body of each.
    requests: Vec<String>,
}

fn serve(world: &World, provider: &str, script: impl IntoIterator<Item = Step>) -> Arc<Mutex<Api>> {
    let (server, api) = (
        Server::http("127.0.0.1:0").unwrap(),
        Arc::new(Mutex::new(Api { script: script.into_iter().collect(), ..Api::default() })),
    );
    let url = format!("http://{}", server.server_addr());
    world.write(
        "data/config.toml",
        format!("[summary]\nmodel = 'small'\nprovider = '{provider}'\nbase_url = '{url}'\nkey_variable = 'KEY'\n"),
    );
    let shared = api.clone();
    std::thread::spawn(move || {
        for mut request in server.incoming_requests() {
            let (body, mut api) = (std::io::read_to_string(request.as_reader()).unwrap(), shared.lock().unwrap());
            let headers: Vec<String> = request.headers().iter().map(ToString::to_string).collect();
            api.requests.push(format!("{} {headers:?} {body}", request.url()));
            let mut text = json!({"summary": format!("Gist {}.", api.requests.len())}).to_string();
            let (mut stop, mut failure, mut reason) = (["end_turn", "stop"], None, "no");
            match api.script.pop_front() {
                Some(Step::Text(scripted)) => text = scripted,
                Some(Step::Stop(scripted)) => stop = scripted,
                Some(Step::Status(status, wait)) => failure = Some((status, wait)),
                Some(Step::RefusesSchema) => (failure, reason) = (Some((400, "0")), "unknown response_format"),
                Some(Step::Meanwhile(act)) => act(),
                None => {}
            }
            let reply = match request.url() {
                _ if failure.is_some() => json!({"error": {"message": format!("{reason}, {KEY}")}}),
                "/v1/messages" => {
                    json!({"content": [{"type": "text", "text": text}], "stop_reason": stop[0], "usage": {"input_tokens": 900, "output_tokens": 100}})
                }
                _ => {
                    json!({"choices": [{"message": {"content": text}, "finish_reason": stop[1]}], "usage": {"prompt_tokens": 900, "completion_tokens": 100}})
                }
            };
            let (status, wait) = failure.unwrap_or((200, "0"));
            let header = Header::from_bytes("retry-after", wait).unwrap();
            let _may_be_killed =
                request.respond(Response::from_string(reply.to_string()).with_status_code(status).with_header(header));
        }
    });
    api
}

/// The report, and whether the command succeeded.
fn summarise(world: &World) -> (Value, bool) {
    let output = world.command(&["summarise", "--json"]).env("KEY", KEY).output().unwrap();
    assert!(!stderr(&output).contains(KEY) && !world.data_holds(KEY));
    (serde_json::from_slice(&output.stdout).unwrap_or_else(|_| stderr(&output).into()), output.status.success())
}

fn said(id: &str, conversation: &str, text: &str) -> Value {
    json!({"id": id, "kind": "exchange", "conversation": conversation, "created_at": days_ago(5).to_string()[..10], "content": text})
}

fn of_kind(world: &World, kind: &str) -> Vec<String> {
    world.contents(&["list", "--kind", kind])
}

#[test]
fn conversations_become_summaries_proposals_and_a_digest_once() {
    for (provider, credential) in [("anthropic", "x-api-key: "), ("openai", "Bearer ")] {
        let world = World::without_model();
        world.import([
            said("a1", "a", "队列用哪个？就用 NATS，工单 ACME-77"),
            said("a2", "a", "好，重试三次"),
            said("b1", "b", "登录页改好了"),
        ]);
        let notes = json!([{"kind": "decision", "text": "队列用 NATS。", "sources": [1]}]);
        let reply = json!({"summary": "定了队列。password=hunter2secret", "notes": notes}).to_string();
        let api = serve(&world, provider, [Step::Status(429, "1"), Step::Status(529, "0"), Step::Text(reply)]);
        world.text(&["config", "add", "redaction.patterns", r"ACME-\d+"]);
        assert_eq!(world.json(&["summarise", "--dry-run"])["requests"], 2);

        let (report, _) = summarise(&world);
        assert_eq!(
            [&report["summaries"], &report["digests"], &report["proposals"], &report["tokens"]],
            [2, 1, 1, 3000],
            "{report}"
        );
        assert_eq!(summarise(&world).0["tokens"], 0);
        let requests = &api.lock().unwrap().requests;
        assert!(
            requests.len() == 5
                && requests.iter().all(|sent| sent.contains(&format!("{credential}{KEY}")) && !sent.contains("ACME"))
        );
        assert!(requests[0].contains("Write in Chinese") && !world.data_holds("hunter2"));
        let digest = &world.json(&["list", "--kind", "summary"])["memories"][0];
        assert!(
            ["a1", "a2", "b1"].iter().all(|id| digest["cites"].as_array().unwrap().contains(&json!(id))),
            "{digest}"
        );
        assert_eq!(world.findings("review")[0]["memory"]["cites"].as_array().unwrap().len(), 1);
    }
}

#[test]
fn a_failed_reply_loses_nothing_and_a_stored_summary_frees_its_exchanges() {
    for provider in ["anthropic", "openai"] {
        let world = World::without_model();
        world.import([said("a1", "a", "The quokka queue is slow.")]);
        let faults = [
            Step::Stop(["max_tokens", "length"]),
            Step::Stop(["refusal", "content_filter"]),
            Step::Text("Sorry, no.".into()),
            Step::Text(json!({"summary": " "}).to_string()),
            Step::Status(401, "0"),
            Step::Status(429, "3600"),
        ];
        let api = serve(&world, provider, faults);
        world.text(&["config", "set", "summary.short_term_days", "3"]);
        for sent in 1..=6 {
            assert!(!summarise(&world).1 && api.lock().unwrap().requests.len() == sent);
            assert_eq!(world.field(&["list"], "kind"), ["exchange"]);
        }
        assert_eq!(summarise(&world).0["erased"], 1);
        assert!(of_kind(&world, "summary") == ["Gist 7."] && !world.data_holds("quokka"));
    }
}

#[test]
fn a_server_that_refuses_a_schema_is_asked_once_without() {
    let world = World::without_model();
    world.import([said("a1", "a", "The quokka queue is slow.")]);
    let api = serve(&world, "openai", [Step::RefusesSchema, Step::RefusesSchema, Step::RefusesSchema]);
    assert!(!summarise(&world).1 && summarise(&world).1);
    let has_schema: Vec<bool> = api.lock().unwrap().requests.iter().map(|sent| sent.contains("json_schema")).collect();
    assert_eq!(has_schema, [true, false, true, false]);
}

#[test]
fn a_long_conversation_is_split_and_the_cap_holds_across_runs() {
    let world = World::without_model();
    world.import(
        (0..6).map(|at| {
            said(&format!("a{at}"), "a", &format!("{at} {}", "word ".repeat(if at == 0 { 900 } else { 100 })))
        }),
    );
    let api = serve(&world, "openai", []);
    for (key, value) in [("part_tokens", "400"), ("daily_tokens", "4000"), ("short_term_days", "1")] {
        world.text(&["config", "set", &format!("summary.{key}"), value]);
    }
    for _ in 0..2 {
        assert!(summarise(&world).0["reached_cap"] == true && api.lock().unwrap().requests.len() == 2);
    }
    world.text(&["config", "unset", "summary.daily_tokens"]);
    assert_eq!(summarise(&world).0["summaries"], 2);
    assert_eq!(world.field(&["list", "--kind", "exchange"], "id"), ["a0"], "it was not sent whole");
}

#[test]
fn forgetting_reaches_what_a_model_wrote_even_during_the_request() {
    let world = World::without_model();
    world.import([
        said("a1", "a", "The wombat is late."),
        said("a2", "a", "The numbat is early."),
        said("a3", "a", "It rains."),
    ]);
    let mut forget = world.command(&["forget", "a1"]);
    let note = json!({"summary": "Marsupials run early.", "notes": [{"kind": "fact", "text": "Marsupials are early.", "sources": [1]}]});
    serve(
        &world,
        "anthropic",
        [
            Step::Meanwhile(Box::new(move || assert!(forget.output().unwrap().status.success()))),
            Step::Text(note.to_string()),
        ],
    );
    assert_eq!([(); 2].map(|()| summarise(&world).0["summaries"].clone()), [0, 1]);
    assert_eq!(world.json(&["forget", "a2"])["forgotten"].as_array().unwrap().len(), 3);
    assert!(!world.data_holds("arsupial"));
    assert_eq!(summarise(&world).0["summaries"], 1);
    assert!(world.chat("b").request("Forget about the rains.").contains("Forgot 2 memories"));
}

#[test]
fn a_running_conversation_waits_and_the_daily_run_is_a_setting() {
    let world = World::without_model();
    let api = serve(&world, "openai", []);
    let chat = world.chat("a");
    chat.turn("Why is the build slow?", "The cache is cold.");
    assert_eq!(summarise(&world).0["summaries"], 0);
    chat.event("SessionEnd", json!({}));
    world.text(&["catch-up"]);
    assert!(api.lock().unwrap().requests.is_empty());
    world.text(&["config", "set", "summary.daily", "true"]);
    world.text(&["catch-up"]);
    assert!(soon(|| of_kind(&world, "summary") == ["Gist 1."]));
}

#[test]
fn with_no_model_or_a_subscription_login_no_request_is_made() {
    let world = World::new();
    let api = serve(&world, "anthropic", []);
    world.import([said("a1", "a", "The queue is slow.")]);
    let borrowed = world.command(&["summarise"]).env("KEY", "sk-ant-oat01-abc").output().unwrap();
    assert!(stderr(&borrowed).contains("subscription"));
    world.text(&["config", "set", "summary.daily", "true"]);
    world.text(&["config", "unset", "summary.model"]);

    assert!(summarise(&world).0.to_string().contains("summary.model"));
    let chat = world.chat("b");
    chat.start("startup");
    chat.turn("Remember that the queue is NATS.", "Noted.");
    chat.compact();
    chat.event("SessionEnd", json!({}));
    world.tool("search", json!({"query": "queue"})).unwrap();
    for verb in "setup brief list export review checkup tag tidy stats log project config reindex doctor catch-up pause resume uninstall".split(' ') {
        world.text(&[verb]);
    }
    for args in [
        ["recall", "queue"],
        ["search", "queue"],
        ["why", "queue"],
        ["remember", "It is slow."],
        ["summarise", "--dry-run"],
        ["forget", "a1"],
    ] {
        world.text(&args);
    }
    assert!(api.lock().unwrap().requests.is_empty());
}
