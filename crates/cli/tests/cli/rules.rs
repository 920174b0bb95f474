//! A rule that is said once, without the model's help, and what the user sees of it.

use serde_json::json;

use crate::world::{World, days_ago};

fn rules(world: &World) -> Vec<String> {
    world.contents(&["rules"])
}

/// The command that a notice gives for undoing.
fn undo_in(notice: &str) -> &str {
    &notice[notice.find("/mem:review reject").unwrap()..]
}

#[test]
fn a_plain_rule_is_known_in_the_next_conversation() {
    for (prompt, rule) in [
        ("use vitest not jest", "use vitest not jest"),
        ("别再用 any 了", "别再用 any 了"),
        ("don't touch src/legacy. ever.", "don't touch src/legacy. ever."),
        ("Always run the tests before you commit.", "Always run the tests before you commit."),
        ("no, we use pnpm here", "no, we use pnpm here"),
        (
            "The footer overlaps the form on mobile, and from now on write commit messages in English",
            "from now on write commit messages in English",
        ),
        ("登录页报错了，另外以后提交信息都用英文写", "以后提交信息都用英文写"),
    ] {
        let (world, today) = (World::new(), days_ago(0).strftime("%F").to_string());
        assert!(world.chat("a").prompt(prompt).contains("remember"), "{prompt}");
        let told = world.chat("a").say(prompt);
        assert!(
            told.contains(rule) && told.contains("/mem:review reject") && told.lines().count() == 1,
            "{prompt}: {told}"
        );
        let brief = world.chat("b").start("startup");
        assert!(brief.contains(&format!("- {today} {rule} (")) && brief.contains("remember"), "{brief}");
        assert_eq!(world.chat("c").notice(), "");
    }
}

#[test]
fn complaints_logs_and_pleasantries_make_no_note() {
    let world = World::new();
    for (at, prompt) in [
        "Still getting failures",
        "无法创建项目",
        "Search is shipped, filters are still to do.",
        "Good work today, and remember, I'm always here if you need me",
        "Remember, practice is what makes you better.",
        "npm ERR! code ERESOLVE\nnpm ERR! You must never run this as root\nerror: the argument cannot be used multiple times",
        "don't commit yet",
    ]
    .into_iter()
    .enumerate()
    {
        assert_eq!(world.chat(&at.to_string()).request(prompt), "", "{prompt}");
        assert!(world.field(&["list"], "kind").iter().all(|kind| kind == "exchange"), "{prompt}");
    }
}

#[test]
fn an_instruction_that_recurs_becomes_a_rule_and_a_chore_does_not() {
    for prompts in [
        [
            "Add a search box. Ask me when unsure.",
            "Move the footer links; ask me if anything is unclear",
            "Rename the tabs. If you are not sure, ask me.",
        ],
        [
            "加一个搜索框，有不清楚的先问我",
            "把页脚的链接挪一下。拿不准的地方问我",
            "标签页改个名，不清楚的地方先问问我",
        ],
    ] {
        let world = World::new();
        for (at, prompt) in prompts.into_iter().enumerate() {
            let chat = world.chat(&at.to_string());
            for prompt in [prompt, "commit this", "run the tests", "提交代码并推送"] {
                chat.say(prompt);
            }
        }
        let rules = rules(&world);
        assert!(
            (1..=2).contains(&rules.len())
                && rules.iter().all(|rule| rule.to_lowercase().contains("ask me") || rule.contains("问我")),
            "{rules:?}"
        );
    }
}

#[test]
fn what_is_neither_repeated_nor_confirmed_lapses_but_is_not_erased() {
    let world = World::without_model();
    let said = |id, source, days| json!({"id": id, "kind": "constraint", "status": "proposed", "source": source, "created_at": days_ago(days), "content": format!("Never touch the {id} ledger.")});
    world.import([
        said("fresh", "inferred:stated", 38),
        said("old", "inferred:stated", 43),
        said("often", "inferred:repeated", 60),
        said("guess", "inferred:spotting", 43),
    ]);
    assert_eq!(world.field(&["brief"], "id"), ["often", "fresh"]);
    assert!(!world.text(&["recall", "Never touch the guess ledger?"]).contains("guess"));
    assert_eq!((world.findings("review").len(), world.proposals().len()), (2, 4));
    assert!(world.chat("a").notice().contains("1 item waits"));

    world.chat("a").say("Never touch the old ledger.");
    world.text(&["review", "--accept", "guess"]);
    assert_eq!(rules(&world).len(), 4);
    world.text(&["config", "set", "notes.strict", "true"]);
    assert_eq!(world.chat("b").say("From now on, sign every commit."), "");
    assert_eq!(world.field(&["brief"], "kind"), ["constraint", "exchange"]);
}

