//! Stores the team's documents.

use claude_mem_core::team::Done;
use claude_mem_core::team::documents::{Documents, ListDocuments, PutDocument};
use claude_mem_core::team::people::{Level, Project};
use claude_mem_core::text::words::terms;
use claude_mem_core::vector;

use super::refusal::{Refusal, Result};
use super::routes::Handle;
use super::session::Session;

const MAX_CHUNKS: usize = 5000;
const MAX_CHUNK_BYTES: usize = 256 << 10;
const MAX_PASSAGES: usize = 64;
const MAX_NAME_BYTES: usize = 1024;
/// A longer one does not fit a B-tree's entry, and nobody types it.
const MAX_TERM_BYTES: usize = 200;
/// From so many chunks on, a project is searched through the index.
const LARGE_PROJECT: i64 = 2000;

impl Handle for ListDocuments {
    async fn handle(self, session: &Session<'_>) -> Result<Documents> {
        let project = session.project(&self.project, Level::Reader).await?;
        let rows = session.all("SELECT name, digest FROM documents WHERE project_id = $1", &[&project.id]).await?;
        Ok(Documents { documents: rows.iter().map(|row| (row.get(0), row.get(1))).collect() })
    }
}

impl Handle for PutDocument {
    async fn handle(self, session: &Session<'_>) -> Result<Done> {
        let project = session.project_to_change(&self.project, Level::Admin).await?;
        session.check_model(&self.model)?;
        if self.chunks.len() > MAX_CHUNKS || self.chunks.iter().any(|chunk| chunk.content.len() > MAX_CHUNK_BYTES) {
            return Err(Refusal::invalid(format!("a document has at most {MAX_CHUNKS} chunks of 256 KB; split it")));
        } else if self.name.is_empty() || self.name.len().max(self.digest.len()) > MAX_NAME_BYTES {
            return Err(Refusal::invalid(format!("a document's name has 1 to {MAX_NAME_BYTES} bytes; rename it")));
        }
        let (redactor, id) = (&session.server.redactor, &project.id);
        let name = redactor.hide(&self.name).into_inner();
        let removed = session.remove_document(&project, &name).await?;
        let is_large = session.count_chunks(&project, self.chunks.len() as i64 - removed).await?;
        if !self.chunks.is_empty() {
            session.run("INSERT INTO documents VALUES ($1, $2, $3)", &[id, &name, &self.digest]).await?;
        }
        for chunk in &self.chunks {
            let vectors = chunk.vectors.read().filter(|vectors| (1..=MAX_PASSAGES).contains(&vectors.len()));
            let vectors = vectors.ok_or_else(|| {
                Refusal::invalid(format!("a chunk has 1 to {MAX_PASSAGES} unit vectors of the server's model"))
            })?;
            let content = redactor.hide(&chunk.content).into_inner();
            let terms: Vec<String> = terms(&content).into_iter().filter(|term| term.len() <= MAX_TERM_BYTES).collect();
            let bytes: Vec<u8> = vectors.iter().flat_map(|one| vector::to_bytes(one)).collect();
            let sql = "WITH chunk AS (INSERT INTO chunks (project_id, document, author_id, content, vectors, terms)
                    VALUES ($1, $2, $3, $4, $5, $6) RETURNING id),
                words AS (INSERT INTO postings SELECT DISTINCT $1::bigint, unnest($6::text[]), id FROM chunk)
                INSERT INTO passages SELECT id, $1, $7, ($8::real[])[start:start + 383]::halfvec
                FROM chunk, generate_series(1, cardinality($8::real[]), 384) AS start";
            session
                .run(sql, &[id, &name, &session.user.id, &content, &bytes, &terms, &is_large, &vectors.concat()])
                .await?;
        }
        let action = if self.chunks.is_empty() { "remove document" } else { "import" };
        session.audit(Some(&project), action, &name).await.map(|()| Done {})
    }
}

impl Session<'_> {
    /// Returns how many chunks it had.
    async fn remove_document(&self, project: &Project, name: &str) -> Result<i64> {
        let sql = "DELETE FROM postings USING (SELECT id, unnest(terms) AS word FROM chunks WHERE project_id = $1 AND document = $2) AS old
            WHERE project_id = $1 AND term = word COLLATE \"C\" AND chunk_id = old.id";
        self.run(sql, &[&project.id, &name]).await?;
        let removed =
            self.run("DELETE FROM chunks WHERE project_id = $1 AND document = $2", &[&project.id, &name]).await?;
        self.run("DELETE FROM documents WHERE project_id = $1 AND name = $2", &[&project.id, &name]).await?;
        Ok(removed as i64)
    }

    /// Returns whether the project is large. Once it is, it stays so.
    async fn count_chunks(&self, project: &Project, more: i64) -> Result<bool> {
        let sql = "UPDATE projects SET chunks = chunks + $2, is_large = is_large OR chunks + $2 >= $3 WHERE id = $1 RETURNING is_large";
        let is_large = self.one(sql, &[&project.id, &more, &LARGE_PROJECT]).await?.is_some_and(|row| row.get(0));
        if is_large {
            self.run(
                "UPDATE passages SET is_of_large_project = true WHERE project_id = $1 AND NOT is_of_large_project",
                &[&project.id],
            )
            .await?;
        }
        Ok(is_large)
    }
}
