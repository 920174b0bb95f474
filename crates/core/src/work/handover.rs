//! Finds the work that a branch's turns have left open.

use std::sync::LazyLock;

use super::todo;
use super::turns::{StoredTurn, distinct};
use crate::capture::small_talk::is_small_talk;
use crate::conversation::Todo;
use crate::memory::{Kind, Memory};
use crate::notes::progress::is_finished;
use crate::text::cues::{has_any, is_question};
use crate::text::measure::{clip, is_chinese, is_cjk, width};
use crate::text::words::{content_words, single_terms};

const RESUMING: &str = "continue|resume|carry on|keep going|go on|pick up|left off|leave off|where were we|where was i|\
    what's left|what is left|what's next|继续|繼續|接着|接著|做到哪|到哪了|还剩什么";
/// With only these beside it, a request to go on names no subject.
const RESUMING_FILLERS: &str = "continue resume carry keep going go pick up left leave off yesterday yesterday's last time night \
    week friday session work working task tasks stopped stop earlier previous ok okay hi hello morning next back remaining rest \
    继续 繼續 接着 接著 昨天 上次 之前 刚才 前天 工作 任务 做 干 活 完 没 未 成 剩 下 到 好 事 儿 进度 地方";
const ALL_DONE: &str = "all done|everything is done|all tasks|all items|all complete|nothing left|nothing is left|merged|\
    全部完成|都完成|都做完|全部做完|已合并";
const UNFINISHED: &str = "not yet|haven't|have not|still need|still needs|still fails|still failing|halfway|half done|so far|next i|\
    还没|尚未|一半|还需|還沒";
const DELIVERED: &str = "pushed|committed|已提交|已推送";
const ABANDONED: &str = "drop that work|abandon|scrap that|scrap it|不做了|放弃";
/// Work that nobody has touched for so many turns was given up.
const MAX_IDLE_TURNS: usize = 30;
const MAX_OPEN: usize = 2;
const GOAL_WIDTH: usize = 200;
const ITEM_WIDTH: usize = 160;
const DONE_WIDTH: usize = 240;
const MAX_FILES: usize = 8;

pub struct OpenWork<'a> {
    /// The one that says most about its state.
    pub memory: &'a Memory,
    goal: String,
    todos: Vec<Todo>,
    files: Vec<String>,
    check: Option<(String, bool)>,
    error: Option<String>,
    /// Mere advice lasts only until the next task.
    is_owed: bool,
    last_turn: usize,
}

/// Whether the prompt asks to go on with earlier work, and does not say which.
pub fn asks_to_resume(prompt: &str) -> bool {
    static FILLERS: LazyLock<Vec<String>> = LazyLock::new(|| single_terms(RESUMING_FILLERS));
    width(prompt) <= 100 && has_any(prompt, RESUMING) && single_terms(prompt).iter().all(|term| FILLERS.contains(term))
}

/// `turns` are in the order of time. The latest work comes first.
pub fn open_in<'a>(turns: &[StoredTurn<'a>]) -> Vec<OpenWork<'a>> {
    let mut open: Vec<OpenWork> = Vec::new();
    // Reading a turn is slow, and one from further back can only matter by the latest list that a tool kept.
    let listed = turns.iter().rposition(|turn| turn.work.todos.is_some()).unwrap_or(usize::MAX);
    for (at, turn) in turns.iter().enumerate().skip(turns.len().saturating_sub(2 * MAX_IDLE_TURNS).min(listed)) {
        let goes_on = asks_to_resume(&turn.question)
            || is_small_talk(&turn.question)
            || turn.question.is_empty()
            || turn.is_goodbye();
        let by_tool = turn.work.todos.clone().map(|items| todo::List { items, is_owed: true });
        let list = by_tool.or_else(|| todo::in_answer(&turn.answer));
        let related = open.iter().rposition(|work| work.is_carried_on_by(turn, list.as_ref()));
        let related = related.or(open.len().checked_sub(1).filter(|_| goes_on));
        let mut work = related.map_or_else(|| OpenWork::new(turns, at), |index| open.remove(index));
        work.take_in(turn, list, goes_on);
        work.last_turn = at;
        if let Some(check) = turn.work.check.as_ref().filter(|(_, has_passed)| *has_passed) {
            open.iter_mut().filter(|other| other.has_failed()).for_each(|other| other.check = Some(check.clone()));
        }
        open.retain(|other| other.is_open() && other.is_owed && at - other.last_turn <= MAX_IDLE_TURNS);
        open.extend(Some(work).filter(OpenWork::is_open));
    }
    open.into_iter().rev().take(MAX_OPEN).collect()
}

