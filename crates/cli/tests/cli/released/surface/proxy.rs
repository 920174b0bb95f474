//! The proxy's paths, headers and refusals.

use serde_json::json;

use super::Surface;
use crate::api::{Api, Proxy, agent, user};
use crate::world::World;

/// Each has one rule that names it, so the brief in a request shows whose memory was used.
const OWNERS: [(&str, &[&str]); 4] =
    [("owner", &[]), ("project", &["--project", "p"]), ("user", &["--user", "u/1"]), ("role", &["--role", "r"])];

#[test]
fn the_routes_and_headers_mean_the_same() {
    let (world, api, mut surface) = (World::without_model(), Api::start(), Surface::default());
    for (owner, flags) in OWNERS {
        world.remember(&[&[&*format!("Never touch rule-of-{owner}."), "--kind", "constraint"], flags].concat());
    }
    let request = json!({"model": "m", "max_tokens": 9, "metadata": {"user_id": "u/1"}, "messages": [user("Hello")]});
    let mut call = |proxy: &Proxy, flags: &str, path: &str, header: Option<(&str, &str)>| {
        let subject = header
            .iter()
            .fold(format!("proxy{flags}: POST {path}"), |start, (name, value)| format!("{start} with {name}: {value}"));
        api.log().requests.clear();
        let (status, answer) = proxy.post(path, header.as_slice(), &request.to_string());
        surface.add(&subject, format!("status:{status}"));
        let Some(sent) = api.log().requests.pop() else {
            return surface.add_json(&subject, &serde_json::from_str(&answer).unwrap());
        };
        let owners = OWNERS.map(|(owner, _)| owner).into_iter();
        let given: Vec<&str> = owners.filter(|owner| sent.body.contains(&format!("rule-of-{owner}"))).collect();
        surface.add(&subject, format!("memory-of:[{}]", given.join(",")));
        surface.add(&subject, format!("forwarded-to:{}", sent.target.trim_start_matches("POST ")));
    };

    let proxy = Proxy::start(&world, &api, &[]);
    for path in [
        "/v1/messages",
        "/v1/messages?beta=true",
        "/v1/messages/count_tokens",
        "/v1/messages/batches",
        "/project/p/v1/messages",
        "/user/u%2F1/v1/messages",
        "/role/r/v1/messages",
        "/role/r/project/p/v1/messages/count_tokens",
    ] {
        call(&proxy, "", path, None);
    }
    for header in [
        ("x-claude-mem", "on"),
        ("x-claude-mem", "off"),
        ("x-claude-mem-project", "p"),
        ("x-claude-mem-user", "u/1"),
        ("x-claude-mem-role", "r"),
        ("x-claude-mem-misspelt", "u/1"),
        ("x-claude-code-session-id", "with-no-notes-of-the-client"),
        ("origin", "https://example.com"),
    ] {
        call(&proxy, "", "/v1/messages", Some(header));
    }
    call(&proxy, "", "/user/other/v1/messages", Some(("x-claude-mem-user", "u/1")));
    call(&Proxy::start(&world, &api, &["--user-from-metadata"]), " --user-from-metadata", "/v1/messages", None);

    let (origin, _token) = proxy.url.rsplit_once('/').unwrap();
    let mut refused = agent().post(format!("{origin}/v1/messages")).send_empty().unwrap();
    surface.add("no token", format!("status:{}", refused.status().as_u16()));
    surface.add_json("no token", &serde_json::from_str(&refused.body_mut().read_to_string().unwrap()).unwrap());
    surface.assert_holds("proxy.txt");
}
