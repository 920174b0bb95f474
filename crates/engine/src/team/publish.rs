//! Sends folders of documents to the server, redacted, cut and embedded here.

use std::collections::HashSet;
use std::path::Path;

use claude_mem_core::capture::document;
use claude_mem_core::id;
use claude_mem_core::memory::{Kind, Provenance, Scope};
use claude_mem_core::recall::passage::texts_to_embed;
use claude_mem_core::team::documents::{Chunk, ListDocuments, PutDocument, Vectors};
use claude_mem_platform::files::FileError;
use serde::Serialize;

use super::{Error, Result, Team};
use crate::embedding::all_cores;
use crate::import::{self, Format, Input, Item, Reading, files_in};

#[derive(Debug, Default, Serialize)]
pub struct Published {
    pub imported: usize,
    pub unchanged: usize,
    pub removed: usize,
    /// For each file that could not be sent, why.
    pub problems: Vec<String>,
}

impl Team<'_> {
    /// A document is known by its path from the last part of `root` on, which is the same on every machine. Those that
    /// a folder no longer has are removed. `progress` is told how many files are done, and of how many.
    pub fn publish(
        &self,
        scope: &Scope,
        project: &str,
        root: &Path,
        published: &mut Published,
        progress: &mut dyn FnMut(usize, usize),
    ) -> Result<()> {
        let (client, root) = (self.client()?, dunce::canonicalize(root).map_err(FileError::at(root))?);
        let known = client.call(&ListDocuments { project: project.to_owned() })?.documents;
        let name_of = |path: &Path| {
            let parts = path
                .strip_prefix(root.parent().unwrap_or(&root))
                .unwrap_or(path)
                .iter()
                .map(|part| part.to_string_lossy());
            self.redactor.hide(&parts.collect::<Vec<_>>().join("/")).into_inner()
        };
        let put = |name: &str, digest, chunks| {
            client.call(&PutDocument {
                project: project.to_owned(),
                name: name.to_owned(),
                digest,
                model: self.embedder.fingerprint(),
                chunks,
            })
        };
        let mut files = files_in(std::slice::from_ref(&root))?.wanted;
        files.retain(|file| import::is_text(&file.path));
        if files.is_empty() && !root.is_dir() {
            return Err(Error::NotADocument(root));
        }
        for (done, file) in files.iter().enumerate() {
            progress(done, files.len());
            let name = name_of(&file.path);
            let sent = self.chunks_of(scope, &file.path).and_then(|texts| {
                let digest = id::derive(&texts.iter().map(String::as_str).collect::<Vec<_>>());
                let has_changed = known.get(&name).map_or(!texts.is_empty(), |known| *known != digest);
                if has_changed {
                    put(&name, digest, self.embedded(scope, texts)?)?;
                }
                Ok(has_changed)
            });
            match sent {
                Ok(true) => published.imported += 1,
                Ok(false) => published.unchanged += 1,
                Err(Error::Server(problem)) if !matches!(&*problem.code, "invalid" | "too_large") => {
                    return Err(Error::Server(problem));
                }
                Err(error @ Error::Model(_)) => return Err(error),
                Err(error) => published.problems.push(format!("{}: {error}", file.path.display())),
            }
        }
        let (folder, present) =
            (name_of(&root) + "/", files.iter().map(|file| name_of(&file.path)).collect::<HashSet<_>>());
        for gone in known.keys().filter(|name| name.starts_with(&folder) && !present.contains(*name)) {
            put(gone, String::new(), Vec::new())?;
            published.removed += 1;
        }
        Ok(())
    }

    fn chunks_of(&self, scope: &Scope, path: &Path) -> Result<Vec<String>> {
        let reading = Reading {
            format: Some(Format::Document),
            scope: scope.clone(),
            now: self.clock.local_now(),
            depth: 1,
            claude_folder: None,
        };
        let mut chunks = Vec::new();
        import::read(&Input::at(path, None)?, &reading, &mut |_, item| {
            if let Item::Document(_, file) = item {
                chunks = document::chunks(&self.redactor.hide(&file.title), &self.redactor.hide(&file.text));
            }
            Ok(())
        })?;
        Ok(chunks)
    }

    fn embedded(&self, scope: &Scope, texts: Vec<String>) -> Result<Vec<Chunk>> {
        let passages = |text: &String| {
            texts_to_embed(&scope.memory(
                String::new(),
                Kind::Document,
                text.clone(),
                Provenance::IMPORTED_DOCUMENT,
                self.clock.now(),
            ))
        };
        let passages: Vec<Vec<String>> = texts.iter().map(passages).collect();
        let mut vectors = self.embedder.passages(&passages.concat(), all_cores())?.into_iter();
        let chunk = |(content, own): (String, Vec<String>)| Chunk {
            content,
            vectors: Vectors::of(&vectors.by_ref().take(own.len()).collect::<Vec<_>>()),
        };
        Ok(texts.into_iter().zip(passages).map(chunk).collect())
    }
}
