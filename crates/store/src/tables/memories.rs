//! Reads and writes memories, and keeps the word index and the vectors in step with their text.

use claude_mem_core::capture::redact::Redacted;
use claude_mem_core::memory::{Key, Kind, Memory, Metadata, Provenance, Status, StoredMemory, metadata};
use claude_mem_core::recall::passage::{index_terms, texts_to_embed};
use claude_mem_core::recall::period::Period;
use jiff::Timestamp;
use rusqlite::{Params, params};
use strum::VariantNames;

use crate::memory_row::{SELECT, read_memory};
use crate::partitions::{IN_SCOPE, partition_of};
use crate::rows::{self, first_column, json_list};
use crate::{Error, Result, ScopeFilter, Store};

/// Which memories to list. An empty list allows all.
#[derive(Debug, Clone, Default)]
pub struct ListFilter {
    pub kinds: Vec<Kind>,
    pub statuses: Vec<Status>,
    pub limit: Option<usize>,
}

/// Which memories a search may find.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct SearchFilter {
    pub kind: Option<Kind>,
    /// In lower case.
    pub tag: Option<String>,
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
    pub metadata: Metadata,
}

impl SearchFilter {
    pub fn allows(&self, memory: &Memory) -> bool {
        self.kind.is_none_or(|kind| memory.kind == kind)
            && self.tag.as_ref().is_none_or(|tag| memory.tags.contains(tag))
            && self.since.is_none_or(|since| memory.created_at >= since)
            && self.until.is_none_or(|until| memory.created_at <= until)
            && metadata::matches(&memory.metadata, &self.metadata)
    }
}

fn names_or_all<T: serde::Serialize + VariantNames>(chosen: &[T]) -> String {
    if chosen.is_empty() { json_list(T::VARIANTS) } else { json_list(chosen) }
}

pub struct Memories<'a> {
    pub(crate) store: &'a Store,
}

