//! Turns on one problem belong together, and the last of them says how it ended.

use jiff::Timestamp;

use super::choice;
use super::turns::StoredTurn;
use crate::capture::exchange;
use crate::capture::small_talk::is_follow_up;
use crate::memory::{Kind, Memory, Provenance};
use crate::text::cues::{has_any, starts_with_any};
use crate::text::measure::start_within;

/// The user says that the attempt before did not do it.
const SETBACKS: &str = "still|same error|same problem|same issue|same thing|didn't work|did not work|doesn't work|didn't help|\
    didn't fix|did not fix|no luck|no change|nothing changed|not fixed|now it fails|now i get|\
    还是|還是|仍然|依然|依旧|没用|没有用|不行|同样的|一样的|没解决|没有解决|没有变化|没效果";
/// The user takes it back.
const REVERSALS: &str = "revert|undo|roll back|rollback|scratch that|never mind|nevermind|go back to|switch back|change it back|\
    on second thought|changed my mind|actually|撤销|撤回|回滚|还原|還原|改回|换回|算了";
const REFUSALS: &str = "no|nope|不对|不是|不對";
/// Later in a prompt, such a word is about something else.
const OPENING_WIDTH: usize = 60;
/// A longer run is a whole afternoon, and has drifted.
const MAX_TURNS: usize = 6;

fn goes_on(before: &StoredTurn, turn: &StoredTurn) -> bool {
    let opening = start_within(&turn.question, OPENING_WIDTH);
    before.answer.is_empty()
        || has_any(opening, SETBACKS)
        || has_any(opening, REVERSALS)
        || starts_with_any(opening, REFUSALS)
        || is_follow_up(&turn.question) && before.answer.trim_end().ends_with(['?', '？'])
        || choice::made(&turn.question, &before.answer).is_some()
}

/// The exchanges that say how the thread from the first of `turns` ended. `memories` are those that the turns were made of.
pub fn ending<'a>(turns: &[StoredTurn<'a>], memories: &[&'a Memory]) -> Vec<&'a Memory> {
    let (end, is_exchange) = (end(turns), |memory: &&Memory| memory.kind == Kind::Exchange);
    // A bare "ok" with a short answer leaves no turn, only the choice.
    let next_start = turns.get(end + 1).map_or(Timestamp::MAX, StoredTurn::at);
    let is_choice = |memory: &&Memory| {
        Provenance::of(memory) == Provenance::DECIDED
            && (turns[end].at()..next_start).contains(&memory.created_at)
            && (end > 0 || memory.created_at > turns[0].at())
            && exchange::last_answer(&memory.content).is_some_and(|answer| answer.starts_with(choice::CHOSEN))
    };
    match memories.iter().copied().rfind(is_choice) {
        Some(choice) => vec![choice],

        None => turns[end].memories.iter().copied().filter(is_exchange).collect(),
    }
}

/// The index of the last answered turn of the thread that goes on from the first of `turns`.
fn end(turns: &[StoredTurn]) -> usize {
    let steps = turns.windows(2).take(MAX_TURNS).take_while(|pair| goes_on(&pair[0], &pair[1])).count();
    (0..=steps).rev().find(|at| turns.get(*at).is_some_and(|turn| !turn.answer.is_empty())).unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::work::turns::{self, sample};

    #[test]
    fn a_thread_runs_through_setbacks_and_ends_at_a_new_subject() {
        let memories = sample(&[
            ("The upload hangs.", "I raised the timeout.", ""),
            ("It still hangs", "I added a retry.", ""),
            ("还是不行", "The proxy buffered it, which is now off.", ""),
            ("Make the logo teal.", "Done.", ""),
        ]);
        assert_eq!(end(&turns::of(&memories)), 2);
        assert_eq!(end(&turns::of(&memories[2..])), 0);
    }
}
