//! Forgetting that was asked for in a prompt. Words can be misread, so it takes effect at once but erases a day later.

use std::collections::HashSet;

use claude_mem_core::memory::{Kind, Memory, Scope, Status};
use claude_mem_core::recall::pool::{Candidate, Key};
use jiff::SignedDuration;

use super::{Engine, now};
use crate::store::{View, Withdrawn};
use crate::{Error, Result};

const UNDO_TIME: SignedDuration = SignedDuration::from_hours(24);
/// More than this are erased only on the user's word.
const MAX_UNCONFIRMED: usize = 10;
/// What a prompt hook has time for.
const MAX_MATCHES: usize = 2000;
const MAX_SIMILAR: usize = 3;

#[derive(Debug)]
pub struct Withdrawal {
    pub subject: String,
    pub memories: Vec<Memory>,
    /// How many of them stay until the user confirms in `review`.
    pub awaiting_confirmation: usize,
    /// They were left as they are.
    pub similar: Vec<Memory>,
}

impl Withdrawn {
    fn has_expired(&self) -> bool {
        !self.needs_confirmation && now().duration_since(self.at) >= UNDO_TIME
    }
}

impl Engine {
    pub(super) fn withdraw(&self, scope: &Scope, subject: &str) -> Result<Withdrawal> {
        let (memories, awaiting_confirmation) = self.take_out(scope, false, |view| self.holding(view, subject))?;
        let mut similar = self
            .trace_in_context(scope, subject, None, &Default::default(), false, |trace| Ok(trace.block.memories))
            .unwrap_or_default();
        similar.truncate(MAX_SIMILAR);
        Ok(Withdrawal { subject: subject.to_owned(), memories, awaiting_confirmation, similar })
    }

    /// The ids that [`Engine::withdraw`] would take.
    pub(super) fn would_withdraw(&self, scope: &Scope, subject: &str) -> Result<Vec<String>> {
        let view = self.store.view(scope)?;
        let matches = self.with_derived(&view, self.holding(&view, subject)?)?;
        check_count(&matches).map(|()| matches.into_iter().map(|stored| stored.memory.id).collect())
    }

    /// With what a model wrote from them. Returns them all, and how many wait for the user's word.
    pub(super) fn take_out(
        &self,
        scope: &Scope,
        always_ask: bool,
        choose: impl FnOnce(&View) -> Result<Vec<Candidate>>,
    ) -> Result<(Vec<Memory>, usize)> {
        self.store.write(|| {
            let (view, at) = (self.store.view(scope)?, now());
            let mut known: HashSet<Key> = self.store.withdrawn()?.iter().map(|withdrawn| withdrawn.key).collect();
            let mut matches = self.with_derived(&view, choose(&view)?)?;
            matches.retain(|stored| known.insert(stored.key));
            check_count(&matches)?;
            let (mut memories, mut awaiting) = (Vec::new(), 0);
            for Candidate { key, memory, .. } in &matches {
                let needs_confirmation = always_ask
                    || matches.len() > MAX_UNCONFIRMED
                    || matches!(memory.kind, Kind::Constraint | Kind::Preference)
                    || !self.store.links_of(*key)?.is_empty();
                awaiting += usize::from(needs_confirmation);
                self.store.add_withdrawn(Withdrawn {
                    key: *key,
                    at,
                    status_before: memory.status,
                    needs_confirmation,
                })?;
                memories.push(self.rewrite(&view, *key, |memory| memory.status = Status::Archived)?);
            }
            Ok((memories, awaiting))
        })
    }

    /// Brings back `ids` or, if there are none, what the scope's latest request took.
    pub fn undo_forget(&self, scope: &Scope, ids: &[String]) -> Result<Vec<Memory>> {
        let restored: Vec<Memory> = self.store.write(|| {
            let (view, mut withdrawn) = (self.store.view(scope)?, self.store.withdrawn()?);
            withdrawn.retain(|withdrawn| view.holds(withdrawn.key) && !withdrawn.has_expired());
            let restore = |withdrawn: &Withdrawn| {
                self.store.remove_withdrawn(withdrawn.key)?;
                self.rewrite(&view, withdrawn.key, |memory| memory.status = withdrawn.status_before)
            };
            let named: Vec<_> = ids.iter().map(|id| Ok(self.find(scope, id)?.key)).collect::<Result<_>>()?;
            let is_wanted =
                |one: &&Withdrawn| if ids.is_empty() { one.at == withdrawn[0].at } else { named.contains(&one.key) };
            withdrawn.iter().filter(is_wanted).map(restore).collect()
        })?;
        restored.iter().for_each(|memory| self.try_to_embed(&memory.id));
        Ok(restored)
    }

    /// A list for each request.
    pub(super) fn awaiting_confirmation(&self, view: &View) -> Result<Vec<Vec<Memory>>> {
        let mut withdrawn = self.store.withdrawn()?;
        withdrawn.retain(|withdrawn| withdrawn.needs_confirmation && view.holds(withdrawn.key));
        let memories = |request| Ok(self.stored(view, request)?.into_iter().map(|stored| stored.memory).collect());
        withdrawn.chunk_by(|one, next| one.at == next.at).map(memories).collect()
    }

    pub(super) fn expired(&self, view: &View) -> Result<Vec<Candidate>> {
        self.stored(view, &self.store.withdrawn()?.into_iter().filter(Withdrawn::has_expired).collect::<Vec<_>>())
    }

    pub(super) fn has_expired(&self) -> Result<bool> {
        Ok(self.store.withdrawn()?.iter().any(Withdrawn::has_expired))
    }

    fn stored(&self, view: &View, withdrawn: &[Withdrawn]) -> Result<Vec<Candidate>> {
        withdrawn.iter().filter_map(|withdrawn| self.store.get(view, withdrawn.key).transpose()).collect()
    }
}

fn check_count(matches: &[Candidate]) -> Result<()> {
    if matches.len() > MAX_MATCHES {
        return Err(Error::Invalid(format!("over {MAX_MATCHES} memories match; use `claude-mem forget --about`")));
    }
    Ok(())
}
