//! What passes through the proxy untouched, and what it refuses.

use std::io::{Read, Write};
use std::net::TcpStream;

use crate::api::{Api, KEY, Proxy, agent, body, user};
use crate::world::{World, soon};

fn start() -> (World, Api, Proxy) {
    let (world, api) = (World::without_model(), Api::start());
    let proxy = Proxy::start(&world, &api, &[]);
    (world, api, proxy)
}

/// For what no client library would send.
fn open(proxy: &Proxy, host: &str, rest: &str) -> TcpStream {
    let (address, token) = proxy.url["http://".len()..].split_once('/').unwrap();
    let mut socket = TcpStream::connect(address).unwrap();
    write!(socket, "POST /{token}/v1/messages HTTP/1.1\r\nhost: {host}\r\nx-api-key: {KEY}\r\n{rest}").unwrap();
    socket
}

fn status(mut socket: TcpStream) -> String {
    let mut start = [0; 12];
    socket.read_exact(&mut start).unwrap();
    String::from_utf8_lossy(&start[9..]).into_owned()
}

#[test]
fn all_else_passes_through() {
    let (_world, api, proxy) = start();
    let headers = [("anthropic-beta", "a-1,b-2"), ("x-claude-mem-role", "cook")];
    let odd = r#"{ "stream":true, "new": 1e400, "messages": [{"role":"user","content":"\u0048i", "new":[]}] }"#;
    for (path, sent) in [("/v1/messages?beta=true", odd), ("/v1/messages", "{not JSON"), ("/v1/messages/batches", odd)]
    {
        let (_, answer) = proxy.post(path, &headers, sent);
        let received = api.last();
        assert_eq!(
            (received.target, received.body.as_str(), &answer),
            (format!("POST {path}"), sent, &api.log().answer)
        );
        assert!(
            received.headers.contains(&"anthropic-beta: a-1,b-2".into())
                && !received.headers.concat().contains("claude-mem")
        );
    }
    for script in ["think tool", "fail", "429"] {
        let (_, answer) = proxy.post("/v1/messages", &[("x-script", script)], &body(&[user("Why?")], true));
        assert_eq!(answer, api.log().answer);
    }
    let listed =
        agent().get(format!("{}/project/a/v1/models?limit=2", proxy.url)).header("x-script", "429").call().unwrap();
    assert_eq!((listed.status().as_u16(), api.last().target.as_str()), (429, "GET /v1/models?limit=2"));
    assert_eq!(listed.headers()["anthropic-ratelimit-requests-remaining"], "7");
}

#[test]
fn strangers_and_unclear_requests_are_refused() {
    let (_world, api, proxy) = start();
    let origin = proxy.url.rsplit_once('/').unwrap().0;
    for url in [format!("{origin}/v1/messages"), format!("{}0/v1/messages", proxy.url), format!("{origin}/")] {
        assert_eq!(agent().post(url).send("{}").unwrap().status(), 401);
    }
    assert_eq!(status(open(&proxy, "rebound.example", "\r\n")), "403");
    assert_eq!(status(open(&proxy, "localhost", "content-length: 33554433\r\n\r\n")), "413");
    for (path, header, expected) in [
        ("", ("origin", "https://page.example"), 403),
        ("", ("authorization", "Bearer sk-ant-oat01-abc"), 403),
        ("", ("x-claude-mem-user", ""), 400),
        ("", ("x-claude-mem-usr", "a"), 400),
        ("", ("x-claude-mem", "no"), 400),
        ("/user", ("a", "b"), 400),
        ("/user/", ("a", "b"), 400),
        ("/user/a/user/b", ("a", "b"), 400),
    ] {
        let (status, answer) = proxy.post(&format!("{path}/v1/messages"), &[header], "{}");
        assert!(status == expected && answer.contains(r#""type":"error""#), "{header:?}: {answer}");
    }
    assert!(api.log().requests.is_empty());
}

#[test]
fn a_dropped_client_cancels_the_upstream_call() {
    let (world, api, proxy) = start();
    let sent = body(&[user("Write a very long story about lighthouses.")], true);
    let request = format!("x-script: endless\r\ncontent-length: {}\r\n\r\n{sent}", sent.len());
    assert_eq!(status(open(&proxy, "localhost", &request)), "200");
    assert!(soon(|| api.log().was_cancelled));
    assert!(world.contents(&["list"]).is_empty());
}

#[test]
fn mistakes_in_starting_it_name_the_next_step() {
    let (world, api, proxy) = start();
    let taken = proxy.url.split('/').nth(2).unwrap();
    assert!(
        world.error(&["proxy", "--listen", taken, "--upstream", &api.url]).contains("choose another with --listen")
    );
    assert!(world.error(&["proxy", "--upstream", "nowhere"]).contains("must be a URL"));
}
