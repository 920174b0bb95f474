use std::fs;

use serde_json::{Value, json};

use crate::world::{World, soon};

const SETTINGS: &str = ".claude/settings.json";
const THEIRS: &str = "{\r\n\t\"zeta\": 1.50,\r\n\t\"hooks\": {\r\n\t\t\"PreCompact\": [],\r\n\t\t\"Stop\": [{\"hooks\": [{\"type\": \"command\", \
    \"command\": \"claude-mem hook claude-code summarize\"}]}]\r\n\t},\r\n\t\"alpha\": \"\\u00e9\"\r\n}";

fn read(path: &str) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

#[cfg(unix)]
#[test]
fn setting_up_twice_and_uninstalling_leaves_linked_settings_as_they_were() {
    let world = World::new();
    let real = world.write("dotfiles/settings.json", THEIRS);
    fs::create_dir(world.home.join(".claude")).unwrap();
    std::os::unix::fs::symlink(&real, world.home.join(SETTINGS)).unwrap();
    world.text(&["setup", "--yes"]);
    let once = fs::read_to_string(&real).unwrap();
    world.text(&["setup", "--yes"]);
    assert_eq!(fs::read_to_string(&real).unwrap(), once);

    let hooks = &read(&real)["hooks"];
    assert_eq!((hooks.as_object().unwrap().len(), hooks["Stop"].as_array().unwrap().len()), (8, 2));
    let command = hooks["UserPromptSubmit"][0]["hooks"][0]["command"].as_str().unwrap();
    assert_eq!(
        shlex::split(command).unwrap(),
        [fs::canonicalize(crate::world::BINARY).unwrap().to_str().unwrap(), "hook"]
    );
    assert_eq!(fs::read_to_string(world.home.join(".claude/settings.json.before-claude-mem")).unwrap(), THEIRS);

    world.text(&["uninstall"]);
    assert_eq!(fs::read_to_string(&real).unwrap(), THEIRS);
    assert!(world.home.join(SETTINGS).is_symlink() && world.data().join("memory.db").exists());
    assert_eq!(fs::read_dir(world.home.join("dotfiles")).unwrap().count(), 1);
}

#[test]
fn later_changes_survive_and_a_moved_program_is_rewired() {
    let world = World::new();
    let stale = json!({"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "'/old place/claude-mem' hook"}, {"command": "say done"}]}]}});
    let path = world.write(SETTINGS, stale.to_string());
    assert!(world.error(&["doctor"]).contains("hooks"));
    world.text(&["setup"]);
    let mut settings = read(&path);
    assert!(!settings.to_string().contains("old place"));
    settings["theme"] = json!("dark");
    world.write(SETTINGS, settings.to_string());
    world.text(&["uninstall"]);
    assert_eq!(read(&path), json!({"hooks": {"Stop": [{"hooks": [{"command": "say done"}]}]}, "theme": "dark"}));
}

#[test]
fn settings_that_cannot_be_understood_are_left_alone() {
    for broken in ["{\"hooks\": {,}", "[]", "{\"hooks\": []}", "{\"hooks\": {\"Stop\": 1}}"] {
        let world = World::new();
        let path = world.write(SETTINGS, broken);
        assert!(world.error(&["setup", "--yes"]).contains("left as it is"));
        assert_eq!(fs::read_to_string(path).unwrap(), broken);
    }
}

#[test]
fn past_conversations_are_imported_only_with_consent() {
    let world = World::new();
    world.chat("a").user("Invoices are numbered by year.");
    assert_eq!(world.json(&["setup"])["imported"], 0);
    assert_eq!(world.json(&["setup", "--yes"]), json!({"model": true, "hooks": true, "imported": 1}));
    assert_eq!(world.contents(&["search", "invoices"]).len(), 1);
    assert!(soon(|| world.json(&["stats"])["awaiting_vectors"] == 0));
    assert_eq!(world.contents(&["search", "发票编号"]).len(), 1);
    world.text(&["uninstall"]);
    assert!(!world.home.join(SETTINGS).exists());
}

#[test]
fn each_part_is_set_up_even_if_another_is_missing() {
    let world = World::new();
    world.text(&["setup", "--model-only"]);
    assert!(!world.data().exists());
    let without_client = world.command(&["setup", "--yes"]).env_remove("CLAUDE_CONFIG_DIR").output().unwrap();
    assert!(without_client.status.success() && world.data().exists() && !world.home.join(".claude").exists());

    let offline = World::without_model();
    assert!(offline.error(&["setup", "--yes"]).contains("HF_ENDPOINT"));
    assert!(offline.home.join(SETTINGS).exists());
}
