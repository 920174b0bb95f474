//! Finds what an exchange says on why a file is as it is. Most that name a file only report work on it.

use crate::capture::exchange::{self, Side};
use crate::capture::own_words::in_line;
use crate::memory::Memory;
use crate::notes::named_files;
use crate::recall::passage::Passage;
use crate::text::cues::{has_any, starts_with_any};
use crate::text::measure::{clip, width};

/// These warn the next reader off a change.
const WARNINGS: &str = "on purpose|is deliberate|are deliberate|deliberately|intentional|intentionally|by design|workaround|do not remove|\
    don't remove|must stay|must remain|has to stay|must not be|is there because|is needed because|is required because|\
    故意|有意|刻意|特意|不要删|不能删|不要改|不能改|必须保留";
const REASONS: &str =
    "because|otherwise|so that|to avoid|to prevent|without it|the reason|因为|因為|由于|否则|以免|为了|原因是";
/// These say why something broke, which the fix has made history.
const FAULTS: &str = "was|were|failed|failing|error|bug|之前|报错|错误|问题";
/// These speak of the conversation's own doings.
const OF_THE_MOMENT: &str =
    "i'm|i'll|i am|i will|i prefer|unstaged|untracked|staged|commit|committed|left out|left alone|worktree|這次|这次";
/// A document explains itself.
const DOCUMENTS: [&str; 4] = [".md", ".mdx", ".txt", ".rst"];
const WHY: &str = "why|what is the point|what's the point|how come|为什么|為什麼|为啥|为何";
const NOT_WHY: &str = "did you|didn't you|are you|fail|fails|failing|failed|error|not work|broken|报错|失败";
/// A turn that edits more says little about any one of them.
const MAX_EDITED: usize = 2;
const QUESTION_WIDTH: usize = 120;
const EXPLANATION_WIDTH: usize = 320;
const MIN_WIDTH: usize = 30;

/// With a weight, of which more is better. `path` has forward slashes.
pub fn of_file(memory: &Memory, path: &str) -> Option<(u8, Passage)> {
    if DOCUMENTS.iter().any(|ending| path.ends_with(ending)) {
        return None;
    }
    let (content, mut best) = (&memory.content, None::<(u8, Passage)>);
    let is_edited = memory
        .paths
        .iter()
        .any(|edited| path.strip_suffix(edited).is_some_and(|rest| rest.is_empty() || rest.ends_with('/')));
    let is_only_subject = is_edited && memory.paths.len() <= MAX_EDITED;
    let mut question = "";
    for (side, range) in exchange::sides(content) {
        let text = content[range].trim();
        question = if side == Side::User { text } else { question };
        let asks_why = side == Side::Claude
            && width(question) <= 2 * QUESTION_WIDTH
            && has_any(question, WHY)
            && !has_any(question, NOT_WHY);
        let is_asked_about = width(question) <= 2 * QUESTION_WIDTH && named_files::names(question, path);
        let sentences: Vec<&str> = text.split("```").step_by(2).flat_map(str::lines).flat_map(in_line).collect();
        for (at, sentence) in sentences.iter().enumerate() {
            let names = |sentence: &str| named_files::names(sentence, path);
            let names_other = || !names(sentence) && named_files::paths(sentence).into_iter().any(named_files::is_file);
            let is_named = names(sentence) || at > 0 && names(sentences[at - 1]);
            let is_implied = (is_asked_about || is_only_subject && side == Side::Claude) && !names_other();
            if has_any(sentence, OF_THE_MOMENT) || starts_with_any(sentence, "if|如果") {
                continue;
            }
            let gives_reason =
                has_any(sentence, REASONS) && !has_any(sentence, FAULTS) && width(sentence) <= EXPLANATION_WIDTH;
            // What looks odd in a file is mostly a number.
            let has_value =
                || sentence.split(' ').skip(1).any(|word| word.starts_with(|letter: char| letter.is_ascii_digit()));
            let weight = match () {
                () if (is_named || is_implied) && has_any(sentence, WARNINGS) && !has_any(sentence, WHY) => 3,
                () if asks_why && (is_asked_about && at == 0 || is_named && has_any(sentence, REASONS)) => 2,
                () if gives_reason && (names(sentence) || (is_named || is_implied) && has_value()) => 1,
                () => continue,
            };
            let start = if is_named && !names(sentence) || weight == 3 && at == 1 { at - 1 } else { at };
            let said = clip(&sentences[start..sentences.len().min(at + 2)].join(" "), EXPLANATION_WIDTH);
            if width(&said) >= MIN_WIDTH && best.as_ref().is_none_or(|(known, _)| weight > *known) {
                let asked = (side == Side::Claude).then(|| (Some(Side::User), clip(question, QUESTION_WIDTH)));
                best = Some((
                    weight,
                    Passage { pieces: asked.into_iter().chain([(Some(side), said)]).collect(), is_whole: false },
                ));
            }
        }
    }
    best
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::memory::{Kind, sample};

    fn explains(question: &str, answer: &str) -> bool {
        of_file(&sample(Kind::Exchange, &exchange::write(question, answer)), "/repo/src/poll.ts").is_some()
    }

    #[test]
    fn a_reason_counts_and_a_report_does_not() {
        assert!(explains("Why does src/poll.ts sleep?", "The vendor drops calls that are under a second apart."));
        assert!(explains("看看轮询", "poll.ts 里的延迟是故意的，供应商会限流。"));
        assert!(!explains("Rename it", "I renamed the function in src/poll.ts and ran the tests."));
        assert!(!explains("Fix the build", "src/poll.ts failed because an import was missing."));
        assert!(!explains("Why does lib/poll.ts sleep?", "The vendor drops calls that are under a second apart."));
    }
}
