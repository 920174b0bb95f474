//! Searches the team's documents beside the local search, and adds what comes in time to the same pool.

use std::collections::HashSet;
use std::path::Path;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use claude_mem_agents::markup;
use claude_mem_core::capture::redact::Redactor;
use claude_mem_core::memory::{Key, Kind, Provenance, Scope, StoredMemory};
use claude_mem_core::recall::passage::index_terms;
use claude_mem_core::recall::pool::{Hits, Pool};
use claude_mem_core::recall::query::{Query, essence};
use claude_mem_core::team::Problem;
use claude_mem_core::team::documents::{Matches, Search, Vectors, key_of};
use claude_mem_core::text::words::terms;
use claude_mem_core::vector::Vector;
use claude_mem_platform::files::{self, FileError};
use claude_mem_store::{LoggedEvent, Result, Store};

use crate::embedding::Embedder;
use crate::error::LogFailure;
use crate::team_client::TeamClient;

pub(crate) const DOCUMENTS_RULE: &str = "documents";
const DEADLINE: Duration = Duration::from_millis(150);
/// While it is there, no prompt waits for the server. The next sync that succeeds removes it.
const DOWN_FILE: &str = "team.down";
/// How far back the log is read for the documents that a conversation has been given.
const RECENT_ENTRIES: usize = 200;

pub(crate) struct RemoteSearch {
    started: Instant,
    terms: Vec<String>,
    answer: Receiver<Result<Matches, Problem>>,
}

#[derive(Clone, Copy)]
pub(crate) struct TeamDocuments<'a> {
    pub(crate) store: &'a Store,
    pub(crate) redactor: &'a Redactor,
    pub(crate) embedder: &'a Embedder,
    pub(crate) folder: &'a Path,
}

impl TeamDocuments<'_> {
    /// The server's name for the project, if its documents are to be searched.
    pub fn project_to_search(&self, scope: &Scope) -> Result<Option<String>> {
        let rule = self.store.team().rules(Some(&scope.project))?.into_iter().find(|rule| rule.rule == DOCUMENTS_RULE);
        let Some(rule) = rule.filter(|_| scope.user.is_none() && !self.folder.join(DOWN_FILE).exists()) else {
            return Ok(None);
        };
        let is_readable = self.store.team().projects()?.iter().any(|project| project.name == rule.target);
        Ok((is_readable && !self.store.pauses().is_paused(&scope.project)?).then_some(rule.target))
    }

    /// `vector` is that of the `query`, which came from `prompt`. Only what is left after redaction is sent.
    pub fn start_search(
        &self,
        project: String,
        prompt: &str,
        query: &Query,
        vector: Option<&Vector>,
    ) -> Result<Option<RemoteSearch>> {
        // The user's own patterns of redaction may be unreadable.
        let login = self.store.team().login()?.filter(|_| !self.store.is_read_only());
        let (Some(login), Some(redacted)) = (login, self.redactor.message_start(prompt)) else {
            return Ok(None);
        };
        let text = self.redactor.hide(&essence(&redacted, markup())).into_inner();
        let vector = if text == query.text { vector.cloned() } else { self.embedder.query(&text).wait() };
        let safe = terms(&text);
        let terms: Vec<String> =
            query.terms.iter().map(|term| term.text.clone()).filter(|term| safe.contains(term)).collect();
        let search = Search {
            project,
            terms: terms.clone(),
            vector: Vectors::of(vector.as_slice()),
            model: self.embedder.fingerprint(),
        };
        let (sender, answer) = mpsc::channel();
        let spawned = std::thread::Builder::new()
            .spawn(move || sender.send(TeamClient::new(&login.url, &login.token, DEADLINE).call(&search)));
        Ok(spawned.ok().map(|_| RemoteSearch { started: Instant::now(), terms, answer }))
    }

    pub fn finish_search(&self, search: RemoteSearch, scope: &Scope, query: &Query, pool: &mut Pool) {
        let Ok(Ok(matches)) = search.answer.recv_timeout(DEADLINE.saturating_sub(search.started.elapsed())) else {
            tracing::warn!("the team server failed or was late, and is not searched until the next sync");
            files::open_private_file(&self.folder.join(DOWN_FILE))
                .map_err(FileError::at(self.folder))
                .or_log("mark the team server as down");
            return;
        };
        let corpus = &mut pool.corpus;
        corpus.hits.resize(query.terms.len(), Hits::default());
        for (term, hits) in query.terms.iter().zip(&mut corpus.hits) {
            let remote = search.terms.iter().zip(&matches.frequencies).find(|(sent, _)| **sent == term.text);
            hits.frequency += remote.map_or(0, |(_, frequency)| *frequency);
        }
        let mut term_counts = Vec::new();
        for found in matches.chunks {
            let Some((key, vectors)) = key_of(&found.id).zip(found.vectors.read()) else { continue };
            let mut memory = scope.memory(
                found.id,
                Kind::Document,
                found.content,
                Provenance::Teammate { name: &found.author, is_accepted: true },
                found.imported_at,
            );
            (memory.role, memory.reference) = (None, Some(found.document));
            let held = index_terms(&memory);
            for (term, hits) in query.terms.iter().zip(&mut corpus.hits) {
                hits.exact.extend(held.contains(&term.text).then_some(key));
                hits.by_synonym.extend(
                    term.synonyms.iter().any(|phrase| phrase.iter().all(|part| held.contains(part))).then_some(key),
                );
            }
            term_counts.push(held.len() as f32);
            pool.candidates.push(StoredMemory { key, memory, position: None, term_count: held.len(), vectors });
        }
        corpus
            .hits
            .iter_mut()
            .flat_map(|hits| [&mut hits.exact, &mut hits.by_synonym])
            .for_each(|keys| keys.sort_unstable());

        // Both sides count by their size in what is ordinary.
        let (size, remote_sample) = (corpus.size + matches.size, matches.sample.read().unwrap_or_default());
        let (share, wanted) = (matches.size as f32 / size.max(1) as f32, corpus.sample.len() + remote_sample.len());
        corpus.sample.truncate((wanted as f32 * (1.0 - share)).ceil() as usize);
        corpus.sample.extend(remote_sample.into_iter().take((wanted as f32 * share).ceil() as usize));
        let mean = term_counts.iter().sum::<f32>() / term_counts.len().max(1) as f32;
        (corpus.size, corpus.mean_term_count) = (size, corpus.mean_term_count * (1.0 - share) + mean * share);
    }

    /// For `team status`.
    pub fn search_problem(&self) -> Option<String> {
        let problem = "the last search of documents failed or took over 150 ms; none is tried until the next sync";
        self.folder.join(DOWN_FILE).exists().then(|| problem.into())
    }

    pub fn resume_searching(&self) {
        files::remove_if_there(&self.folder.join(DOWN_FILE))
            .map_err(FileError::at(self.folder))
            .or_log("resume searches");
    }

    /// The team's documents that a session has been given since its last brief.
    pub fn in_context(&self, scope: &Scope, session: &str) -> Result<HashSet<Key>> {
        if self.project_to_search(scope)?.is_none() {
            return Ok(HashSet::new());
        }
        let entries = self.store.log().latest(scope, Some(session), RECENT_ENTRIES)?.into_iter();
        let given =
            entries.take_while(|entry| entry.event != LoggedEvent::SessionStart).flat_map(|entry| entry.memories);
        Ok(given.filter_map(|id| key_of(&id)).collect())
    }
}
