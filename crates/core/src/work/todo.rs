//! Reads what is left to do from an answer, where the model kept no list with a tool.

use std::cell::LazyCell;

use crate::conversation::Todo;
use crate::text::cues::{has_any, starts_with_any};
use crate::text::measure::width;
use crate::text::split::list_item;
use crate::text::words::single_terms;

/// A list under one of these is work that was asked for, and is not done.
const OWED: &str = "remaining|remains|still to do|left to do|to do|todo|to-do|still open|what's left|what is left|left|\
    not done yet|not yet done|outstanding|pending|still needed|unfinished|for tomorrow|还剩|剩余|剩下|待办|待完成|未完成|还差|还没做|还需要|尚未|待辦|剩餘";
/// A list under one of these may be no more than advice.
const SUGGESTED: &str = "next steps|next step|next up|up next|下一步|接下来|后续|後續";
/// A heading that starts so may go on to name its subject.
const PLAIN: &str =
    "remaining|still to do|left to do|what's left|what is left|next steps|to-do list|todo list|还剩|剩余|待办|下一步";
const FILLERS: &str = "here work task item list step thing current updated today session time 工作 任务 事项 清单 列表 如下 以下 目前 内容";
const MAX_HEADING_WIDTH: usize = 48;
const MAX_ITEMS: usize = 40;

pub struct List {
    pub items: Vec<Todo>,
    pub is_owed: bool,
}

pub fn in_answer(answer: &str) -> Option<List> {
    let mut is_in_code = false;
    let is_prose = |line: &&str| {
        is_in_code ^= line.trim_start().starts_with("```");
        !is_in_code && !line.trim().is_empty() && !line.contains("```")
    };
    let lines: Vec<&str> = answer.lines().filter(is_prose).collect();
    let boxes: Vec<Todo> = lines.iter().filter_map(|line| checkbox(list_item(line)?)).take(MAX_ITEMS).collect();
    if !boxes.is_empty() {
        return Some(List { items: boxes, is_owed: true });
    }
    let under = |phrases| (0..lines.len()).rev().find_map(|at| items_under(lines[at], &lines[at + 1..], phrases));
    let owed = under(OWED).map(|items| List { items, is_owed: true });
    owed.or_else(|| under(SUGGESTED).map(|items| List { items, is_owed: false }))
}

/// "Left untracked" and "Todo saved" head no work.
fn is_heading(text: &str, phrases: &str) -> bool {
    let known = LazyCell::new(|| single_terms(&format!("{phrases} {FILLERS}")));
    has_any(text, phrases)
        && !has_any(text, "no|nothing|how|you|没有")
        && (starts_with_any(text, PLAIN) || single_terms(text).iter().all(|term| known.contains(term)))
}

fn items_under(line: &str, following: &[&str], phrases: &str) -> Option<Vec<Todo>> {
    let (before, inline) = line.split_once([':', '：']).unwrap_or((line, ""));
    let heading =
        before.rsplit(['.', '。', '!', '！', '，']).next()?.trim_matches(|letter: char| !letter.is_alphanumeric());
    let inline = inline.trim_matches(|letter: char| letter.is_whitespace() || letter == '*');
    if list_item(line).is_some() || width(heading) > MAX_HEADING_WIDTH || !is_heading(heading, phrases) {
        return None;
    }
    let open = |text: &str| Todo { id: None, text: text.replace("**", ""), is_done: text.contains('✅') };
    let items: Vec<Todo> = if inline.is_empty() {
        let indent = |line: &str| line.len() - line.trim_start().len();
        let top = indent(following.first()?);
        let listed = following.iter().take_while(|line| list_item(line).is_some() || indent(line) > top);
        listed.filter(|line| indent(line) <= top).filter_map(|line| list_item(line)).take(MAX_ITEMS).map(open).collect()
    } else {
        let is_list = starts_with_any(heading, phrases) && !starts_with_any(inline, "none|nothing|0|无|没有");
        inline.split([';', '；', '、']).map(str::trim).filter(|_| is_list).map(open).collect()
    };
    (!items.is_empty()).then_some(items)
}

fn checkbox(item: &str) -> Option<Todo> {
    let marks = [("[ ]", false), ("☐", false), ("[x]", true), ("[X]", true), ("☑", true)];
    let (text, is_done) = marks.into_iter().find_map(|(mark, is_done)| Some((item.strip_prefix(mark)?, is_done)))?;
    Some(Todo { id: None, text: text.trim().replace("**", ""), is_done })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn left(answer: &str) -> Vec<String> {
        in_answer(answer)
            .into_iter()
            .flat_map(|list| list.items)
            .filter(|item| !item.is_done)
            .map(|item| item.text)
            .collect()
    }

    #[test]
    fn a_list_is_known_by_its_boxes_or_its_heading() {
        assert_eq!(left("- [x] model\n- [ ] route\n- [ ] docs"), ["route", "docs"]);
        assert_eq!(
            left("Changed:\n- model\n\n**Still to do:**\n1. route\n   - with auth\n2. docs\n\nBye"),
            ["route", "docs"]
        );
        assert_eq!(left("模型写好了。还剩：接口、文档"), ["接口", "文档"]);
    }

    #[test]
    fn other_lists_are_not_work() {
        for answer in [
            "Changed:\n- model",
            "Remaining: none.",
            "Left untracked:\n- a.log",
            "What you need to do:\n- restart",
            "```\n- [ ] a template\n```",
        ] {
            assert!(left(answer).is_empty(), "{answer}");
        }
    }
}