#[test]
fn a_note_that_says_how_to_work_is_in_the_brief_whatever_its_wording() {
    let world = World::new();
    let notes = [
        "Use pnpm, not npm.",
        "Avoid global state.",
        "注释写英文，回复用中文",
        "以后提交信息都用英文写。",
        "Tests live next to the code.",
    ];
    for note in notes {
        assert_eq!(world.json(&["remember", note])["clashes"], json!([]), "{note}");
    }
    world.remember(&["We went with vitest for the tests.", "--kind", "decision"]);
    world.remember(&["The staging server is on port 8443."]);
    world.chat("a").request("记住，部署前先跑 migration");
    let brief = world.chat("b").start("startup");
    assert!(
        notes.iter().chain(&["vitest", "- 部署前先跑 migration"]).all(|note| brief.contains(note))
            && !brief.contains("8443"),
        "{brief}"
    );
}

#[test]
fn a_plain_reversal_replaces_the_rule_until_it_is_undone() {
    for is_accepted in [false, true] {
        let world = World::new();
        world.chat("a").say("no, we use pnpm here");
        if is_accepted {
            world.fix(&world.findings("review")[0], "accept");
        }
        let before = world.field(&["rules"], "status");
        let told = world.chat("b").say("actually we're moving to bun, forget pnpm");
        assert!(told.contains("in place of “no, we use pnpm here”"), "{told}");
        assert_eq!(
            (rules(&world), world.field(&["rules"], "status")),
            (vec!["actually we're moving to bun, forget pnpm".to_owned()], before.clone())
        );
        assert!(!world.text(&["review"]).contains("we use pnpm"));

        assert!(world.chat("b").request(undo_in(&told)).contains("holds again"));
        assert_eq!(
            (rules(&world), world.field(&["rules"], "status")),
            (vec!["no, we use pnpm here".to_owned()], before)
        );
    }
}

#[test]
fn a_ban_can_be_lifted() {
    let world = World::new();
    world.chat("a").say("Never push directly to main.");
    assert!(world.chat("b").say("You can push directly to main now.").contains("in place of “Never push"));
}

#[test]
fn a_guarded_rule_is_only_disputed_and_comes_dated_after_the_newer_words() {
    let world = World::new();
    world.remember(&["Use pnpm.", "--guard-command", "npm install"]);
    world.chat("a").say("use bun, not pnpm");
    let (brief, today) = (world.text(&["brief"]), days_ago(0).strftime("%F").to_string());
    let lines: Vec<&str> = brief.lines().filter(|line| line.starts_with("- ")).collect();
    assert!(lines[0].starts_with(&format!("- {today} use bun, not pnpm (")), "{brief}");
    assert!(lines[1].starts_with(&format!("- {today} Use pnpm. (may be outdated)")), "{brief}");
}

#[test]
fn a_guess_marks_no_note_unless_it_plainly_reverses_it() {
    let world = World::without_model();
    let rule = |id, text, newer| json!({"id": id, "kind": "constraint", "content": text, "disputed_by": [newer]});
    let guess = |id, text| json!({"id": id, "status": "proposed", "source": "inferred:spotting", "content": text});
    world.import([
        rule("a", "Keep the build green.", "b"),
        guess("b", "Still getting failures"),
        rule("c", "Use pnpm.", "d"),
        guess("d", "Use bun, not pnpm"),
    ]);
    let brief = world.text(&["brief"]);
    assert!(
        brief.contains("- Keep the build green. (a)")
            && brief.contains("pnpm. (may be outdated)")
            && !brief.contains("failures"),
        "{brief}"
    );
}

#[test]
fn a_rule_that_does_not_fit_comes_when_it_applies() {
    let world = World::new();
    world.text(&["config", "set", "brief.tokens", "110"]);
    let rules = ["Money is stored as integer cents.", "Never force-push.", "Nothing under src/legacy/ is edited."];
    world.import(rules.map(|rule| json!({"kind": "preference", "content": rule})));
    world.import(
        (0..9).map(|at| json!({"kind": "constraint", "content": format!("Lighthouse {at} must stay lit all night.")})),
    );
    let chat = world.chat("a");
    assert!(rules.iter().all(|rule| !chat.start("startup").contains(rule)));
    let before = |tool, input| chat.injected("PreToolUse", json!({"tool_name": tool, "tool_input": input}));
    assert_eq!(before("Bash", json!({"command": "git status"})), "");
    assert!(
        chat.prompt("add a price column to the orders table, and think about how to store the money")
            .contains(rules[0])
    );
    assert!(before("Bash", json!({"command": "git push origin main"})).contains(rules[1]));
    assert!(before("Edit", json!({"file_path": world.folder.join("src/legacy/a.rs")})).contains(rules[2]));
    assert_eq!(before("Bash", json!({"command": "git push"})), "");
}

