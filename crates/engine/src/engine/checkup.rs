//! Looks over a project's notes for what makes the memory worse. It changes nothing.

use std::collections::HashSet;
use std::time::Duration;

use claude_mem_core::memory::{Kind, Scope, Status};
use claude_mem_core::recall::pool::Candidate;
use claude_mem_core::upkeep::progress::is_finished;
use claude_mem_core::upkeep::relation::{self, Relation};
use claude_mem_core::upkeep::tags::STARTERS;

use super::{Engine, Finding};
use crate::Result;
use crate::store::{Dismissal, View};

const GIT_PATIENCE: Duration = Duration::from_secs(10);
/// Each of so many of the newest notes is compared with all the others.
const MAX_COMPARED: usize = 1000;

impl Engine {
    pub fn checkup(&self, scope: &Scope, branch: Option<&str>) -> Result<Vec<Finding>> {
        let view = self.store.view(scope)?;
        let (notes, doubt) = (self.store.notes(&view, &[Status::Active])?, self.doubter(&view, GIT_PATIENCE));
        let mut findings = self.open_clashes(&view)?;
        findings.extend(self.pairs(&view, &notes)?);
        for Candidate { memory, .. } in notes {
            let doubt = doubt(&memory)?;
            findings.extend(match doubt.missing_file {
                _ if memory.kind == Kind::Progress && is_finished(&memory.content) => {
                    Some(Finding::Finished { memory })
                }
                Some(path) => Some(Finding::MissingFile { memory, path }),
                None => doubt.is_stale.then_some(Finding::Stale { memory }),
            });
        }
        for tag in self.tags(scope)?.into_iter().filter(|tag| tag.uses <= 1 && !STARTERS.contains(&tag.name.as_str())) {
            findings.push(Finding::RareTag {
                nearest: self.nearest_tag(scope, &tag.name)?,
                tag: tag.name,
                uses: tag.uses,
            });
        }
        let (left_out, tokens) =
            (self.brief_for(scope, branch, None, &HashSet::new())?.left_out, self.settings.brief.tokens.get());
        findings.extend((!left_out.is_empty()).then_some(Finding::BriefOverBudget { left_out, tokens }));
        Ok(findings)
    }

    /// Duplicates, and clashes that nothing has noticed: imported notes are not compared as they come in.
    fn pairs(&self, view: &View, notes: &[Candidate]) -> Result<Vec<Finding>> {
        let vectors = if self.has_comparable_vectors()? { self.store.note_vectors(view)? } else { Vec::new() };
        let (age, mut findings) = (|note: &Candidate| (note.memory.created_at, note.key), Vec::new());
        for note in notes.iter().take(MAX_COMPARED) {
            let note = Candidate { vectors: self.store.vectors(note.key)?, ..note.clone() };
            for other in self.notes_near(view, &vectors, &note)? {
                let is_known = other.memory.disputed_by.contains(&note.memory.id)
                    || note.memory.disputed_by.contains(&other.memory.id);
                let is_open = other.memory.status == Status::Active && age(&other) < age(&note) && !is_known;
                if let Some(relation) = is_open.then(|| relation::between(&other, &note)).flatten()
                    && !self.store.is_dismissed(other.key, Dismissal::Pair(&note.memory.id))?
                {
                    let (older, newer) = (other.memory.into(), note.memory.clone().into());
                    findings.push(match relation {
                        Relation::Clash | Relation::LaterProgress => Finding::Clash { older, newer },
                        Relation::Same | Relation::Alike => Finding::Duplicate { older, newer },
                    });
                }
            }
        }
        Ok(findings)
    }
}
