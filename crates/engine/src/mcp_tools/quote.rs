//! Looks for a quote in what the user typed in the conversation that the tools serve.

use std::time::Duration;

use claude_mem_agents::markup;
use claude_mem_agents::transcript::Entry;
use claude_mem_core::capture::own_words;
use claude_mem_core::conversation::{Cursor, Decision, Turn};
use claude_mem_core::memory::{Memory, Scope};
use claude_mem_core::notes::quote;
use claude_mem_core::text::words::single_terms;
use claude_mem_store::TurnRecord;
use jiff::Timestamp;

use super::{McpTools, Result};
use crate::error::LogFailure;
use crate::notes::Note;

/// An agent writes its transcript a moment after the fact.
const TRANSCRIPT_LAG: Duration = Duration::from_millis(400);

/// From the hook before a tool call to the call. With `--continue`, that is all that tells whose server this is.
const CALL_LAG: Duration = Duration::from_secs(10);

/// The conversation in which an agent started its MCP server. After `/clear` that server goes on with the next.
#[derive(Clone)]
pub struct Caller {
    /// Empty if the agent does not say. Its hook before the call then tells which is calling.
    pub first_session: String,
}

/// Why a note with a quote is only a proposal. The model reads it, and may try again.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Unproven {
    #[error("The user has chosen to review every note.")]
    Strict,
    #[error("This conversation is not recorded, so the quote cannot be checked.")]
    NoConversation,
    #[error("The quote is not a whole clause that the user typed in this conversation.")]
    NotTyped,
    #[error("The quote does not bear the text out. Keep the text to what the user said.")]
    SaysOtherwise,
    #[error("Only the user can replace that note.")]
    MayNotReplace,
}

pub(super) struct Proof {
    pub words: String,
    pub session: String,
    pub at: Timestamp,
}

impl McpTools<'_> {
    pub(super) fn prove(
        &self,
        scope: &Scope,
        caller: Option<&Caller>,
        note: &Note,
        quoted: &str,
    ) -> Result<Result<Proof, Unproven>> {
        if self.settings.notes.strict {
            return Ok(Err(Unproven::Strict));
        }
        let Some(Caller { first_session }) = caller else { return Ok(Err(Unproven::NoConversation)) };
        let Some((session, path)) =
            self.store.sessions().running_in_place_of(first_session, scope, self.clock.now() - CALL_LAG)?
        else {
            return Ok(Err(Unproven::NoConversation));
        };
        let agent = claude_mem_agents::of_transcript(&path);
        let latest_from = |cursor| -> Result<_> {
            let transcript =
                agent.read_transcript(&path, cursor, None).or_log("read a transcript for a quote").flatten();
            let mut latest = None;
            for entry in transcript.into_iter().flat_map(|transcript| transcript.entries.map_while(Result::ok)) {
                if let Entry::Turn(turn) = entry {
                    latest = self.typed_in(scope, &turn, quoted)?.or(latest);
                }
            }
            Ok(latest)
        };
        // It mostly is in the turn that is running, and a transcript can be long.
        let (recent, mut found) = (self.store.sessions().cursor(&session)?, None);
        for (wait, cursor) in [(Duration::ZERO, recent), (TRANSCRIPT_LAG, Cursor::default())] {
            if found.is_none() {
                std::thread::sleep(wait);
                found = latest_from(cursor)?;
            }
        }
        Ok(match found {
            None => Err(Unproven::NotTyped),
            Some((words, prompt, _))
                if !quote::bears_out(&words, &note.text, &prompt, &self.embedder.pair_adapter()) =>
            {
                Err(Unproven::SaysOtherwise)
            }
            Some((words, _, at)) => Ok(Proof { words, session, at }),
        })
    }

    /// The user's words, all that they typed in that turn, and when. What was said in a pause or forgotten since does
    /// not count.
    fn typed_in(&self, scope: &Scope, turn: &Turn, quoted: &str) -> Result<Option<(String, String, Timestamp)>> {
        let typed = [turn.question.as_str()]
            .into_iter()
            .chain(turn.decisions.iter().map(Decision::typed))
            .filter_map(|text| self.redactor.message(text));
        let sentences: Vec<String> =
            typed.flat_map(|text| own_words::sentences_and_arguments(&text, markup())).collect();
        let at = turn.origin.at.unwrap_or_else(|| self.clock.now());
        let Some(words) = quote::find(quoted, &sentences) else { return Ok(None) };
        let is_off_record = matches!(self.store.turns().get(&turn.key)?, TurnRecord::Closed)
            || self.store.pauses().was_paused(Some(&scope.project), at, at)?;
        Ok((!is_off_record).then(|| (words, sentences.join(" "), at)))
    }

    /// A true quote must not be the means to strike out another rule, or one that the user has set since.
    pub(super) fn may_replace(&self, scope: &Scope, old: &Memory, proof: &Proof) -> Result<bool> {
        let is_on_the_subject = single_terms(&old.content)
            .iter()
            .filter(|word| single_terms(&proof.words).contains(word))
            .map(String::len)
            .sum::<usize>()
            > 3
            || self.notes.relation_of_texts(&old.content, &proof.words).is_some();
        Ok(is_on_the_subject
            && old.created_at <= proof.at
            && self.notes.is_replaceable(&self.lookup.find(scope, &old.id)?)?)
    }
}
