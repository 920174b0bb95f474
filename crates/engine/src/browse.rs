//! Reads for a person who looks through the memories on the page.

use std::collections::{BTreeMap, BTreeSet};

use claude_mem_core::memory::{Kind, Memory, Scope, Status, StoredMemory};
use claude_mem_store::{LoggedEvent, PageQuery, Result, Store};
use jiff::Timestamp;
use jiff::civil::Date;
use serde::Serialize;

use crate::clock::Clock;
use crate::lookup::{self, Lookup};
use crate::recall::{Reach, Reader, Recall};

const PAGE_SIZE: usize = 50;
const MAX_RELATED: usize = 20;
/// A weaker match, as a share of the best one's score, is only the least unrelated.
const RELATED_SHARE: f32 = 0.4;
const SURROUNDING_TURNS: usize = 10;
const HOOK_TIMES: usize = 60;

#[derive(Serialize)]
pub struct Page {
    pub memories: Vec<Memory>,
    /// Those that do not hold the text, but match it. Only the first page has them.
    pub related: Vec<Memory>,
    pub next: Option<(i64, i64)>,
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
    pub(crate) clock: &'a dyn Clock,
    pub(crate) lookup: Lookup<'a>,
    pub(crate) recall: Recall<'a>,
}

impl Browse<'_> {
    pub fn projects_and_roles(&self, user: Option<&str>) -> Result<(BTreeSet<String>, BTreeSet<String>)> {
        Ok(self.store.all_projects(user, None)?.projects_and_roles(user))
    }

    pub fn page(&self, scope: &Scope, query: &PageQuery) -> Result<Page> {
        let mut stored =
            self.store.read(|| self.store.browsing().page(&self.store.scope_filter(scope)?, query, PAGE_SIZE + 1))?;
        let has_more = stored.len() > PAGE_SIZE;
        stored.truncate(PAGE_SIZE);
        let next = stored.last().filter(|_| has_more).map(|last| (last.memory.created_at.as_microsecond(), last.key));
        let memories: Vec<Memory> = stored.into_iter().map(|stored| stored.memory).collect();

        let is_searched = !query.text.is_empty() && query.before.is_none() && query.status != Some(Status::Archived);
        let found = if is_searched {
            self.recall.search_within(scope, &query.text, MAX_RELATED, &query.filter, Reach::Project, Reader::User)?
        } else {
            Vec::new()
        };
        let floor = found.first().map_or(0.0, |best| RELATED_SHARE * best.score);
        let related = found.into_iter().filter(|found| found.score > floor).map(|found| found.memory);
        let is_wanted =
            |memory: &Memory| !memories.contains(memory) && query.status.is_none_or(|status| memory.status == status);
        Ok(Page { related: related.filter(is_wanted).collect(), memories, next })
    }

    /// The turns around a turn, or around the place where a note was said.
    pub fn surroundings(&self, scope: &Scope, id: &str) -> lookup::Result<Vec<Memory>> {
        let StoredMemory { key, memory, .. } = self.lookup.find(scope, id)?;
        let mentioned_in = || self.store.notes().conversations_of(key).map(|mut all| all.pop());
        let Some(conversation) = memory.conversation.clone().map_or_else(mentioned_in, |own| Ok(Some(own)))? else {
            return Ok(Vec::new());
        };
        let mut turns = self.store.memories().of_conversation(&self.store.scope_filter(scope)?, &conversation)?;
        turns.retain(|turn| matches!(turn.memory.kind, Kind::Exchange | Kind::Document));
        turns.sort_by_key(|turn| (turn.memory.created_at, turn.position));
        let said_before = || turns.partition_point(|turn| turn.memory.created_at <= memory.created_at);
        let at = turns.iter().position(|turn| turn.key == key).unwrap_or_else(said_before);
        let near = turns.into_iter().skip(at.saturating_sub(SURROUNDING_TURNS)).take(2 * SURROUNDING_TURNS + 1);
        let near: Vec<Memory> = near.map(|turn| turn.memory).collect();
        Ok(if near == [memory] { Vec::new() } else { near })
    }

    pub fn trends(&self, scope: &Scope) -> Result<Trends> {
        let (zone, mut trends) = (self.clock.zone(), Trends::default());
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
