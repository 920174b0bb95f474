//! Questions that Claude has to ask because it does not know the answer. One that recurs is worth a note.

use super::own_words;
use super::small_talk::is_small_talk;
use crate::text::cues::{has_any, is_question};
use crate::text::measure::width;
use crate::text::words::content_words;

/// These offer work, and their answer holds for that moment alone.
const OFFERS: &str = "want me to|like me to|shall i|anything else|proceed|go ahead|next|help|look good|look right|\
    make sense|要我|需要我|继续|还有什么|还有其他|下一步|接下来|帮你|可以吗|对吗";
const MAX_WIDTH: usize = 160;

/// The question with which an answer of Claude's ends.
pub fn closing(answer: &str) -> Option<&str> {
    let last = own_words::in_line(answer.trim().lines().next_back()?).pop()?;
    let is_factual = is_question(last) && !has_any(last, OFFERS) && content_words(last) > 0;
    Some(last).filter(|last| is_factual && width(last) <= MAX_WIDTH)
}

/// The note that a question and the user's sentences in reply make.
pub fn with_reply(question: &str, sentences: &[String]) -> Option<String> {
    let reply = sentences.first()?;
    let is_answer = !is_question(reply) && !is_small_talk(reply) && width(reply) <= MAX_WIDTH;
    is_answer.then(|| format!("{question} → {reply}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_question_of_fact_counts_and_an_offer_does_not() {
        assert_eq!(closing("I see two lock files. Is it npm or pnpm here?\n"), Some("Is it npm or pnpm here?"));
        assert_eq!(closing("改好了。需要我提交吗？"), None);
        assert_eq!(with_reply("用哪个端口？", &["9090".into()]).unwrap(), "用哪个端口？ → 9090");
        assert_eq!(with_reply("Is it pnpm?", &["yes".into()]), None);
    }
}
