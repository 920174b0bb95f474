//! Has a language model condense conversations, and then days.

mod error;
mod run;

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::path::Path;

use claude_mem_core::capture::redact::Redactor;
use claude_mem_core::memory::{Memory, Scope, Status, StoredMemory};
use claude_mem_core::notes::summary::{self, Prompt};
use claude_mem_core::settings::Settings;
use claude_mem_platform::files;
use claude_mem_store::{self as store, ScopeFilter, Store};
use serde::Serialize;

use crate::changes::{Actor, Changes};
use crate::clock::Clock;
use crate::embedding::Embedding;
use crate::forget::Forget;
use crate::llm::Llm;
use crate::lookup::Lookup;
use crate::notes::Notes;
use crate::sessions::ABANDONED_AFTER;
pub use error::{Error, Result};
use run::Run;
pub use run::Summarised;

const JOB: &str = "summarise";
const LOCK_FILE: &str = "summarise.lock";
const USUAL_REPLY_TOKENS: u64 = 400;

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

#[derive(Clone, Copy)]
pub struct Summaries<'a> {
    pub(crate) store: &'a Store,
    pub(crate) settings: &'a Settings,
    pub(crate) redactor: &'a Redactor,
    pub(crate) clock: &'a dyn Clock,
    pub(crate) folder: &'a Path,
    pub(crate) lookup: Lookup<'a>,
    pub(crate) changes: Changes<'a>,
    pub(crate) embedding: Embedding<'a>,
    pub(crate) forget: Forget<'a>,
    pub(crate) notes: Notes<'a>,
}

impl Summaries<'_> {
    pub fn summarise(&self, scope: &Scope, everything: bool) -> Result<Summarised> {
        self.summarise_in(&self.lookup.scope_filter(scope, everything)?)
    }

    pub fn estimate(&self, scope: &Scope, everything: bool) -> Result<Estimate> {
        let (settings, mut estimate) = (&self.settings.summary, Estimate::default());
        self.for_each_part(&self.lookup.scope_filter(scope, everything)?, &mut |sources| {
            estimate.requests += 1;
            estimate.input_tokens += u64::from(self.prompt_for(sources).tokens());
            estimate.output_tokens += USUAL_REPLY_TOKENS;
            Ok(ControlFlow::Continue(()))
        })?;
        let cost = (estimate.input_tokens as f64 * settings.input_price
            + estimate.output_tokens as f64 * settings.output_price)
            / 1e6;
        let left = i64::from(settings.daily_tokens) - self.store.summaries().spent_on(self.clock.local_now().date())?;
        let has_prices = settings.input_price + settings.output_price > 0.0;
        Ok(Estimate { cost: has_prices.then_some(cost), tokens_left_today: left.max(0) as u64, ..estimate })
    }

    /// The daily run, in every project, if the user has turned it on.
    pub(crate) fn summarise_if_due(&self) -> Result<()> {
        if !self.is_due()? || !self.store.jobs().claim(JOB, self.clock.now())? {
            return Ok(());
        }
        let failure = self.summarise_in(&self.store.all_projects(None, None)?)?.failures.pop();
        failure.map_or(Ok(()), |failure| Err(Error::Failed(failure)))
    }

    pub(crate) fn is_due(&self) -> store::Result<bool> {
        let settings = &self.settings.summary;
        Ok(settings.daily && !settings.model.is_empty() && self.store.jobs().is_due(JOB, self.clock.now())?)
    }

    fn summarise_in(&self, visible: &ScopeFilter) -> Result<Summarised> {
        if self.settings.summary.model.is_empty() {
            return Err(Error::Off);
        }
        let _lock = files::try_lock(&self.folder.join(LOCK_FILE))?.ok_or(Error::AlreadyRunning)?;
        let mut run = Run::new(*self, Llm::for_summaries(&self.settings.summary)?);
        self.for_each_part(visible, &mut |sources| run.condense(sources))?;
        Ok(Summarised {
            erased: self.forget.erase(Actor::Job, || self.forget.past_short_term(visible))?.erased.len(),
            ..run.report
        })
    }

    /// The parts of finished conversations, then the days that have several summaries and a new one among them.
    fn for_each_part(
        &self,
        visible: &ScopeFilter,
        visit: &mut dyn FnMut(&[Memory]) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        for (partition, conversation) in
            self.store.summaries().finished_conversations(visible, self.clock.now() - ABANDONED_AFTER)?
        {
            let exchanges = self
                .store
                .summaries()
                .fresh_exchanges(visible, partition, &conversation)?
                .into_iter()
                .map(|stored| stored.memory);
            let exchanges: Vec<Memory> = exchanges.filter(|exchange| exchange.project.is_some()).collect();
            for part in summary::parts(&exchanges, self.part_tokens()) {
                if visit(part)?.is_break() {
                    return Ok(());
                }
            }
        }
        let (zone, mut days) = (self.clock.zone(), BTreeMap::<_, (Vec<Memory>, bool)>::new());
        for (StoredMemory { memory, .. }, is_fresh) in self.store.summaries().list(visible)? {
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
        Prompt::new(sources, self.part_tokens(), self.redactor)
    }

    /// `None` if one was forgotten or changed since it was read.
    fn unchanged(&self, visible: &ScopeFilter, sources: &[Memory]) -> store::Result<Option<Vec<StoredMemory>>> {
        let is_same = |stored: &StoredMemory, source: &Memory| {
            stored.memory.content == source.content && stored.memory.status == Status::Active
        };
        sources
            .iter()
            .map(|source| Ok(self.store.memories().find(visible, &source.id)?.filter(|stored| is_same(stored, source))))
            .collect()
    }
}
