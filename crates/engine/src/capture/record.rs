//! Stores one turn as memories, so that reading it again adds only what is new.

use claude_mem_agents::markup;
use claude_mem_core::capture::chunk::{Said, chunk};
use claude_mem_core::capture::command::{self, Command};
use claude_mem_core::capture::{exchange, question};
use claude_mem_core::conversation::{PromptForm, Step, Turn, answer_digest};
use claude_mem_core::id::{self, spelling};
use claude_mem_core::memory::{Key, Kind, Memory, Provenance, Scope, StoredMemory};
use claude_mem_store::{self as store, TurnRecord};
use jiff::SignedDuration;

use super::Capture;
use super::extract_notes::UserMessage;
use super::work::Recording;
use crate::changes::{Actor, Change};
use crate::sessions::Session;

/// A shorter text, such as "yes", means something else each time.
const MIN_SHARED_BYTES: usize = 40;
/// Turns further apart are not neighbours.
const MERGE_WITHIN: SignedDuration = SignedDuration::from_mins(30);

/// A turn that is dated further ahead was written under a wrong clock.
const MAX_CLOCK_LEAD: SignedDuration = SignedDuration::from_hours(48);

/// What became of a turn.
#[derive(Debug, Default)]
pub(crate) struct Recorded {
    pub added: usize,
    pub skipped: Option<Skip>,
    /// What the user typed in it that had not been read before.
    pub messages: Vec<UserMessage>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Skip {
    Known,
    Paused,
    /// A program or another agent wrote its prompt.
    MachineMade,
    /// It asks to forget something, and so names it, or its answer only repeats memories.
    AboutMemory,
    /// It is small talk, or holds a secret and the user wants such messages skipped.
    Trivial,
}

impl Capture<'_> {
    /// Records a turn of a running conversation, whose model has it in context.
    pub fn record_in(&self, session: &Session, turn: &Turn) -> store::Result<Vec<UserMessage>> {
        let messages = self.record(&session.scope, turn, Some(session))?.messages;
        for memory in self.store.turns().memories_of(&turn.key)? {
            self.store.sessions().mark_seen(&session.id, memory, turn.position)?;
        }
        Ok(messages)
    }

