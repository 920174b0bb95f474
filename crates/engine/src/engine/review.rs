//! What waits for the user's word, and their answers.

use claude_mem_core::id;
use claude_mem_core::memory::{Confidence, Kind, Memory, Scope, Status, kind_in_place_of};
use claude_mem_core::recall::pool::Candidate;
use claude_mem_core::upkeep::guard;
use serde::Serialize;

use super::notes::has_same_topic;
use super::{Engine, now};
use crate::store::{Dismissal, View};
use crate::{Error, Result};

/// The first four come from `review`, and the clash and the rest from `checkup`.
#[derive(Debug, Serialize)]
#[serde(rename_all = "snake_case", tag = "finding")]
pub enum Finding {
    Proposal { memory: Memory, conversations: usize, would_replace: Vec<Memory>, suggested_guards: Vec<String> },
    Withdrawn { memories: Vec<Memory> },
    Unguarded { memory: Memory, suggested_guards: Vec<String> },
    Clash { older: Box<Memory>, newer: Box<Memory> },
    Duplicate { older: Box<Memory>, newer: Box<Memory> },
    Finished { memory: Memory },
    Stale { memory: Memory },
    MissingFile { memory: Memory, path: String },
    RareTag { tag: String, uses: usize, nearest: Option<String> },
    BriefOverBudget { left_out: Vec<Memory>, tokens: usize },
}

impl Engine {
    pub fn review_queue(&self, scope: &Scope) -> Result<Vec<Finding>> {
        self.store.read(|| {
            let view = self.store.view(scope)?;
            let mut proposals = Vec::new();
            for note in self.store.notes(&view, &[Status::Proposed])? {
                proposals.push((self.store.conversations_of(note.key)?.len(), note.memory));
            }
            proposals.sort_by_key(|(conversations, _)| std::cmp::Reverse((*conversations).max(1)));
            let active = self.store.notes(&view, &[Status::Active])?;
            let (mut queue, mut clashes) = (Vec::new(), self.open_clashes(&view)?);
            for (conversations, memory) in proposals {
                let would_replace: Vec<Memory> =
                    self.outdated_by(&view, &memory, &active)?.into_iter().map(|old| old.memory).collect();
                // The answer to the proposal settles these.
                clashes.retain(|clash| match clash {
                    Finding::Clash { older, newer } => newer.id != memory.id || !would_replace.contains(older),
                    _ => true,
                });
                let suggested_guards = guard::suggested(&memory);
                queue.push(Finding::Proposal { memory, conversations, would_replace, suggested_guards });
            }
            queue.extend(clashes);
            queue
                .extend(self.awaiting_confirmation(&view)?.into_iter().map(|memories| Finding::Withdrawn { memories }));
            for note in active.into_iter().filter(|note| note.memory.teammate().is_none()) {
                let suggested_guards = guard::suggested(&note.memory);
                if !suggested_guards.is_empty() && !self.store.is_dismissed(note.key, Dismissal::Guard)? {
                    queue.push(Finding::Unguarded { memory: note.memory, suggested_guards });
                }
            }
            Ok(queue)
        })
    }

    /// How many things wait, if any do and the user has not been told within a day. A mere suggestion does not count.
    pub fn announce_waiting(&self, scope: &Scope) -> Result<Option<usize>> {
        let owner = [Some(&scope.project), scope.user.as_ref(), scope.role.as_ref()]
            .map(|name| name.map_or("", String::as_str));
        let chore = format!("announce {}", id::derive(&owner));
        if !self.store.is_due(&chore, now())? {
            return Ok(None);
        }
        let waiting =
            self.review_queue(scope)?.iter().filter(|finding| !matches!(finding, Finding::Unguarded { .. })).count();
        Ok((waiting > 0 && self.store.claim(&chore, now())?).then_some(waiting))
    }

