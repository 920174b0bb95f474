//! A session of Claude Code that was running when the binary was replaced.

use super::{store, text_of};
use crate::world::World;

/// The session `running`, with its transcript where the tests' hooks name it.
fn upgraded() -> World {
    let world = World::new();
    let chat = world.chat("running");
    chat.append_raw(&text_of("running.jsonl"));
    let moved = format!("UPDATE sessions SET transcript = '{}' WHERE id = 'running';", chat.transcript().display());
    store::open(world, &(moved + &store::wind_clocks()))
}

#[test]
fn only_the_unread_end_of_the_transcript_is_recorded() {
    let world = upgraded();
    // The release stopped between the two answers of one turn.
    let texts = ["storage settings", "payment module", "one more", "February", "monospaced"];
    assert_eq!(store::times_recorded(&world, texts), [1, 1, 1, 0, 0]);
    world.chat("running").stop("");
    assert_eq!(store::times_recorded(&world, texts), [1; 5]);

    // A fork is read from its start.
    let (before, fork) = (world.everything(), world.chat("fork"));
    fork.append_raw(&text_of("running.jsonl"));
    fork.stop("");
    assert_eq!(world.everything(), before);
}

#[test]
fn only_what_the_compaction_took_is_given_again() {
    let world = upgraded();
    let (old, new) = (world.chat("running"), world.chat("new"));
    let (question, note, rule) = ("What goes through the ledger?", "ledger service", "src/legacy/");
    assert!(!old.prompt(question).contains(note));
    assert!(old.prompt("What is in the bucket shop-pictures?").contains("Thumbnails are cached"));
    assert!(!old.start("resume").contains(rule));

    assert!(new.prompt(question).contains(note));
    assert!(new.start("resume").contains(rule));
}
