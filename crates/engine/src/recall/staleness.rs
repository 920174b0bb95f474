//! Gathers the reasons to think that a memory is outdated.

use std::time::{Duration, Instant};

use claude_mem_core::memory::{Memory, Provenance, StoredMemory};
use claude_mem_core::notes::named_files;
use claude_mem_core::notes::reversal::reverses;
use claude_mem_core::notes::standing::is_guess;
use claude_mem_core::recall::staleness::{Staleness, is_stale};
use claude_mem_store::{Dismissal, Result, ScopeFilter};

use super::Recall;
use super::echoes::EchoCheck;
use super::filter::Outlet;
use crate::git;

/// For git, for all the notes of one block together.
pub(crate) const BLOCK_GIT_TIMEOUT: Duration = Duration::from_millis(150);

impl Recall<'_> {
    /// Returns a check for any number of memories. Git is asked nothing once `timeout` has passed.
    pub(crate) fn staleness_check<'a>(
        &'a self,
        visible: &'a ScopeFilter,
        timeout: Duration,
    ) -> impl Fn(&Memory) -> Result<Staleness> {
        let (deadline, echoes) = (Instant::now() + timeout, self.echo_check(visible));
        move |memory| {
            let mut staleness = echoes.of(memory)?;
            staleness.newer.extend(self.weighty_disputers(visible, memory)?);
            staleness.newer.retain(|newer| self.may_tell(&newer.memory, Outlet::Block));
            staleness.is_stale |=
                is_stale(memory, &self.settings.notes, self.clock.now()) || self.is_marked_outdated(memory)?;
            Ok(Staleness { missing_file: self.missing_file(memory, deadline)?, ..staleness })
        }
    }

    pub(crate) fn echo_check<'a>(&'a self, visible: &'a ScopeFilter) -> EchoCheck<'a> {
        EchoCheck::new(*self, visible)
    }

    /// Gives a memory without the sentences that echo an archived note, for a reader who sees no marks.
    pub(crate) fn without_echoes<'a>(&'a self, visible: &'a ScopeFilter) -> impl Fn(Memory) -> Result<Option<Memory>> {
        let echoes = self.echo_check(visible);
        move |memory| {
            let mut staleness = echoes.of(&memory)?;
            staleness.retracted.append(&mut staleness.replaced);
            Ok(staleness.tellable(&memory))
        }
    }

    /// A mere proposal casts no doubt on a note, unless it plainly reverses it.
    pub(crate) fn weighty_disputers(&self, visible: &ScopeFilter, note: &Memory) -> Result<Vec<StoredMemory>> {
        let mut newer = self.lookup.disputers(visible, note)?;
        newer.retain(|StoredMemory { memory: newer, .. }| {
            !is_guess(newer) || !Provenance::of(newer).is_model() && reverses(&note.content, &newer.content)
        });
        Ok(newer)
    }

    pub fn is_marked_outdated(&self, memory: &Memory) -> Result<bool> {
        self.store
            .memories()
            .key_of(&memory.id)?
            .map_or(Ok(false), |key| self.store.notes().is_dismissed(key, Dismissal::StillHolds))
    }

    pub(crate) fn missing_file(&self, note: &Memory, deadline: Instant) -> Result<Option<String>> {
        let Some(root) = self.repository.as_ref().filter(|_| note.kind.is_note() && note.project.is_some()) else {
            return Ok(None);
        };
        let mut named = named_files::paths(&note.content);
        named.retain(|path| named_files::is_file(path) || path.ends_with('/'));
        match self.store.memories().key_of(&note.id)? {
            Some(key) if !named.is_empty() && !self.store.notes().is_dismissed(key, Dismissal::MissingFile)? => {
                Ok(named.into_iter().find(|path| git::has_lost(root, path, deadline)).map(str::to_owned))
            }
            _ => Ok(None),
        }
    }
}

#[cfg(test)]
mod tests {
    use claude_mem_core::memory::Kind;

    use crate::testing::TestEngine;

    #[test]
    fn a_note_that_nobody_confirms_is_marked_in_time() {
        let engine = TestEngine::new();
        let rule = engine.insert(Kind::Constraint, "Never force-push to main.", |_| ());
        engine.insert(Kind::Progress, "Search is half done.", |_| ());
        let marks = || engine.brief().matches("may be outdated").count();
        engine.let_days_pass(13);
        assert_eq!(marks(), 0);
        engine.let_days_pass(1);
        assert_eq!(marks(), 1);
        engine.let_days_pass(76);
        assert_eq!(marks(), 2);
        engine.notes().accept(&engine.scope, &rule.id).unwrap();
        assert_eq!(marks(), 1);
    }
}
