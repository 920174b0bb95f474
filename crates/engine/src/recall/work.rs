//! Gives back what was done: the fix for an error, why a file is so, open work, and the conversations of a time.

use std::collections::HashSet;

use claude_mem_core::memory::{Key, Kind, Memory, StoredMemory};
use claude_mem_core::notes::named_files::file_name;
use claude_mem_core::recall::block::{Block, Draft, Entry, Section};
use claude_mem_core::recall::brief::Handover;
use claude_mem_core::recall::passage::Passage;
use claude_mem_core::recall::period::Period;
use claude_mem_core::recall::rank;
use claude_mem_core::text::measure::tokens;
use claude_mem_core::work::turns::{self, distinct};
use claude_mem_core::work::{errors, explanation, handover, record, signature, thread};
use claude_mem_store::{ConversationFilter, Result, ScopeFilter};
use jiff::SignedDuration;

use super::staleness::BLOCK_GIT_TIMEOUT;
use super::{Outlet, Recall};
use crate::history::History;
use crate::sessions::Session;

const MAX_EXPLANATIONS: usize = 2;
/// Of the memories that name a file, so many of the latest are read.
const MAX_NAMING: usize = 150;
/// A hand-over looks at so many memories in all, of this branch, and of each other branch.
const LATEST: u32 = 3000;
const OF_OWN_BRANCH: usize = 500;
const OF_OTHER_BRANCH: usize = 120;
const MAX_OTHER_BRANCHES: usize = 3;
pub(super) const LOOSE_END_LIFE: SignedDuration = SignedDuration::from_hours(24 * 90);
const OTHER_BRANCH_LIFE: SignedDuration = SignedDuration::from_hours(24 * 30);
/// A turn from further in the future has a wrong clock, and would stay the latest for good.
pub(super) const CLOCK_SKEW: SignedDuration = SignedDuration::from_hours(24);
const THREAD_REACH: std::ops::RangeInclusive<i64> = -12..=48;
const MAX_CONVERSATIONS: usize = 60;
const OVERVIEW_WIDTHS: std::ops::RangeInclusive<usize> = 130..=420;

