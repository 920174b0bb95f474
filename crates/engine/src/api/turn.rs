//! A turn of a request, in the form in which capture takes it.

use claude_mem_core::conversation::{Origin, PromptForm, Turn};
use claude_mem_core::id::spelling;
use claude_mem_core::memory::Provenance;
use claude_mem_store::ApiTurn;

use crate::messages::UserTurn;

pub(super) fn as_turn(turn: &UserTurn, stored: &ApiTurn, mut answers: Vec<String>, branch: Option<String>) -> Turn {
    let id = format!("{}/{}", stored.conversation, spelling::digest(&stored.fingerprints.history));
    answers.retain(|text| !text.trim().is_empty());
    let origin = Origin { id, branch, at: Some(stored.at), ..Origin::default() };
    let mut recorded = Turn::new(Provenance::API, origin, turn.words.clone(), answers);
    recorded.form = if turn.is_interjection { PromptForm::MidTurn } else { PromptForm::Typed };
    recorded
}
