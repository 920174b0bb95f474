//! Whether a stored note tells Claude how to work. Such a note is a rule and belongs in the brief, whatever its kind:
//! "We use pnpm" is a decision, and "Commit messages are in English" a fact.

use super::fitted::NoteModels;
use super::profile;
use super::standing::was_said_as_a_rule;
use crate::capture::classify::kind_by_cues;
use crate::memory::{Kind, Memory};

use crate::text::measure::width;
use crate::text::phrasing::phrasing;

/// The ways to word an instruction, which are the model's sorts of "yes", in order.
pub const WORDINGS: [&str; 3] = ["order", "choice", "custom"];
const THRESHOLD: f32 = 0.6;
/// Anything longer is an account of something.
const MAX_WIDTH: usize = 300;

pub fn is_rule(note: &Memory) -> bool {
    match note.kind {
        Kind::Constraint | Kind::Preference => true,
        Kind::Decision | Kind::Fact => {
            was_said_as_a_rule(note)
                || note.user.is_some() && profile::kind_of(&note.content).is_some()
                || is_instruction(&note.content)
        }
        _ => false,
    }
}

/// For a note that is stored without one.
pub fn kind_of(text: &str) -> Kind {
    match kind_by_cues(text) {
        Kind::Fact if chances(text).first().is_some_and(|order| *order >= THRESHOLD) => Kind::Constraint,

        kind => kind,
    }
}

fn is_instruction(text: &str) -> bool {
    chances(text).iter().sum::<f32>() >= THRESHOLD
}

fn chances(text: &str) -> Vec<f32> {
    if width(text) > MAX_WIDTH { Vec::new() } else { NoteModels::shipped().instruction.chances(&phrasing(text)) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::memory::sample;

    #[test]
    fn a_bare_order_is_a_constraint() {
        for text in ["Use pnpm, not npm.", "Avoid global state.", "提交前先跑测试。", "部署前先跑 migration"]
        {
            assert_eq!(kind_of(text), Kind::Constraint, "{text}");
        }
    }

    #[test]
    fn a_choice_or_a_fact_is_a_rule_only_if_it_says_how_to_work() {
        for text in ["no, we use pnpm here", "Commit messages are in English.", "测试框架我们用 vitest"] {
            assert!(is_rule(&sample(Kind::Decision, text)), "{text}");
        }
        for text in ["Staging is on port 8443.", "The invoice job runs at night.", "演示账号是只读的。"] {
            assert!(!is_rule(&sample(Kind::Fact, text)) && kind_of(text) == Kind::Fact, "{text}");
        }
    }
}