impl Recall<'_> {
    /// The block for a command that has failed with this output.
    pub(crate) fn fix_for(&self, session: &Session, output: &str) -> Result<Block> {
        let signatures: Vec<_> = errors::telling_lines(output).iter().filter_map(|line| signature::of(line)).collect();
        let (visible, mut draft) =
            (self.store.scope_filter(&session.scope)?, Draft::new(self.layout(self.settings.recall.tokens)));
        // Two failures that share only a later error have different causes.
        let wanted = signatures.iter().enumerate().map(|(at, signature)| (signature, at > 0));
        if let Some(fix) = self.latest_fix(&visible, wanted)?
            && !self.store.sessions().is_in_context(&session.id, fix.key)?
        {
            self.add_fix(&visible, &fix.memory, &mut draft)?;
        }
        Ok(draft.finish())
    }

    pub(super) fn fix_for_paste(&self, visible: &ScopeFilter, prompt: &str) -> Result<Option<StoredMemory>> {
        if !self.store.fixes().exist()? {
            return Ok(None);
        }
        self.latest_fix(visible, errors::pasted_in(prompt).iter().map(|signature| (signature, false)))
    }

    fn latest_fix<'s>(
        &self,
        visible: &ScopeFilter,
        wanted: impl Iterator<Item = (&'s [u8; 16], bool)>,
    ) -> Result<Option<StoredMemory>> {
        for (signature, as_cause) in wanted {
            let mut fixes = self.store.fixes().of_error(visible, signature, as_cause)?.into_iter();
            if let Some(fix) = fixes.find(|fix| self.may_tell(&fix.memory, Outlet::Block)) {
                return Ok(Some(fix));
            }
        }
        Ok(None)
    }

    pub(super) fn add_fix(&self, visible: &ScopeFilter, fix: &Memory, draft: &mut Draft) -> Result<()> {
        let entry = self.entry(visible, Section::Of(Kind::Fix), fix, record::shortened(&fix.content))?;
        draft.add_all(Vec::from_iter(entry), 0);
        Ok(())
    }

    /// `path` has forward slashes. Those in the model's context still count, so that opening a file again adds none.
    pub(super) fn explanations(&self, visible: &ScopeFilter, session: &str, path: &str) -> Result<Vec<Entry>> {
        let name = file_name(path).trim_start_matches('.').to_lowercase();
        let mut keys = if name.is_empty() { Vec::new() } else { self.store.words().holding_all(visible, &[name])? };
        keys.drain(..keys.len().saturating_sub(MAX_NAMING));
        let mut found = Vec::new();
        for stored in self.store.memories().get_each(visible, &keys)? {
            let is_told = stored.memory.kind == Kind::Exchange && self.may_tell(&stored.memory, Outlet::Block);
            found.extend(
                is_told
                    .then(|| explanation::of_file(&stored.memory, path))
                    .flatten()
                    .map(|(weight, _)| (weight, stored)),
            );
        }
        found.sort_by_key(|(weight, stored)| std::cmp::Reverse((*weight, stored.memory.created_at)));
        found.dedup_by_key(|(_, stored)| stored.memory.created_at);
        let (staleness_of, mut entries) = (self.staleness_check(visible, BLOCK_GIT_TIMEOUT), Vec::new());
        for (_, stored) in found.into_iter().take(MAX_EXPLANATIONS) {
            if !self.store.sessions().is_in_context(session, stored.key)?
                && self.outcome(visible, &stored)?.iter().any(|part| part.key == stored.key)
            {
                let staleness = staleness_of(&stored.memory)?;
                let Some(memory) = staleness.tellable(&stored.memory).filter(|_| !staleness.exists()) else { continue };
                let explained = explanation::of_file(&memory, path);
                entries.extend(explained.map(|(_, passage)| Entry {
                    section: Section::File,
                    memory,
                    passage,
                    may_be_outdated: false,
                }));
            }
        }
        Ok(entries)
    }

    /// The parts of the turn with which an exchange's thread ends, which may be its own. Any other memory stands alone.
    pub(super) fn outcome(&self, visible: &ScopeFilter, exchange: &StoredMemory) -> Result<Vec<StoredMemory>> {
        let is_turn = exchange.memory.kind == Kind::Exchange && rank::turn(&exchange.memory).is_some();
        let mut near =
            if is_turn { self.store.conversations().around(visible, exchange, THREAD_REACH)? } else { Vec::new() };
        near.retain(|stored| self.may_tell(&stored.memory, Outlet::Search));
        let memories: Vec<&Memory> = near.iter().map(|stored| &stored.memory).collect();
        let turns = turns::of(memories.iter().copied());
        let Some(own) =
            turns.iter().rposition(|turn| turn.memories.iter().any(|memory| memory.id == exchange.memory.id))
        else {
            return Ok(vec![exchange.clone()]);
        };
        let ids: HashSet<String> =
            thread::ending(&turns[own..], &memories).into_iter().map(|memory| memory.id.clone()).collect();
        near.retain(|stored| ids.contains(&stored.memory.id));
        let mut vectors = self.store.vectors().of_each(&Vec::from_iter(near.iter().map(|stored| stored.key)))?;
        // Its own may have been refined for this query.
        vectors.insert(exchange.key, exchange.vectors.clone());
        near.iter_mut().for_each(|stored| stored.vectors = vectors.remove(&stored.key).unwrap_or_default());
        Ok(near)
    }

    /// `except` is the running conversation, where that knows its own work.
    pub(super) fn handover(
        &self,
        visible: &ScopeFilter,
        branch: Option<&str>,
        except: Option<&str>,
    ) -> Result<Handover> {
        let latest = self.store.conversations().latest(visible, self.clock.now() + CLOCK_SKEW, LATEST)?;
        let load = |is_wanted: &dyn Fn(Option<&str>) -> bool, limit| -> Result<Vec<Memory>> {
            let keys: Vec<Key> =
                latest.iter().filter(|(_, of)| is_wanted(of.as_deref())).map(|(key, _)| *key).take(limit).collect();
            let memories = self.store.memories().get_each(visible, &keys)?.into_iter().map(|stored| stored.memory);
            Ok(memories
                .filter(|memory| {
                    self.may_tell(memory, Outlet::Search)
                        && (except.is_none() || memory.conversation.as_deref() != except)
                })
                .collect())
        };
        let own = load(&|of| of.is_none() || branch.is_none() || of == branch, OF_OWN_BRANCH)?;
        let (turns, mut found) = (turns::of(&own), Handover::default());
        // Open work can draw on several conversations.
        for work in if self.is_replayed { Vec::new() } else { handover::open_in(&turns) } {
            let [full, short] = [true, false]
                .map(|with_details| self.entry(visible, Section::OpenWork, work.memory, work.text(with_details)));
            found.open.extend(full?.zip(short?));
        }
        found.last_exchange = handover::loose_end(&turns).filter(|_| found.open.is_empty()).cloned();
        let others = distinct(latest.iter().filter_map(|(_, of)| of.as_deref()))
            .into_iter()
            .filter(|other| branch.is_some_and(|own| own != *other));
        for other in others.filter(|_| !self.is_replayed).take(2 * MAX_OTHER_BRANCHES) {
            let memories = load(&|of| of == Some(other), OF_OTHER_BRANCH)?;
            let is_live = |work: &handover::OpenWork| {
                work.is_owed() && self.clock.now().duration_since(work.memory.created_at) < OTHER_BRANCH_LIFE
            };
            if let Some(work) = handover::open_in(&turns::of(&memories)).into_iter().find(is_live) {
                found.elsewhere.extend(self.entry(
                    visible,
                    Section::OtherBranches,
                    work.memory,
                    work.in_short(other),
                )?);
            }
        }
        found.elsewhere.truncate(MAX_OTHER_BRANCHES);
        Ok(found)
    }

    /// A line for each conversation of the time, those in which most was done first. False if there was none.
    pub(super) fn add_conversations(
        &self,
        visible: &ScopeFilter,
        period: Period,
        except: Option<&str>,
        draft: &mut Draft,
    ) -> Result<bool> {
        let filter =
            ConversationFilter { since: Some(period.from), until: Some(period.until), ..ConversationFilter::default() };
        let mut overviews =
            History { store: self.store }
                .list_within(visible, &filter, MAX_CONVERSATIONS, &|memory| Ok(Some(memory)))?;
        overviews.retain(|overview| Some(overview.id.as_str()) != except);
        overviews.sort_by_key(|overview| std::cmp::Reverse(overview.weight()));
        let characters = 100 * self.settings.recall.tokens.get() / tokens(&"a".repeat(100));
        let width = (characters / (2 * overviews.len().max(1))).clamp(*OVERVIEW_WIDTHS.start(), *OVERVIEW_WIDTHS.end());
        draft.expect_conversations(overviews.len());
        for overview in &overviews {
            draft.add_all(
                Vec::from_iter(self.entry(
                    visible,
                    Section::Conversations,
                    &overview.memory,
                    overview.in_short(width),
                )?),
                0,
            );
        }
        Ok(!overviews.is_empty())
    }

    /// Shows `text` for the memory, without what the user has taken back since.
    fn entry(&self, visible: &ScopeFilter, section: Section, memory: &Memory, text: String) -> Result<Option<Entry>> {
        let mut told = memory.clone();
        (told.kind, told.content) = (Kind::Work, text.replace(" | ", "\n"));
        let staleness = self.echo_check(visible).of(&told)?;
        Ok(staleness.tellable(&told).map(|told| Entry {
            section,
            memory: memory.clone(),
            passage: Passage { pieces: vec![(None, told.content.replace('\n', " | "))], is_whole: false },
            may_be_outdated: staleness.exists(),
        }))
    }
}
