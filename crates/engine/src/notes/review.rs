//! What waits for the user's word, and their answers.

use std::time::Instant;

use claude_mem_core::id;
use claude_mem_core::memory::{Kind, Memory, Scope, Status, StoredMemory};
use claude_mem_core::notes::guard;
use claude_mem_core::notes::standing::{has_lapsed, is_own_words, was_said_as_a_rule};
use claude_mem_store::{self as store, Dismissal, ScopeFilter};
use jiff::SignedDuration;
use serde::Serialize;

use super::related::has_same_topic;
use super::{Error, Notes, Result};
use crate::changes::{Actor, Change};
use crate::recall::BLOCK_GIT_TIMEOUT;

const LAST_WEEK: SignedDuration = SignedDuration::from_hours(7 * 24);

/// The first five come from `review`, and the clash and the rest from `checkup`.
#[derive(Debug, Serialize)]
#[serde(rename_all = "snake_case", tag = "finding")]
pub enum Finding {
    Proposal {
        memory: Memory,
        conversations: usize,
        would_replace: Vec<Memory>,
        suggested_guards: Vec<String>,
    },
    #[serde(rename = "withdrawn")]
    SoftDeleted {
        memories: Vec<Memory>,
    },
    Unguarded {
        memory: Memory,
        suggested_guards: Vec<String>,
    },
    /// A shared note of a project in which the user is an admin.
    AwaitingAdmin {
        memory: Memory,
    },
    Clash {
        older: Box<Memory>,
        newer: Box<Memory>,
    },
    Duplicate {
        older: Box<Memory>,
        newer: Box<Memory>,
    },
    Finished {
        memory: Memory,
    },
    Stale {
        memory: Memory,
    },
    MissingFile {
        memory: Memory,
        path: String,
    },
    RareTag {
        tag: String,
        uses: usize,
        nearest: Option<String>,
    },
    BriefOverBudget {
        left_out: Vec<Memory>,
        tokens: usize,
    },
}

