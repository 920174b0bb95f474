//! What was done comes back: fixes, explanations of files, open work and the history.

use serde_json::{Value, json};

use crate::world::{Chat, World, days_ago, git, repository};

const ERROR: &str = "Exit code 1\nsrc/cart.ts(3,7): error TS2307: Cannot find module 'zod'.";
const AGAIN: &str = "Exit code 2\nlib/pay.ts(90,1): error TS2307: Cannot find module 'zod'.";

impl Chat<'_> {
    pub fn call(&self, name: &str, input: Value, output: &str) {
        self.call_with_details(name, input, output, Value::Null);
    }

    pub fn call_with_details(&self, name: &str, input: Value, output: &str, details: Value) {
        let is_error = output.starts_with("Exit code") || output.starts_with("The user doesn't");
        self.append(json!({"type": "assistant", "message": {"content": [{"type": "tool_use", "id": "t", "name": name, "input": input}]}}));
        let result = json!({"type": "tool_result", "tool_use_id": "t", "content": output, "is_error": is_error});
        self.append(json!({"type": "user", "message": {"content": [result]}, "toolUseResult": details}));
    }

    fn bash(&self, command: &str, output: &str) {
        self.call("Bash", json!({"command": command}), output);
    }

    pub fn end_turn(&self, answer: &str) {
        self.assistant(answer);
        self.stop(answer);
    }

    fn after_failure(&self, error: &str) -> String {
        self.injected("PostToolUseFailure", json!({"tool_name": "Bash", "error": error}))
    }
}

fn fix_the_build(world: &World) -> Chat<'_> {
    let chat = world.chat("fixing");
    chat.user("Make the cart build");
    chat.bash("npm run build", ERROR);
    chat.end_turn("It needs a package. May I install it?");
    chat.user("yes");
    chat.bash("cat package.json", "contents of a file");
    chat.bash("DB_PASSWORD=hunter2x9 npm install zod", "output of a success");
    chat.call("Write", json!({"file_path": world.folder.join("src/cart.ts"), "content": "contents of a file"}), "ok");
    chat.bash("npm run build 2>&1 | tail", "output of a success");
    chat.bash("git commit -am 'Validate the cart'", "[main f62d409] Validate the cart\n 1 file changed");
    chat.end_turn("The schema library was never installed, and the cart builds now.");
    chat
}

#[test]
fn an_error_that_comes_back_gets_its_fix_once() {
    let world = World::without_model();
    fix_the_build(&world);
    let chat = world.chat("later");
    for other in ["Exit code 1", &AGAIN.replace("zod", "yup")] {
        assert_eq!(chat.after_failure(other), "");
    }
    let block = chat.after_failure(AGAIN);
    assert!(block.contains("npm install zod`; edited src/cart.ts"), "{block}");
    assert_eq!(chat.after_failure(AGAIN), "");
    let pasted = world.chat("pasting").prompt("hm, error TS2307: Cannot find module 'zod'. any idea?");
    assert!(pasted.contains("npm install zod") && pasted.matches("\n- ").count() == 1, "{pasted}");
    for text in ["contents of a file", "output of a success", "hunter2x9"] {
        assert!(!world.data_holds(text), "{text}");
    }

    let moved = World::without_model();
    moved.text(&["import", &moved.write("all.jsonl", world.text(&["export"]))]);
    moved.text(&["project", "link", world.folder.to_str().unwrap()]);
    assert!(moved.chat("moved").after_failure(AGAIN).contains("npm install zod"));
}

#[test]
fn with_the_setting_off_no_work_is_kept_and_a_later_import_adds_it_once() {
    let world = World::without_model();
    world.text(&["config", "set", "capture.work", "false"]);
    let transcript = fix_the_build(&world).transcript();
    let said = world.contents(&["list"]);
    assert!(!world.data_holds("TS2307") && !world.data_holds("cart.ts"));
    world.text(&["config", "unset", "capture.work"]);
    let import = || world.json(&["import", transcript.to_str().unwrap()])["added"].clone();
    assert_eq!([import(), import()], [3, 0]);
    assert_eq!(world.contents(&["list", "--kind", "exchange"]), said);
    assert!(world.chat("later").after_failure(AGAIN).contains("npm install zod"));
}

#[test]
fn forgetting_a_turn_takes_its_work_and_keeps_out_a_summary_of_it() {
    let world = World::without_model();
    let chat = fix_the_build(&world);
    world.text(&["forget", "--about", "Make the cart build", "--yes"]);
    chat.append(json!({"type": "user", "isCompactSummary": true, "message": {"content": "Summary:\nThe user wanted zod in the cart."}}));
    chat.turn("Make the logo teal", "The logo is teal.");
    world.text(&["import", chat.transcript().to_str().unwrap()]);
    assert!(!world.data_holds("zod"));
}

#[test]
fn a_file_comes_with_its_explanation_and_most_come_with_nothing() {
    let world = World::without_model();
    let chat = world.chat("a");
    chat.turn("Why does src/poll.ts wait 1500 ms?", "The vendor drops calls that are under a second apart.");
    chat.turn("Rename the export in src/cart.ts", "I renamed it in src/cart.ts and in its tests.");
    let later = world.chat("b");
    let open = |path| {
        later.injected("PreToolUse", json!({"tool_name": "Read", "tool_input": {"file_path": world.folder.join(path)}}))
    };
    assert!(open("src/poll.ts").contains("The vendor drops calls"));
    assert_eq!([open("src/poll.ts"), open("src/cart.ts")], ["", ""]);
}

