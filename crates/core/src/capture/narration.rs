//! The sentences with which a model announces its next step. They are not worth a memory.

use super::own_words::in_line;
use crate::text::cues::{has_any, opening, starts_with_any};
use crate::text::measure::width;

/// These can stand before an announcement, or alone.
const OPENERS: &str = "now|next|first|then|finally|also|so|and|ok|okay|good|great|perfect|excellent|alright|all right|i see|\
    好的|好|很好|太好了|完美|现在|現在|接下来|接下來|首先|然后|最后|下面";
const ANNOUNCEMENTS: &str = "let me|let's|lets|looking into|one moment|让我|讓我|我来|我來|我先|我去|我看看|我再";
/// At the end of a turn, these are promises or findings instead.
const MID_TURN_ANNOUNCEMENTS: &str = "i'll|i will|i'm going to|i need to|i should|i want to|time to|running|checking|reading|\
    looking at|searching|updating|adding|verifying|building|我将|我將|我需要|我会|运行|检查|查看";
const REASONS: &str = "because|since|so that|instead of|otherwise|因为|由于|以免|否则";
const MAX_WIDTH: usize = 160;

/// For a text after which the model went on working.
pub fn without(text: &str) -> String {
    if text.contains("```") {
        return text.trim().to_owned();
    }
    let is_said =
        |sentence: &&str| !announces(sentence, &[ANNOUNCEMENTS, MID_TURN_ANNOUNCEMENTS]) && !bare(sentence).is_empty();
    let of_line = |line: &str| {
        let sentences = in_line(line);
        if sentences.iter().all(is_said) {
            line.to_owned()
        } else {
            sentences.into_iter().filter(is_said).collect::<Vec<_>>().join(" ")
        }
    };
    text.lines().map(of_line).collect::<Vec<_>>().join("\n").trim().to_owned()
}

/// For the last text of a turn, which may have been cut short.
pub fn is_all(text: &str) -> bool {
    width(text) <= MAX_WIDTH && matches!(in_line(text.trim())[..], [only] if announces(only, &[ANNOUNCEMENTS]))
}

fn announces(sentence: &str, lists: &[&str]) -> bool {
    width(sentence) <= MAX_WIDTH
        && lists.iter().any(|list| starts_with_any(bare(sentence), list))
        && !has_any(sentence, REASONS)
}

fn bare(mut sentence: &str) -> &str {
    while let Some(opener) = opening(sentence, OPENERS) {
        let Some(rest) = sentence.get(opener.len()..) else { break };
        sentence = rest.trim_start_matches([' ', ',', '.', '!', '，', '。', '！']);
    }
    sentence
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_finding_stays_and_the_announcement_after_it_goes() {
        assert_eq!(without("Perfect! The lock file is stale. Now let me run the tests:"), "The lock file is stale.");
        assert_eq!(without("好的，现在让我运行测试。"), "");
        assert_eq!(without("I'll poll because the API has no webhooks."), "I'll poll because the API has no webhooks.");
        assert!(is_all("Looking into it.") && !is_all("I'll use pnpm from now on."));
    }
}
