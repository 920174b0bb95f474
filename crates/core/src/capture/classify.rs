//! Guesses a note's kind and a memory's importance from its wording.

use crate::memory::{Kind, ORDINARY_IMPORTANCE};
use crate::text::cues::{has_any, is_question};

const CONSTRAINT: &str = "must|mustn't|never|always|do not|don't|may not|cannot|can't|should not|shouldn't|not allowed|\
    forbidden|prohibited|required|no longer allowed|必须|不要|不许|不准|不得|不能|不允许|禁止|严禁|一律|务必|千万|绝不|永远|只能|别用|别改|别动";
const PREFERENCE: &str = "prefer|prefers|preferred|rather|i like|i love|i hate|i dislike|i want|i don't like|favourite|\
    favorite|喜欢|偏好|习惯|我希望|倾向|讨厌|尽量";
const DECISION: &str = "decided|decision|chose|chosen|picked|agreed|settled on|go with|going with|went with|switched|\
    instead of|we'll use|we will use|we'll take|决定|选用|选了|选择|采用|改用|改成|换成|定了|就用|敲定";
const PROGRESS: &str = "is done|are done|half done|finished|completed|shipped|in progress|working on|still to do|todo|\
    next step|next up|remaining|blocked on|so far|完成|做完|写完|做了一半|进行中|正在|下一步|还没|还差|待办|进度";

const BARE_QUESTION: f64 = 0.3;
const SMALL_TALK: f64 = 0.2;
const WISH: f64 = 0.7;
const RULE: f64 = 0.9;

pub fn kind_by_cues(text: &str) -> Kind {
    let cues = [
        (Kind::Preference, PREFERENCE),
        (Kind::Constraint, CONSTRAINT),
        (Kind::Decision, DECISION),
        (Kind::Progress, PROGRESS),
    ];
    cues.into_iter().find(|(_, phrases)| has_any(text, phrases)).map_or(Kind::Fact, |(kind, _)| kind)
}

pub fn importance_of_kind(kind: Kind) -> f64 {
    match kind {
        Kind::Constraint => RULE,
        Kind::Preference | Kind::Decision => WISH,
        _ => ORDINARY_IMPORTANCE,
    }
}

/// Only the user's side counts: an assistant says "must" all the time.
pub fn importance_of_exchange(question: &str, is_answered: bool) -> f64 {
    let by_wording = importance_of_kind(kind_by_cues(question));
    match () {
        () if by_wording > ORDINARY_IMPORTANCE || is_answered => by_wording,
        () if super::small_talk::is_small_talk(question) => SMALL_TALK,
        () if is_question(question.trim_end()) => BARE_QUESTION,
        () => by_wording,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn kinds_follow_the_wording_in_both_languages() {
        for (kind, texts) in [
            (Kind::Constraint, ["Never force-push.", "配置文件不许提交到仓库。"]),
            (Kind::Preference, ["I'd rather have early returns.", "我喜欢函数名写全，别用缩写。"]),
            (Kind::Decision, ["We chose Axum for its middleware.", "那就用 MinIO。"]),
            (Kind::Progress, ["Search is shipped.", "登录页写完了，下一步联调。"]),
            (Kind::Fact, ["The mustard build runs nightly.", "要不要升级还在看文档"]),
        ] {
            assert_eq!(texts.map(kind_by_cues), [kind; 2], "{texts:?}");
        }
    }

    #[test]
    fn importance_rises_with_rules_and_falls_only_for_bare_questions() {
        assert!(importance_of_exchange("下载必须支持续传", true) > importance_of_exchange("I want dark mode", true));
        assert!(importance_of_exchange("I want dark mode", true) > 0.5);
        assert_eq!(importance_of_exchange("Which port is it?", true), 0.5);
        assert_eq!(importance_of_exchange("The port is 9090.", false), 0.5);
        assert!(importance_of_exchange("Which port is it?", false) < 0.5);
    }
}