#[test]
fn each_branch_is_handed_its_own_open_work() {
    let mut world = World::without_model();
    repository(&world.folder, None);
    let (main, worktree) = (world.folder.clone(), world.home.join("refunds"));
    git(&main, &["worktree", "add", "-b", "feat/refunds", worktree.to_str().unwrap()]);
    world.folder = worktree.clone();
    let chat = world.chat("refunds");
    let items: Vec<String> =
        (1..=12).map(|at| format!("Refund step {at}, which takes a good many words to describe")).collect();
    chat.user("Add refunds to the shop");
    for (id, subject) in (1..).zip(&items) {
        chat.call("TaskCreate", json!({"subject": subject}), &format!("Task #{id} created successfully"));
    }
    chat.end_turn("Here is the plan.");
    chat.user("go on");
    chat.call("Edit", json!({"file_path": worktree.join("src/refund.ts")}), "ok");
    chat.call("TaskUpdate", json!({"taskId": "1", "status": "completed"}), "Updated");
    chat.bash("npm test", "Exit code 1\nFAIL refunds a partial order");
    chat.end_turn("The first step is in.");
    chat.turn("that's it for today", "See you tomorrow, and have a good evening.");
    world.folder = main;
    world.chat("errand").turn("Fix the typo in the footer", "The typo is fixed.");
    let on_main = world.chat("a").start("startup");
    assert!(
        on_main.contains("feat/refunds: Add refunds to the shop (11 left)") && !on_main.contains("step 2"),
        "{on_main}"
    );

    world.folder = worktree;
    let resumed =
        ["继续昨天的", "continue where we left off", "Continue"].map(|prompt| world.chat(prompt).prompt(prompt));
    for block in resumed.into_iter().chain([world.chat("b").start("startup")]) {
        let expected = ["Goal: Add refunds to the shop | Done: Refund step 1,", "src/refund.ts", "`npm test` failed"];
        assert!(
            expected.into_iter().chain(items.iter().map(String::as_str)).all(|text| block.contains(text)),
            "{block}"
        );
        assert!(!block.contains("typo") && !block.contains("evening"), "{block}");
    }
    let chat = world.chat("finishing");
    chat.user("continue");
    chat.call("TodoWrite", json!({"todos": [{"content": items[11], "status": "completed"}]}), "ok");
    chat.bash("npm test", "");
    chat.end_turn("Refunds are in.");
    assert_eq!(world.chat("c").start("startup"), "");
}

#[test]
fn a_wrap_ups_progress_is_in_the_next_brief_as_unconfirmed() {
    let world = World::without_model();
    world.tool("remember", json!({"text": "Refunds are half done.", "kind": "progress", "topic": "refunds"})).unwrap();
    assert!(world.chat("a").start("startup").contains("(unconfirmed) Refunds are half done."));
}

#[test]
fn the_history_lists_and_reads_conversations() {
    let world = World::without_model();
    let chat = fix_the_build(&world);
    chat.append(json!({"type": "ai-title", "aiTitle": "Cart validation"}));
    chat.stop("");
    let old = json!({"kind": "exchange", "conversation": "old", "created_at": days_ago(7), "content": "User: Add the export\nClaude: Orders export as CSV."});
    world.import([old]);
    let listed =
        |flags: &[&str]| world.json(&[&["history"], flags].concat())["conversations"].as_array().unwrap().clone();
    let [latest, _] = &listed(&[])[..] else { panic!() };
    assert_eq!(
        ["title", "files", "commits"].map(|field| latest[field].clone()),
        [json!("Cart validation"), json!(["src/cart.ts"]), json!(["f62d409 Validate the cart"])]
    );
    for flags in [["--since", "2d"], ["--since", "yesterday"], ["--file", "./src/cart.ts"], ["--file", "src"]] {
        assert_eq!(listed(&flags), std::slice::from_ref(latest), "{flags:?}");
    }
    assert!(
        listed(&["--file", "art.ts"]).is_empty() && world.error(&["history", "none"]).contains("claude-mem history")
    );
    assert!(world.text(&["history", "fix"]).contains("You: Make the cart build"));
    assert_eq!(world.tool("history", json!({"file": "cart.ts"})).unwrap()["conversations"], json!([latest]));
    assert!(world.tool("history", json!({"id": "fixing"})).unwrap().to_string().contains("\"written_by_model\":true"));
    let week = world.chat("asking").prompt("what did we do last week?");
    assert!(week.contains("Add the export → Orders export as CSV.") && !week.contains("Cart"), "{week}");
}

#[test]
fn hooks_of_an_earlier_version_are_pointed_out_until_setup_has_run() {
    let world = World::new();
    world.text(&["setup", "--no-import"]);
    let path = world.home.join(".claude/settings.json");
    let mut settings: Value = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
    assert_eq!(world.chat("a").notice(), "");
    settings["hooks"].as_object_mut().unwrap().remove("PostToolUseFailure");
    std::fs::write(&path, settings.to_string()).unwrap();
    assert!(world.chat("a").notice().contains("claude-mem setup"));
    assert!(String::from_utf8_lossy(&world.run(&["doctor"]).stdout).contains("no PostToolUseFailure hook"));
    world.text(&["setup", "--no-import"]);
    world.text(&["doctor"]);
}
