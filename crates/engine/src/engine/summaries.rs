//! Has a language model condense conversations, and then days. Each reply is stored with the mark that its sources are
//! done, in one transaction, so a run can stop anywhere.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use claude_mem_core::id;
use claude_mem_core::memory::{Kind, Memory, Scope, Status};
use claude_mem_core::recall::pool::Candidate;
use claude_mem_core::upkeep::summary::{self, MAX_REPLY_TOKENS, Noted, OF_CONVERSATION, OF_DAY, Prompt, Reply};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, ZonedDateTime};
use serde::Serialize;

use super::notes::drafted;
use super::sessions::ABANDONED_AFTER;
use super::{Engine, Note, Outcome, now};
use crate::llm::Llm;
use crate::store::View;
use crate::{Error, Result};

const CHORE: &str = "summarise";
const LOCK_FILE: &str = "summarise.lock";
const USUAL_REPLY_TOKENS: u64 = 400;
/// After so many in a row the fault is likely the model's, and going on would only spend the day's tokens.
const MAX_FAILURES: usize = 5;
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

/// Without the digests of summaries that are yet to be written, which add a few hundred tokens for each.
#[derive(Debug, Default, Serialize)]
pub struct Estimate {
    pub requests: usize,
    pub input_tokens: u64,
    pub output_tokens: u64,
    /// `None` unless the user has given prices.
    pub cost: Option<f64>,
    pub tokens_left_today: u64,
}

struct Run<'a> {
    engine: &'a Engine,
    llm: Llm,
    report: Summarised,
    failures_in_a_row: usize,
}

impl Engine {
    pub fn summarise(&self, scope: &Scope, everything: bool) -> Result<Summarised> {
        self.summarise_in(&self.view_of(scope, everything)?)
    }

    pub fn estimate_summaries(&self, scope: &Scope, everything: bool) -> Result<Estimate> {
        let (settings, mut estimate) = (&self.settings.summary, Estimate::default());
        self.for_each_part(&self.view_of(scope, everything)?, &mut |sources| {
            estimate.requests += 1;
            estimate.input_tokens += u64::from(self.prompt_for(sources).tokens());
            estimate.output_tokens += USUAL_REPLY_TOKENS;
            Ok(ControlFlow::Continue(()))
        })?;
        let cost = (estimate.input_tokens as f64 * settings.input_price
            + estimate.output_tokens as f64 * settings.output_price)
            / 1e6;
        let left = i64::from(settings.daily_tokens) - self.store.spent_on(ZonedDateTime::now().date())?;
        let has_prices = settings.input_price + settings.output_price > 0.0;
        Ok(Estimate { cost: has_prices.then_some(cost), tokens_left_today: left.max(0) as u64, ..estimate })
    }

    /// The daily run, in every project, if the user has turned it on.
    pub fn summarise_if_due(&self) -> Result<()> {
        if !self.is_summarising_due()? || !self.store.claim(CHORE, now())? {
            return Ok(());
        }
        let failure = self.summarise_in(&self.store.view_of_all(None, None)?)?.failures.pop();
        failure.map_or(Ok(()), |failure| Err(Error::Invalid(format!("a summary could not be made: {failure}"))))
    }

    pub(super) fn is_summarising_due(&self) -> Result<bool> {
        let settings = &self.settings.summary;
        Ok(settings.daily && !settings.model.is_empty() && self.store.is_due(CHORE, now())?)
    }

    pub(super) fn past_short_term(&self, view: &View) -> Result<Vec<Candidate>> {
        match i64::from(self.settings.summary.short_term_days) {
            0 => Ok(Vec::new()),
            days => self.store.safely_summarised(view, now() - SignedDuration::from_hours(24 * days)),
        }
    }

    fn summarise_in(&self, view: &View) -> Result<Summarised> {
        if self.settings.summary.model.is_empty() {
            return Err(Error::Invalid(
                "summaries are off; `claude-mem config set summary.model NAME` turns them on".into(),
            ));
        }
        let _lock = self
            .try_lock(LOCK_FILE)?
            .ok_or_else(|| Error::Invalid("another summarise is running; wait for it to end".into()))?;
        let mut run = Run {
            engine: self,
            llm: Llm::for_summaries(&self.settings.summary)?,
            report: Summarised::default(),
            failures_in_a_row: 0,
        };
        self.for_each_part(view, &mut |sources| run.condense(sources))?;
        Ok(Summarised { erased: self.erase(|| self.past_short_term(view))?.len(), ..run.report })
    }

    /// The parts of finished conversations, then the days that have several summaries and a new one among them.
    fn for_each_part(&self, view: &View, visit: &mut dyn FnMut(&[Memory]) -> Result<ControlFlow<()>>) -> Result<()> {
        for (shelf, conversation) in self.store.finished_conversations(view, now() - ABANDONED_AFTER)? {
            let exchanges =
                self.store.fresh_exchanges(view, shelf, &conversation)?.into_iter().map(|stored| stored.memory);
            let exchanges: Vec<Memory> = exchanges.filter(|exchange| exchange.project.is_some()).collect();
            for part in summary::parts(&exchanges, self.part_tokens()) {
                if visit(part)?.is_break() {
                    return Ok(());
                }
            }
        }
        let (zone, mut days) = (TimeZone::system(), BTreeMap::<_, (Vec<Memory>, bool)>::new());
        for (Candidate { memory, .. }, is_fresh) in self.store.summaries(view)? {
            let owner = (memory.project.clone(), memory.user.clone(), memory.role.clone());
            let (summaries, has_news) = days.entry((zone.to_datetime(memory.created_at).date(), owner)).or_default();
            *has_news |= is_fresh;
            summaries.push(memory);
        }
        for (summaries, _) in days.values().rev().filter(|(summaries, has_news)| *has_news && summaries.len() > 1) {
            if visit(summaries)?.is_break() {
                break;
            }
        }
        Ok(())
    }

