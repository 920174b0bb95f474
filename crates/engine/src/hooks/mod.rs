//! One entry for a hook's event, whatever the agent.

mod error;
mod notices;
mod trial;

use std::collections::HashSet;
use std::path::Path;

use claude_mem_agents::hook::{Action, Event, Occasion, Reply, Start};
use claude_mem_agents::{Agent, markup};
use claude_mem_core::capture::command;
use claude_mem_core::capture::own_words::sentences_and_arguments;
use claude_mem_core::capture::small_talk::is_follow_up;
use claude_mem_core::conversation::ToolCall;
use claude_mem_core::memory::Scope;

use claude_mem_core::recall::block::Block;
use claude_mem_store::{self as store, LoggedEvent, Reach, Store, Switch};

use crate::capture::Capture;
use crate::clock::Clock;
use crate::commands::{self, CommandResult, Commands, kept};
use crate::embedding::{Embedder, Embedding};
use crate::error::{Cause, Failure, LogFailure};
use crate::guards::Guards;
use crate::jobs::Jobs;
use crate::notes::Notes;
use crate::recall::{Corrections, Known, Recall};
use crate::sessions::{Session, Sessions};
use crate::switches::{Switches, is_off_for_this_run};
pub use error::{Error, Result};
pub use notices::{LOST_STORE, on_delayed_request, on_failed_request};
pub use trial::Trial;

const UPGRADE_NOTICE: &str = "upgrade notice";

#[derive(Default)]
pub struct HookOutcome {
    pub reply: Reply,
    /// A step that failed without spoiling the reply. The model should get its block even if the store cannot be written.
    pub failure: Option<Error>,
    /// There are background jobs to run, for which the hook must not wait.
    pub needs_worker: bool,
}

impl HookOutcome {
    /// `recorded` is the outcome of noting that the block was given.
    fn with_block(block: Block, recorded: Result<(), impl Into<Error>>) -> Self {
        let failure = recorded.err().map(Into::into).filter(is_lasting);
        Self { reply: Reply { context: block.text, ..Reply::default() }, failure, needs_worker: false }
    }
}

/// A passing lock costs no more than a memory that may be given twice.
fn is_lasting(error: &Error) -> bool {
    !matches!(error.root_cause(), Cause::Store(store::Error::Busy))
}

#[derive(Clone, Copy)]
pub struct Hooks<'a> {
    pub(crate) store: &'a Store,
    pub(crate) clock: &'a dyn Clock,
    pub(crate) embedder: &'a Embedder,
    pub(crate) embedding: Embedding<'a>,
    pub(crate) sessions: Sessions<'a>,
    pub(crate) recall: Recall<'a>,
    pub(crate) guards: Guards<'a>,
    pub(crate) notes: Notes<'a>,
    pub(crate) capture: Capture<'a>,
    pub(crate) commands: Commands<'a>,
    pub(crate) jobs: Jobs<'a>,
}

