//! `ask` and the library, against the strict mock.

use std::io::Write;
use std::process::{Command, Stdio};

use claude_mem::{Claude, ErrorKind, Memories};

use crate::api::{Api, KEY, Proxy};
use crate::world::{World, stderr};

const NOTE: &str = "Refunds go through the ledger service.";
const QUESTION: &str = "Which service do refunds go through?";

fn ask(world: &World, url: &str, args: &[&str]) -> Command {
    let mut command = world.command(&[&["ask"], args].concat());
    command.env("ANTHROPIC_BASE_URL", url).env("ANTHROPIC_API_KEY", KEY);
    command
}

#[test]
fn one_answer_is_streamed_with_memory_and_recorded_once() {
    let (world, api) = (World::new(), Api::start());
    world.remember(&[NOTE]);
    let proxy = Proxy::start(&world, &api, &[]);
    let output = ask(&world, &proxy.url, &[QUESTION, "--model", "claude-other"]).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stdout), "Answer serial_0_ 好。\n", "{}", stderr(&output));
    assert!(api.last().body.matches(NOTE).count() == 1 && api.last().body.contains("claude-other"));
    assert_eq!(
        world.contents(&["list", "--kind", "exchange"]),
        [format!("User: {QUESTION}\nClaude: Answer serial_0_ 好。")]
    );
}

#[test]
fn a_chat_keeps_its_history_and_carries_out_requests() {
    let (world, api) = (World::new(), Api::start());
    world.remember(&[NOTE]);
    let mut chat = ask(&world, &api.url, &["--json"]).stdin(Stdio::piped()).spawn().unwrap();
    write!(chat.stdin.take().unwrap(), "{QUESTION}\r\n\nRemember that invoices go out on Mondays.\nexit\nUnsaid.")
        .unwrap();
    let output = chat.wait_with_output().unwrap();
    let answers = serde_json::from_slice::<serde_json::Value>(&output.stdout).unwrap()["answers"].take();
    assert_eq!((answers.as_array().unwrap().len(), answers[0]["memory_ids"].as_array().unwrap().len()), (2, 1));
    assert!(api.last().messages().len() == 3 && stderr(&output).contains("Remembered: “"), "{}", stderr(&output));
}

#[test]
fn a_missing_or_wrong_key_is_explained() {
    let (world, api) = (World::without_model(), Api::start());
    let missing = ask(&world, &api.url, &["Hi"]).env_remove("ANTHROPIC_API_KEY").output().unwrap();
    assert!(!missing.status.success() && stderr(&missing).contains("put it in ANTHROPIC_API_KEY"));
    let wrong =
        ask(&world, &api.url, &["Remember that keys matter."]).env("ANTHROPIC_API_KEY", "nope").output().unwrap();
    assert!(!wrong.status.success() && stderr(&wrong).contains("answered 401: bad key"));
    assert!(world.contents(&["list"]).is_empty());
}

#[test]
fn the_library_asks_for_one_user_and_tells_its_errors_apart() {
    let (world, api) = (World::new(), Api::start());
    let open = |user| Memories::open(world.data(), "shop").unwrap().for_user(user);
    let (memories, claude) = (open("a"), Claude::new(KEY, Some(&api.url)).unwrap().with_model("claude-other"));
    let note = memories.remember(NOTE).unwrap();

    let (mut chat, mut streamed) = (memories.chat(&claude), String::new());
    let answer = chat.ask(QUESTION, |piece| streamed.push_str(piece)).unwrap();
    assert!(answer.text == streamed && answer.memory_ids == [note.id.clone()] && answer.memory_error.is_none());
    chat.ask("And invoices?", |_| ()).unwrap();
    assert!(api.last().body.contains(NOTE));
    assert!(open("b").ask(&claude, QUESTION).unwrap().memory_ids.is_empty());

    let stranger = Claude::new("nope", Some(&api.url)).unwrap();
    assert_eq!(memories.ask(&stranger, QUESTION).unwrap_err().kind(), ErrorKind::Api);
    assert_eq!(memories.ask(&claude, " ").unwrap_err().kind(), ErrorKind::Invalid);
    assert_eq!(open("b").forget(&note.id).unwrap_err().kind(), ErrorKind::NotFound);
}

#[test]
#[ignore = "builds the examples"]
fn the_rust_examples_run() {
    let (world, api) = (World::new(), Api::start());
    for (example, expected) in [("notes", "It is gone."), ("chat", "given the memories [\"")] {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["run", "--quiet", "--locked", "--example", example, "--"]).arg(world.data());
        cargo.current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../.."));
        let output = cargo.env("ANTHROPIC_BASE_URL", &api.url).env("ANTHROPIC_API_KEY", KEY).output().unwrap();
        assert!(String::from_utf8_lossy(&output.stdout).contains(expected), "{}", stderr(&output));
    }
}

#[test]
fn the_proxy_of_the_scheme_comes_first_and_loopback_needs_none() {
    let (world, api) = (World::without_model(), Api::start());
    let ask = |url: &str| {
        let proxies = [("http_proxy", "http://127.0.0.1:1"), ("all_proxy", "socks5://127.0.0.1:2")];
        world
            .command(&["ask", "Why?"])
            .envs(proxies)
            .env("ANTHROPIC_AUTH_TOKEN", KEY)
            .env("ANTHROPIC_BASE_URL", url)
            .output()
            .unwrap()
    };
    assert!(crate::world::stderr(&ask("http://api.invalid")).contains("through the proxy 127.0.0.1:1"));
    assert!(ask(&api.url).status.success());
    assert!(format!("{:?}", api.last().headers).contains(&format!("bearer {KEY}")));
}