    fn part_tokens(&self) -> usize {
        self.settings.summary.part_tokens.get() as usize
    }

    fn prompt_for(&self, sources: &[Memory]) -> Prompt {
        Prompt::new(sources, self.part_tokens(), &self.redactor)
    }

    /// `None` if one was forgotten or changed since it was read.
    fn unchanged(&self, view: &View, sources: &[Memory]) -> Result<Option<Vec<Candidate>>> {
        let is_same = |stored: &Candidate, source: &Memory| {
            stored.memory.content == source.content && stored.memory.status == Status::Active
        };
        sources
            .iter()
            .map(|source| Ok(self.store.find(view, &source.id)?.filter(|stored| is_same(stored, source))))
            .collect()
    }
}

impl Run<'_> {
    fn condense(&mut self, sources: &[Memory]) -> Result<ControlFlow<()>> {
        let (engine, last) = (self.engine, &sources[sources.len() - 1]);
        let scope = Scope {
            project: last.project.clone().unwrap_or_default(),
            user: last.user.clone(),
            role: last.role.clone(),
        };
        if engine.unchanged(&engine.store.view(&scope)?, sources)?.is_none() {
            return Ok(ControlFlow::Continue(()));
        }
        // The most that it can cost is booked first, so that a killed run cannot overspend.
        let (prompt, day) = (engine.prompt_for(sources), ZonedDateTime::now().date());
        let booked = prompt.tokens() + MAX_REPLY_TOKENS;
        if engine.store.spent_on(day)? + i64::from(booked) > i64::from(engine.settings.summary.daily_tokens) {
            self.report.reached_cap = true;
            return Ok(ControlFlow::Break(()));
        }
        engine.store.write(|| engine.store.spend(day, booked.into()))?;
        let (used, may_go_on, text) = match self.llm.complete(&engine.settings.summary.model, &prompt) {
            Ok(completion) => (completion.tokens.unwrap_or(booked), true, completion.text.map_err(str::to_owned)),
            Err(failure) => {
                (if failure.may_have_cost { booked } else { 0 }, failure.is_of_request, Err(failure.message))
            }
        };
        engine.store.write(|| engine.store.spend(day, i64::from(used) - i64::from(booked)))?;
        self.report.tokens += u64::from(used);

        let stored = match text.and_then(|text| Ok(Reply::read(&text, sources)?)) {
            Ok(reply) => self.store(&scope, sources, reply)?,
            Err(problem) => Err(problem),
        };
        self.failures_in_a_row = if stored.is_ok() { 0 } else { self.failures_in_a_row + 1 };
        self.report
            .failures
            .extend(stored.err().map(|problem| engine.redactor.hide(&problem).clipped(FAILURE_WIDTH).into_inner()));
        Ok(if may_go_on && self.failures_in_a_row < MAX_FAILURES {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        })
    }

    /// The inner error says why the reply cannot be kept.
    fn store(&mut self, scope: &Scope, sources: &[Memory], reply: Reply) -> Result<Result<(), String>> {
        let (engine, last) = (self.engine, &sources[sources.len() - 1]);
        let is_digest = last.kind == Kind::Summary;
        let source = if is_digest { OF_DAY } else { OF_CONVERSATION };
        let mut summary = scope.memory(
            id::derive(&[source, &last.id, &now().to_string()]),
            Kind::Summary,
            reply.summary,
            source,
            last.created_at,
        );
        summary.conversation = last.conversation.clone().filter(|_| !is_digest);
        summary.cites = sources.iter().flat_map(|source| source.cites.iter().chain([&source.id])).cloned().collect();
        let Some(summary) = engine.redactor.memory(summary) else { return Ok(Err("the reply holds a secret".into())) };

        let is_stored = engine.store.write(|| {
            let view = engine.store.view(scope)?;
            let Some(stored) = engine.unchanged(&view, sources)? else { return Ok(false) };
            for source in &stored {
                let earlier_digests =
                    if is_digest { engine.store.citing(&view, &source.memory.id)? } else { Vec::new() };
                earlier_digests.iter().try_for_each(|digest| engine.store.delete(digest))?;
                engine.store.mark_condensed(source.key, summary::fit_whole(sources, engine.part_tokens()))?;
            }
            Ok(engine.store.insert(&summary, now())?.is_some())
        })?;
        if is_stored && is_digest {
            self.report.digests += 1;
        } else if is_stored {
            self.report.summaries += 1;
            reply.notes.into_iter().try_for_each(|noted| self.propose(scope, noted, last))?;
        }
        engine.try_to_embed(&summary.id);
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
        let mut memory = drafted(scope, &note, OF_CONVERSATION, Status::Proposed)?;
        (memory.cites, memory.created_at, memory.updated_at) = (cites, last.created_at, last.created_at);
        match self.engine.keep_unless_rejected(scope, &note, memory) {
            Err(Error::HoldsSecret) => {}
            kept => self.report.proposals += usize::from(kept?.is_some_and(|kept| kept.outcome != Outcome::Reinforced)),
        }
        Ok(())
    }
}
