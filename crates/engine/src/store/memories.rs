//! Reads and writes memories, and keeps the word index and the vectors in step with their text.

use claude_mem_core::capture::redact::Redacted;
use claude_mem_core::memory::{Kind, Memory, Status};
use claude_mem_core::recall::passage::{index_terms, texts_to_embed};
use claude_mem_core::recall::period::Period;
use claude_mem_core::recall::pool::{Candidate, Key};
use jiff::Timestamp;
use rusqlite::{Params, params};
use strum::VariantNames;

use super::rows::{self, SELECT};
use super::shelves::{View, shelf_of};
use super::{Store, first_column, json_list};
use crate::{Error, Result};

pub(super) const IN_VIEW: &str = "shelf IN (SELECT value FROM json_each(?1))";

/// Which memories to list. An empty list allows all.
#[derive(Debug, Clone, Default)]
pub struct Filter {
    pub kinds: Vec<Kind>,
    pub statuses: Vec<Status>,
    pub limit: Option<usize>,
}

/// Which memories a search may find.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Narrowing {
    pub kind: Option<Kind>,
    /// In lower case.
    pub tag: Option<String>,
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
}

impl Narrowing {
    pub fn allows(&self, memory: &Memory) -> bool {
        self.kind.is_none_or(|kind| memory.kind == kind)
            && self.tag.as_ref().is_none_or(|tag| memory.tags.contains(tag))
            && self.since.is_none_or(|since| memory.created_at >= since)
            && self.until.is_none_or(|until| memory.created_at <= until)
    }
}

fn names_or_all<T: serde::Serialize + VariantNames>(chosen: &[T]) -> String {
    if chosen.is_empty() { json_list(T::VARIANTS) } else { json_list(chosen) }
}

impl Store {
    /// `None` if its id is taken.
    pub fn insert(&self, memory: &Redacted<Memory>, now: Timestamp) -> Result<Option<Key>> {
        if self.key_of(&memory.id)?.is_some() {
            return Ok(None);
        }
        let key = self.take_key(memory)?;
        let last_position = "SELECT max(position) FROM memories WHERE shelf = ? AND conversation = ?";
        let last: Option<i64> =
            self.one(last_position, params![shelf_of(key), memory.conversation], first_column)?.flatten();
        let position = memory.conversation.as_ref().map(|_| last.map_or(0, |last| last + 1));
        let terms = index_terms(memory);
        self.put(key, memory, position, terms.len(), now.as_microsecond())?;
        if memory.status != Status::Archived {
            self.add_words(key, &terms)?;
            self.queue_for_embedding(key, memory.created_at)?;
        }
        Ok(Some(key))
    }

    /// `before` must have been read in this transaction. The project, user and role stay as they are.
    pub fn update(&self, before: &Candidate, after: &Redacted<Memory>) -> Result<()> {
        let (key, terms) = (before.key, index_terms(after));
        let used_at = self.one("SELECT used_at FROM memories WHERE key = ?", [key], first_column)?.unwrap_or_default();
        self.put(key, after, before.position, terms.len(), used_at)?;
        if before.memory.content != after.content {
            self.unmark_condensed(&after.id)?;
        }
        let [was_live, is_live] = [&before.memory, &**after].map(|memory| memory.status != Status::Archived);
        if was_live {
            self.remove_words(key, &index_terms(&before.memory))?;
        }
        if is_live {
            self.add_words(key, &terms)?;
        }
        if was_live != is_live || texts_to_embed(&before.memory) != texts_to_embed(after) {
            self.remove_vectors(key)?;
            if is_live {
                self.queue_for_embedding(key, after.created_at)?;
            }
        }
        Ok(())
    }

    /// The bytes linger until [`Store::scrub`].
    pub fn delete(&self, stored: &Candidate) -> Result<()> {
        if stored.memory.status != Status::Archived {
            self.remove_words(stored.key, &index_terms(&stored.memory))?;
        }
        self.remove_vectors(stored.key)?;
        self.close_turns_of(stored.key)?;
        self.strike_from_api_turns(stored.key, &stored.memory.id)?;
        self.run("DELETE FROM memories WHERE key = ?", [stored.key]).map(drop)
    }