/// The last exchange but for goodbyes, unless it saw a piece of work through.
pub fn loose_end<'a>(turns: &[StoredTurn<'a>]) -> Option<&'a Memory> {
    let last = turns.iter().rfind(|turn| !turn.is_goodbye())?;
    let has_finished = last.has_changes()
        || last.work.todos.is_some()
        || last.work.check.is_some()
        || has_any(&last.answer, ALL_DONE)
        || has_any(&last.answer, DELIVERED);
    let is_over =
        has_finished && !last.answer.is_empty() && !has_any(&last.answer, UNFINISHED) && !is_question(&last.answer);
    last.memories.iter().copied().rfind(|memory| memory.kind == Kind::Exchange).filter(|_| !is_over)
}

impl<'a> OpenWork<'a> {
    /// Its goal is the last real request, since a list often comes in answer to "go on" or "what is left?".
    fn new(turns: &[StoredTurn<'a>], at: usize) -> Self {
        let is_request = |turn: &&StoredTurn| {
            let is_status_question = is_question(&turn.question) && !turn.has_changes() && turn.work.todos.is_none();
            content_words(&turn.question) >= 2
                && !(asks_to_resume(&turn.question) || turn.is_goodbye() || is_status_question)
        };
        let own =
            turns[..=at].iter().rev().take_while(|turn| turn.first().conversation == turns[at].first().conversation);
        let request = own.clone().find(is_request).unwrap_or(&turns[at]);
        Self {
            memory: turns[at].memories[0],
            goal: clip(&request.question, GOAL_WIDTH),
            todos: Vec::new(),
            files: request.paths().into_iter().cloned().collect(),
            check: request.work.check.clone().filter(|(_, has_passed)| *has_passed),
            error: None,
            is_owed: false,
            last_turn: at,
        }
    }

    fn is_carried_on_by(&self, turn: &StoredTurn, list: Option<&todo::List>) -> bool {
        let is_own_conversation = self.memory.conversation == turn.first().conversation;
        let shares_item = |list: &todo::List| {
            list.items.is_empty() && is_own_conversation
                || list.items.iter().any(|item| self.todos.iter().any(|own| covers(&item.text, &own.text)))
        };
        let said = format!("{}\n{}", turn.question, turn.answer);
        list.is_some_and(shares_item)
            || self.left().any(|item| covers(&turn.question, &item.text))
            || covers(&turn.question, &self.goal)
            || list.is_none()
                && self.is_owed
                && turn.paths().iter().any(|path| self.files.contains(path))
                && is_own_conversation
            || (has_any(&said, ALL_DONE) || has_any(&turn.question, ABANDONED)) && shares_word(&said, &self.goal)
    }

    fn take_in(&mut self, turn: &StoredTurn<'a>, list: Option<todo::List>, goes_on: bool) {
        let record = turn.memories.iter().find(|memory| memory.kind == Kind::Work);
        match list.filter(|list| list.is_owed || !self.is_owed) {
            Some(todo::List { mut items, is_owed }) => {
                let is_kept = |old: &&Todo| old.is_done && !items.iter().any(|item| item.text == old.text);
                items = self.todos.iter().filter(is_kept).cloned().chain(items.clone()).collect();
                (self.todos, self.is_owed) = (items, is_owed);
                self.memory = record.or(turn.memories.last()).unwrap_or(&self.memory);
            }
            None if turn.is_goodbye() => {}
            None => {
                let says_done = is_finished(&turn.answer) || has_any(&turn.question, ALL_DONE);
                let said = format!("{}\n{}", turn.question, turn.answer);
                let is_over = says_done && (goes_on && turn.has_changes() || has_any(&said, ALL_DONE))
                    || has_any(&turn.question, ABANDONED);
                for item in &mut self.todos {
                    item.is_done |=
                        is_over || !self.is_owed || (says_done || turn.has_changes()) && covers(&said, &item.text);
                }
            }
        }
        self.files = distinct(turn.paths().into_iter().chain(&self.files)).into_iter().cloned().collect();
        self.check = turn.work.check.clone().or(self.check.take());
        if let Some(record) = record.filter(|_| turn.work.check.is_some() && self.has_failed()) {
            self.error = turn.work.failures.last().and_then(|failure| failure.errors.first().cloned());
            (self.memory, self.is_owed) = (record, true);
        }
    }

    fn left(&self) -> impl Iterator<Item = &Todo> {
        self.todos.iter().filter(|todo| !todo.is_done)
    }

    fn has_failed(&self) -> bool {
        self.check.as_ref().is_some_and(|(_, has_passed)| !has_passed)
    }

    fn is_open(&self) -> bool {
        self.left().next().is_some() || self.has_failed()
    }

    pub fn is_owed(&self) -> bool {
        self.is_owed
    }

    /// Without details, it has only the goal, what is left, and the check.
    pub fn text(&self, with_details: bool) -> String {
        let say = |english: &'static str, chinese: &'static str| if is_chinese(&self.goal) { chinese } else { english };
        let left: Vec<String> =
            (1..).zip(self.left()).map(|(at, item)| format!("{at}) {}", clip(&item.text, ITEM_WIDTH))).collect();
        let done: Vec<&str> = self.todos.iter().filter(|todo| todo.is_done).map(|todo| todo.text.as_str()).collect();
        let files = self.files.iter().take(MAX_FILES).map(|path| clip(path, ITEM_WIDTH)).collect::<Vec<_>>().join(", ");
        let check = self.check.as_ref().map(|(command, has_passed)| match (has_passed, &self.error) {
            (true, _) => format!("`{command}` {}", say("passed", "通过")),
            (false, error) => format!(
                "`{command}` {} {}",
                say("failed", "失败"),
                clip(error.as_deref().unwrap_or_default(), ITEM_WIDTH)
            ),
        });
        let parts = [
            (say("Goal: ", "目标："), self.goal.clone()),
            (say("Done: ", "已完成："), if with_details { clip(&done.join("; "), DONE_WIDTH) } else { String::new() }),
            (
                if self.is_owed {
                    say("Left: ", "还剩：")
                } else {
                    say("Suggested next: ", "建议的下一步：")
                },
                left.join(" "),
            ),
            (say("Files: ", "文件："), if with_details { files } else { String::new() }),
            (say("Last check: ", "最后一次检查："), check.unwrap_or_default()),
        ];
        let given = parts.into_iter().filter(|(_, text)| !text.is_empty());
        given.map(|(label, text)| format!("{label}{}", text.trim())).collect::<Vec<_>>().join(" | ")
    }

    /// For another branch's work.
    pub fn in_short(&self, branch: &str) -> String {
        let (goal, count) = (clip(&self.goal, GOAL_WIDTH / 2), self.left().count());
        match (is_chinese(&goal), count) {
            (true, 0) => format!("{branch}：{goal}（检查未通过）"),
            (true, _) => format!("{branch}：{goal}（还剩 {count} 项）"),
            (false, 0) => format!("{branch}: {goal} (its last check failed)"),
            (false, _) => format!("{branch}: {goal} ({count} left)"),
        }
    }
}

/// Whether `text` has most of the words of `item`.
fn covers(text: &str, item: &str) -> bool {
    let (words, wanted) = (single_terms(text), single_terms(item));
    !wanted.is_empty() && 4 * wanted.iter().filter(|word| words.contains(word)).count() >= 3 * wanted.len()
}

fn shares_word(text: &str, goal: &str) -> bool {
    let words = crate::text::words::terms(text);
    let is_telling = |term: &String| term.chars().count() >= if term.starts_with(is_cjk) { 2 } else { 5 };
    crate::text::words::terms(goal).iter().any(|term| is_telling(term) && words.contains(term))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::work::turns::{self, sample};

    const START: (&str, &str, &str) = (
        "Add refunds to the shop",
        "The model is in.",
        "Last check passed: npm test\n[x] Refund model\n[ ] Refund route\n[ ] Webhook docs",
    );

    fn handed_over(said: &[(&str, &str, &str)]) -> Vec<String> {
        open_in(&turns::of(&sample(said))).iter().map(|work| work.text(true)).collect()
    }

    #[test]
    fn errands_and_goodbyes_do_not_displace_the_work() {
        let errand = ("Fix the typo in the footer", "Fixed. All done.", "[x] Find the typo");
        let expected = "Goal: Add refunds to the shop | Done: Refund model | Left: 1) Refund route 2) Webhook docs | Last check: `npm test` passed";
        assert_eq!(handed_over(&[START, errand, ("that's it for today", "All done for today, bye!", "")]), [expected]);
    }

    #[test]
    fn finished_work_is_not_handed_over() {
        for end in [
            ("continue", "Both are in.", "[x] Refund route\n[x] Webhook docs"),
            ("continue where we left off", "Finished.", "Commit: 1234567 Refunds"),
            ("The refunds are merged, thanks", "Good to hear.", ""),
        ] {
            assert!(handed_over(&[START, end]).is_empty(), "{end:?}");
        }
    }

    #[test]
    fn a_failing_check_is_open_work_until_one_passes() {
        let broken = (
            "Upgrade the router",
            "Two tests fail.",
            "Failed: npm test\nError: no route for /cart\nLast check failed: npm test",
        );
        assert!(handed_over(&[broken])[0].ends_with("`npm test` failed no route for /cart"));
        assert!(
            handed_over(&[broken, ("Try the new matcher", "That was it.", "Last check passed: npm test")]).is_empty()
        );
    }

    #[test]
    fn a_request_to_go_on_names_no_subject() {
        for prompt in ["continue where we left off", "Continue", "继续昨天的", "接着上次的做", "where were we?"]
        {
            assert!(asks_to_resume(prompt), "{prompt}");
        }
        assert!(!asks_to_resume("continue with the uploader") && !asks_to_resume("继续写下载器"));
    }
}
