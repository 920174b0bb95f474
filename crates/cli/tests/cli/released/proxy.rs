//! Conversations that began through the release's proxy: the owner's, and one of `store::CUSTOMER`.

use serde_json::{Value, json};

use super::{json_of, store, text_of};
use crate::api::{Api, Proxy, user};
use crate::world::World;

/// The answer that the last request of each got.
const SAME: &[(&str, &str)] = &[("x-script", "same")];

struct Conversation {
    path: String,
    /// The last one, as the program sent it and as the API received it.
    request: String,
    forwarded: String,
}

fn upgraded() -> (World, Api, Proxy, [Conversation; 2]) {
    let (world, api) = (store::open(World::without_model(), &store::wind_clocks()), Api::start());
    // A brief that was chosen anew would have these.
    world.remember(&["Never deploy on Fridays."]);
    world.remember(&[&["Never order on Fridays."], &store::CUSTOMER[..]].concat());
    world.write("data/proxy.token", text_of("proxy.token"));
    let proxy = Proxy::start(&world, &api, &[]);
    assert!(proxy.url.ends_with(&format!("/{}", text_of("proxy.token"))), "the base URL has changed");

    let recorded = json_of("proxy.json");
    let conversations = [0, 1].map(|at| {
        let [path, request, forwarded] =
            ["path", "request", "forwarded"].map(|field| recorded[at][field].as_str().unwrap().to_owned());
        Conversation { path, request, forwarded }
    });
    (world, api, proxy, conversations)
}

#[test]
fn a_retry_gets_the_same_bytes_and_is_not_recorded_again() {
    let (world, api, proxy, conversations) = upgraded();
    let before = world.everything();
    for Conversation { path, request, forwarded } in conversations {
        assert_eq!(proxy.post(&path, SAME, &request).0, 200);
        assert_eq!(api.last().body, forwarded);
    }
    assert_eq!(world.everything(), before);
}

/// A repeat of the latest exchange is dropped for its text alone, so only this shows that the turn's key is the same.
#[test]
fn a_retry_does_not_bring_back_an_old_turn_that_is_forgotten() {
    let (world, _api, proxy, conversations) = upgraded();
    let last_turns = [("newsletter", &[][..]), ("saffron", &store::CUSTOMER)];
    for (Conversation { path, request, .. }, (word, whose)) in conversations.into_iter().zip(last_turns) {
        assert_eq!(store::times_recorded(&world, [word]), [1]);
        world.text(&[&["forget", "--about", word, "--yes"], whose].concat());
        assert_eq!(proxy.post(&path, SAME, &request).0, 200);
        assert_eq!(store::times_recorded(&world, [word]), [0]);
    }
}

#[test]
fn the_next_turn_gets_the_old_blocks_back_and_is_the_only_one_recorded() {
    let (world, api, proxy, conversations) = upgraded();
    for Conversation { path, request, forwarded } in conversations {
        let mut request: Value = serde_json::from_str(&request).unwrap();
        let next = [json!({"role": "assistant", "content": "OK"}), user("When does the bakery deliver?")];
        request["messages"].as_array_mut().unwrap().extend(next);
        assert_eq!(proxy.post(&path, &[], &request.to_string()).0, 200);
        let (sent, earlier) = (api.last().body, forwarded.strip_suffix("]}").unwrap());
        assert!(sent.starts_with(earlier), "{sent}\ndoes not start with\n{earlier}");
    }
    let texts = ["since yesterday", "workflow file", "newsletter", "lentil", "named before", "saffron", "bakery"];
    assert_eq!(store::times_recorded(&world, texts), [1, 1, 1, 1, 1, 1, 2]);
}
