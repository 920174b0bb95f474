//! Records messages that a program hands over, as if they had gone through the proxy.

use std::collections::HashMap;

use claude_mem_agents::markup;
use claude_mem_core::capture::command::{self, Command, ForgetAll};
use claude_mem_core::conversation::{Origin, Turn};
use claude_mem_core::id::{self, spelling};
use claude_mem_core::memory::{Key, Memory, Metadata, Provenance, Scope, Status, is_valid_name};
use claude_mem_store::TurnRecord;
use jiff::{SignedDuration, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Call, Error, Programs, Result};
use crate::commands::CommandResult;
use crate::error::{Cause, Failure};
use crate::messages::Request;
use crate::notes::check_metadata;
use crate::sessions::Session;
use crate::switches::Switches;

/// The API's own limits for a request.
const MAX_BYTES: usize = 32 << 20;
const MAX_MESSAGES: usize = 100_000;

/// Records a conversation, or its latest turns. Turns that were added before are skipped. "Remember that …", "Forget
/// about …" and "Forget everything about me" are carried out.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Add {
    /// As the Messages API takes them. Only the text of the user and the assistant is kept.
    pub messages: Vec<Value>,
    /// Your own id for it. Without one, a conversation is known by its first turn.
    pub conversation: Option<String>,
    #[serde(default)]
    pub metadata: Metadata,
    /// When it was said, if that was not now.
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    pub at: Option<Timestamp>,
}

/// What came of adding messages.
#[derive(Debug, Default, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Added {
    /// The exchanges that hold the new turns, and the notes that were taken from them.
    pub memories: Vec<Memory>,
    /// The user asked to be forgotten, and all that came before that request has been erased.
    pub forgot_all: bool,
    /// The last turn may ask for that, but not plainly. It was not stored and nothing was erased, so ask the user.
    pub may_want_erasure: bool,
}

impl Call for Add {
    const NAME: &'static str = "add";
    type Answer = Added;

    fn run(mut self, programs: &Programs, scope: &Scope) -> Result<Added> {
        if self.takes_up_an_old_statement(programs, scope)? {
            self.conversation = Some(format!("add-{}", programs.clock.now().as_microsecond()));
        }
        let (store, mut turns, mut added) = (programs.store, self.turns(scope)?, Added::default());
        let id = turns[0].origin.session.clone().unwrap_or_default();
        let (session, count) = (Session { id, scope: scope.clone(), transcript: None, branch: None }, turns.len());
        let is_new = |turn: &Turn| store.turns().get(&turn.key).map(|record| matches!(record, TurnRecord::New));
        let asked = Vec::from_iter(turns.iter().map(|turn| command::asks_to_forget_all(&turn.question, markup())));
        added.may_want_erasure = asked[count - 1].is_some();
        // A program may send the whole history each time, which must neither erase again nor bring anything back.
        if let Some(user) = &scope.user
            && let Some(at) = asked.iter().rposition(|asked| *asked == Some(ForgetAll::Plain))
        {
            // A request that comes alone looks the same each time that it is made.
            added.forgot_all = count == 1 || is_new(&turns[at])?;
            if added.forgot_all {
                added.may_want_erasure &= at + 1 < count;
                store.write(|| {
                    programs.forget.erase_user(user, Some(&scope.project))?;
                    store.turns().close(&turns[at].key)
                })?;
            }
            turns.drain(..=at);
        }
        if (Switches { store }).off_in(&scope.project, None, None)?.is_some() {
            return Ok(added);
        }
        store.relax_durability()?;
        let (began, mut keys) = (programs.clock.now(), Vec::new());
        let last = turns.len();
        for (at, turn) in turns.iter_mut().enumerate() {
            turn.origin.at = self.at.map(|time| programs.next_free_time(&session, time)).transpose()?;
            let forgets = || matches!(command::in_prompt(&turn.question, markup()), Some(Command::Forget(_)));
            if is_new(turn)? || at + 1 == last && forgets() {
                keys.extend(programs.carry_out(&session, turn)?);
            }
            let messages = store.write(|| -> Result<_> {
                programs.sessions.touch(&session)?;
                let recorded = programs.capture.record(scope, turn, Some(&session))?;
                if recorded.skipped.is_none() {
                    keys.extend(store.turns().memories_of(&turn.key)?);
                }
                Ok(recorded.messages)
            })?;
            programs.capture.extract_notes(&session, &messages)?;
        }
        let visible = store.scope_filter(scope)?;
        let notes = store.notes().said_in(&visible, &session.id)?;
        keys.extend(
            notes.iter().filter(|note| note.memory.updated_at >= self.at.unwrap_or(began)).map(|note| note.key),
        );
        let stored = store.memories().get_each(&visible, &keys)?.into_iter().map(|stored| stored.memory);
        added.memories = stored.filter(|memory| memory.status != Status::Archived).collect();
        Ok(added)
    }
}

