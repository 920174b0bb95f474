//! The standing notes that every conversation starts with.

use std::collections::HashSet;
use std::path::Path;

use claude_mem_agents::Agent;
use claude_mem_core::memory::{Key, Kind, Memory, NOTE_KINDS, Scope, Status, StoredMemory};
use claude_mem_core::notes::instruction_files::Instructions;
use claude_mem_core::recall::block::Block;
use claude_mem_core::recall::brief::{self, Brief, Handover, Sources};
use claude_mem_store::{ListFilter, Result, ScopeFilter};
use jiff::{SignedDuration, Timestamp};

use super::Recall;
use super::filter::Outlet;
use super::staleness::BLOCK_GIT_TIMEOUT;
use super::work::CLOCK_SKEW;

/// Of the notes that may or may not be rules, so many of the newest are looked at.
const MAX_JUDGED: usize = 1000;

/// What the model has already.
#[derive(Default)]
pub(crate) struct Known {
    /// From its conversation.
    pub seen: HashSet<Key>,
    /// From its agent's instruction files.
    pub instructed: Vec<Key>,
}

impl Recall<'_> {
    /// What a program's new conversation would be given.
    pub fn brief(&self, scope: &Scope, branch: Option<&str>) -> Result<Block> {
        Ok(self.brief_for(scope, branch, None, &Known::default())?.block)
    }

    /// What an agent that starts in `folder` would be given.
    pub fn brief_in(&self, scope: &Scope, branch: Option<&str>, agent: &dyn Agent, folder: &Path) -> Result<Block> {
        let known = Known { instructed: self.instructed(scope, agent, folder)?, ..Known::default() };
        Ok(self.brief_for(scope, branch, None, &known)?.block)
    }

    pub(crate) fn brief_for(
        &self,
        scope: &Scope,
        branch: Option<&str>,
        session: Option<&str>,
        known: &Known,
    ) -> Result<Brief> {
        let visible = self.store.scope_filter(scope)?;
        let stored = self.notes_for_brief(&visible)?;
        let is_known = |note: &&StoredMemory| known.seen.contains(&note.key) || known.instructed.contains(&note.key);
        let in_context = stored.iter().filter(is_known).map(|note| note.memory.id.clone()).collect();
        let notes = with_plausible_times(stored, self.clock.now());
        // A conversation that is taken up again knows where it stopped.
        let handover =
            if known.seen.is_empty() { self.handover(&visible, branch, session)? } else { Handover::default() };
        let sources = Sources { notes: &notes, branch, in_context: &in_context };
        brief::compose(
            &sources,
            handover,
            &self.staleness_check(&visible, BLOCK_GIT_TIMEOUT),
            self.layout(self.settings.brief.tokens),
        )
    }

    /// The rules and the progress are among them.
    pub(crate) fn notes_for_brief(&self, visible: &ScopeFilter) -> Result<Vec<StoredMemory>> {
        let mut notes = Vec::new();
        for (kinds, status, limit) in [
            (&[Kind::Constraint, Kind::Preference, Kind::Progress][..], Status::Active, None),
            (&[Kind::Decision, Kind::Fact], Status::Active, Some(MAX_JUDGED)),
            (&NOTE_KINDS, Status::Proposed, Some(MAX_JUDGED)),
        ] {
            notes.extend(
                self.store
                    .memories()
                    .list(visible, &ListFilter { kinds: kinds.to_vec(), statuses: vec![status], limit })?,
            );
        }
        notes.retain(|note| self.may_tell(&note.memory, Outlet::Brief));
        Ok(notes)
    }

    /// The notes that the agent reads by itself. A disputed one is left out of them, since its mark is news.
    pub(crate) fn instructed(&self, scope: &Scope, agent: &dyn Agent, folder: &Path) -> Result<Vec<Key>> {
        let instructions = Instructions::new(&agent.instructions(folder, self.repository.unwrap_or(folder)));
        if instructions.is_empty() {
            return Ok(Vec::new());
        }
        let notes = self.store.notes().list(&self.store.scope_filter(scope)?, &[Status::Active, Status::Proposed])?;
        let is_said = |note: &Memory| {
            note.disputed_by.is_empty() && note.quote.iter().chain([&note.content]).any(|text| instructions.say(text))
        };
        Ok(notes.iter().filter(|note| is_said(&note.memory)).map(|note| note.key).collect())
    }
}

/// A note from the future would stay the newest for ever, so it counts as being as old as the one stored before it.
fn with_plausible_times(mut notes: Vec<StoredMemory>, now: Timestamp) -> Vec<Memory> {
    let (mut by_age, mut latest): (Vec<&mut StoredMemory>, _) = (notes.iter_mut().collect(), Timestamp::UNIX_EPOCH);
    by_age.sort_by_key(|note| note.key);
    for StoredMemory { memory, .. } in by_age {
        if memory.updated_at > now + CLOCK_SKEW {
            memory.updated_at = latest + SignedDuration::from_micros(1);
        }
        latest = latest.max(memory.updated_at);
    }
    notes.into_iter().map(|stored| stored.memory).collect()
}
