use serde_json::json;

use crate::world::World;

const KEY: &str = concat!("sk-ant-", "api03-Zq7Xw3Lm9Rt5Vb1Nk8Jh4Gf6Dc2Sa0Py");

#[test]
fn a_key_between_chinese_characters_is_in_no_byte_of_the_data_folder() {
    let world = World::new();
    let text = format!("测试环境用{KEY}调用接口");
    let id = world.remember(&[&text, "--tag", KEY, "--topic", KEY]);
    world.text(&["edit", &id, &format!("{text}。")]);
    world.import([json!({"content": text, "speaker": KEY, "ref": KEY, "source": KEY})]);
    let chat = world.chat("a");
    chat.turn(&text, &text);
    chat.prompt(&format!("{} {text}", "长".repeat(2720)));
    world.hook(&[], json!({"hook_event_name": "Stop", "session_id": [KEY]}).to_string().as_bytes());
    chat.settle();
    assert!(world.data_holds("测试环境用[REDACTED]调用接口"));
    assert!(!world.data_holds(&KEY[13..25]) && !world.data_holds(&KEY[13..25].to_lowercase()));
}

#[test]
fn skip_mode_and_own_patterns_apply_to_every_way_in() {
    let world = World::without_model();
    world.text(&["config", "add", "redaction.patterns", r"ACME-\d+"]);
    world.remember(&["The contract is ACME-4711."]);
    assert_eq!(world.contents(&["list"]), ["The contract is [REDACTED]."]);

    world.text(&["config", "set", "redaction.mode", "skip"]);
    assert!(world.error(&["remember", "The quokka deal is ACME-1."]).contains("nothing was stored"));
    assert_eq!(world.import([json!({"content": "The quokka deal is ACME-1."})]), json!({"added": 0, "skipped": 1}));
    world.chat("a").turn("The quokka deal is ACME-1.", "Noted, the quokka deal.");
    assert!(!world.data_holds("quokka"));
}

#[test]
fn what_is_said_while_paused_is_never_recorded() {
    for flags in [&[][..], &["--all"]] {
        let world = World::without_model();
        let (hooked, unhooked) = (world.chat("a"), world.chat("b"));
        hooked.turn("Invoices are numbered by year.", "Noted.");
        world.text(&[&["pause"], flags].concat());
        assert!(hooked.notice().contains("paused"));
        hooked.turn("The quokka is off the record.", "Understood.");
        unhooked.user("The wombat is off the record too.");
        world.text(&[&["resume"], flags].concat());
        unhooked.assistant("About that wombat: understood.");
        hooked.turn("Refunds need a manager.", "Noted.");

        world.text(&["import", world.home.join(".claude/projects").to_str().unwrap()]);
        assert_eq!(world.contents(&["list", "--kind", "exchange"]).len(), 2);
        assert!(!world.data_holds("quokka") && !world.data_holds("wombat"));
    }
}

#[test]
fn a_pause_of_one_project_leaves_the_others_recording() {
    let world = World::without_model();
    world.text(&["pause", "--project", "other"]);
    world.chat("a").turn("Invoices are numbered by year.", "Noted.");
    assert_eq!(world.contents(&["list", "--kind", "exchange"]).len(), 1);
    world.text(&["pause", "--all"]);
    assert!(world.error(&["resume"]).contains("--all"));
}

#[test]
fn a_forgotten_turn_is_erased_and_does_not_return() {
    let world = World::without_model();
    let chat = world.chat("a");
    chat.turn("Invoices are numbered by year.", "Noted.");
    chat.turn("The merger with Quokka closes in June.", "Noted.");
    assert!(world.chat("b").prompt("quokka merger").contains("June"));
    world.text(&["forget", "--about", "quokka", "--yes"]);

    chat.assistant("One more thing about that merger.");
    chat.stop("");
    world.text(&["import", chat.transcript().to_str().unwrap()]);
    assert!(!world.data_holds("uokka") && !world.data_holds("merger"));
    assert!(world.text(&["log"]).contains("Invoices"));
}
