//! Export, then import into an empty store.

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::{Value, json};

use crate::import_formats::columns;
use crate::world::World;

fn samples(strategy: impl Strategy<Value = Value>) -> Vec<Value> {
    prop::collection::vec(strategy, 200).new_tree(&mut TestRunner::deterministic()).unwrap().current()
}

#[test]
fn both_json_formats_lose_no_field() {
    let label = || prop::option::of("[a-z好\"\\\\,]{1,6}");
    let list = || prop::collection::vec("[a-z好,*]{1,6}", 0..3);
    let choices = (
        "constraint|preference|decision|fact|progress|summary|exchange|document",
        "active|proposed|archived",
        "high|low",
    );
    let memory = (
        "\\PC{0,30}[a-z]\n?",
        choices,
        0.0..1.0f64,
        1_000_000_000_000_000..2_000_000_000_000_000i64,
        [(); 10].map(|()| label()),
        [(); 6].map(|()| list()),
    );
    let world = World::without_model();
    world.import(samples(memory.prop_map(|(content, (kind, status, confidence), importance, time, labels, lists)| {
        let [created_at, updated_at] = [time, time + 1].map(|time| jiff::Timestamp::from_microsecond(time).unwrap());
        let mut memory = json!({"content": content, "kind": kind, "status": status, "confidence": confidence,
            "importance": importance, "created_at": created_at, "updated_at": updated_at});
        let names = "project user role ref conversation speaker topic branch replaced_by replaces tags paths cites disputed_by guard_paths guard_commands";
        let values = labels.into_iter().map(Value::from).chain(lists.into_iter().map(Value::from));
        names.split(' ').zip(values).for_each(|(name, value)| memory[name] = value);
        memory
    })));
    assert_eq!(world.everything().len(), 200);
    for flags in [&["--format", "jsonl"][..], &["--format", "json"], &["--json"]] {
        let fresh = World::without_model();
        fresh.text(&["import", &fresh.write("saved", world.text(&[&["export", "--all"], flags].concat()))]);
        assert_eq!(fresh.everything(), world.everything());
    }
    assert_eq!(world.json(&["export", "--all", "--format", "json"])["items"][0]["type"], world.everything()[0]["kind"]);
}

#[test]
fn markdown_keeps_the_text_kind_and_confidence_of_active_notes() {
    let text = "[a-z好][a-z好 *_`<#]{0,20}[a-z](\n(- |# |1\\. |\n)?[a-z好]{1,9}){0,3}";
    let note = (text, "constraint|preference|decision|fact|progress", "high|low");
    let (world, fresh) = (World::without_model(), World::without_model());
    world.import(samples(
        note.prop_map(
            |(content, kind, confidence)| json!({"content": content, "kind": kind, "confidence": confidence}),
        ),
    ));
    let expected = columns(&world.everything(), &["kind", "confidence", "content"]);
    world.import([json!({"content": "old", "status": "archived"}), json!({"content": "talk", "kind": "exchange"})]);
    fresh.text(&["import", &fresh.write("pasted.md", world.text(&["export", "--format", "markdown"]))]);
    assert_eq!(columns(&fresh.everything(), &["kind", "confidence", "content"]), expected);
}