    /// Stores what is new in a turn. `session` is the running conversation that it comes from, if any.
    pub fn record(&self, scope: &Scope, turn: &Turn, session: Option<&Session>) -> store::Result<Recorded> {
        let skipped = |why| Ok(Recorded { skipped: Some(why), ..Recorded::default() });
        if !turn.undoes.is_empty() {
            self.undo_earlier(turn, &self.store.scope_filter(scope)?)?;
        }
        let (mut taken, is_continuation) = match self.store.turns().get(&turn.key)? {
            TurnRecord::Closed => return skipped(Skip::Known),
            TurnRecord::New if markup().is_machine_made(&turn.question) => return skipped(Skip::MachineMade),
            TurnRecord::New if self.was_proxied(turn)? => return skipped(Skip::Known),
            TurnRecord::New => (Vec::new(), false),
            TurnRecord::Recorded(taken) => (taken, true),
        };
        let answers: Vec<String> =
            turn.answers.iter().filter(|text| !taken.contains(&answer_digest(text))).cloned().collect();
        let new_work = self.mark_of_work(turn).filter(|mark| !taken.contains(mark));
        // The agent runs some slash commands by itself, without the model.
        let has_new_text = !answers.is_empty() || !is_continuation && turn.form != PromptForm::SlashCommand;
        if !has_new_text && new_work.is_none() {
            return Ok(Recorded { skipped: is_continuation.then_some(Skip::Known), ..Recorded::default() });
        }
        if let Some(user) = scope.user.as_ref().filter(|_| turn.source == Provenance::API) {
            self.store.users().add_turn(user, &scope.project, &turn.key)?;
        }
        let blank = self.blank(scope, turn, session);
        if let Some(why) = self.reason_to_close(turn, &blank, session.is_some())? {
            self.store.turns().close(&turn.key)?;
            return skipped(why);
        }

        let (visible, conversation) = (self.store.scope_filter(scope)?, blank.conversation.clone().unwrap_or_default());
        self.learn_secrets(turn, &answers, blank.conversation.as_deref())?;
        let previous = self.store.memories().last_in_conversation(&visible, &conversation, blank.created_at)?;
        let (recording, seed) = (Recording { turn, visible: &visible, blank }, taken.len());
        let (mut keys, mut merged, mut messages) = (Vec::new(), 0, Vec::new());
        let message = |text: &str, asked, exchanges| UserMessage {
            turn: turn.key,
            text: text.to_owned(),
            asked,
            position: turn.position,
            at: recording.blank.created_at,
            metadata: turn.metadata.clone(),
            exchanges,
        };
        if has_new_text {
            let choice = previous
                .as_ref()
                .filter(|_| !is_continuation)
                .map(|previous| self.store_choice(&recording, previous))
                .transpose()?;
            let answer = previous.as_ref().and_then(|previous| exchange::last_answer(&previous.memory.content));
            let asked = answer
                .and_then(question::closing)
                .map(str::to_owned)
                .filter(|_| command::in_prompt(&turn.question, markup()).is_none());
            let may_merge = self.may_merge(&recording, previous.as_ref(), session)?;
            let is_interjection = turn.form == PromptForm::MidTurn;
            let said =
                Said { question: &turn.question, answers: &answers, is_interjection, is_continuation, may_merge };
            (keys, merged) = self.store_exchanges(&recording, &said, previous, seed)?;
            messages.extend((!is_continuation).then(|| message(&turn.question, asked, keys.clone())));
            keys.extend(choice.flatten());
            taken.extend(answers.iter().map(|text| answer_digest(text)));
        }
        let mut added = keys.len() - merged;
        if let Some(mark) = new_work {
            let (decisions, (reports, own_reports)) =
                (self.store_decisions(&recording)?, self.store_reports(&recording)?);
            let work = self.store_work(&recording, !keys.is_empty() || is_continuation)?;
            added += decisions.len() + reports + work.len();
            messages.extend(
                decisions
                    .iter()
                    .filter(|(_, typed)| !typed.is_empty())
                    .map(|(key, typed)| message(typed, None, vec![*key])),
            );
            keys.extend(decisions.into_iter().map(|(key, _)| key).chain(own_reports).chain(work));
            taken.push(mark);
        }
        if has_new_text || is_continuation {
            self.store.turns().record(&turn.key, &taken, &keys)?;
        }
        let why = if is_continuation && !has_new_text { Skip::Known } else { Skip::Trivial };
        Ok(Recorded { added, skipped: (keys.is_empty() && added == 0).then_some(why), messages })
    }

    /// They are then hidden where a later turn repeats them bare.
    fn learn_secrets(&self, turn: &Turn, answers: &[String], conversation: Option<&str>) -> store::Result<()> {
        let mut found = answers.iter().chain([&turn.question]).flat_map(|text| self.redactor.secrets_in(text));
        found.try_for_each(|secret| self.store.secrets().add(secret, conversation))?;
        self.store.secrets().known_in(conversation).map(|known| self.redactor.know(known))
    }

    /// What all the memories of a turn have in common.
    fn blank(&self, scope: &Scope, turn: &Turn, session: Option<&Session>) -> Memory {
        let now = self.clock.now();
        let at = turn.origin.at.filter(|at| at.duration_since(now) < MAX_CLOCK_LEAD).unwrap_or(now);
        let mut blank = scope.memory(String::new(), Kind::Exchange, String::new(), turn.source, at);
        blank.conversation =
            session.map(|session| session.id.clone()).or(turn.origin.session.clone()).filter(|id| !id.is_empty());
        blank.metadata.clone_from(&turn.metadata);
        blank.branch = turn.origin.branch.clone().or(session.and_then(|session| session.branch.clone()));
        blank
    }