impl Memories<'_> {
    /// `None` if its id is taken.
    pub fn insert(&self, memory: &Redacted<Memory>, now: Timestamp) -> Result<Option<Key>> {
        if self.key_of(&memory.id)?.is_some() {
            return Ok(None);
        }
        let key = self.store.take_key(memory)?;
        let last_position = "SELECT max(position) FROM memories WHERE shelf = ? AND conversation = ?";
        let last: Option<i64> =
            self.store.one(last_position, params![partition_of(key), memory.conversation], first_column)?.flatten();
        let position = memory.conversation.as_ref().map(|_| last.map_or(0, |last| last + 1));
        let terms = index_terms(memory);
        self.put(key, memory, position, terms.len(), now.as_microsecond())?;
        if memory.status != Status::Archived {
            self.store.words().add(key, &terms)?;
            self.store.vectors().queue(key, memory.created_at)?;
        }
        Ok(Some(key))
    }

    /// `before` must have been read in this transaction. The project, user and role stay as they are.
    pub fn update(&self, before: &StoredMemory, after: &Redacted<Memory>) -> Result<()> {
        let (key, terms) = (before.key, index_terms(after));
        let used_at =
            self.store.one("SELECT used_at FROM memories WHERE key = ?", [key], first_column)?.unwrap_or_default();
        self.put(key, after, before.position, terms.len(), used_at)?;
        if before.memory.content != after.content {
            self.store.summaries().unmark_condensed(&after.id)?;
            self.store.clauses().remove_those_not_in(key, &after.content)?;
        }
        let [was_live, is_live] = [&before.memory, &**after].map(|memory| memory.status != Status::Archived);
        if was_live {
            self.store.words().remove(key, &index_terms(&before.memory))?;
        }
        if is_live {
            self.store.words().add(key, &terms)?;
        }
        if was_live != is_live || texts_to_embed(&before.memory) != texts_to_embed(after) {
            self.store.vectors().remove(key)?;
            if is_live {
                self.store.vectors().queue(key, after.created_at)?;
            }
        }
        Ok(())
    }

    /// The bytes linger, unless the write calls [`Store::leave_no_trace`].
    pub fn delete(&self, stored: &StoredMemory) -> Result<()> {
        if stored.memory.status != Status::Archived {
            self.store.words().remove(stored.key, &index_terms(&stored.memory))?;
        }
        self.store.vectors().remove(stored.key)?;
        self.store.turns().close_those_of(stored.key)?;
        self.store.api_turns().strike_memory(stored.key, &stored.memory.id)?;
        self.store.log().strike_memory(stored.key)?;
        self.store.run("DELETE FROM memories WHERE key = ?", [stored.key]).map(drop)
    }

    fn put(&self, key: Key, memory: &Memory, position: Option<i64>, term_count: usize, used_at: i64) -> Result<()> {
        let sql = "INSERT INTO memories (key, shelf, id, used_at, position, conversation, created_at, source, ref, speaker,
                branch, kind, status, confidence, importance, updated_at, term_count, topic, replaced_by, tags, paths, content,
                disputed_by, guard_paths, guard_commands, replaces, cites, quote, metadata)
            VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?12, ?13, ?14, ?15, ?16, ?17, ?18, ?19, ?20, ?21, ?22,
                ?23, ?24, ?25, ?26, ?27, ?28, ?29)
            ON CONFLICT (key) DO UPDATE SET source = ?8, ref = ?9, speaker = ?10, branch = ?11, kind = ?12, status = ?13,
                confidence = ?14, importance = ?15, updated_at = ?16, term_count = ?17, topic = ?18, replaced_by = ?19,
                tags = ?20, paths = ?21, content = ?22, disputed_by = ?23, guard_paths = ?24, guard_commands = ?25,
                replaces = ?26, cites = ?27, quote = ?28, metadata = ?29";
        let [kind, status, confidence]: [&str; 3] =
            [memory.kind.into(), memory.status.into(), memory.confidence.into()];
        let values = params![
            key,
            partition_of(key),
            memory.id,
            used_at,
            position,
            memory.conversation,
            memory.created_at.as_microsecond(),
            memory.source,
            memory.reference,
            memory.speaker,
            memory.branch,
            kind,
            status,
            confidence,
            memory.importance,
            memory.updated_at.as_microsecond(),
            term_count as i64,
            memory.topic,
            memory.replaced_by,
            json_list(&memory.tags),
            json_list(&memory.paths),
            memory.content,
            json_list(&memory.disputed_by),
            json_list(&memory.guard_paths),
            json_list(&memory.guard_commands),
            memory.replaces,
            json_list(&memory.cites),
            memory.quote,
            (!memory.metadata.is_empty()).then(|| json_list(&memory.metadata)),
        ];
        self.store.run(sql, values)?;
        self.index_links(key, memory)
    }

    pub(crate) fn index_links(&self, key: Key, memory: &Memory) -> Result<()> {
        memory.cites.iter().try_for_each(|cited| self.store.summaries().add_citation(key, cited))?;
        match memory.kind {
            Kind::Fix => self.store.fixes().index(key, memory),
            kind if kind.is_note() => self.store.notes().index(key, memory),
            _ => Ok(()),
        }
    }

    pub fn key_of(&self, id: &str) -> Result<Option<Key>> {
        self.store.one("SELECT key FROM memories WHERE id = ?", [id], first_column)
    }

    pub fn get(&self, visible: &ScopeFilter, key: Key) -> Result<Option<StoredMemory>> {
        Ok(self.select(visible, "key = ?", [key])?.pop())
    }

    /// In the order of their keys.
    pub fn get_each(&self, visible: &ScopeFilter, keys: &[Key]) -> Result<Vec<StoredMemory>> {
        self.select(visible, "key IN (SELECT value FROM json_each(?)) ORDER BY key", [json_list(keys)])
    }

    /// Whoever owns it.
    pub fn get_anywhere(&self, key: Key) -> Result<Option<StoredMemory>> {
        self.get(&self.store.partition_filter(key)?, key)
    }

    /// The chunks of the documents that came from the files below `folder`, which ends with a separator.
    pub fn documents_below(&self, visible: &ScopeFilter, folder: &str) -> Result<Vec<StoredMemory>> {
        self.select(
            visible,
            &format!("{IN_SCOPE} AND kind = 'document' AND instr(ref, ?2) = 1"),
            [&visible.ids(), folder],
        )
    }

    pub fn find(&self, visible: &ScopeFilter, id: &str) -> Result<Option<StoredMemory>> {
        Ok(self.select(visible, "id = ?", [id])?.pop())
    }

    /// The newest first.
    pub fn list(&self, visible: &ScopeFilter, filter: &ListFilter) -> Result<Vec<StoredMemory>> {
        let condition = format!(
            "{IN_SCOPE} AND kind IN (SELECT value FROM json_each(?2)) AND status IN (SELECT value FROM json_each(?3))
             ORDER BY created_at DESC, key DESC LIMIT ?4"
        );
        let limit = filter.limit.and_then(|limit| i64::try_from(limit).ok()).unwrap_or(-1);
        self.select(
            visible,
            &condition,
            params![visible.ids(), names_or_all(&filter.kinds), names_or_all(&filter.statuses), limit],
        )
    }

    /// The latest that the filter allows.
    pub fn keys_matching(&self, visible: &ScopeFilter, to: &SearchFilter, limit: u32) -> Result<Vec<Key>> {
        let sql = format!(
            "SELECT key, metadata FROM memories WHERE {IN_SCOPE} AND kind IN (SELECT value FROM json_each(?2)) AND created_at BETWEEN ?3 AND ?4
             AND (?5 IS NULL OR ?5 IN (SELECT value FROM json_each(tags))) ORDER BY created_at DESC LIMIT ?6"
        );
        let [since, until] =
            [to.since.unwrap_or(Timestamp::MIN), to.until.unwrap_or(Timestamp::MAX)].map(Timestamp::as_microsecond);
        let rows = if to.metadata.is_empty() { i64::from(limit) } else { -1 };
        let allowed = self.store.all(
            &sql,
            params![visible.ids(), names_or_all(to.kind.as_slice()), since, until, to.tag, rows],
            |row| metadata::matches(&rows::metadata(row, 1)?, &to.metadata).then(|| row.get(0)).transpose(),
        )?;
        Ok(allowed.into_iter().flatten().take(limit as usize).collect())
    }

    /// By owner, then in the order of storing, which an import of the same memories keeps.
    pub fn for_each<E: From<Error>>(
        &self,
        visible: &ScopeFilter,
        mut visit: impl FnMut(StoredMemory) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut partitions: Vec<_> = visible.partitions.iter().collect();
        partitions.sort_by_key(|partition| (&partition.project, &partition.user, &partition.role));
        let mut statement = self
            .store
            .connection
            .prepare(&format!("{SELECT} WHERE key BETWEEN ? AND ? ORDER BY key"))
            .map_err(Error::from)?;
        for partition in partitions {
            for stored in statement
                .query_map(partition.keys().into_inner(), |row| read_memory(row, partition))
                .map_err(Error::from)?
            {
                visit(stored.map_err(Error::from)?)?;
            }
        }
        Ok(())
    }

    /// The last exchange of `conversation` up to the time `until`.
    pub fn last_in_conversation(
        &self,
        visible: &ScopeFilter,
        conversation: &str,
        until: Timestamp,
    ) -> Result<Option<StoredMemory>> {
        let condition =
            "shelf = ? AND conversation = ? AND +kind = 'exchange' AND status = 'active' AND +created_at <= ?
            AND source != 'user:decision' ORDER BY position DESC LIMIT 1";
        let mut last = Vec::new();
        for partition in &visible.partitions {
            last.extend(self.select(
                visible,
                condition,
                params![partition.id, conversation, until.as_microsecond()],
            )?);
        }
        Ok(last.into_iter().max_by_key(|stored| stored.memory.created_at))
    }

    pub fn archived(&self, visible: &ScopeFilter) -> Result<Vec<StoredMemory>> {
        self.select(visible, &format!("{IN_SCOPE} AND status = 'archived'"), [visible.ids()])
    }

    pub fn of_conversation(&self, visible: &ScopeFilter, conversation: &str) -> Result<Vec<StoredMemory>> {
        self.select(visible, &format!("{IN_SCOPE} AND conversation = ?2"), [&visible.ids(), conversation])
    }

    pub fn has_conversation_from_other_source(
        &self,
        visible: &ScopeFilter,
        conversation: &str,
        source: Provenance,
    ) -> Result<bool> {
        let condition = format!("{IN_SCOPE} AND conversation = ?2 AND source != ?3 LIMIT 1");
        Ok(!self.select(visible, &condition, [&visible.ids(), conversation, &source.to_string()])?.is_empty())
    }

    /// The keys within `reach` places of a memory in its conversation.
    pub fn neighbours(&self, of: &StoredMemory, reach: i64) -> Result<Vec<Key>> {
        let sql =
            "SELECT key FROM memories WHERE shelf = ?1 AND conversation = ?2 AND position BETWEEN ?3 - ?4 AND ?3 + ?4";
        self.store.all(sql, params![partition_of(of.key), of.memory.conversation, of.position, reach], first_column)
    }

    /// Up to `limit` keys of each kind that were said in `period`, the latest first.
    pub fn said_in(&self, visible: &ScopeFilter, period: Period, limit: u32) -> Result<Vec<Key>> {
        let sql = "SELECT key FROM memories WHERE shelf = ? AND kind = ? AND created_at >= ? AND created_at < ?
            ORDER BY created_at DESC LIMIT ?";
        let (from, until, mut keys) = (period.from.as_microsecond(), period.until.as_microsecond(), Vec::new());
        for partition in &visible.partitions {
            for kind in Kind::VARIANTS {
                keys.extend(self.store.all(
                    sql,
                    params![partition.id, kind, from, until, limit],
                    first_column::<Key>,
                )?);
            }
        }
        Ok(keys)
    }

    /// The one read path: a row outside `visible` is never returned, whatever the condition.
    pub(crate) fn select(
        &self,
        visible: &ScopeFilter,
        condition: &str,
        params: impl Params,
    ) -> Result<Vec<StoredMemory>> {
        let visible = |row: &rusqlite::Row| {
            visible.partition(row.get(0)?).map(|partition| read_memory(row, partition)).transpose()
        };
        Ok(self.store.all(&format!("{SELECT} WHERE {condition}"), params, visible)?.into_iter().flatten().collect())
    }

    pub fn mark_used(&self, memories: &[Memory], now: Timestamp) -> Result<()> {
        for exchange in memories.iter().filter(|memory| memory.kind == Kind::Exchange) {
            self.store
                .run("UPDATE memories SET used_at = ? WHERE id = ?", params![now.as_microsecond(), exchange.id])?;
        }
        Ok(())
    }

    pub fn unused_exchanges(
        &self,
        visible: &ScopeFilter,
        below_importance: f64,
        since: Timestamp,
    ) -> Result<Vec<StoredMemory>> {
        let condition = format!("{IN_SCOPE} AND kind = 'exchange' AND importance < ?2 AND used_at <= ?3");
        self.select(visible, &condition, params![visible.ids(), below_importance, since.as_microsecond()])
    }

    pub fn is_empty(&self) -> Result<bool> {
        Ok(self.store.one("SELECT 1 FROM memories", [], |_| Ok(()))?.is_none())
    }
}
