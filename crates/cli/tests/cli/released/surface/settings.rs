//! `config.toml`.

use crate::released::{assert_kept, json_of, text_of};
use crate::world::World;

/// The file has every key, and none at its default.
#[test]
fn every_setting_is_still_read() {
    let world = World::without_model();
    world.write("data/config.toml", text_of("surface/config.toml"));
    assert_kept(&json_of("surface/config.json"), &world.json(&["config"]));
    for (key, other_choice) in [("summary.provider", "anthropic"), ("redaction.mode", "hide")] {
        assert_eq!(world.json(&["config", "set", key, other_choice])["value"], other_choice);
    }
}