    /// Makes a proposal active, or confirms a note that is.
    pub fn accept(&self, scope: &Scope, id: &str) -> Result<Memory> {
        self.store.write(|| {
            let view = self.store.view(scope)?;
            let note = self.get(scope, id)?;
            let related = [self.store.disputed_notes(&view)?, self.notes_of_same_topic(&view, &note)?].concat();
            let outdated = self.outdated_by(&view, &note, &related)?;
            let memory = self.confirm(scope, &view, id)?;
            outdated.iter().try_for_each(|old| self.retire(&view, old.key, Some(&memory.id)).map(drop))?;
            Ok(memory)
        })
    }

    /// What accepting `note` archives: the note that it names, and those of `others` that it outdates.
    fn outdated_by(&self, view: &View, note: &Memory, others: &[Candidate]) -> Result<Vec<Candidate>> {
        let is_outdated = |old: &Memory| {
            let is_overtaken = old.kind == Kind::Progress && old.disputed_by.contains(&note.id);
            old.id != note.id && old.status == Status::Active && (is_overtaken || has_same_topic(old, note))
        };
        let mut outdated: Vec<Candidate> = others.iter().filter(|old| is_outdated(&old.memory)).cloned().collect();
        outdated.extend(note.replaces.as_ref().map(|old| self.store.find(view, old)).transpose()?.flatten());
        outdated.sort_by_key(|old| old.key);
        outdated.dedup_by_key(|old| old.key);
        Ok(outdated)
    }

    /// Settles a clash, or a duplicate, for one side. Returns the winner, then the loser.
    pub fn keep_over(&self, scope: &Scope, winner: &str, loser: &str) -> Result<[Memory; 2]> {
        if winner == loser {
            return Err(Error::Invalid("a note cannot be kept over itself; give two ids".into()));
        }
        self.store.write(|| {
            let (view, loser) = (self.store.view(scope)?, self.find(scope, loser)?);
            // A proposal that loses was never in force: it is rejected, not replaced.
            let successor = (loser.memory.status == Status::Active).then(|| winner.to_owned());
            let loser = self.retire(&view, loser.key, successor.as_ref())?;
            self.rewrite(&view, self.find(scope, winner)?.key, |winner| {
                winner.kind = kind_in_place_of(winner.kind, loser.kind)
            })?;
            Ok([self.confirm(scope, &view, winner)?, loser])
        })
    }

    pub fn keep_both(&self, scope: &Scope, ids: [&str; 2]) -> Result<[Memory; 2]> {
        self.store.write(|| {
            let view = self.store.view(scope)?;
            let keep = |own: &str, other: &str| {
                let key = self.find(scope, own)?.key;
                self.store.dismiss(key, Dismissal::Pair(other))?;
                self.rewrite(&view, key, |memory| memory.disputed_by.retain(|newer| newer != other))?;
                self.confirm(scope, &view, own)
            };
            Ok([keep(ids[0], ids[1])?, keep(ids[1], ids[0])?])
        })
    }

    pub fn decline_guard(&self, scope: &Scope, id: &str) -> Result<Memory> {
        self.store.write(|| {
            let note = self.find(scope, id)?;
            self.store.dismiss(note.key, Dismissal::Guard).map(|()| note.memory)
        })
    }

    pub(super) fn open_clashes(&self, view: &View) -> Result<Vec<Finding>> {
        let mut clashes = Vec::new();
        for older in self.store.disputed_notes(view)? {
            for newer in self.disputers(view, &older.memory)? {
                clashes.push(Finding::Clash { older: older.memory.clone().into(), newer: newer.memory.into() });
            }
        }
        Ok(clashes)
    }

    fn confirm(&self, scope: &Scope, view: &View, id: &str) -> Result<Memory> {
        let note = self.find(scope, id)?;
        if note.memory.status == Status::Archived {
            return Err(Error::Invalid(format!("{id} is archived; `claude-mem restore {id}` brings it back")));
        }
        if self.doubter(view, super::doubts::BLOCK_PATIENCE)(&note.memory)?.missing_file.is_some() {
            self.store.dismiss(note.key, Dismissal::MissingFile)?;
        }
        self.revise(view, note.key, |memory| {
            (memory.status, memory.confidence, memory.replaces) = (Status::Active, Confidence::High, None)
        })
    }
}
