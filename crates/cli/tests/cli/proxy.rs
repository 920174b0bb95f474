//! What the proxy recalls, replays and records.

use serde_json::{Value, json};

use crate::api::{Api, KEY, Proxy, body, user};
use crate::world::{World, soon};

const RULE: &str = "Never edit src/legacy/.";
const NOTE: &str = "Refunds go through the ledger service.";
const QUESTION: &str = "Which service do refunds go through?";
const THINK: &[(&str, &str)] = &[("x-script", "think")];

fn start(flags: &[&str]) -> (World, Api, Proxy) {
    let (world, api) = (World::new(), Api::start());
    world.remember(&[RULE]);
    world.remember(&[NOTE]);
    let proxy = Proxy::start(&world, &api, flags);
    (world, api, proxy)
}

fn exchanges(world: &World) -> Vec<String> {
    world.contents(&["list", "--kind", "exchange"])
}

#[test]
fn the_block_stands_before_the_words_and_the_turn_is_recorded() {
    let (world, api, proxy) = start(&[]);
    let mut history = Vec::new();
    proxy.say(&mut history, json!([{"type": "image"}, {"type": "text", "text": QUESTION}]), &[]);
    let sent = api.last().messages().remove(0)["content"].take();
    let block = sent[1]["text"].as_str().unwrap();
    assert!(block.starts_with("<claude-mem>") && block.contains(RULE) && block.contains(NOTE), "{block}");
    assert_eq!((&sent[0], &sent[2]), (&history[0]["content"][0], &history[0]["content"][1]));
    assert_eq!(exchanges(&world), [format!("User: {QUESTION}\nClaude: Answer serial_0_ 好。")]);
    assert_eq!(world.json(&["log"]).to_string().matches(QUESTION).count(), 1);

    proxy.say(&mut history, "Remind me, which service handles the refunds?", &[]);
    assert!(!api.newest().contains("<claude-mem>"), "{}", api.newest());
    assert!(!world.data_holds(KEY));
}

#[test]
fn thirty_turns_with_tools_survive_a_restart() {
    let (world, api, mut proxy) = start(&[]);
    let subjects = "invoice avatar coupon webhook sitemap payroll captcha firmware newsletter thumbnail";
    let subjects: Vec<&str> = subjects.split(' ').collect();
    let mut history = Vec::new();
    for turn in 0..30 {
        if turn == 15 {
            let token = proxy.url.rsplit('/').next().unwrap().to_owned();
            drop(proxy);
            proxy = Proxy::start(&world, &api, &[]);
            assert!(proxy.url.ends_with(&token));
        }
        let subject = subjects[turn / 3];
        // The store changes all the time, so choosing an earlier block again would give another.
        world.remember(&[&format!("The {subject} job runs on host {turn}."), "--topic", subject]);
        let script = if turn % 2 == 0 { "think tool" } else { "think" };
        let reply =
            proxy.say(&mut history, format!("Which host does the {subject} job run on?"), &[("x-script", script)]);
        if turn % 2 == 0 {
            proxy.say(
                &mut history,
                json!([{"type": "tool_result", "tool_use_id": reply[1]["id"], "content": "42"}]),
                THINK,
            );
        }
        assert_eq!(proxy.post("/v1/messages/count_tokens", &[], &body(&history, false)).0, 200);
    }
    let sent = api.last().body;
    assert!(sent.matches("<claude-mem>").count() >= 10 && sent.matches(RULE).count() == 1, "{sent}");
    assert_eq!(exchanges(&world).join("\n").matches("Claude: Answer").count(), 30);
}

#[test]
fn the_same_opening_gets_fresh_memories_and_each_conversation_keeps_its_own() {
    let (world, api, proxy) = start(&[]);
    let (mut first, mut second) = (Vec::new(), Vec::new());
    proxy.say(&mut first, QUESTION, &[]);
    world.remember(&["Never deploy on Fridays."]);
    proxy.say(&mut second, QUESTION, &[]);
    assert!(api.newest().contains("Fridays"));

    let mut fork = first.clone();
    for (history, words) in [(&mut first, "And invoices?"), (&mut second, "And invoices?"), (&mut fork, "And coupons?")]
    {
        proxy.say(history, words, &[]);
        proxy.say(history, "Thanks.", &[]);
    }
}

