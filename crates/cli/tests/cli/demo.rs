use std::fs;

use crate::world::World;

#[test]
fn the_demo_shows_recall_and_leaves_nothing_behind() {
    let mut world = World::new();
    world.key = Some("not a key");
    let temporary = world.home.join("tmp");
    fs::create_dir(&temporary).unwrap();
    let output = world.command(&["demo", "--json"]).env("TMPDIR", &temporary).output().unwrap();
    let shown: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();

    let brief = shown["brief"].as_str().unwrap();
    assert!(brief.contains("src/generated") && brief.contains("提交信息"), "{brief}");
    let told: Vec<&str> =
        shown["prompts"].as_array().unwrap().iter().map(|one| one["told"].as_str().unwrap()).collect();
    assert!(told[0].contains("client_max_body_size") && told[1].contains("Postgres") && told[2].is_empty(), "{told:?}");
    assert!(!world.data().exists() && !world.home.join(".claude").exists());
    assert_eq!(fs::read_dir(&temporary).unwrap().count(), 0);
}
