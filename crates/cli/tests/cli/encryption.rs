//! `encrypt` and `decrypt`, and where the key lives.

use std::fs;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::json;

use crate::api::{Api, Proxy};
use crate::world::{BINARY, STORE_KEY, World, stderr};

const NOTE: &str = "Refunds go through the zorkmid ledger.";
const QUESTION: &str = "Which ledger do refunds go through?";

#[test]
fn no_plain_text_is_left_and_all_goes_on_working() {
    let mut world = World::new();
    world.remember(&[NOTE]);
    world.chat("first").turn("Where is the zorkmid mint?", "The zorkmid mint is in Lisbon.");
    let backup = world.write("plain.db", "");
    world.text(&["backup", &backup]);
    world.text(&["backup", "--restore", &backup]);
    let before = world.everything();

    world.key = Some(STORE_KEY);
    assert_eq!(world.json(&["encrypt"]), json!({"encrypted": true, "key": null, "kept_in": "CLAUDE_MEM_KEY"}));
    assert_eq!(world.everything(), before);
    assert!(world.chat("second").turn(QUESTION, "The zorkmid one.").contains(NOTE));
    assert!(world.contents(&["search", "退款走哪个账本"]).contains(&NOTE.to_owned()));
    assert!(!["zorkmid", "SQLite format", "CREATE TABLE", STORE_KEY].iter().any(|text| world.data_holds(text)));
    assert!(world.text(&["encrypt"]).contains("already"));

    world.text(&["decrypt"]);
    world.key = None;
    assert!(world.data_holds("zorkmid") && world.contents(&["search", "zorkmid"]).contains(&NOTE.to_owned()));
}

#[test]
fn a_wrong_or_missing_key_is_explained_and_blocks_no_prompt() {
    let mut world = World::without_model();
    world.remember(&[NOTE]);
    world.key = Some(STORE_KEY);
    world.text(&["encrypt"]);
    let path = world.data().join("memory.db");
    let sealed = fs::read(&path).unwrap();
    let wrong = "ff0102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f";
    for (key, message) in
        [(None, "CLAUDE_MEM_KEY is not set"), (Some("abc"), "64 hex digits"), (Some(wrong), "does not open")]
    {
        world.key = key;
        for verb in [&["remember", "More."][..], &["list"], &["encrypt"], &["decrypt"]] {
            assert!(world.error(verb).contains(message), "{verb:?}: {}", world.error(verb));
        }
        world.error(&["doctor", "--repair"]);
        assert_eq!(world.chat("chat").prompt(QUESTION), "");
        assert!(world.chat("chat").notice().contains(message));
        assert!(fs::read(&path).unwrap() == sealed);
    }
    fs::remove_file(&path).unwrap();
    world.key = None;
    assert!(world.error(&["list"]).contains("encrypted") && !path.exists());
}

#[test]
fn with_no_keyring_the_key_goes_in_a_file_and_is_shown_once() {
    let world = World::without_model();
    world.remember(&[NOTE]);
    let output = world.run(&["encrypt"]);
    assert!(stderr(&output).contains("keyring cannot be used"), "{}", stderr(&output));
    let key = String::from_utf8(output.stdout).unwrap()[..64].to_owned();
    assert!(world.contents(&["list"]) == [NOTE] && !world.data_holds(&key) && !world.text(&["encrypt"]).contains(&key));

    let on_drive = world.home.join("drive/key");
    world.text(&["encrypt", "--key-file", on_drive.to_str().unwrap()]);
    fs::remove_dir_all(world.home.join(".config")).unwrap();
    assert_eq!(world.contents(&["list"]), [NOTE]);
    fs::remove_file(&on_drive).unwrap();
    assert!(world.error(&["list"]).contains("drive/key cannot be read"));
    assert!(world.command(&["list"]).env("CLAUDE_MEM_KEY", key.to_uppercase()).status().unwrap().success());
}

#[test]
#[ignore = "needs dbus-run-session and gnome-keyring-daemon"]
fn the_key_lives_in_the_system_keyring() {
    let world = World::without_model();
    world.remember(&[NOTE]);
    let script = r#"printf password | gnome-keyring-daemon --unlock --components=secrets >/dev/null && "$0" encrypt --json && "$0" list"#;
    let mut session = Command::new("dbus-run-session");
    world.lend_environment(session.env_clear()).env("PATH", "/usr/bin:/bin").env("XDG_RUNTIME_DIR", &world.home);
    let output = session.args(["sh", "-c", script, BINARY]).current_dir(&world.folder).output().unwrap();
    let said = String::from_utf8_lossy(&output.stdout);
    assert!(said.contains("the system keyring") && said.contains(NOTE), "{said}{}", stderr(&output));
    assert!(world.error(&["list"]).contains("the keyring does not give it"));
}

#[test]
fn nothing_is_lost_when_hooks_writers_and_a_proxy_run_meanwhile() {
    let (mut world, api) = (World::without_model(), Api::start());
    world.fill(500);
    world.key = Some(STORE_KEY);
    let (proxy, is_over) = (Proxy::start(&world, &api, &[]), AtomicBool::new(false));
    let rounds = || (0..).take_while(|_| !is_over.load(Ordering::Relaxed));
    let (notes, turns) = std::thread::scope(|threads| {
        let notes =
            threads.spawn(|| rounds().map(|at| world.remember(&[&format!("Crate {at} is red.")])).collect::<Vec<_>>());
        let turns = threads.spawn(|| {
            let chat = world.chat("chat");
            rounds().map(|at| chat.turn(&format!("Where is parcel{at}?"), "In the hold.")).count()
        });
        let conversions = ["encrypt", "decrypt", "encrypt"].map(|verb| {
            proxy.say(&mut Vec::new(), format!("What does {verb} do?"), &[]);
            world.run(&[verb])
        });
        is_over.store(true, Ordering::Relaxed);
        assert!(conversions.iter().all(|output| output.status.success()), "{conversions:?}");
        (notes.join().unwrap(), turns.join().unwrap())
    });
    world.chat("chat").stop("");
    let stored = world.text(&["export"]);
    assert!(notes.iter().all(|id| stored.contains(id)) && stored.contains("What does decrypt do?"));
    assert!((0..turns).all(|at| stored.contains(&format!("parcel{at}?"))) && !world.data_holds("Lighthouse"));
}
