//! What a progress note is about, and whether anything is left to do.

use std::collections::HashSet;

use crate::text::cues::has_any;
use crate::text::measure::is_cjk;
use crate::text::words::single_terms;

const FINISHED: &str = "done|finished|complete|completed|shipped|merged|released|deployed|landed|wrapped up|\
    完成|完了|好了|上线|合并|搞定|发布|结束";
const UNFINISHED: &str = "not|isn't|aren't|half|halfway|almost|nearly|mostly|partly|still|next|left|remaining|remains|\
    todo|to do|but|except|pending|blocked|waiting|in progress|working on|started|\
    没|未|一半|差不多|基本|还|下一步|接下来|剩|待|但|正在|进行中|卡在|开始";
const OTHER_STATE_WORDS: &str = "already fully finally about percent work written implemented ready underway \
    已经 写做改 全部 目前 现在 大概 左右 进度";

pub fn is_finished(text: &str) -> bool {
    has_any(text, FINISHED) && !has_any(text, UNFINISHED) && !text.contains('%')
}

/// For notes without a topic: their first clauses name the same work, give or take a word.
pub fn has_same_subject(one: &str, other: &str) -> bool {
    let (one, other) = (subject(one), subject(other));
    let halves = |terms: &mut dyn Iterator<Item = &String>| {
        terms.map(|term| 2 - usize::from(term.starts_with(is_cjk))).sum::<usize>()
    };
    (one.is_subset(&other) || other.is_subset(&one))
        && halves(&mut one.intersection(&other)) >= 2
        && halves(&mut one.symmetric_difference(&other)) <= 2
}

fn subject(text: &str) -> HashSet<String> {
    let of_state = single_terms(&[FINISHED, UNFINISHED, OTHER_STATE_WORDS].join(" "));
    let words: Vec<&str> =
        text.split([',', '，', ';', '；', '。', ':', '：']).next().unwrap_or(text).split(' ').collect();
    let clause = words.into_iter().filter(|word| !word.ends_with('%')).collect::<Vec<_>>().join(" ");
    single_terms(&clause).into_iter().filter(|term| !of_state.contains(term)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_subject_is_the_work_and_not_its_state() {
        assert!(has_same_subject("Orders is 50% done, refunds are next.", "Finished the orders module."));
        assert!(has_same_subject("订单模块做了一半", "订单模块已经写完了，下一步联调"));
        assert!(!has_same_subject("The orders module is done.", "The users module is done."));
        assert!(
            !has_same_subject("Step 1 is done.", "Step 2 is done.")
                && !has_same_subject("登录页写完了", "注册页写完了")
        );
        assert!(is_finished("搜索已上线") && !is_finished("Search is shipped, filters are still to do."));
    }
}
