//! The read path: candidates from words and vectors, then rank, gate and pack.

mod brief;
mod corrections;
mod echoes;
mod explain;

mod filter;
mod left_out;
mod retrieve;
mod search;
mod staleness;
mod tool_notes;
mod work;

use std::cell::LazyCell;
use std::collections::HashSet;
use std::path::Path;

use claude_mem_agents::markup;
use claude_mem_core::capture::small_talk::is_small_talk;
use claude_mem_core::memory::{Key, Kind, Memory, Provenance, Scope, StoredMemory};
use claude_mem_core::recall::block::{Block, Draft, Layout};
use claude_mem_core::recall::duplicate;
use claude_mem_core::recall::fitted::Fitted;
use claude_mem_core::recall::gate::{Gate, Judgement, Reason};
use claude_mem_core::recall::pack::{Packer, Verdict};
use claude_mem_core::recall::pool::Pool;
use claude_mem_core::recall::query::{Query, essence};
use claude_mem_core::recall::rank::{self, Ranked, Ranker};
use claude_mem_core::recall::refine::refine;
use claude_mem_core::recall::turn_gate::Prompt;
use claude_mem_core::settings::{Budget, Settings};
use claude_mem_core::text::cues::is_question;
use claude_mem_core::work::{errors, handover};
use claude_mem_store::{Result, Store};
use jiff::ZonedDateTime;

use crate::clock::Clock;
use crate::embedding::{Embedder, Embedding};
use crate::error::LogFailure;
use crate::lookup::Lookup;
use crate::sessions::Sessions;
use crate::team_documents::TeamDocuments;
pub(crate) use brief::Known;
pub(crate) use corrections::Corrections;
pub use explain::{Explained, Explanation, Standing};
pub use filter::Outlet;
pub use search::Found;
pub(crate) use search::{Reach, Reader};
pub(crate) use staleness::BLOCK_GIT_TIMEOUT;

/// One recall, with the reasons for its result. `ranked`, `judgements` and `verdicts` run parallel.
pub(crate) struct Trace<'a> {
    pub query: &'a Query,
    pub pool: &'a Pool,
    pub ranked: &'a [Ranked<'a>],
    pub judgements: Vec<Judgement>,
    pub verdicts: Vec<Verdict>,
    pub block: Block,
}

#[derive(Clone, Copy)]
pub struct Recall<'a> {
    pub(crate) store: &'a Store,
    pub(crate) settings: &'a Settings,
    pub(crate) clock: &'a dyn Clock,
    pub(crate) embedder: &'a Embedder,
    pub(crate) repository: Option<&'a Path>,
    pub(crate) branch: Option<&'a str>,
    /// Its blocks are stored, for an API conversation, and each line must go when the conversation that it is from does.
    pub(crate) is_replayed: bool,
    pub(crate) has_tools: bool,
    pub(crate) lookup: Lookup<'a>,
    pub(crate) embedding: Embedding<'a>,
    pub(crate) sessions: Sessions<'a>,
    pub(crate) team_documents: TeamDocuments<'a>,
}

