//! Stores one turn as memories, so that reading it again adds only what is new.

use claude_mem_agents::markup;
use claude_mem_core::capture::chunk::{Said, chunk};
use claude_mem_core::capture::command::{self, Command};
use claude_mem_core::capture::{exchange, question};
use claude_mem_core::conversation::{PromptForm, Turn, answer_digest};
use claude_mem_core::id::{self, spelling};
use claude_mem_core::memory::{Kind, Scope};
use claude_mem_store::{self as store, TurnRecord};
use jiff::SignedDuration;

use super::Capture;
use super::extract_notes::UserMessage;
use crate::changes::{Actor, Change};
use crate::sessions::Session;

/// Turns further apart are not neighbours.
const MERGE_WITHIN: SignedDuration = SignedDuration::from_mins(30);

/// What became of a turn.
#[derive(Debug, Default)]
pub(crate) struct Recorded {
    pub added: usize,
    pub skipped: Option<Skip>,
    /// The user's part, if the turn had not been read before.
    pub message: Option<UserMessage>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Skip {
    Known,
    Paused,
    /// It asks to forget something, and so names it, or its answer only repeats memories.
    AboutMemory,
    /// It is small talk, or holds a secret and the user wants such messages skipped.
    Trivial,
}

impl Capture<'_> {
    /// Records a turn of a running conversation, whose model has it in context.
    pub fn record_in(&self, session: &Session, turn: &Turn) -> store::Result<Option<UserMessage>> {
        let message = self.record(&session.scope, turn, Some(&session.id))?.message;
        for memory in self.store.turns().memories_of(&turn.key)? {
            self.store.sessions().mark_seen(&session.id, memory, turn.position)?;
        }
        Ok(message)
    }

    /// Stores what is new in a turn. `session` is the running conversation that it comes from, if any.
    pub fn record(&self, scope: &Scope, turn: &Turn, session: Option<&str>) -> store::Result<Recorded> {
        let skipped = |why| Ok(Recorded { skipped: Some(why), ..Recorded::default() });
        let (mut taken, is_continuation) = match self.store.turns().get(&turn.key)? {
            TurnRecord::Closed => return skipped(Skip::Known),
            TurnRecord::New if self.was_proxied(turn)? => return skipped(Skip::Known),
            TurnRecord::New => (Vec::new(), false),
            TurnRecord::Recorded(taken) => (taken, true),
        };
        let answers: Vec<String> =
            turn.answers.iter().filter(|text| !taken.contains(&answer_digest(text))).cloned().collect();
        if answers.is_empty() && is_continuation {
            return skipped(Skip::Known);
        } else if answers.is_empty() && turn.form == PromptForm::SlashCommand {
            return Ok(Recorded::default()); // The agent ran it by itself, without the model.
        }
        let asked_at = turn.origin.at.unwrap_or_else(|| self.clock.now());
        let overlaps_pause =
            self.store.pauses().was_paused(Some(&scope.project), asked_at, turn.last_answer_at.unwrap_or(asked_at))?;
        if overlaps_pause || (session.is_some() && self.store.pauses().is_paused(&scope.project)?) {
            self.store.turns().close(&turn.key)?;
            return skipped(Skip::Paused);
        }

        let command = command::in_prompt(&turn.question, markup());
        if matches!(command, Some(Command::Forget(_))) || command::slash_command(&turn.question).is_some() {
            self.store.turns().close(&turn.key)?;
            return skipped(Skip::AboutMemory);
        }

        let conversation = session.or(turn.origin.session.as_deref()).unwrap_or_default();
        let visible = self.store.scope_filter(scope)?;
        let previous = self.store.memories().last_in_conversation(&visible, conversation, asked_at)?;
        let may_merge = match (&previous, session) {
            (Some(previous), _)
                if turn.follows_compaction || asked_at.duration_since(previous.memory.updated_at) > MERGE_WITHIN =>
            {
                false
            }
            (Some(previous), Some(session)) => self.store.sessions().is_in_context(session, previous.key)?,
            _ => true,
        };
        let is_interjection = turn.form == PromptForm::MidTurn;
        let said = Said { question: &turn.question, answers: &answers, is_interjection, is_continuation, may_merge };
        let chunks =
            chunk(&said, previous.as_ref().map(|previous| previous.memory.content.as_str()), markup(), self.redactor);

        let answer = previous.as_ref().and_then(|previous| exchange::last_answer(&previous.memory.content));
        let asked = answer.and_then(question::closing).map(str::to_owned).filter(|_| command.is_none());

        let mut keys = Vec::new();
        if let Some((chunk, previous)) = chunks.merged.zip(previous) {
            let extend = Change::Extend { chunk, paths: &turn.edited_paths, at: asked_at };
            self.changes.apply(&visible, previous.key, Actor::Capture, extend)?;
            keys.push(previous.key);
        }
        let (merged, seed) = (keys.len(), format!("{}/{}", spelling::digest(&turn.key), taken.len()));
        for (part, chunk) in chunks.added.into_iter().enumerate() {
            let id = id::derive(&[&seed, &part.to_string()]);
            let mut memory = scope.memory(id, Kind::Exchange, chunk.content, turn.source, asked_at);
            memory.importance = chunk.importance;
            memory.conversation = Some(conversation.to_owned()).filter(|id| !id.is_empty());
            memory.branch.clone_from(&turn.origin.branch);
            memory.paths.clone_from(&turn.edited_paths);
            keys.extend(self.changes.add(&self.redactor.stored_memory(memory))?);
        }
        taken.extend(answers.iter().map(|text| answer_digest(text)));
        self.store.turns().record(&turn.key, &taken, &keys)?;
        let message = (session.is_some() && !is_continuation).then(|| UserMessage {
            text: turn.question.clone(),
            asked,
            position: turn.position,
            at: asked_at,
            exchanges: keys.clone(),
        });
        Ok(Recorded { added: keys.len() - merged, skipped: keys.is_empty().then_some(Skip::Trivial), message })
    }

    fn was_proxied(&self, turn: &Turn) -> store::Result<bool> {
        let Some(session) = &turn.origin.session else { return Ok(false) };
        Ok(matches!(self.store.turns().get(&turn.key_in_session(session))?, TurnRecord::Closed))
    }
}