#[test]
fn conversations_that_began_with_the_same_words_and_answer_stay_apart() {
    let (world, api, proxy) = start(&[]);
    let (mut first, same) = (Vec::new(), [("x-script", "same")]);
    proxy.say(&mut first, QUESTION, &same);
    proxy.say(&mut first, "And invoices?", &[]);
    world.remember(&["Never deploy on Fridays."]);
    proxy.say(&mut Vec::new(), QUESTION, &same);
    proxy.say(&mut first, "And coupons?", &[]);
    assert!(!api.last().messages()[0].to_string().contains("Fridays"));
}

#[test]
fn a_retry_gets_the_same_bytes() {
    for (script, earlier_turns) in [("529", 0), ("break", 0), ("", 1)] {
        let (world, api, proxy) = start(&[]);
        let mut history = Vec::new();
        (0..earlier_turns).for_each(|_| drop(proxy.say(&mut history, "Hello", &[])));
        history.push(user(QUESTION));
        proxy.post("/v1/messages", &[("x-script", script)], &body(&history, true));
        let first = api.last().body;
        world.remember(&["Refunds over 100 euros go through the audit service."]);
        proxy.post("/v1/messages", &[], &body(&history, true));
        assert!(first.contains(NOTE) && first == api.last().body, "{script}");
    }
}

#[test]
fn a_trimmed_history_keeps_its_blocks_and_gets_the_brief_again() {
    let (_world, api, proxy) = start(&[]);
    let mut history = Vec::new();
    proxy.say(&mut history, "Hello", &[]);
    proxy.say(&mut history, QUESTION, THINK);
    let asked = api.last().messages().pop().unwrap();
    history.drain(..2);
    history.push(user("Good, and what next for the shop?"));
    proxy.post("/v1/messages", &[], &body(&history, false));
    let sent = api.last().messages();
    assert!(sent[0] == asked && sent[1] == history[1] && sent[2].to_string().contains(RULE), "{sent:?}");
}

#[test]
fn a_prefill_and_words_beside_a_tool_result_keep_their_blocks() {
    let (world, api, proxy) = start(&[]);
    let mut history = vec![user("Name the shop's mascot."), json!({"role": "assistant", "content": "It is an "})];
    proxy.post("/v1/messages", &[("x-script", "same")], &body(&history, false));
    let opening = api.last().messages().remove(0);
    history[1]["content"] = json!("It is an OK");
    let call = proxy.say(&mut history, "Look at the payment code.", &[("x-script", "tool")]);
    let result = json!({"type": "tool_result", "tool_use_id": call[0]["id"], "content": "Remember that tools lie."});
    proxy.say(&mut history, json!([result, {"type": "text", "text": QUESTION}]), &[]);

    let sent = api.last().messages();
    assert!(sent[0] == opening && sent[4]["content"][0] == result && sent[4]["content"][1].to_string().contains(NOTE));
    let recorded = world.text(&["export"]);
    assert!(["It is an OK", "payment code", QUESTION].iter().all(|text| recorded.contains(text)), "{recorded}");
    assert!(!recorded.contains("tools lie"));
}

#[test]
fn a_correction_is_told_once_and_changes_no_earlier_message() {
    let (world, api, proxy) = start(&[]);
    let mut history = Vec::new();
    proxy.say(&mut history, QUESTION, THINK);
    let first = api.last().messages().remove(0);
    world.text(&["archive", &world.field(&["list", "--kind", "fact"], "id")[0]]);
    proxy.say(&mut history, "Thanks", THINK);
    assert!(api.newest().contains(&format!("no longer true: {NOTE}")), "{}", api.newest());
    proxy.say(&mut history, QUESTION, THINK);
    assert!(!api.newest().contains("ledger") && api.last().messages()[0] == first, "{}", api.newest());
}

