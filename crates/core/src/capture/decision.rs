//! Writes what the user decided in a dialog as exchanges, with the model's words on the model's side.

use super::exchange::{self, Side};
use crate::conversation::Decision;
use crate::text::measure::{clip, start_within};
use crate::text::split::{Code, split};

const PROPOSAL_WIDTH: usize = 300;
const TYPED_WIDTH: usize = 2000;
const REQUEST_WIDTH: usize = 150;
const PLAN_WIDTH: usize = 6000;
const PLAN_PART_CHARACTERS: usize = 800;

/// `request` is the turn's prompt. `redacted` gives `None` for a text that may not be kept.
pub fn contents(decision: &Decision, request: &str, redacted: impl Fn(&str) -> Option<String>) -> Option<Vec<String>> {
    let reply = |proposal: &str, words: &str| {
        let (proposal, words) = (clip(&redacted(proposal)?, PROPOSAL_WIDTH), clip(&redacted(words)?, TYPED_WIDTH));
        Some(vec![format!("{}\n{}", exchange::line(Side::Claude, &proposal), exchange::line(Side::User, &words))])
    };
    match decision {
        Decision::Answer { question, picked, meaning, typed } => {
            let words: Vec<&str> =
                picked.iter().chain([typed]).map(String::as_str).filter(|text| !text.is_empty()).collect();
            reply(
                &if meaning.is_empty() { question.clone() } else { format!("{question} ({meaning})") },
                &words.join("; "),
            )
        }
        Decision::Refusal { of, typed } => reply(&format!("[refused by the user] {of}"), typed),
        Decision::Plan(plan) => {
            let (plan, request) =
                (redacted(plan)?, format!("{} [approved this plan]", clip(&redacted(request)?, REQUEST_WIDTH)));
            let prose = plan.split("```").step_by(2).collect::<String>();
            let prose = start_within(&prose, PLAN_WIDTH);
            let parts = split(prose, PLAN_PART_CHARACTERS, |text| text.chars().count(), Code::Cut);
            Some(parts.into_iter().map(|part| exchange::write(&request, &prose[part])).collect())
        }
    }
}
