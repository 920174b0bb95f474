//! What the hook tells Claude Code.

use serde_json::json;

use super::Surface;
use crate::world::World;

#[test]
fn the_replies_keep_their_keys() {
    let (world, mut surface) = (World::without_model(), Surface::default());
    world.remember(&["Never edit src/legacy/.", "--guard-path", "src/legacy/**"]);
    world.remember(&["src/new.rs is built by the nightly job."]);
    let tool =
        |name: &str, path: &str| json!({"tool_name": name, "tool_input": {"file_path": world.folder.join(path)}});
    for (event, occasion, fields) in [
        ("SessionStart", "with no model", json!({"source": "startup"})),
        ("SubagentStart", "with a rule", json!({})),
        ("UserPromptSubmit", "asking to remember", json!({"prompt": "Remember that invoices go out on Mondays."})),
        ("PreToolUse", "on a guarded file", tool("Edit", "src/legacy/a.rs")),
        ("PreToolUse", "on a file with a note", tool("Read", "src/new.rs")),
    ] {
        surface.add_json(&format!("{event} {occasion}"), &world.chat("chat").event(event, fields));
    }
    for event in ["Stop", "PreCompact", "SessionEnd"] {
        let chat = world.chat(event);
        chat.user(&format!("What does the event {event} mean?"));
        chat.assistant("The client has reached that point.");
        surface.add(event, format!("prints:{}", chat.event(event, json!({}))));
        surface.add(event, format!("records:{}", world.text(&["export"]).contains(&format!("event {event}"))));
    }
    surface.assert_holds("hook.txt");
}
