//! Erases what has run out: exchanges that nobody used or that a summary replaces, and withdrawn memories whose day has passed.

use std::collections::HashSet;

use claude_mem_core::memory::{Memory, Scope};
use claude_mem_core::recall::pool::Candidate;
use jiff::SignedDuration;

use super::{Engine, now};
use crate::Result;
use crate::store::View;

const CHORE: &str = "tidy";
/// How long a program can leave a conversation, and take it up again with its blocks.
const API_CONVERSATION_LIFE: SignedDuration = SignedDuration::from_hours(24 * 366);

impl Engine {
    /// With `everything`, in every project. Returns what was erased, or in a dry run what would be.
    pub fn tidy(&self, scope: &Scope, everything: bool, is_dry_run: bool) -> Result<Vec<Memory>> {
        let plan = || {
            let view = self.view_of(scope, everything)?;
            Ok([self.expired(&view)?, self.unused(&view)?].concat())
        };
        if is_dry_run { Ok(plan()?.into_iter().map(|stored| stored.memory).collect()) } else { self.erase(plan) }
    }

    /// Whether the background worker has anything to tidy, summarise or sync.
    pub fn has_chores(&self) -> Result<bool> {
        Ok(self.is_tidying_due()? || self.is_sync_due()?)
    }

    fn is_tidying_due(&self) -> Result<bool> {
        Ok(self.has_expired()?
            || self.is_summarising_due()?
            || self.settings.tidy.daily && self.store.is_due(CHORE, now())?)
    }

    pub fn tidy_if_due(&self) -> Result<()> {
        if !self.is_tidying_due()? {
            return Ok(());
        }
        let view = self.store.view_of_all(None, None)?;
        let is_daily_run = self.settings.tidy.daily && self.store.claim(CHORE, now())?;
        if is_daily_run {
            self.store.write(|| self.store.drop_api_conversations_idle_since(now() - API_CONVERSATION_LIFE))?;
        }
        // The search reads every exchange, so it first runs without the lock, and mostly finds nothing.
        let has_unused = is_daily_run && !self.unused(&view)?.is_empty();
        self.erase(|| Ok([self.expired(&view)?, if has_unused { self.unused(&view)? } else { Vec::new() }].concat()))
            .map(drop)
    }

    fn unused(&self, view: &View) -> Result<Vec<Candidate>> {
        let policy = &self.settings.tidy;
        let since = now() - SignedDuration::from_hours(24 * i64::from(policy.unused_days));
        let (mut unused, withdrawn) =
            (self.store.unused_exchanges(view, policy.below_importance.0, since)?, self.store.withdrawn()?);
        let past_term = self.past_short_term(view)?;
        let taken: HashSet<_> =
            withdrawn.iter().map(|withdrawn| withdrawn.key).chain(past_term.iter().map(|old| old.key)).collect();
        unused.retain(|unused| !taken.contains(&unused.key));
        unused.extend(past_term);
        Ok(unused)
    }
}
