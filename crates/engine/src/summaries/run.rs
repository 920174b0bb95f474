//! One run of requests to the model. Each reply is stored with the mark that its sources are done, in one transaction, so
//! a run can stop anywhere.

use std::ops::ControlFlow;

use claude_mem_agents::markup;
use claude_mem_core::id;
use claude_mem_core::memory::{Kind, Memory, Provenance, Scope, Status};
use claude_mem_core::notes::summary::{self, MAX_REPLY_TOKENS, Noted, Reply};
use claude_mem_store as store;
use serde::Serialize;

use super::{Result, Summaries};
use crate::llm::Llm;
use crate::notes::{self, Note, Outcome};

/// After so many in a row the fault is likely the model's, and going on would only spend the day's tokens.
const MAX_FAILURES: usize = 5;
/// Newer models think before they reply, and some refuse to have that turned off.
const MAX_TOKENS_WITH_THINKING: i64 = 16_000;
const FAILURE_WIDTH: usize = 400;

#[derive(Debug, Default, Serialize)]
pub struct Summarised {
    pub summaries: usize,
    pub digests: usize,
    pub proposals: usize,
    /// Exchanges that were past the short term.
    pub erased: usize,
    pub tokens: u64,
    pub reached_cap: bool,
    /// What failed stays as it was, for the next run.
    pub failures: Vec<String>,
}

pub(super) struct Run<'a> {
    summaries: Summaries<'a>,
    llm: Llm,
    pub report: Summarised,
    failures_in_a_row: usize,
}

impl<'a> Run<'a> {
    pub fn new(summaries: Summaries<'a>, llm: Llm) -> Self {
        Self { summaries, llm, report: Summarised::default(), failures_in_a_row: 0 }
    }

    pub fn condense(&mut self, sources: &[Memory]) -> Result<ControlFlow<()>> {
        let (summaries, last) = (self.summaries, &sources[sources.len() - 1]);
        let Summaries { store, settings, redactor, clock, .. } = summaries;
        let scope = Scope {
            project: last.project.clone().unwrap_or_default(),
            user: last.user.clone(),
            role: last.role.clone(),
        };
        if summaries.unchanged(&store.scope_filter(&scope)?, sources)?.is_none() {
            return Ok(ControlFlow::Continue(()));
        }
        // The most that it can cost is booked first, so that a killed run cannot overspend.
        let (prompt, day) = (summaries.prompt_for(sources), clock.local_now().date());
        let left =
            i64::from(settings.summary.daily_tokens) - store.summaries().spent_on(day)? - i64::from(prompt.tokens());
        let room = left.clamp(0, MAX_TOKENS_WITH_THINKING) as u32;
        let booked = prompt.tokens() + room;
        if room < MAX_REPLY_TOKENS {
            self.report.reached_cap = true;
            return Ok(ControlFlow::Break(()));
        }
        store.write(|| store.summaries().spend(day, booked.into()))?;
        let (used, may_go_on, text) = match self.llm.complete(&settings.summary.model, &prompt, room) {
            Ok(completion) => (completion.tokens.unwrap_or(booked), true, completion.text.map_err(str::to_owned)),
            Err(failure) => {
                (if failure.may_have_cost { booked } else { 0 }, failure.is_of_request, Err(failure.message))
            }
        };
        store.write(|| store.summaries().spend(day, i64::from(used) - i64::from(booked)))?;
        self.report.tokens += u64::from(used);

        let stored = match text.and_then(|text| Ok(Reply::read(&text, sources, markup())?)) {
            Ok(reply) => self.store(&scope, sources, reply)?,
            Err(problem) => Err(problem),
        };
        self.failures_in_a_row = if stored.is_ok() { 0 } else { self.failures_in_a_row + 1 };
        self.report
            .failures
            .extend(stored.err().map(|problem| redactor.hide(&problem).clipped(FAILURE_WIDTH).into_inner()));
        Ok(if may_go_on && self.failures_in_a_row < MAX_FAILURES {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        })
    }

    /// The inner error says why the reply cannot be kept.
    fn store(&mut self, scope: &Scope, sources: &[Memory], reply: Reply) -> Result<Result<(), String>> {
        let (summaries, last) = (self.summaries, &sources[sources.len() - 1]);
        let Summaries { store, redactor, clock, changes, embedding, .. } = summaries;
        let is_digest = last.kind == Kind::Summary;
        let source = if is_digest { Provenance::DIGEST } else { Provenance::SUMMARY };
        let mut summary = scope.memory(
            id::derive(&[&source.to_string(), &last.id, &clock.now().to_string()]),
            Kind::Summary,
            reply.summary,
            source,
            last.created_at,
        );
        summary.conversation = last.conversation.clone().filter(|_| !is_digest);
        summary.cites = sources.iter().flat_map(|source| source.cites.iter().chain([&source.id])).cloned().collect();
        let Some(summary) = redactor.memory(summary) else {
            return Ok(Err("the reply holds a secret".into()));
        };

        let is_stored = store.write(|| -> store::Result<_> {
            let visible = store.scope_filter(scope)?;
            let Some(stored) = summaries.unchanged(&visible, sources)? else { return Ok(false) };
            for source in &stored {
                let earlier_digests =
                    if is_digest { store.summaries().citing(&visible, &source.memory.id)? } else { Vec::new() };
                earlier_digests.iter().try_for_each(|digest| changes.delete(digest))?;
                store.summaries().mark_condensed(source.key, summary::fit_whole(sources, summaries.part_tokens()))?;
            }
            Ok(changes.add(&summary)?.is_some())
        })?;
        if is_stored && is_digest {
            self.report.digests += 1;
        } else if is_stored {
            self.report.summaries += 1;
            reply.notes.into_iter().try_for_each(|noted| self.propose(scope, noted, last))?;
        }
        embedding.try_to_embed(&summary.id);
        Ok(Ok(()))
    }

    fn propose(&mut self, scope: &Scope, Noted { kind, text, cites }: Noted, last: &Memory) -> Result<()> {
        let note = Note {
            text,
            kind: Some(kind),
            branch: last.branch.clone(),
            conversation: last.conversation.clone(),
            ..Note::default()
        };
        let mut memory = self.summaries.notes.draft(scope, &note, Provenance::SUMMARY, Status::Proposed)?;
        (memory.cites, memory.created_at, memory.updated_at) = (cites, last.created_at, last.created_at);
        match self.summaries.notes.keep_unless_rejected(scope, &note, memory) {
            Err(notes::Error::HoldsSecret) => {}
            kept => self.report.proposals += usize::from(kept?.is_some_and(|kept| kept.outcome != Outcome::Reinforced)),
        }
        Ok(())
    }
}