impl Recall<'_> {
    /// What `prompt` would be given at the start of a conversation.
    pub fn for_prompt(&self, scope: &Scope, prompt: &str) -> Result<Block> {
        let block = self.trace(scope, prompt, None, |trace| trace.block)?;
        let may_be_tidied = |memory: &Memory| memory.importance < self.settings.tidy.below_importance.0;
        if block.memories.iter().any(may_be_tidied) {
            self.store
                .write(|| self.store.memories().mark_used(&block.memories, self.clock.now()))
                .or_log("mark memories as used");
        }
        Ok(block)
    }

    pub(crate) fn trace<T>(
        &self,
        scope: &Scope,
        prompt: &str,
        session: Option<&str>,
        finish: impl FnOnce(Trace) -> T,
    ) -> Result<T> {
        let mut context = HashSet::new();
        if let Some(session) = session {
            context.extend(
                self.store
                    .sessions()
                    .context(session)?
                    .into_iter()
                    .chain(self.team_documents.in_context(scope, session)?),
            );
        }
        self.trace_in_context(scope, prompt, session, &context, true, finish)
    }

    /// `context` is what the model of the conversation `session` has in front of it.
    pub(crate) fn trace_in_context<T>(
        &self,
        scope: &Scope,
        prompt: &str,
        session: Option<&str>,
        context: &HashSet<Key>,
        with_team: bool,
        finish: impl FnOnce(Trace) -> T,
    ) -> Result<T> {
        let now = self.clock.local_now();
        let resumes = handover::asks_to_resume(prompt);
        let text = if is_small_talk(prompt) || resumes { String::new() } else { essence(prompt, markup()) };
        let visible = self.store.scope_filter(scope)?;
        let (query, mut pool) = self.gather((scope, &visible), text, with_team.then_some(prompt), session, 0, &now)?;
        // The model has the summary of its own compaction in front of it.
        let is_own_summary = |memory: &Memory| {
            Provenance::of(memory) == Provenance::COMPACTION && memory.conversation.as_deref() == session
        };
        // Errors of one tool are all alike in words and meaning, so a pasted one finds its fix by its signature alone.
        let may_be_an_error = LazyCell::new(|| prompt.trim().contains('\n') || errors::reports_one(prompt));
        let is_other_fix = |memory: &Memory| memory.kind == Kind::Fix && *may_be_an_error;
        pool.candidates.retain(|StoredMemory { memory, .. }| {
            self.may_tell(memory, Outlet::Block) && !is_own_summary(memory) && !is_other_fix(memory)
        });
        if is_question(&query.text) || Prompt::of(Fitted::shipped(), &query.text) == Prompt::QuestionAboutThePast {
            refine(&query, &mut pool, self.embedder.at_once());
        }
        let ranker = Ranker::of(&query, &pool);
        let ranked = self.order(&ranker, &pool, &now);

        let is_own_turn = |ranked: &Ranked| {
            rank::place(ranked.candidate).is_some_and(|(conversation, _)| Some(conversation) == session)
        };
        let may_lead: Vec<bool> =
            ranked.iter().map(|ranked| !(context.contains(&ranked.candidate.key) && is_own_turn(ranked))).collect();
        let mut judgements = Gate::new(Fitted::shipped(), &query, &pool, &ranked).judge(&may_lead);
        let (staleness, outcome) =
            (&self.staleness_check(&visible, BLOCK_GIT_TIMEOUT), &|turn: &_| self.outcome(&visible, turn));
        let packer = Packer { ranker: &ranker, context, staleness, outcome };
        let mut draft = Draft::new(self.layout(self.settings.recall.tokens));
        if let Some(session) = session {
            self.add_notes(
                &visible,
                &self.left_out_that_apply(&visible, session, &query, &pool)?,
                context,
                &mut draft,
            )?;
        }
        let is_answered = if resumes {
            let mut handover = self.handover(&visible, self.branch, session)?;
            // After so long, "continue" hardly means a chat that merely trailed off.
            handover
                .last_exchange
                .take_if(|last| now.timestamp().duration_since(last.created_at) > work::LOOSE_END_LIFE);
            handover.add_to(&mut draft, staleness, &HashSet::new()).map(|()| true)?
        } else if let Some(period) = pool.corpus.period.filter(|_| query.asks_only_for_a_time) {
            self.add_conversations(&visible, period, session, &mut draft)?
        } else if let Some(fix) = self.fix_for_paste(&visible, prompt)?.filter(|fix| !context.contains(&fix.key)) {
            self.add_fix(&visible, &fix.memory, &mut draft).map(|()| true)?
        } else {
            false
        };
        for (judgement, _) in judgements
            .iter_mut()
            .zip(&ranked)
            .filter(|(_, ranked)| is_answered && !ranked.candidate.memory.kind.is_note())
        {
            *judgement = Judgement::new(false, Reason::AnsweredOtherwise);
        }
        let (block, verdicts) = packer.pack(&ranked, &judgements, draft)?;
        Ok(finish(Trace { query: &query, pool: &pool, ranked: &ranked, judgements, verdicts, block }))
    }

    fn order<'a>(&self, ranker: &Ranker, pool: &'a Pool, now: &ZonedDateTime) -> Vec<Ranked<'a>> {
        let mut ranked = ranker.rank(&pool.candidates, &self.settings.aging, now.timestamp());
        duplicate::demote(&mut ranked);
        ranked
    }

    pub fn may_tell(&self, memory: &Memory, outlet: Outlet) -> bool {
        filter::may_tell(memory, outlet, &self.settings.notes, self.clock.now())
    }

    fn layout(&self, budget: Budget) -> Layout {
        Layout { budget: budget.get(), zone: self.clock.zone(), has_tools: self.has_tools }
    }
}
