//! Reads for a person who looks through the memories on the page.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use claude_mem_core::memory::{Kind, Memory, Scope, Status};
use claude_mem_core::recall::passage::index_terms;
use claude_mem_core::text::words::single_terms;
use claude_mem_store::{ListFilter, LoggedEvent, PageQuery, Result, Store};
use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use serde::Serialize;

use crate::recall::{Reach, Reader, Recall};

const MAX_RELATED: usize = 20;
/// A weaker match, as a share of the best one's score, is only the least unrelated.
const RELATED_SHARE: f32 = 0.4;
const MAX_ARCHIVED_READ: usize = 5000;
const HOOK_TIMES: usize = 60;

#[derive(Serialize)]
pub struct Page {
    pub memories: Vec<Memory>,
    /// Those that do not hold the text, but match it.
    pub related: Vec<Memory>,
    pub has_more: bool,
}

#[derive(Serialize, Default)]
pub struct Trends {
    pub by_kind: BTreeMap<Kind, u32>,
    pub added: Vec<(Date, u32)>,
    pub tokens: Vec<(Date, u32)>,
    /// Of the latest prompts, the oldest first, in milliseconds.
    pub hook_times: Vec<(Timestamp, u32)>,
}

#[derive(Clone, Copy)]
pub struct Browse<'a> {
    pub(crate) store: &'a Store,

    pub(crate) recall: Recall<'a>,
}

impl Browse<'_> {
    pub fn projects_and_roles(&self, user: Option<&str>) -> Result<(BTreeSet<String>, BTreeSet<String>)> {
        self.store.browsing().projects_and_roles(user)
    }

    pub fn page(&self, scope: &Scope, query: &PageQuery, size: usize) -> Result<Page> {
        let mut stored =
            self.store.read(|| self.store.browsing().page(&self.store.scope_filter(scope)?, query, size + 1))?;
        let has_more = stored.len() > size;
        stored.truncate(size);

        let memories: Vec<Memory> = stored.into_iter().map(|stored| stored.memory).collect();

        let is_searched = !query.text.is_empty();
        if is_searched && query.status == Some(Status::Archived) {
            let related =
                self.archived_like(scope, query)?.into_iter().filter(|memory| !memories.contains(memory)).collect();
            return Ok(Page { memories, related, has_more });
        }
        let found = if is_searched {
            self.recall.search_within(scope, &query.text, MAX_RELATED, &query.filter, Reach::Project, Reader::User)?
        } else {
            Vec::new()
        };
        let floor = found.first().map_or(0.0, |best| RELATED_SHARE * best.score);
        let related =
            found.into_iter().filter(|found| found.is_related && found.score > floor).map(|found| found.memory);
        let is_wanted =
            |memory: &Memory| !memories.contains(memory) && query.status.is_none_or(|status| memory.status == status);
        Ok(Page { related: related.filter(is_wanted).collect(), memories, has_more })
    }

    /// Archived memories have no index, so the latest are read. Each holds at least half of the query's terms.
    fn archived_like(&self, scope: &Scope, query: &PageQuery) -> Result<Vec<Memory>> {
        let (wanted, visible) = (single_terms(&query.text), self.store.scope_filter(scope)?);
        let filter =
            ListFilter { statuses: vec![Status::Archived], limit: Some(MAX_ARCHIVED_READ), ..ListFilter::default() };
        let shared = |memory: &Memory| {
            let held = index_terms(memory);
            wanted.iter().filter(|term| held.contains(term)).count()
        };
        let archived = self
            .store
            .memories()
            .list(&visible, &filter)?
            .into_iter()
            .map(|stored| (shared(&stored.memory), stored.memory));
        let mut alike: Vec<_> = archived
            .filter(|(count, memory)| *count > 0 && 2 * count >= wanted.len() && query.filter.allows(memory))
            .collect();
        alike.sort_by_key(|(count, _)| std::cmp::Reverse(*count));
        Ok(alike.into_iter().take(MAX_RELATED).map(|(_, memory)| memory).collect())
    }

    /// The folder in which the project was last worked on, if one is still there.
    pub fn folder_of(&self, project: &str) -> Result<Option<PathBuf>> {
        let names = self.store.projects().names_of(project)?;
        let folders = self.store.projects().folders()?.into_iter().filter(|folder| names.contains(&folder.name));
        Ok(folders.map(|folder| PathBuf::from(folder.path)).rfind(|path| path.exists()))
    }

    /// The days are those of `zone`.
    pub fn trends(&self, scope: &Scope, zone: &TimeZone) -> Result<Trends> {
        let mut trends = Trends::default();
        let (mut added, mut tokens) = (BTreeMap::new(), BTreeMap::new());
        for (kind, at, count) in self.store.browsing().counts_over_time(&self.store.scope_filter(scope)?)? {
            *trends.by_kind.entry(kind).or_default() += count;
            *added.entry(zone.to_datetime(at).date()).or_default() += count;
        }
        for entry in self.store.log().latest(scope, None, usize::MAX)? {
            *tokens.entry(zone.to_datetime(entry.at).date()).or_default() += entry.tokens;
            if entry.event == LoggedEvent::Prompt && trends.hook_times.len() < HOOK_TIMES {
                trends.hook_times.extend(entry.milliseconds.map(|time| (entry.at, time)));
            }
        }
        trends.hook_times.reverse();
        Ok(Trends { added: added.into_iter().collect(), tokens: tokens.into_iter().collect(), ..trends })
    }
}
