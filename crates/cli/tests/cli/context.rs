//! What is injected, given what the model has already seen.

use claude_mem_core::text::measure::{tokens, width};
use serde_json::json;

use crate::world::World;

const STATEMENT: &str = "The billing export goes to the bucket ledger-archive, in Parquet.";
const QUESTION: &str = "Where does the billing export end up?";

#[test]
fn what_is_in_context_is_recalled_only_after_compaction() {
    let world = World::new();
    let chat = world.chat("a");
    chat.start("startup");
    chat.turn(STATEMENT, "Understood.");
    chat.settle();
    assert_eq!(chat.prompt(QUESTION), "");
    chat.compact();
    assert!(chat.turn(QUESTION, "Let me check.").contains("ledger-archive"));
    assert_eq!(chat.prompt(QUESTION), "", "it was injected already");
    chat.compact();
    assert!(chat.prompt(QUESTION).contains("ledger-archive"));
}

#[test]
fn the_brief_reaches_new_sessions_subagents_and_compactions_but_is_not_repeated() {
    let world = World::new();
    world.remember(&["Nothing under src/legacy/ is edited.", "--kind", "constraint"]);
    world.remember(&["We chose Axum for its middleware."]);
    let chat = world.chat("a");
    let brief = chat.start("startup");
    assert!(brief.contains("## Constraints\n- Nothing under src/legacy/ is edited.") && !brief.contains("Axum"));
    assert!(!chat.prompt("May I edit src/legacy/ here?").contains("legacy"));
    assert_eq!(chat.injected("SubagentStart", json!({"agent_id": "x"})), brief);
    assert_eq!(chat.start("resume"), "");
    assert_eq!(chat.compact(), brief);
}

#[test]
fn a_fork_knows_what_it_copied() {
    let world = World::new();
    let (parent, fork) = (world.chat("a"), world.chat("b"));
    parent.turn(STATEMENT, "Understood.");
    parent.settle();
    std::fs::copy(parent.transcript(), fork.transcript()).unwrap();
    fork.start("fork");
    assert_eq!(fork.prompt(QUESTION), "");
    assert!(world.chat("c").prompt(QUESTION).contains("ledger-archive"));
}

#[test]
fn the_brief_says_where_the_last_conversation_stopped() {
    let world = World::without_model();
    world.chat("a").turn("Start on the refund flow.", "The form is done; the ledger entry is next.");
    let brief = world.chat("b").start("startup");
    assert!(
        brief.contains("## Where the last conversation stopped") && brief.contains("the ledger entry is next"),
        "{brief}"
    );
}

#[test]
fn a_fact_in_the_middle_of_a_long_answer_comes_back_as_an_excerpt() {
    let english = |step| {
        format!("Step {step} of the review looked at module {step}, tidied its names and found nothing to report. ")
    };
    let chinese = |step| format!("第{step}步检查了第{step}个模块的命名和注释，整理之后没有发现需要报告的问题。");
    let cases = [
        (
            &english as &dyn Fn(usize) -> String,
            "The warehouse scanner drops its connection after 47 seconds of silence. ",
            ["When does the scanner in the warehouse disconnect?", "仓库的扫码枪多久没动静会断开连接？"],
        ),
        (
            &chinese,
            "仓库扫码枪静默 47 秒之后会自动断开连接。",
            ["仓库的扫码枪多久会断线？", "When does the warehouse barcode scanner drop its connection?"],
        ),
    ];
    for (filler, fact, questions) in cases {
        let steps = 5000 / filler(10).chars().count();
        let answer: String =
            (0..=steps).map(|step| if step == steps / 2 { fact.to_owned() } else { filler(step) }).collect();
        let (recorded, imported) = (World::new(), World::new());
        recorded.chat("a").turn("Review the whole system.", &answer);
        recorded.chat("a").settle();
        imported.import([json!({"content": answer, "kind": "exchange"})]);
        for (world, question) in
            [&recorded, &imported].into_iter().flat_map(|world| questions.map(|question| (world, question)))
        {
            let block = world.text(&["recall", question]);
            let line =
                block.lines().find(|line| line.contains(fact.trim())).unwrap_or_else(|| panic!("{question}: {block}"));
            assert!(tokens(&block) <= 500 && width(line) <= 480, "{block}");
            let found = world.mcp(&[], "tools/call", json!({"name": "search", "arguments": {"query": question}}));
            assert!(found.to_string().contains(fact.trim()), "{question}: {found}");
        }
    }
}

#[test]
fn follow_ups_lean_on_the_question_before_them() {
    for follow_up in ["go on", "继续"] {
        let world = World::new();
        let (asked, unhooked) = (world.chat("a"), world.chat("b"));
        assert_eq!(asked.prompt(QUESTION), "");
        world.remember(&[STATEMENT]);
        assert!(asked.prompt(follow_up).contains("ledger-archive"));

        unhooked.user(QUESTION);
        unhooked.assistant("I would have to look.");
        assert!(unhooked.prompt(follow_up).contains("ledger-archive"));
        assert!(!world.chat("c").prompt(follow_up).contains("ledger-archive"));
    }
}

#[test]
fn a_machine_made_prompt_recalls_nothing() {
    let world = World::new();
    world.remember(&[STATEMENT]);
    assert_eq!(world.chat("a").prompt(&format!("<task-notification>{QUESTION}</task-notification>")), "");
}