impl Notes<'_> {
    pub fn review_queue(&self, scope: &Scope) -> store::Result<Vec<Finding>> {
        self.store.read(|| {
            let visible = self.store.scope_filter(scope)?;
            let mut proposals = Vec::new();
            for note in self
                .store
                .notes()
                .list(&visible, &[Status::Proposed])?
                .into_iter()
                .filter(|note| !self.has_lapsed(&note.memory))
            {
                proposals.push((self.store.notes().conversations_of(note.key)?.len(), note.memory));
            }
            proposals.sort_by_key(|(conversations, _)| std::cmp::Reverse((*conversations).max(1)));
            let active = self.store.notes().list(&visible, &[Status::Active])?;
            let (mut queue, mut clashes) = (Vec::new(), self.open_clashes(&visible)?);
            for (conversations, memory) in proposals {
                let would_replace: Vec<Memory> =
                    self.outdated_by(&visible, &memory, &active)?.into_iter().map(|old| old.memory).collect();
                // The answer to the proposal settles these.
                clashes.retain(|clash| match clash {
                    Finding::Clash { older, newer } => newer.id != memory.id || !would_replace.contains(older),
                    _ => true,
                });
                let suggested_guards = guard::suggested(&memory);
                queue.push(Finding::Proposal { memory, conversations, would_replace, suggested_guards });
            }
            queue.extend(clashes);
            let shared = self.lookup.load(&visible, self.store.team().awaiting_own_acceptance()?)?;
            queue.extend(shared.into_iter().map(|note| Finding::AwaitingAdmin { memory: note.memory }));
            queue.extend(
                self.forget
                    .awaiting_confirmation(&visible)?
                    .into_iter()
                    .map(|memories| Finding::SoftDeleted { memories }),
            );
            for note in active.into_iter().filter(|note| note.memory.teammate().is_none()) {
                let suggested_guards = guard::suggested(&note.memory);
                if !suggested_guards.is_empty() && !self.store.notes().is_dismissed(note.key, Dismissal::Guard)? {
                    queue.push(Finding::Unguarded { memory: note.memory, suggested_guards });
                }
            }
            Ok(queue)
        })
    }

    /// How many things wait, if any do and the user has not been told within a day. A mere suggestion does not count,
    /// nor a rule that Claude is told anyway, until it is about to lapse.
    pub(crate) fn announce_waiting(&self, scope: &Scope) -> store::Result<Option<usize>> {
        let owner = [Some(&scope.project), scope.user.as_ref(), scope.role.as_ref()]
            .map(|name| name.map_or("", String::as_str));
        let job = format!("announce {}", id::derive(&owner));
        if !self.store.jobs().is_due(&job, self.clock.now())? {
            return Ok(None);
        }
        let soon = self.clock.now() + LAST_WEEK;
        let needs_an_answer = |finding: &&Finding| match finding {
            Finding::Proposal { memory, .. } if is_own_words(memory) => has_lapsed(memory, &self.settings.notes, soon),
            other => !matches!(other, Finding::Unguarded { .. }),
        };
        let waiting = self.review_queue(scope)?.iter().filter(needs_an_answer).count();
        Ok((waiting > 0 && self.store.jobs().claim(&job, self.clock.now())?).then_some(waiting))
    }

    /// The rules that were kept from a session, or from any, since the user was last told. Each comes with those that it replaced.
    pub(crate) fn take_unannounced(
        &self,
        scope: &Scope,
        session: Option<&str>,
    ) -> store::Result<Vec<(Memory, Vec<Memory>)>> {
        let (visible, mut news) = (self.store.scope_filter(scope)?, Vec::new());
        for note in self.store.notes().unannounced(&visible, session)? {
            self.store.write(|| self.store.notes().mark_announced(note.key))?;
            let mut replaced = Vec::new();
            for old in self.store.notes().replaced_by(&visible, &note.memory.id)? {
                let was_in_force = was_said_as_a_rule(&old.memory)
                    || self.store.notes().status_before_replacement(old.key)? == Some(Status::Active);
                replaced.extend(was_in_force.then_some(old.memory));
            }
            news.extend((note.memory.status != Status::Archived).then_some((note.memory, replaced)));
        }
        Ok(news)
    }

    /// As one action. Of two on one topic, the newer wins.
    pub fn accept_all(&self, scope: &Scope, ids: &[String]) -> Result<Vec<Memory>> {
        self.store.write(|| {
            let mut notes: Vec<Memory> = ids.iter().map(|id| self.lookup.get(scope, id)).collect::<Result<_, _>>()?;
            notes.sort_by_key(|note| note.created_at);
            notes.iter().try_for_each(|note| self.accept(scope, &note.id).map(drop))?;
            ids.iter().map(|id| Ok(self.lookup.get(scope, id)?)).collect()
        })
    }

    /// Makes a proposal active, or confirms a note that is.
    pub fn accept(&self, scope: &Scope, id: &str) -> Result<Memory> {
        self.store.write(|| {
            let visible = self.store.scope_filter(scope)?;
            let note = self.lookup.get(scope, id)?;
            let related = [self.store.notes().disputed(&visible)?, self.notes_of_same_topic(&visible, &note)?].concat();
            let outdated = self.outdated_by(&visible, &note, &related)?;
            let memory = self.confirm(scope, &visible, id)?;
            for old in outdated {
                self.changes.apply(&visible, old.key, Actor::User, Change::Archive { successor: Some(&memory.id) })?;
            }
            Ok(memory)
        })
    }

    /// What accepting `note` archives: the note that it names, and those of `others` that it outdates.
    fn outdated_by(
        &self,
        visible: &ScopeFilter,
        note: &Memory,
        others: &[StoredMemory],
    ) -> store::Result<Vec<StoredMemory>> {
        let is_outdated = |old: &Memory| {
            let is_overtaken = old.kind == Kind::Progress && old.disputed_by.contains(&note.id);
            old.id != note.id && old.status == Status::Active && (is_overtaken || has_same_topic(old, note))
        };
        let mut outdated: Vec<StoredMemory> = others.iter().filter(|old| is_outdated(&old.memory)).cloned().collect();
        outdated
            .extend(note.replaces.as_ref().map(|old| self.store.memories().find(visible, old)).transpose()?.flatten());
        outdated.sort_by_key(|old| old.key);
        outdated.dedup_by_key(|old| old.key);
        Ok(outdated)
    }

    /// Settles a clash, or a duplicate, for one side. Returns the winner, then the loser.
    pub fn keep_over(&self, scope: &Scope, winner: &str, loser: &str) -> Result<[Memory; 2]> {
        if winner == loser {
            return Err(Error::SameNote);
        }
        self.store.write(|| {
            let (visible, loser) = (self.store.scope_filter(scope)?, self.lookup.find(scope, loser)?);
            // A proposal that loses was never in force: it is rejected, not replaced.
            let successor = (loser.memory.status == Status::Active).then_some(winner);
            let loser = self.changes.apply(&visible, loser.key, Actor::User, Change::Archive { successor })?;
            self.change(scope, winner, Change::InheritKind(loser.kind))?;
            Ok([self.confirm(scope, &visible, winner)?, loser])
        })
    }

    pub fn keep_both(&self, scope: &Scope, ids: [&str; 2]) -> Result<[Memory; 2]> {
        self.store.write(|| {
            let visible = self.store.scope_filter(scope)?;
            let keep = |own: &str, other: &str| {
                let StoredMemory { key, mut memory, .. } = self.lookup.find(scope, own)?;
                self.change(scope, own, Change::Dismiss(Dismissal::Pair(other)))?;
                memory.disputed_by.retain(|newer| newer != other);
                self.changes.apply(&visible, key, Actor::User, Change::SetDisputes(memory.disputed_by))?;
                self.confirm(scope, &visible, own)
            };
            Ok([keep(ids[0], ids[1])?, keep(ids[1], ids[0])?])
        })
    }

    /// The older notes that seem to contradict this one.
    pub fn disputed_by(&self, scope: &Scope, id: &str) -> Result<Vec<Memory>> {
        let disputed = self.store.notes().disputed(&self.store.scope_filter(scope)?)?.into_iter();
        Ok(disputed
            .map(|older| older.memory)
            .filter(|older| older.disputed_by.iter().any(|newer| newer == id))
            .collect())
    }

    pub fn decline_guard(&self, scope: &Scope, id: &str) -> Result<Memory> {
        self.store.write(|| self.change(scope, id, Change::Dismiss(Dismissal::Guard)))
    }

    pub(crate) fn open_clashes(&self, visible: &ScopeFilter) -> store::Result<Vec<Finding>> {
        let mut clashes = Vec::new();
        for older in self.store.notes().disputed(visible)? {
            let newer = self.recall.weighty_disputers(visible, &older.memory)?;
            for newer in
                newer.into_iter().filter(|newer| !self.has_lapsed(&newer.memory) && !self.has_lapsed(&older.memory))
            {
                clashes.push(Finding::Clash { older: older.memory.clone().into(), newer: newer.memory.into() });
            }
        }
        Ok(clashes)
    }

    fn has_lapsed(&self, note: &Memory) -> bool {
        has_lapsed(note, &self.settings.notes, self.clock.now())
    }

    fn confirm(&self, scope: &Scope, visible: &ScopeFilter, id: &str) -> Result<Memory> {
        let note = self.lookup.find(scope, id)?;
        if note.memory.status == Status::Archived {
            return Err(Error::Archived(id.to_owned()));
        }
        if self.recall.missing_file(&note.memory, Instant::now() + BLOCK_GIT_TIMEOUT)?.is_some() {
            self.change(scope, id, Change::Dismiss(Dismissal::MissingFile))?;
        }
        Ok(self.changes.apply(visible, note.key, Actor::User, Change::Confirm)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::TestEngine;

    #[test]
    fn the_user_is_told_of_the_queue_at_most_once_a_day() {
        let engine = TestEngine::new();
        let announced = || engine.notes().announce_waiting(&engine.scope).unwrap();
        assert_eq!(announced(), None);
        engine.insert(Kind::Fact, "Sessions live in Redis.", |note| note.status = Status::Proposed);
        assert_eq!([announced(), announced()], [Some(1), None]);
        engine.let_days_pass(1);
        assert_eq!(announced(), Some(1));
    }

    #[test]
    fn a_proposal_that_loses_a_clash_is_rejected_and_a_note_is_replaced() {
        let engine = TestEngine::new();
        let winner = engine.insert(Kind::Fact, "CI runs on Node 22.", |_| ());
        for (status, text, replaced_by) in
            [(Status::Proposed, "Node 20.", None), (Status::Active, "Node 18.", Some(winner.id.clone()))]
        {
            let loser = engine.insert(Kind::Fact, text, |note| note.status = status);
            let [_, loser] = engine.notes().keep_over(&engine.scope, &winner.id, &loser.id).unwrap();
            assert_eq!((loser.status, loser.replaced_by), (Status::Archived, replaced_by));
        }
    }
}
