//! The old store's memories, and what hangs on its notes.

use serde_json::json;

use super::{assert_kept, store};
use crate::world::World;

#[test]
fn the_export_is_the_same() {
    let (old, new) = (store::memories(), store::open(World::without_model(), "").everything());
    assert_eq!(old.len(), new.len());
    old.iter().zip(&new).for_each(|(old, new)| assert_kept(old, new));
}

#[test]
fn the_proposal_and_the_clash_still_wait_and_the_guards_still_ask() {
    let world = store::open(World::without_model(), &store::wind_clocks());
    let findings = world.findings("review");
    for (name, words) in [("proposal", "camelCase"), ("clash", "Node 18")] {
        let is_it = |finding: &serde_json::Value| finding["finding"] == name && finding.to_string().contains(words);
        assert!(findings.iter().any(is_it), "no {name} in {findings:?}");
    }
    for call in [
        json!({"tool_name": "Edit", "tool_input": {"file_path": world.folder.join("src/legacy/a.rs")}}),
        json!({"tool_name": "Bash", "tool_input": {"command": "git push --force"}}),
    ] {
        assert_eq!(world.chat("new").event("PreToolUse", call)["hookSpecificOutput"]["permissionDecision"], "ask");
    }
}

#[test]
fn what_a_prompt_forgot_can_come_back_for_a_day_and_is_then_erased() {
    let [early, late] = [(); 2].map(|()| store::open(World::without_model(), &store::wind_clocks()));
    assert_eq!(early.contents(&["forget", "--undo"]), ["The Orion discount is 15 percent."]);

    assert!(late.data_holds("15 percent"));
    late.let_days_pass(2);
    late.text(&["tidy"]);
    assert!(!late.data_holds("15 percent"));
}