impl Add {
    /// A turn that comes alone is known by its words. If they have been replaced since, the user has changed back.
    fn takes_up_an_old_statement(&self, programs: &Programs, scope: &Scope) -> Result<bool> {
        if self.conversation.is_some() || self.at.is_some() || self.messages.len() > 2 {
            return Ok(false);
        }
        let (store, conversation) = (programs.store, self.turns(scope)?.remove(0).origin.session.unwrap_or_default());
        let visible = store.scope_filter(scope)?;
        for note in
            store.notes().said_in(&visible, &conversation)?.iter().filter(|note| note.memory.replaced_by.is_some())
        {
            if programs
                .capture
                .notes
                .same_statement(&visible, &note.memory)?
                .is_none_or(|same| same.memory.replaced_by.is_some())
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// There is at least one.
    fn turns(&self, scope: &Scope) -> Result<Vec<Turn>> {
        let bad = |problem: &str| Error::BadArguments(problem.to_owned());
        check_metadata(&self.metadata)?;
        if self.conversation.as_ref().is_some_and(|name| !is_valid_name(name)) {
            return Err(Error::BadName("conversation"));
        }
        let is_known = |role| ["user", "assistant", "system", "developer", "tool"].contains(&role);
        if let Some(at) = self.messages.iter().position(|message| !message["role"].as_str().is_some_and(is_known)) {
            return Err(bad(&format!("message {at} needs the `role` \"user\" or \"assistant\", and a `content`")));
        }
        // In other APIs, a message that only calls a tool has no content.
        let spoken = self.messages.iter().filter(|message| message["role"] == "user" || !message["content"].is_null());
        let body = json!({"messages": spoken.collect::<Vec<_>>()}).to_string();
        if body.len() > MAX_BYTES || self.messages.len() > MAX_MESSAGES {
            return Err(bad("one call takes 100,000 messages and 32 MB; add them in parts"));
        }
        let request = Request::parse(body).ok_or_else(|| bad("each `content` must be a text, or a list of blocks"))?;
        let said = request.turns(scope).into_iter().filter(|turn| !turn.words.is_empty());
        let mut said: Vec<_> = said.map(|turn| (request.answers(&turn), turn.words)).collect();
        said.iter_mut().for_each(|(answers, _)| answers.retain(|text| !text.trim().is_empty()));
        let (answers, question) =
            said.first().ok_or_else(|| bad("no message has words of the user's; add the question with its answer"))?;

        let names = [Some(scope.project.as_str()), scope.user.as_deref(), scope.role.as_deref()];
        let owner = spelling::tuple(&names.map(spelling::optional_text));
        let conversation = self.conversation.clone().unwrap_or_else(|| {
            let (answer, metadata) = (answers.first().map_or("", String::as_str), json!(self.metadata).to_string());
            format!("add-{}", id::derive(&[&owner, question, answer, &metadata]))
        });
        let mut times_said = HashMap::<String, usize>::new();
        let turn = |(answers, question): (Vec<String>, String)| {
            let time = times_said.entry(question.clone()).and_modify(|count| *count += 1).or_default();
            let (id, session) = (format!("{owner}/{conversation}/{time}"), Some(conversation.clone()));
            let origin = Origin { id, session, ..Origin::default() };
            Turn { metadata: self.metadata.clone(), ..Turn::new(Provenance::API, origin, question, answers) }
        };
        Ok(said.into_iter().map(turn).collect())
    }
}

impl Programs<'_> {
    /// The parts of a conversation that have one time count as one turn.
    fn next_free_time(&self, session: &Session, time: Timestamp) -> Result<Timestamp> {
        let after =
            |time: Timestamp, microseconds| time.checked_add(SignedDuration::from_micros(microseconds)).unwrap_or(time);
        let visible = self.store.scope_filter(&session.scope)?;
        let last =
            self.store.memories().last_in_conversation(&visible, &session.id, after(time, MAX_MESSAGES as i64))?;
        Ok(last.map_or(time, |last| after(last.memory.created_at, 1).max(time)))
    }

    /// Returns the notes that the turn asked to remember. A request that cannot be met is the user's, and no fault of
    /// the program's call.
    fn carry_out(&self, session: &Session, turn: &Turn) -> Result<Vec<Key>> {
        match self.commands.run_with(session, &turn.question, &turn.metadata) {
            Some(CommandResult::Remembered(Ok(notes))) => {
                Ok(self.lookup.keys_of(&Vec::from_iter(notes.into_iter().map(|note| note.memory.id)))?)
            }
            other => match other.and_then(CommandResult::into_error) {
                Some(error) if matches!(error.root_cause(), Cause::Store(_)) => Err(error.into()),
                _ => Ok(Vec::new()),
            },
        }
    }
}