    /// Why nothing of the turn may ever be stored, if that is so.
    fn reason_to_close(&self, turn: &Turn, blank: &Memory, is_running: bool) -> store::Result<Option<Skip>> {
        let (pauses, project, at) = (self.store.pauses(), blank.project.as_deref(), blank.created_at);
        let is_paused = pauses.was_paused(project, at, turn.last_answer_at.unwrap_or(at))?
            || is_running && pauses.is_paused(project.unwrap_or_default())?;
        let forgets = matches!(command::in_prompt(&turn.question, markup()), Some(Command::Forget(_)))
            || turn.source == Provenance::API && command::asks_to_forget_all(&turn.question, markup()).is_some();
        if let Some(conversation) = &blank.conversation
            && (is_paused || forgets || turn.question.to_lowercase().contains("</private>"))
        {
            self.store.turns().mark_gap(conversation)?;
        }
        let is_about_memory =
            forgets || command::slash_command(&turn.question).is_some() || command::switch(&turn.question).is_some();
        Ok(if is_paused { Some(Skip::Paused) } else { is_about_memory.then_some(Skip::AboutMemory) })
    }

    fn may_merge(
        &self,
        Recording { turn, blank, .. }: &Recording,
        previous: Option<&StoredMemory>,
        session: Option<&Session>,
    ) -> store::Result<bool> {
        let Some(previous) = previous else { return Ok(false) };
        // The history and the hand-over know a turn's work by its time.
        let has_work = turn.steps.iter().any(|step| !matches!(step, Step::Said(_) | Step::Edited(_)));
        if turn.follows_compaction
            || has_work
            || previous.memory.metadata != blank.metadata
            || blank.created_at.duration_since(previous.memory.updated_at) > MERGE_WITHIN
        {
            return Ok(false);
        }
        session.map_or(Ok(true), |session| self.store.sessions().is_in_context(&session.id, previous.key))
    }

    /// Returns their keys, and how many of them were stored before. `seed` differs for each reading of one turn.
    fn store_exchanges(
        &self,
        Recording { turn, visible, blank }: &Recording,
        said: &Said,
        previous: Option<StoredMemory>,
        seed: usize,
    ) -> store::Result<(Vec<Key>, usize)> {
        let chunks =
            chunk(said, previous.as_ref().map(|previous| previous.memory.content.as_str()), markup(), self.redactor);
        let (paths, mut keys) = (if self.settings.capture.work { &turn.edited_paths[..] } else { &[] }, Vec::new());
        if let Some((chunk, previous)) = chunks.merged.zip(previous) {
            self.changes.apply(
                visible,
                previous.key,
                Actor::Capture,
                Change::Extend { chunk, paths, at: blank.created_at },
            )?;
            keys.push(previous.key);
        }
        let (merged, seed) = (keys.len(), format!("{}/{seed}", spelling::digest(&turn.key)));
        for (part, chunk) in chunks.added.into_iter().enumerate() {
            let mut memory = blank.clone();
            (memory.id, memory.paths) = (id::derive(&[&seed, &part.to_string()]), paths.to_vec());
            (memory.content, memory.importance) = (chunk.content, chunk.importance);
            let mut memory = self.redactor.stored_memory(memory);
            // Programs send one document or preamble with every request.
            if Provenance::of(&memory) == Provenance::Conversation("api")
                && memory.content.len() >= MIN_SHARED_BYTES
                && memory.metadata.is_empty()
            {
                let owner =
                    [&memory.project, &memory.user, &memory.role].map(|name| spelling::optional_text(name.as_deref()));
                memory.identify(id::derive(&[&spelling::tuple(&owner), &memory.content]));
            }
            keys.extend(self.changes.add(&memory)?.or(self.store.memories().key_of(&memory.id)?));
        }
        Ok((keys, merged))
    }

    fn was_proxied(&self, turn: &Turn) -> store::Result<bool> {
        let Some(session) = &turn.origin.session else { return Ok(false) };
        Ok(matches!(self.store.turns().get(&turn.key_in_session(session))?, TurnRecord::Closed))
    }
}