#[test]
fn a_forgotten_memory_is_never_sent_again_and_the_conversation_goes_on() {
    for forget_in_chat in [false, true] {
        let (world, api, proxy) = start(&[]);
        api.log().checks_only_thinking = true;
        let mut history = Vec::new();
        proxy.say(&mut history, "Hello", THINK);
        proxy.say(&mut history, QUESTION, THINK);
        assert!(api.newest().contains("ledger"));
        if forget_in_chat {
            proxy.say(&mut history, "Forget about the ledger service.", THINK);
            assert!(api.newest().contains("is being taken out") && !api.last().body.contains(NOTE));
            world.let_days_pass(2);
            world.text(&["tidy"]);
        } else {
            world.text(&["forget", "--about", "ledger", "--yes"]);
        }
        assert!(!world.data_holds("through the ledger"));
        proxy.say(&mut history, QUESTION, THINK);
        proxy.say(&mut history, "Thanks.", THINK);
        let sent = api.last();
        let kept: Vec<bool> =
            sent.messages().iter().skip(1).step_by(2).map(|answer| answer.to_string().contains("signature")).collect();
        assert!(!sent.body.contains(NOTE) && sent.body.contains(RULE));
        assert!(kept[0] && !kept[1] && kept[2..].iter().all(|is_kept| *is_kept), "{kept:?}");
    }
}

#[test]
fn an_edit_erases_the_old_text_from_blocks_too() {
    let (world, api, proxy) = start(&[]);
    let id = world.remember(&[NOTE]);
    proxy.say(&mut Vec::new(), QUESTION, &[]);
    assert!(api.newest().contains(NOTE));
    world.text(&["edit", &id, "Refunds go through the audit service."]);
    assert!(!world.data_holds("ledger"));
}

#[test]
fn only_a_whole_answer_changes_memory() {
    let (world, api, proxy) = start(&[]);
    let before = world.text(&["export"]);
    for words in ["Remember that invoices are sent on Mondays.", "Forget about the ledger service.", QUESTION] {
        for header in [
            ("x-api-key", "wrong"),
            ("x-script", "400"),
            ("x-script", "529"),
            ("x-script", "break"),
            ("x-script", "fail"),
        ] {
            proxy.post("/v1/messages", &[header], &body(&[user(words)], true));
        }
        proxy.post("/v1/messages/count_tokens", &[], &body(&[user(words)], false));
        proxy.say(&mut Vec::new(), words, &[("x-claude-mem", "off")]);
        assert!(!api.last().body.contains("claude-mem"));
    }
    assert_eq!(world.text(&["export"]), before);

    proxy.post("/v1/messages", &[], &body(&[user("记住：发票每周一发送。")], true));
    assert_eq!(world.contents(&["list", "--kind", "fact"])[0], "发票每周一发送。");
    proxy.say(&mut Vec::new(), "From now on all API fields must use camelCase.", &[]);
    assert!(soon(|| world.proposals().len() == 1));
}

#[test]
fn one_users_memories_never_reach_another() {
    let (world, api, proxy) = start(&["--user-from-metadata"]);
    let ask = |path: &str, headers: &[(&str, &str)], metadata: Value, history: &[Value]| {
        let request = json!({"model": "m", "max_tokens": 9, "metadata": metadata, "messages": history});
        let headers = [headers, &[("x-script", "same")]].concat();
        assert_eq!(proxy.post(&format!("{path}/v1/messages"), &headers, &request.to_string()).0, 200);
        api.last().body
    };
    let question = [user("Where do my orders go?")];
    ask("/user/%E5%BC%A0%2F1", &[], Value::Null, &[user("Remember that my orders go to the Lisbon office.")]);
    assert!(ask("", &[], json!({"user_id": "张/1"}), &question).contains("Lisbon"));
    assert!(!world.contents(&["list", "--user", "张/1"]).is_empty());

    let borrowed = [question[0].clone(), json!({"role": "assistant", "content": "OK"}), user(QUESTION)];
    for (path, headers, metadata) in [
        ("", &[][..], json!({"user_id": "other"})),
        ("", &[("x-claude-mem-user", "other")], json!({"user_id": "张/1"})),
        ("/project/elsewhere", &[], json!({"user_id": "张/1"})),
        ("", &[], Value::Null),
    ] {
        let sent = ask(path, headers, metadata, &borrowed);
        assert!(!sent.contains("Lisbon") && !sent.contains(NOTE), "{sent}");
    }
    let packed = |name: &str| json!({"user_id": json!({"device_id": "web", "session_id": name}).to_string()});
    ask("", &[], packed("one"), &[user("Remember that my orders go to the harbour.")]);
    assert!(!ask("", &[], packed("two"), &question).contains("harbour"));
    ask("/user/a/role/cook", &[], Value::Null, &[user("Remember that my orders go to the kitchen.")]);
    assert!(!ask("/user/a", &[("x-claude-mem-role", "waiter")], Value::Null, &question).contains("kitchen"));
    assert!(ask("/user/a", &[("x-claude-mem-role", "cook")], Value::Null, &question).contains("kitchen"));
}

