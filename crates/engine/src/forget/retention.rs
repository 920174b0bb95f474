//! Erases what has run out: exchanges that nobody used or that a summary replaces, and soft-deleted memories whose day
//! has passed.

use std::collections::HashSet;

use claude_mem_core::memory::{Memory, Scope, StoredMemory};
use claude_mem_store::{self as store, ScopeFilter};
use jiff::SignedDuration;

use super::{Forget, Plan};
use crate::changes::Actor;

const JOB: &str = "tidy";
/// How long a program can leave a conversation, and take it up again with its blocks.
const API_CONVERSATION_LIFE: SignedDuration = SignedDuration::from_hours(24 * 366);

impl Forget<'_> {
    /// With `everything`, in every project. Returns what was erased, or in a dry run what would be.
    pub fn tidy(&self, scope: &Scope, everything: bool, is_dry_run: bool) -> store::Result<Vec<Memory>> {
        let plan = || -> store::Result<_> {
            let visible = self.lookup.scope_filter(scope, everything)?;
            self.with_echoes([self.expired(&visible)?, self.unused(&visible)?].concat())
        };
        let settled = |mut plan: Plan| {
            plan.settle();
            plan.erasure()
        };
        Ok(if is_dry_run { settled(plan()?) } else { self.erase(Actor::Job, plan)? }.erased)
    }

    pub(crate) fn is_tidying_due(&self) -> store::Result<bool> {
        Ok(self.has_expired()? || self.settings.tidy.daily && self.store.jobs().is_due(JOB, self.clock.now())?)
    }

    pub(crate) fn tidy_if_due(&self) -> store::Result<()> {
        if !self.is_tidying_due()? {
            return Ok(());
        }
        let visible = self.store.all_projects(None, None)?;
        let is_daily_run = self.settings.tidy.daily && self.store.jobs().claim(JOB, self.clock.now())?;
        if is_daily_run {
            self.store.write(|| self.store.api_turns().remove_idle_since(self.clock.now() - API_CONVERSATION_LIFE))?;
        }
        // The search reads every exchange, so it first runs without the lock, and mostly finds nothing.
        let has_unused = is_daily_run && !self.unused(&visible)?.is_empty();
        self.erase(Actor::Job, || {
            self.with_echoes(
                [self.expired(&visible)?, if has_unused { self.unused(&visible)? } else { Vec::new() }].concat(),
            )
        })
        .map(drop)
    }

    fn unused(&self, visible: &ScopeFilter) -> store::Result<Vec<StoredMemory>> {
        let policy = &self.settings.tidy;
        let since = self.clock.now() - SignedDuration::from_hours(24 * i64::from(policy.unused_days));
        let (mut unused, deleted) = (
            self.store.memories().unused_exchanges(visible, policy.below_importance.0, since)?,
            self.store.soft_deletes().list()?,
        );
        let past_term = self.past_short_term(visible)?;
        let taken: HashSet<_> =
            deleted.iter().map(|deleted| deleted.key).chain(past_term.iter().map(|old| old.key)).collect();
        unused.retain(|unused| !taken.contains(&unused.key));
        unused.extend(past_term);
        Ok(unused)
    }

    pub(crate) fn past_short_term(&self, visible: &ScopeFilter) -> store::Result<Vec<StoredMemory>> {
        match i64::from(self.settings.summary.short_term_days) {
            0 => Ok(Vec::new()),
            days => self
                .store
                .summaries()
                .safely_summarised(visible, self.clock.now() - SignedDuration::from_hours(24 * days)),
        }
    }
}

#[cfg(test)]
mod tests {
    use claude_mem_core::memory::{Kind, Status};

    use crate::testing::TestEngine;

    #[test]
    fn only_trivial_exchanges_that_went_unused_are_erased() {
        let engine = TestEngine::new();
        for (kind, importance, text) in [
            (Kind::Exchange, 0.3, "quokka"),
            (Kind::Exchange, 0.3, "recalled"),
            (Kind::Exchange, 0.5, "ordinary"),
            (Kind::Fact, 0.1, "note"),
        ] {
            engine.insert(kind, text, |memory| memory.importance = importance);
        }
        engine.let_days_pass(89);
        assert!(engine.forget().tidy(&engine.scope, false, true).unwrap().is_empty());
        assert!(engine.recall().for_prompt(&engine.scope, "recalled").unwrap().text.contains("recalled"));
        engine.let_days_pass(2);
        engine.forget().tidy_if_due().unwrap();
        assert_eq!(engine.texts(Status::Active), ["note", "ordinary", "recalled"]);
        assert!(!engine.forget().is_tidying_due().unwrap());
    }
}
