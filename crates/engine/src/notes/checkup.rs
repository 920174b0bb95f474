//! Looks over a project's notes for what makes the memory worse. It changes nothing.

use std::cell::Cell;
use std::time::Duration;

use claude_mem_core::memory::{Kind, Scope, Status, StoredMemory};
use claude_mem_core::notes::progress::is_finished;
use claude_mem_core::notes::relation::{self, Relation};
use claude_mem_core::notes::tags::STARTERS;
use claude_mem_store::{self as store, Dismissal, ScopeFilter};

use super::review::Finding;
use super::{Error, Notes, Result};
use crate::changes::{Actor, Change};
use crate::recall::Known;

const GIT_TIMEOUT: Duration = Duration::from_secs(10);
/// Each of so many of the newest notes is compared with all the others.
const MAX_COMPARED: usize = 1000;
/// That takes some seconds. Older pairs are judged by their words.
const MAX_ADAPTER_CALLS: usize = 600;

impl Notes<'_> {
    pub fn checkup(&self, scope: &Scope, branch: Option<&str>) -> store::Result<Vec<Finding>> {
        let visible = self.store.scope_filter(scope)?;
        let (notes, staleness_of) =
            (self.store.notes().list(&visible, &[Status::Active])?, self.recall.staleness_check(&visible, GIT_TIMEOUT));
        let mut findings = self.open_clashes(&visible)?;
        findings.extend(self.pairs(&visible, &notes)?);
        for StoredMemory { key, memory, .. } in notes {
            let is_kept = self.store.notes().is_dismissed(key, Dismissal::Finished)?;
            let staleness = staleness_of(&memory)?;
            findings.extend(match staleness.missing_file {
                _ if memory.kind == Kind::Progress && is_finished(&memory.content) && !is_kept => {
                    Some(Finding::Finished { memory })
                }
                Some(path) => Some(Finding::MissingFile { memory, path }),
                None => staleness.is_stale.then_some(Finding::Stale { memory }),
            });
        }
        let tagged = self.store.tags().tagged(&visible)?;
        for tag in self.tags(scope)?.into_iter().filter(|tag| tag.uses <= 1 && !STARTERS.contains(&tag.name.as_str())) {
            if let Some(key) = tagged.get(&tag.name).and_then(|keys| keys.first())
                && self.store.notes().is_dismissed(*key, Dismissal::Tag(&tag.name))?
            {
                continue;
            }
            findings.push(Finding::RareTag {
                nearest: self.nearest_tag(scope, &tag.name)?,
                tag: tag.name,
                uses: tag.uses,
            });
        }
        let (left_out, tokens) =
            (self.recall.brief_for(scope, branch, None, &Known::default())?.left_out, self.settings.brief.tokens.get());
        findings.extend((!left_out.is_empty()).then_some(Finding::BriefOverBudget { left_out, tokens }));
        Ok(findings)
    }

    /// It is no longer reported as finished.
    pub fn keep_finished(&self, scope: &Scope, id: &str) -> Result<()> {
        self.store.write(|| self.change(scope, id, Change::Dismiss(Dismissal::Finished)).map(drop))
    }

    /// It is no longer reported as rare.
    pub fn keep_tag(&self, scope: &Scope, tag: &str) -> Result<()> {
        self.store.write(|| {
            let visible = self.store.scope_filter(scope)?;
            let keys =
                self.store.tags().tagged(&visible)?.remove(tag).ok_or_else(|| Error::NoSuchTag(tag.to_owned()))?;
            let keep =
                |key| self.changes.apply(&visible, key, Actor::User, Change::Dismiss(Dismissal::Tag(tag))).map(drop);
            Ok(keys.into_iter().try_for_each(keep)?)
        })
    }

    /// Duplicates, and clashes that nothing has noticed: imported notes are not compared as they come in.
    fn pairs(&self, visible: &ScopeFilter, notes: &[StoredMemory]) -> store::Result<Vec<Finding>> {
        let vectors =
            if self.embedding.has_comparable_vectors()? { self.store.vectors().of_notes(visible)? } else { Vec::new() };
        let (age, mut findings) = (|note: &StoredMemory| (note.memory.created_at, note.key), Vec::new());
        let (calls, adapter) = (Cell::new(0), self.embedder.pair_adapter());
        let adapter =
            |texts: &[&str]| (calls.replace(calls.get() + 1) < MAX_ADAPTER_CALLS).then(|| adapter(texts)).flatten();
        for note in notes.iter().take(MAX_COMPARED) {
            let note = StoredMemory { vectors: self.store.vectors().of(note.key)?, ..note.clone() };
            for other in self.notes_near(visible, &vectors, &note)? {
                let is_known = other.memory.disputed_by.contains(&note.memory.id)
                    || note.memory.disputed_by.contains(&other.memory.id);
                let is_open = other.memory.status == Status::Active && age(&other) < age(&note) && !is_known;
                if let Some(relation) = is_open.then(|| relation::between(&other, &note, &adapter)).flatten()
                    && !self.store.notes().is_dismissed(other.key, Dismissal::Pair(&note.memory.id))?
                {
                    let (older, newer) = (other.memory.into(), note.memory.clone().into());
                    findings.push(match relation {
                        Relation::Clash | Relation::Reversal | Relation::LaterProgress => {
                            Finding::Clash { older, newer }
                        }
                        Relation::Same | Relation::Alike => Finding::Duplicate { older, newer },
                    });
                }
            }
        }
        Ok(findings)
    }
}
