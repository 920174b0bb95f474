//! Pages through memories, and counts them.

use std::collections::{BTreeMap, BTreeSet};

use claude_mem_core::memory::{Key, Kind, Status, StoredMemory};
use jiff::Timestamp;
use rusqlite::params;
use serde::Serialize;
use strum::VariantNames;

use crate::partitions::IN_SCOPE;
use crate::{Result, ScopeFilter, SearchFilter, Store, rows};

/// Every time zone's days start at a multiple of this.
const QUARTER_HOUR_MICROSECONDS: i64 = 900_000_000;

#[derive(Debug, Default)]
pub struct PageQuery {
    /// The memories hold each of its words, in any case of ASCII letters, or have it as their id.
    pub text: String,
    pub filter: SearchFilter,
    /// `None` is all but archived.
    pub status: Option<Status>,
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct Counts {
    pub memories: usize,
    pub by_kind: BTreeMap<String, usize>,
    pub by_status: BTreeMap<String, usize>,
    /// Global memories are under the empty name.
    #[serde(skip)]
    pub by_project: BTreeMap<String, usize>,
}

pub struct Browsing<'a> {
    pub(crate) store: &'a Store,
}

impl Browsing<'_> {
    /// Those in which the user has a memory.
    pub fn projects_and_roles(&self, user: Option<&str>) -> Result<(BTreeSet<String>, BTreeSet<String>)> {
        let sql = "SELECT project, role FROM shelves WHERE user IS ? AND EXISTS (SELECT 1 FROM memories WHERE shelf = shelves.id)";
        let (projects, roles): (Vec<Option<String>>, Vec<Option<String>>) =
            self.store.all(sql, [user], |row| row.try_into())?.into_iter().unzip();
        let projects = projects.iter().flatten().map(|name| self.store.projects().present_name(name));
        Ok((projects.collect::<Result<_>>()?, roles.into_iter().flatten().collect()))
    }

    /// The newest first. Each partition and kind is read from its end of the index, so a page costs the same in any store.
    pub fn page(
        &self,
        visible: &ScopeFilter,
        PageQuery { text, filter, status }: &PageQuery,
        size: usize,
    ) -> Result<Vec<StoredMemory>> {
        let sql = "SELECT created_at, key FROM memories WHERE shelf = ?1 AND kind = ?2 AND created_at BETWEEN ?3 AND ?4
             AND iif(?6 IS NULL, status != 'archived', status = ?6)
            AND (?7 IS NULL OR ?7 IN (SELECT value FROM json_each(tags))) AND (?8 = '[]' OR id = ?5
                OR NOT EXISTS (SELECT 1 FROM json_each(?8) WHERE NOT instr(lower(content), lower(value))))
            ORDER BY created_at DESC, key DESC LIMIT ?9";
        let since = filter.since.unwrap_or(Timestamp::MIN).as_microsecond();
        let until = filter.until.unwrap_or(Timestamp::MAX).as_microsecond();
        let words = rows::json_list(Vec::from_iter(text.split_whitespace()));
        let (status, mut found) = (status.map(<&str>::from), Vec::new());
        for partition in &visible.partitions {
            for kind in
                Kind::VARIANTS.iter().filter(|kind| filter.kind.is_none_or(|wanted| <&str>::from(wanted) == **kind))
            {
                let values = params![partition.id, kind, since, until, text, status, filter.tag, words, size as i64];
                found.extend(self.store.all(sql, values, |row| <(i64, Key)>::try_from(row))?);
            }
        }
        found.sort_unstable_by_key(|place| std::cmp::Reverse(*place));
        found
            .into_iter()
            .take(size)
            .filter_map(|(_, key)| self.store.memories().get(visible, key).transpose())
            .collect()
    }

    /// How many memories of each kind that are not archived date from each quarter of an hour.
    pub fn counts_over_time(&self, visible: &ScopeFilter) -> Result<Vec<(Kind, Timestamp, u32)>> {
        let sql = format!(
            "SELECT kind, min(created_at), count(*) FROM memories WHERE {IN_SCOPE} AND status != 'archived'
             GROUP BY kind, created_at / ?2"
        );
        self.store.all(&sql, params![visible.ids(), QUARTER_HOUR_MICROSECONDS], |row| {
            Ok((rows::parsed(row, 0)?, rows::time(row, 1)?, row.get(2)?))
        })
    }

    pub fn counts(&self, visible: &ScopeFilter) -> Result<Counts> {
        let mut counts = Counts::default();
        for partition in &visible.partitions {
            let sql = "SELECT kind, status, count(*) FROM memories WHERE key BETWEEN ? AND ? GROUP BY kind, status";
            for (kind, status, count) in
                self.store.all(sql, partition.keys().into_inner(), |row| <(String, String, u32)>::try_from(row))?
            {
                counts.memories += count as usize;
                let project = partition.project.clone().unwrap_or_default();
                for (totals, name) in
                    [(&mut counts.by_kind, kind), (&mut counts.by_status, status), (&mut counts.by_project, project)]
                {
                    *totals.entry(name).or_default() += count as usize;
                }
            }
        }
        Ok(counts)
    }
}