    fn put(&self, key: Key, memory: &Memory, position: Option<i64>, term_count: usize, used_at: i64) -> Result<()> {
        let sql = "INSERT INTO memories (key, shelf, id, used_at, position, conversation, created_at, source, ref, speaker,
                branch, kind, status, confidence, importance, updated_at, term_count, topic, replaced_by, tags, paths, content,
                disputed_by, guard_paths, guard_commands, replaces, cites)
            VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?12, ?13, ?14, ?15, ?16, ?17, ?18, ?19, ?20, ?21, ?22,
                ?23, ?24, ?25, ?26, ?27)
            ON CONFLICT (key) DO UPDATE SET source = ?8, ref = ?9, speaker = ?10, branch = ?11, kind = ?12, status = ?13,
                confidence = ?14, importance = ?15, updated_at = ?16, term_count = ?17, topic = ?18, replaced_by = ?19,
                tags = ?20, paths = ?21, content = ?22, disputed_by = ?23, guard_paths = ?24, guard_commands = ?25,
                replaces = ?26, cites = ?27";
        let [kind, status, confidence]: [&str; 3] =
            [memory.kind.into(), memory.status.into(), memory.confidence.into()];
        let values = params![
            key,
            shelf_of(key),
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
        ];
        self.run(sql, values)?;
        self.index_links(key, memory)
    }

    pub(super) fn index_links(&self, key: Key, memory: &Memory) -> Result<()> {
        memory.cites.iter().try_for_each(|cited| self.add_citation(key, cited))?;
        if memory.kind.is_note() { self.index_note(key, memory) } else { Ok(()) }
    }

    pub fn key_of(&self, id: &str) -> Result<Option<Key>> {
        self.one("SELECT key FROM memories WHERE id = ?", [id], first_column)
    }

    pub fn get(&self, view: &View, key: Key) -> Result<Option<Candidate>> {
        Ok(self.select(view, "key = ?", [key])?.pop())
    }

    pub fn find(&self, view: &View, id: &str) -> Result<Option<Candidate>> {
        Ok(self.select(view, "id = ?", [id])?.pop())
    }

    /// The newest first.
    pub fn list(&self, view: &View, filter: &Filter) -> Result<Vec<Candidate>> {
        let condition = format!(
            "{IN_VIEW} AND kind IN (SELECT value FROM json_each(?2)) AND status IN (SELECT value FROM json_each(?3))
             ORDER BY created_at DESC, key DESC LIMIT ?4"
        );
        let limit = filter.limit.and_then(|limit| i64::try_from(limit).ok()).unwrap_or(-1);
        self.select(
            view,
            &condition,
            params![view.ids(), names_or_all(&filter.kinds), names_or_all(&filter.statuses), limit],
        )
    }

    /// The latest that have the kind, the tag and the time, of those that are given.
    pub fn narrowed(&self, view: &View, to: &Narrowing, limit: u32) -> Result<Vec<Key>> {
        let sql = format!(
            "SELECT key FROM memories WHERE {IN_VIEW} AND kind IN (SELECT value FROM json_each(?2)) AND created_at BETWEEN ?3 AND ?4
             AND (?5 IS NULL OR ?5 IN (SELECT value FROM json_each(tags))) ORDER BY created_at DESC LIMIT ?6"
        );
        let [since, until] =
            [to.since.unwrap_or(Timestamp::MIN), to.until.unwrap_or(Timestamp::MAX)].map(Timestamp::as_microsecond);
        self.all(&sql, params![view.ids(), names_or_all(to.kind.as_slice()), since, until, to.tag, limit], first_column)
    }

    /// By owner, then in the order of storing, which an import of the same memories keeps.
    pub fn for_each<E: From<Error>>(
        &self,
        view: &View,
        mut visit: impl FnMut(Candidate) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut shelves: Vec<_> = view.shelves.iter().collect();
        shelves.sort_by_key(|shelf| (&shelf.project, &shelf.user, &shelf.role));
        let mut statement = self
            .connection
            .prepare(&format!("{SELECT} WHERE key BETWEEN ? AND ? ORDER BY key"))
            .map_err(Error::from)?;
        for shelf in shelves {
            for stored in statement
                .query_map(shelf.keys().into_inner(), |row| rows::candidate(row, shelf))
                .map_err(Error::from)?
            {
                visit(stored.map_err(Error::from)?)?;
            }
        }
        Ok(())
    }

    /// The newest exchange that is not of the conversation `except`.
    pub fn last_exchange(&self, view: &View, except: Option<&str>) -> Result<Option<Candidate>> {
        let condition =
            "shelf = ?1 AND kind = 'exchange' AND status = 'active' AND (?2 IS NULL OR conversation IS NOT ?2)
            ORDER BY created_at DESC, key DESC LIMIT 1";
        let mut newest = Vec::new();
        for shelf in view.shelves.iter().filter(|shelf| shelf.project.is_some()) {
            newest.extend(self.select(view, condition, params![shelf.id, except])?);
        }
        Ok(newest.into_iter().max_by_key(|stored| stored.memory.created_at))
    }

    /// The last exchange of `conversation` up to the time `until`.
    pub fn last_in_conversation(&self, view: &View, conversation: &str, until: Timestamp) -> Result<Option<Candidate>> {
        let condition =
            "shelf = ? AND conversation = ? AND +kind = 'exchange' AND status = 'active' AND +created_at <= ?
            ORDER BY position DESC LIMIT 1";
        let mut last = Vec::new();
        for shelf in &view.shelves {
            last.extend(self.select(view, condition, params![shelf.id, conversation, until.as_microsecond()])?);
        }
        Ok(last.into_iter().max_by_key(|stored| stored.memory.created_at))
    }

    pub fn archived(&self, view: &View) -> Result<Vec<Candidate>> {
        self.select(view, &format!("{IN_VIEW} AND status = 'archived'"), [view.ids()])
    }

    pub fn of_conversation(&self, view: &View, conversation: &str) -> Result<Vec<Candidate>> {
        self.select(view, &format!("{IN_VIEW} AND conversation = ?2"), [&view.ids(), conversation])
    }

    pub fn has_conversation_from_other_source(&self, view: &View, conversation: &str, source: &str) -> Result<bool> {
        let condition = format!("{IN_VIEW} AND conversation = ?2 AND source != ?3 LIMIT 1");
        Ok(!self.select(view, &condition, [&view.ids(), conversation, source])?.is_empty())
    }

    /// The keys within `reach` places of a memory in its conversation.
    pub fn neighbours(&self, of: &Candidate, reach: i64) -> Result<Vec<Key>> {
        let sql =
            "SELECT key FROM memories WHERE shelf = ?1 AND conversation = ?2 AND position BETWEEN ?3 - ?4 AND ?3 + ?4";
        self.all(sql, params![shelf_of(of.key), of.memory.conversation, of.position, reach], first_column)
    }

    /// Up to `limit` keys of each kind that were said in `period`, the latest first.
    pub fn said_in(&self, view: &View, period: Period, limit: u32) -> Result<Vec<Key>> {
        let sql = "SELECT key FROM memories WHERE shelf = ? AND kind = ? AND created_at >= ? AND created_at < ?
            ORDER BY created_at DESC LIMIT ?";
        let (from, until, mut keys) = (period.from.as_microsecond(), period.until.as_microsecond(), Vec::new());
        for shelf in &view.shelves {
            for kind in Kind::VARIANTS {
                keys.extend(self.all(sql, params![shelf.id, kind, from, until, limit], first_column::<Key>)?);
            }
        }
        Ok(keys)
    }

    /// The one read path: a row outside `view` is never returned, whatever the condition.
    pub(super) fn select(&self, view: &View, condition: &str, params: impl Params) -> Result<Vec<Candidate>> {
        let visible =
            |row: &rusqlite::Row| view.shelf(row.get(0)?).map(|shelf| rows::candidate(row, shelf)).transpose();
        Ok(self.all(&format!("{SELECT} WHERE {condition}"), params, visible)?.into_iter().flatten().collect())
    }
}
