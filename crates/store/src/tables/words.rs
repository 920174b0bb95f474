//! The word index. FTS5 only says which memories hold a term; the scores are computed by the shared ranking.

use claude_mem_core::memory::Key;
use claude_mem_core::recall::pool::Hits;
use claude_mem_core::recall::query::Term;
use rusqlite::params;

use crate::partitions::partition_of;
use crate::rows::first_column;
use crate::{Result, ScopeFilter, Store};

/// Enough of a term's newest occurrences to tell how common it is.
const GLANCE: usize = 64;
/// How many more occurrences a query may read, the rarest terms' first. A term that misses out is so common that it
/// says little, and it still counts for the newest memories.
const READING_BUDGET: usize = 24_000;

/// The newest occurrences of one expression.
struct Occurrences {
    expression: String,
    keys: Vec<Key>,
    estimate: usize,
}

pub struct Words<'a> {
    pub(crate) store: &'a Store,
}

impl Words<'_> {
    pub(crate) fn add(&self, key: Key, terms: &[String]) -> Result<()> {
        self.store.run("INSERT INTO words (rowid, terms) VALUES (?, ?)", params![key, terms.join(" ")])?;
        self.count(key, 1, terms.len() as i64)
    }

    /// `terms` must be those that were added.
    pub(crate) fn remove(&self, key: Key, terms: &[String]) -> Result<()> {
        self.store
            .run("INSERT INTO words (words, rowid, terms) VALUES ('delete', ?, ?)", params![key, terms.join(" ")])?;
        self.count(key, -1, -(terms.len() as i64))
    }

    fn count(&self, key: Key, memories: i64, terms: i64) -> Result<()> {
        let sql = "UPDATE shelves SET indexed_memories = indexed_memories + ?, indexed_terms = indexed_terms + ? WHERE id = ?";
        self.store.run(sql, [memories, terms, partition_of(key)]).map(drop)
    }

    /// The memories that hold every one of `terms`, of which there must be some.
    pub fn holding_all(&self, visible: &ScopeFilter, terms: &[String]) -> Result<Vec<Key>> {
        Ok(self.occurrences(visible, all_of(terms), i32::MAX as usize)?.keys)
    }

    /// One for each of `terms`.
    pub fn hits(&self, visible: &ScopeFilter, terms: &[Term]) -> Result<Vec<Hits>> {
        let mut found: Vec<Occurrences> = Vec::new();
        let mut glance = |expression: String| -> Result<usize> {
            if let Some(at) = found.iter().position(|known| known.expression == expression) {
                return Ok(at);
            }
            found.push(self.occurrences(visible, expression, GLANCE)?);
            Ok(found.len() - 1)
        };
        let mut places = Vec::new();
        for term in terms {
            let phrases = term.synonyms.iter().map(|phrase| all_of(phrase));
            places.push((glance(quoted(&term.text))?, glance(phrases.collect::<Vec<_>>().join(" OR "))?));
        }

        let mut unfinished: Vec<&mut Occurrences> =
            found.iter_mut().filter(|found| found.estimate > found.keys.len()).collect();
        unfinished.sort_by_key(|found| found.estimate);
        let mut budget = READING_BUDGET;
        for found in unfinished {
            if budget > GLANCE {
                *found = self.occurrences(visible, std::mem::take(&mut found.expression), budget)?;
                budget = budget.saturating_sub(found.keys.len());
            }
        }
        let hits = |(exact, synonyms): (usize, usize)| Hits {
            // Otherwise a word would count as rare merely because the store says it in the other language.
            frequency: found[exact].estimate.max(found[synonyms].estimate),
            exact: found[exact].keys.clone(),
            by_synonym: found[synonyms].keys.clone(),
        };
        Ok(places.into_iter().map(hits).collect())
    }

    fn occurrences(&self, visible: &ScopeFilter, expression: String, limit: usize) -> Result<Occurrences> {
        let sql = "SELECT rowid FROM words WHERE words MATCH ? AND rowid BETWEEN ? AND ? ORDER BY rowid DESC LIMIT ?";
        let (mut keys, mut estimate) = (Vec::new(), 0);
        for partition in
            visible.partitions.iter().filter(|partition| partition.indexed_memories > 0 && !expression.is_empty())
        {
            let (first, last) = partition.keys().into_inner();
            let newest: Vec<Key> = self.store.all(sql, params![expression, first, last, limit as i64], first_column)?;
            estimate += match newest.last().filter(|_| newest.len() == limit) {
                Some(oldest) => (limit * partition.keys_used as usize / (last - oldest + 1) as usize).max(limit + 1),
                None => newest.len(),
            };
            keys.extend(newest.into_iter().rev());
        }
        Ok(Occurrences { expression, keys, estimate })
    }

    /// Rewrites the word index as one piece, which is quicker to search and holds no deleted term.
    pub fn compact(&self) -> Result<()> {
        self.store.run("INSERT INTO words (words) VALUES ('optimize')", []).map(drop)
    }
}

fn all_of(terms: &[String]) -> String {
    format!("({})", terms.iter().map(|term| quoted(term)).collect::<Vec<_>>().join(" AND "))
}

/// In quotes nothing is an operator.
fn quoted(term: &str) -> String {
    format!("\"{}\"", term.replace('"', "\"\""))
}

#[cfg(test)]
mod tests {
    use claude_mem_core::capture::redact::Redactor;
    use claude_mem_core::memory::{Kind, Provenance, Scope};
    use claude_mem_core::recall::query::Query;
    use jiff::ZonedDateTime;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    #[test]
    #[expect(clippy::disallowed_methods, reason = "the engine is above this crate")]
    fn any_text_is_a_valid_query_and_finds_itself_by_every_term() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::create_at(&folder.path().join("words.db"), None).unwrap();
        let (scope, now) = (Scope { project: "demo".into(), user: None, role: None }, ZonedDateTime::now());
        let redactor = Redactor::new(&Default::default()).unwrap();
        let config = Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
        proptest::proptest!(config, |(text in r#"(NOT|AND|NEAR|C\+\+|a/b|[-"*^():{}+.,#_' ]|[a-z]{1,5}|[用户ＪＷé]|\PC){0,24}"#)| {
            let memory = redactor.stored_memory(scope.memory("id".into(), Kind::Fact, text, Provenance::REMEMBERED, now.timestamp()));
            let terms = Query::new(memory.content.clone(), &[], &now).terms;
            let found = store.dry_run(|| Result::<_>::Ok((store.memories().insert(&memory, now.timestamp())?, store.words().hits(&store.scope_filter(&scope)?, &terms)?)));
            let (key, hits) = found.unwrap();
            assert!(hits.iter().all(|hits| hits.exact == Vec::from_iter(key)), "{terms:?}");
        });
    }
}