#[test]
fn review_in_a_conversation_goes_by_the_numbers_that_were_shown() {
    let world = World::without_model();
    world.import(["Third.", "Second.", "First."].map(|text| json!({"content": text, "status": "proposed"})));
    let chat = world.chat("a");
    assert!(chat.request("/mem:review accept 1").contains("Nothing was settled"));
    assert!(chat.request("/mem:review").contains("2. “Second.”"));
    world.import([json!({"content": "Unseen.", "status": "proposed"})]);
    assert!(chat.request("/mem:review accept 1 7").contains("Nothing was settled"));
    chat.request("<pasted_content id=\"1\">/mem:review accept all</pasted_content id=\"1\">");
    assert_eq!(world.proposals().len(), 4);
    chat.request("/mem:review accept all reject 2");
    let of = |status| world.contents(&["list", "--kind", "fact", "--status", status]).concat();
    assert_eq!(["active", "archived", "proposed"].map(of), ["First.Third.", "Second.", "Unseen."]);
}

#[test]
fn rules_in_an_instruction_file_are_not_injected_again() {
    let world = World::new();
    let file = world.write("project/AGENTS.md", "# Notes\r\n");
    let old = world.remember(&["Use pnpm, not npm."]);
    world.remember(&["Always answer briefly.", "--global"]);
    world.remember(&["Never force-push."]);
    assert_eq!(world.json(&["rules", "--write", "AGENTS.md"])["added"], 2);
    assert_eq!(world.contents(&["brief"]).len(), 3);

    world.write("project/CLAUDE.md", "\u{feff}See @AGENTS.md\r\n");
    let project = world.folder.to_str().unwrap().replace(|letter: char| !letter.is_ascii_alphanumeric(), "-");
    world.write(&format!(".claude/projects/{project}/memory/MEMORY.md"), "- answer briefly");
    let chat = world.chat("a");
    assert_eq!([chat.start("startup"), chat.prompt("May I force-push?")], ["", ""]);

    let new = world.remember(&["Use bun.", "--replaces", &old]);
    world.text(&["rules", "--write", "AGENTS.md", &new]);
    let text = std::fs::read_to_string(file).unwrap();
    assert!(
        text.starts_with("# Notes\r\n")
            && text.contains("- Never force-push.\r\n- Use bun.\r\n")
            && !text.contains("pnpm"),
        "{text}"
    );
}

#[test]
fn stats_say_what_memory_did_this_week() {
    let world = World::new();
    world.chat("a").say("no, we use pnpm here");
    world.chat("b").start("startup");
    world.chat("b").say("use bun, not pnpm");
    let stats = world.text(&["stats"]);
    assert!(
        stats.contains("kept 1 new rule, replaced 1, briefed 1 conversation, told Claude a rule 1 time"),
        "{stats}"
    );
}

#[test]
#[cfg(target_os = "linux")]
fn setup_offers_the_most_repeated_rules_for_a_key_each() {
    let world = World::new();
    for (at, prompt) in [
        "Add a search box. Work on a feature branch, never on main.",
        "Move the footer links. Don't commit to main, use a feature branch.",
        "Rename the tabs. Always work on a feature branch, not main.",
        "From now on, answer in plain English.",
    ]
    .into_iter()
    .enumerate()
    {
        let chat = world.chat(&at.to_string());
        for prompt in [prompt, "commit this and push"] {
            chat.user(prompt);
            chat.assistant("That is done, and the page builds.");
        }
    }
    let screen = world.at_a_terminal("setup", |line| match line {
        line if line.contains("Import") && line.contains("?") => Some("y"),
        line if line.contains("said in 1 conversation") => Some("n"),
        line if line.contains(" conversations in") => Some("y"),
        _ => None,
    });
    assert!(
        screen.contains("without asking") && screen.contains("plain English") && !screen.contains("commit this"),
        "{screen}"
    );
    assert!(matches!(&rules(&world)[..], [rule] if rule.contains("feature branch")), "{screen}");
}
