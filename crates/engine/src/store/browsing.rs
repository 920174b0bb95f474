//! Pages through memories, and counts them by day.

use std::collections::BTreeSet;

use claude_mem_core::memory::{Kind, Status};
use claude_mem_core::recall::pool::{Candidate, Key};
use jiff::Timestamp;
use rusqlite::params;
use strum::VariantNames;

use super::memories::IN_VIEW;
use super::{Narrowing, Store, View, rows};
use crate::Result;

/// Every time zone's days start at a multiple of this.
const QUARTER_HOUR_MICROSECONDS: i64 = 900_000_000;

#[derive(Debug, Default)]
pub struct Browsing {
    /// The memories hold it, in any case of ASCII letters.
    pub text: String,
    pub narrowing: Narrowing,
    /// `None` is all but archived.
    pub status: Option<Status>,
    /// The time and the key at which the page before ended.
    pub before: Option<(i64, Key)>,
}

impl View {
    pub fn projects_and_roles(&self, user: Option<&str>) -> (BTreeSet<String>, BTreeSet<String>) {
        let own = || self.shelves.iter().filter(|shelf| shelf.user.as_deref() == user);
        (
            own().filter_map(|shelf| shelf.project.clone()).collect(),
            own().filter_map(|shelf| shelf.role.clone()).collect(),
        )
    }
}

impl Store {
    /// The newest first. Each shelf and kind is read from its end of the index, so a page costs the same in any store.
    pub fn page(
        &self,
        view: &View,
        Browsing { text, narrowing, status, before }: &Browsing,
        size: usize,
    ) -> Result<Vec<Candidate>> {
        let sql = "SELECT created_at, key FROM memories WHERE shelf = ?1 AND kind = ?2 AND created_at BETWEEN ?3 AND ?4
            AND (created_at < ?4 OR key < ?5) AND iif(?6 IS NULL, status != 'archived', status = ?6)
            AND (?7 IS NULL OR ?7 IN (SELECT value FROM json_each(tags))) AND (?8 = '' OR instr(lower(content), lower(?8)))
            ORDER BY created_at DESC, key DESC LIMIT ?9";
        let since = narrowing.since.unwrap_or(Timestamp::MIN).as_microsecond();
        let (until, key) = before.unwrap_or((narrowing.until.unwrap_or(Timestamp::MAX).as_microsecond(), Key::MAX));
        let (status, mut found) = (status.map(<&str>::from), Vec::new());
        for shelf in &view.shelves {
            for kind in
                Kind::VARIANTS.iter().filter(|kind| narrowing.kind.is_none_or(|wanted| <&str>::from(wanted) == **kind))
            {
                let values = params![shelf.id, kind, since, until, key, status, narrowing.tag, text, size as i64];
                found.extend(self.all(sql, values, |row| <(i64, Key)>::try_from(row))?);
            }
        }
        found.sort_unstable_by_key(|place| std::cmp::Reverse(*place));
        found.into_iter().take(size).filter_map(|(_, key)| self.get(view, key).transpose()).collect()
    }

    /// How many memories of each kind date from each quarter of an hour.
    pub fn counts_over_time(&self, view: &View) -> Result<Vec<(Kind, Timestamp, u32)>> {
        let sql = format!(
            "SELECT kind, min(created_at), count(*) FROM memories WHERE {IN_VIEW} GROUP BY kind, created_at / ?2"
        );
        self.all(&sql, params![view.ids(), QUARTER_HOUR_MICROSECONDS], |row| {
            Ok((rows::parsed(row, 0)?, rows::time(row, 1)?, row.get(2)?))
        })
    }
}