#[test]
fn when_memory_fails_requests_go_on_with_their_earlier_blocks() {
    let (world, api, proxy) = start(&[]);
    let mut history = Vec::new();
    proxy.say(&mut history, "Hello", &[]);
    let lock = world.database();
    lock.execute_batch("BEGIN IMMEDIATE").unwrap();
    proxy.say(&mut history, QUESTION, &[]);
    assert_eq!(proxy.post("/v1/messages", &[("x-script", "400")], &body(&[user("Why?")], false)).0, 400);
    drop(lock);
    assert!(soon(|| exchanges(&world).len() == 1));

    world.write("data/config.toml", "broken =");
    proxy.say(&mut history, "What about the private matter?", &[]);
    assert!(api.last().body.contains(RULE) && !world.data_holds("private matter"));
    std::fs::remove_file(world.data().join("config.toml")).unwrap();
    proxy.say(&mut history, "And invoices?", &[]);

    drop(proxy);
    world.write("data/memory.db", [7; 8192]);
    world.write("data/memory.db-wal", []);
    Proxy::start(&world, &api, &[]).say(&mut Vec::new(), QUESTION, &[]);
}

#[test]
fn a_conversation_can_go_on_from_an_answer_that_broke_off_and_was_retried() {
    let (_world, api, proxy) = start(&[]);
    proxy.post("/v1/messages", &[("x-script", "break")], &body(&[user(QUESTION)], true));
    let opening = api.last().messages().remove(0);
    proxy.say(&mut Vec::new(), QUESTION, &[]);
    proxy.say(&mut vec![user(QUESTION), json!({"role": "assistant", "content": "The led"})], "Go on.", &[]);
    assert_eq!(api.last().messages()[0], opening);
}

#[test]
fn a_common_exchange_does_not_lead_a_trimmed_history_into_another_conversation() {
    let (_world, api, proxy) = start(&[]);
    let (mut trimmed, mut other, same) = (Vec::new(), Vec::new(), [("x-script", "same")]);
    for (history, words) in [(&mut trimmed, &["Hello", QUESTION, "yes"][..]), (&mut other, &["Hi there", "yes"])] {
        words.iter().for_each(|words| drop(proxy.say(history, *words, &same)));
    }
    proxy.say(&mut trimmed.split_off(2), "Thanks.", &same);
    assert!(api.last().messages()[0].to_string().contains(NOTE));
}

#[test]
fn messages_in_a_row_are_one_turn() {
    let (world, _api, proxy) = start(&[]);
    proxy.say(&mut vec![user("Remember that I am allergic to walnuts.")], "What is for dinner?", &[]);
    assert!(world.contents(&["list", "--kind", "fact"])[0].contains("walnuts"));
    assert!(exchanges(&world)[0].contains("walnuts.\nWhat is for dinner?"));
}

#[test]
fn what_every_request_repeats_is_stored_once_and_off_stores_nothing() {
    let (world, _api, proxy) = start(&[]);
    let rows = |table: &str| -> u32 {
        world.database().query_row(&format!("SELECT count(*) FROM {table}"), [], |row| row.get(0)).unwrap()
    };
    proxy.say(&mut Vec::new(), QUESTION, &[("x-claude-mem", "off")]);
    assert_eq!(rows("api_turns"), 0);
    let document: String = (0..60).map(|at| format!("Clause {at} of the lease is about the roof. ")).collect();
    for number in 0..3 {
        proxy.say(&mut Vec::new(), format!("{document}\n\nWhat does clause {number} say?"), &[]);
    }
    assert_eq!((rows("api_turns"), rows("api_briefs")), (3, 1));
    assert_eq!(exchanges(&world).iter().filter(|text| text.contains("Clause 30 ")).count(), 1);
}

#[test]
fn a_conversation_with_thinking_goes_on_when_its_blocks_cannot_be_read() {
    let (world, api, proxy) = start(&[]);
    api.log().checks_only_thinking = true;
    let mut history = Vec::new();
    proxy.say(&mut history, QUESTION, THINK);
    world.database().execute_batch("ALTER TABLE api_turns RENAME TO gone").unwrap();
    history.push(user("And then?"));
    assert_eq!(proxy.post("/v1/messages", &[], &body(&history, false)).0, 200);
}