impl Hooks<'_> {
    /// `folder` is the one that `scope` and `branch` were found from.
    pub fn handle(
        &self,
        agent: &'static dyn Agent,
        event: Event,
        scope: Scope,
        branch: Option<String>,
        folder: &Path,
    ) -> Result<HookOutcome> {
        let session =
            Session { id: event.session, scope, transcript: event.transcript.map(|path| (agent, path)), branch };
        let switches = Switches { store: self.store };
        let is_off = is_off_for_this_run()
            || switches.off_in(&session.scope.project, Some(folder), Some(&session.id))?.is_some();
        match event.action {
            Action::Prompt(prompt) if let Some(is_on) = command::switch(&prompt) => {
                self.switch(&session, is_off, is_on)
            }
            Action::Capture { .. } if is_off => {
                Ok(self.capture.pass_over(&session).map(|()| HookOutcome::default())?)
            }
            _ if is_off => Ok(HookOutcome::default()),
            Action::Prompt(prompt)
                if agent.briefs_on_first_prompt() && !self.store.sessions().exists(&session.id)? =>
            {
                let (start, mut outcome) =
                    (self.start(agent, &session, Start::WithHistory, folder)?, self.prompt(agent, &session, &prompt)?);
                outcome.reply.context = format!("{}\n{}", start.reply.context, outcome.reply.context).trim().to_owned();
                outcome.reply.notices.splice(..0, start.reply.notices);
                Ok(HookOutcome {
                    needs_worker: start.needs_worker,
                    failure: outcome.failure.or(start.failure),
                    ..outcome
                })
            }
            Action::Start(start) => self.start(agent, &session, start, folder),
            Action::StartSubagent => self.start_subagent(&session),
            Action::Prompt(prompt) => self.prompt(agent, &session, &prompt),
            Action::BeforeTool { call, subagent } => self.before_tool(
                &session.of_subagent(subagent),
                &call,
                folder,
                event.working_folder.as_deref().unwrap_or(folder),
            ),
            Action::AfterFailure { output, subagent } => {
                let session = session.of_subagent(subagent);
                self.store.relax_durability()?;
                Ok(self.with_logged_block(&session, LoggedEvent::Error, None, self.recall.fix_for(&session, &output)?))
            }
            Action::BeforeOwnTool { needs_approval } => {
                // This tells the MCP server which conversation is calling.
                self.store.relax_durability()?;
                self.store
                    .write(|| {
                        self.sessions.touch(&session).and_then(|()| self.store.sessions().mark_calling(&session.id))
                    })
                    .or_log("mark a session as active");
                Ok(HookOutcome {
                    reply: Reply { is_approved: needs_approval, ..Reply::default() },
                    ..HookOutcome::default()
                })
            }
            Action::Capture { final_answer, occasion } => {
                self.capture.read_transcript(&session, final_answer.as_deref())?;
                if occasion == Occasion::SessionEnd {
                    self.sessions.end(&session)?;
                }
                let notices = if occasion == Occasion::TurnEnd {
                    self.news(&session.scope, Some(&session.id))
                } else {
                    Vec::new()
                };
                Ok(HookOutcome {
                    reply: Reply { notices, ..Reply::default() },
                    needs_worker: self.jobs.has_work()?,
                    failure: None,
                })
            }
        }
    }

    /// What was said before belongs to the state that ends.
    fn switch(&self, session: &Session, was_off: bool, is_on: bool) -> Result<HookOutcome> {
        Switches { store: self.store }.set(&Switch { reach: Reach::Conversation, name: session.id.clone(), is_on })?;
        if was_off { self.capture.pass_over(session) } else { self.capture.read_transcript(session, None) }?;
        let notices = vec![notices::on_switch(is_on, is_off_for_this_run())];
        Ok(HookOutcome { reply: Reply { notices, ..Reply::default() }, ..HookOutcome::default() })
    }

    /// Only the request to remember or forget that the event's prompt holds. It is for a process that can wait for the store.
    pub fn carry_out(
        &self,
        agent: &'static dyn Agent,
        event: Event,
        scope: Scope,
        branch: Option<String>,
    ) -> commands::Result<()> {
        let session =
            Session { id: event.session, scope, transcript: event.transcript.map(|path| (agent, path)), branch };
        let Action::Prompt(prompt) = event.action else { return Ok(()) };
        self.commands.run(&session, &prompt).and_then(CommandResult::into_error).map_or(Ok(()), Err)
    }

    /// If the store is locked, a later hook says it.
    fn news(&self, scope: &Scope, session: Option<&str>) -> Vec<String> {
        let news =
            self.notes.take_unannounced(scope, session).or_log("find the rules that were kept").unwrap_or_default();
        news.iter().map(|(rule, replaced)| kept(rule, replaced)).collect()
    }

    fn start(&self, agent: &dyn Agent, session: &Session, start: Start, folder: &Path) -> Result<HookOutcome> {
        let has_history = start == Start::WithHistory;
        let is_paused = self.store.pauses().is_paused(&session.scope.project)?;
        let caught_up = if has_history && !is_paused { self.capture.read_transcript(session, None) } else { Ok(()) };
        let seen = if has_history { self.store.sessions().context(&session.id)? } else { HashSet::new() };
        let known = Known { seen, instructed: self.recall.instructed(&session.scope, agent, folder)? };
        let brief = self.recall.brief_for(&session.scope, session.branch.as_deref(), Some(&session.id), &known)?;
        let recorded = self.store.write(|| self.sessions.record_start(session, start, &brief, &known.instructed));

        let mut outcome = HookOutcome::with_block(brief.block, caught_up.and(recorded.map_err(Into::into)));
        // If the store is locked, the next start says it.
        let waiting = self.notes.announce_waiting(&session.scope).or_log("count what waits for review").flatten();
        outcome.reply.notices = notices::at_start(self.embedder.check().err(), is_paused, waiting);
        outcome.reply.notices.extend(self.news(&session.scope, None));
        for notice in self.store.notices().waiting().or_log("find what to tell once").unwrap_or_default() {
            let is_ours_to_tell = self.store.notices().take(notice).or_log("note that the user was told") == Some(true);
            outcome.reply.notices.extend(is_ours_to_tell.then(|| notices::once(notice).to_owned()));
        }
        if agent.has_outdated_hooks()
            && self.store.jobs().claim(UPGRADE_NOTICE, self.clock.now()).or_log("note that the user was told")
                == Some(true)
        {
            outcome.reply.notices.push(notices::OUTDATED_HOOKS.to_owned());
        }
        let has_work = || -> Result<bool> { Ok(self.jobs.has_work()? || !self.sessions.abandoned()?.is_empty()) };
        match has_work() {
            Ok(has_work) => outcome.needs_worker = has_work,
            Err(error) => outcome.failure = outcome.failure.or(Some(error).filter(is_lasting)),
        }
        Ok(outcome)
    }

    /// A subagent has a context of its own, so it gets the whole brief and leaves the session's context as it is.
    /// Not every subagent is given the instruction files.
    fn start_subagent(&self, session: &Session) -> Result<HookOutcome> {
        let brief =
            self.recall.brief_for(&session.scope, session.branch.as_deref(), Some(&session.id), &Known::default())?;
        let recorded = self.store.write(|| self.sessions.log_brief(session, LoggedEvent::Subagent, &brief.block));
        Ok(HookOutcome::with_block(brief.block, recorded))
    }

    fn prompt(&self, agent: &dyn Agent, session: &Session, prompt: &str) -> Result<HookOutcome> {
        let (began, command) = (self.clock.now(), self.commands.run(session, prompt));
        if command.as_ref().is_some_and(CommandResult::met_a_lock) {
            return Err(store::Error::Busy.into());
        }
        let corrections = self.tell_corrections(session).or_log("find corrections").unwrap_or_default();
        // The encoder is still busy with the prompt, so this takes no time of its own.
        let reminder =
            command.is_none().then(|| notices::reminder(&sentences_and_arguments(prompt, markup()))).flatten();
        let is_searched = trial::why_not_searched(prompt).is_none();
        let mut outcome = if is_searched { self.recall_for(session, prompt) } else { Ok(HookOutcome::default()) }
            // The outcome of a request must still be told.
            .unwrap_or_else(|error| HookOutcome::with_block(Block::default(), Err(error)));
        let block_bytes = outcome.reply.context.len();
        if let Some(command) = &command {
            let Reply { context, notices, .. } = notices::on_command(agent, command, prompt);
            outcome.reply.context = format!("{context}\n{}", outcome.reply.context).trim().to_owned();
            outcome.reply.notices = notices;
        } else if let Some(reminder) = reminder
            && !self.store.pauses().is_paused(&session.scope.project)?
        {
            outcome.reply.context = format!("{}\n{reminder}", outcome.reply.context).trim().to_owned();
        }
        outcome.reply.context = format!("{corrections}\n{}", outcome.reply.context).trim().to_owned();
        if outcome.reply.context.len() > block_bytes {
            self.store
                .write(|| self.store.log().amend(&session.id, began, &outcome.reply.context))
                .or_log("log all that was told");
        }
        Ok(outcome)
    }

    /// If the store is locked, they are told once more.
    fn tell_corrections(&self, session: &Session) -> Result<String> {
        let Corrections { text, notes, given } = self.recall.corrections(&session.scope, &session.id)?;
        if !notes.is_empty() {
            let told = || {
                self.sessions.touch(session)?;
                self.sessions.mark_injected(session, &given, session.end())?;
                self.store.corrections().remove(&session.id, &notes)
            };
            self.store.write(told).or_log("mark corrections as told");
        }
        Ok(text)
    }

    fn recall_for(&self, session: &Session, prompt: &str) -> Result<HookOutcome> {
        let Session { id, scope, .. } = session;
        self.store.relax_durability()?;
        let loggable = self.sessions.loggable(prompt);
        self.embedding.embed_urgent(scope, || self.store.sessions().context(id)).or_log("embed the latest memories");
        let mut question = self.sessions.question_behind(scope, id, prompt)?;
        if question.is_none()
            && is_follow_up(prompt)
            && self.capture.read_transcript(session, None).or_log("read the question before a follow-up").is_some()
        {
            question = self.sessions.question_behind(scope, id, prompt)?;
        }
        let block = self.recall.trace(scope, question.as_deref().unwrap_or(prompt), Some(id), |trace| trace.block)?;
        let recorded = self.store.write(|| {
            let prompt = if self.store.pauses().is_paused(&scope.project)? { None } else { loggable.as_ref() };
            self.sessions.record_injection(session, LoggedEvent::Prompt, prompt, &block)
        });
        Ok(HookOutcome::with_block(block, recorded))
    }

    fn with_logged_block(
        &self,
        session: &Session,
        event: LoggedEvent,
        subject: Option<&str>,
        block: Block,
    ) -> HookOutcome {
        if block.memories.is_empty() {
            return HookOutcome::default();
        }
        let subject = subject.and_then(|subject| self.sessions.loggable(subject));
        let recorded = self.store.write(|| {
            let subject = if self.store.pauses().is_paused(&session.scope.project)? { None } else { subject.as_ref() };
            self.sessions.record_injection(session, event, subject, &block)
        });
        HookOutcome::with_block(block, recorded)
    }

    fn before_tool(&self, session: &Session, call: &ToolCall, start: &Path, folder: &Path) -> Result<HookOutcome> {
        let question = notices::on_guards(&self.guards.against(&session.scope, call, start, folder)?);
        let name = |path: &Path| path.strip_prefix(start).unwrap_or(path).display().to_string();
        let subject = match call {
            ToolCall::Read(path) | ToolCall::Edit(path) => Some(name(path)),
            ToolCall::Patch(paths) => paths.first().map(|path| name(path)),
            ToolCall::Command(line) => Some(format!("$ {line}")),
        };
        let mut outcome = match self.recall.notes_on_call(session, call, start) {
            Ok(block) => self.with_logged_block(session, LoggedEvent::File, subject.as_deref(), block),
            // A failure here must not take the question with it.
            Err(error) => HookOutcome::with_block(Block::default(), Err(error)),
        };
        outcome.reply.question = question;
        Ok(outcome)
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use claude_mem_core::memory::Kind;

    use super::*;
    use crate::testing::TestEngine;

    fn reply(engine: &TestEngine, action: Action) -> Reply {
        let event = Event {
            name: String::new(),
            session: "a".into(),
            transcript: None,
            project_folder: None,
            working_folder: None,
            action,
            deadline: Duration::MAX,
            lock_timeout: Duration::MAX,
        };
        let outcome = engine
            .hooks()
            .handle(claude_mem_agents::DEFAULT, event, engine.scope.clone(), None, engine.folder())
            .unwrap();
        assert!(outcome.failure.is_none());
        outcome.reply
    }

    #[test]
    fn a_note_is_given_once_for_each_context() {
        let (engine, rule) = (TestEngine::new(), "Never edit schema.sql by hand.");
        engine.remember(Kind::Constraint, rule);
        let is_given = |action| reply(&engine, action).context.contains(rule);
        let read = |subagent: Option<&str>| Action::BeforeTool {
            call: ToolCall::Read("db/schema.sql".into()),
            subagent: subagent.map(Into::into),
        };
        assert!(is_given(Action::Start(Start::EmptyContext)));
        assert!(!is_given(read(None)) && !is_given(Action::Start(Start::WithHistory)));
        assert!(is_given(read(Some("helper"))) && !is_given(read(Some("helper"))));
        assert!(is_given(Action::Start(Start::EmptyContext)));
    }

    #[test]
    fn a_request_to_forget_is_not_searched_for_or_logged() {
        let engine = TestEngine::new();
        engine.remember(Kind::Fact, "The Orion pricing is 4,700.");
        let Reply { context, notices, .. } =
            reply(&engine, Action::Prompt("Please forget about the Orion pricing.".into()));
        assert!(notices[0].contains("Forgot 1 memory") && !context.contains("4,700"), "{context}");
        assert_eq!(engine.sessions().log(&engine.scope, None, 1).unwrap()[0].prompt, None);
    }
}
