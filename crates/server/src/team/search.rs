//! Finds candidates among the documents. The client ranks and gates them beside its own memories.

use std::collections::HashMap;

use claude_mem_core::team::WHOLE_TEAM;
use claude_mem_core::team::documents::{ID_PREFIX, Match, Matches, Search, Vectors};
use claude_mem_core::team::people::Level;
use claude_mem_core::vector::{STORED_BYTES, Vector};

use super::refusal::{Refusal, Result};
use super::routes::Handle;
use super::session::Session;

const MAX_TERMS: usize = 128;
const BY_MEANING: i64 = 30;
const BY_WORDS: usize = 20;
/// Of one term in one project. A commoner term says little, and counts only for the newest chunks.
const MAX_POSTINGS: i64 = 200;
const SAMPLE: i64 = 48;

struct Searched {
    id: i64,
    chunks: i64,
    is_large: bool,
}

impl Handle for Search {
    async fn handle(self, session: &Session<'_>) -> Result<Matches> {
        let own = session.project(&self.project, Level::Reader).await?;
        let vector = self.vector.read().filter(|vectors| vectors.len() <= 1 && self.terms.len() <= MAX_TERMS);
        let vector = vector
            .ok_or_else(|| {
                Refusal::invalid(format!("a search has at most {MAX_TERMS} terms, and one unit vector or none"))
            })?
            .pop();
        vector.iter().try_for_each(|_| session.check_model(&self.model))?;
        let sql = "SELECT id, chunks, is_large FROM access WHERE (id = $1 OR name = $2) AND chunks > 0";
        let rows = session.all(sql, &[&own.id, &WHOLE_TEAM]).await?;
        let projects: Vec<_> =
            rows.iter().map(|row| Searched { id: row.get(0), chunks: row.get(1), is_large: row.get(2) }).collect();

        let size = projects.iter().map(|project| project.chunks).sum::<i64>();
        let (mut frequencies, mut holders) = (vec![0; self.terms.len()], vec![Vec::new(); self.terms.len()]);
        let (mut chosen, mut sample) = (Vec::new(), Vec::new());
        for project in &projects {
            for (at, chunks) in session.postings(project, &self.terms).await?.into_iter().enumerate() {
                let is_cut = chunks.len() as i64 == MAX_POSTINGS;
                frequencies[at] += if is_cut { chunks.len().max(project.chunks as usize / 10) } else { chunks.len() };
                holders[at].extend(chunks);
            }
            if let Some(vector) = &vector {
                chosen.extend(session.nearest(project, vector).await?);
                let sql = "SELECT substring(vectors FOR $3) FROM chunks WHERE project_id = $1 ORDER BY lot LIMIT $2";
                let rows =
                    session.all(sql, &[&project.id, &(SAMPLE * project.chunks / size), &(STORED_BYTES as i32)]).await?;
                rows.iter().for_each(|row| sample.extend_from_slice(row.get(0)));
            }
        }
        chosen.extend(best_by_words(&holders, &frequencies, size));

        let sql = "SELECT chunks.id, document, content, vectors, name, imported_at FROM chunks JOIN users ON users.id = author_id
            WHERE chunks.id = ANY ($1) AND project_id = ANY ($2)";
        let rows = session.all(sql, &[&chosen, &projects.iter().map(|project| project.id).collect::<Vec<_>>()]).await?;
        let chunks = rows.iter().map(|row| Match {
            id: format!("{ID_PREFIX}{}", row.get::<_, i64>(0)),
            document: row.get(1),
            content: row.get(2),
            vectors: Vectors::from_bytes(row.get(3)),
            author: row.get(4),
            imported_at: row.get(5),
        });
        Ok(Matches { chunks: chunks.collect(), size: size as usize, frequencies, sample: Vectors::from_bytes(&sample) })
    }
}

impl Session<'_> {
    /// For each term, the newest chunks that hold it.
    async fn postings(&self, project: &Searched, terms: &[String]) -> Result<Vec<Vec<i64>>> {
        let sql = "SELECT ARRAY(SELECT chunk_id FROM postings WHERE project_id = $1 AND term = word COLLATE \"C\" ORDER BY chunk_id DESC LIMIT $3)
            FROM unnest($2::text[]) WITH ORDINALITY AS words (word, place) ORDER BY place";
        Ok(self.all(sql, &[&project.id, &terms, &MAX_POSTINGS]).await?.iter().map(|row| row.get(0)).collect())
    }

    async fn nearest(&self, project: &Searched, vector: &Vector) -> Result<Vec<i64>> {
        let mut filter = "NOT is_of_large_project";
        if project.is_large {
            filter = "is_of_large_project";
            // The scan goes on until enough of this project's passages have turned up.
            let settings = "SET LOCAL hnsw.iterative_scan = relaxed_order; SET LOCAL hnsw.ef_search = 100;
                SET LOCAL hnsw.max_scan_tuples = 100000; SET LOCAL hnsw.scan_mem_multiplier = 8; SET LOCAL enable_seqscan = off";
            self.transaction.batch_execute(settings).await?;
        }
        let sql = format!(
            "SELECT chunk_id FROM passages WHERE project_id = $1 AND {filter} ORDER BY vector <#> (SELECT $2::real[]::halfvec) LIMIT $3"
        );
        Ok(self.all(&sql, &[&project.id, vector, &BY_MEANING]).await?.iter().map(|row| row.get(0)).collect())
    }
}

/// Only a shortlist, in which rare terms count more.
fn best_by_words(holders: &[Vec<i64>], frequencies: &[usize], size: i64) -> Vec<i64> {
    let mut sums: HashMap<i64, f32> = HashMap::new();
    for (chunks, frequency) in holders.iter().zip(frequencies) {
        let rarity = (1.0 + size as f32 / (*frequency as f32 + 0.5)).ln();
        chunks.iter().for_each(|chunk| *sums.entry(*chunk).or_default() += rarity);
    }
    let mut best: Vec<(i64, f32)> = sums.into_iter().collect();
    best.sort_unstable_by(|left, right| right.1.total_cmp(&left.1).then(right.0.cmp(&left.0)));
    best.into_iter().take(BY_WORDS).map(|(chunk, _)| chunk).collect()
}
