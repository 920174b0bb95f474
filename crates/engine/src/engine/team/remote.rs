//! Searches the team's documents beside the local search, and adds what comes in time to the same pool.

use std::collections::HashSet;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use claude_mem_core::memory::{BY_TEAMMATE, Kind, Scope};
use claude_mem_core::recall::passage::index_terms;
use claude_mem_core::recall::pool::{Candidate, Hits, Key, Pool};
use claude_mem_core::recall::query::{Query, essence};
use claude_mem_core::team::documents::{Matches, Search, Vectors, key_of};
use claude_mem_core::text::words::terms;
use claude_mem_core::vector::Vector;

use super::DOCUMENTS_RULE;
use crate::engine::Engine;
use crate::store::LoggedEvent;
use crate::{Result, TeamClient, platform};

const DEADLINE: Duration = Duration::from_millis(150);
/// While it is there, no prompt waits for the server. The next sync that succeeds removes it.
const DOWN_FILE: &str = "team.down";
/// How far back the log is read for the documents that a conversation has been given.
const RECENT_ENTRIES: usize = 200;

pub struct RemoteSearch {
    started: Instant,
    terms: Vec<String>,
    answer: Receiver<Result<Matches>>,
}

impl Engine {
    /// The server's name for the project, if its documents are to be searched.
    pub(in crate::engine) fn documents_of(&self, scope: &Scope) -> Result<Option<String>> {
        let rule = self.store.team_rules(Some(&scope.project))?.into_iter().find(|rule| rule.rule == DOCUMENTS_RULE);
        let Some(rule) = rule.filter(|_| scope.user.is_none() && !self.folder.join(DOWN_FILE).exists()) else {
            return Ok(None);
        };
        let is_readable = self.store.team_projects()?.iter().any(|project| project.name == rule.target);
        Ok((is_readable && !self.store.is_paused(&scope.project)?).then_some(rule.target))
    }

    /// `vector` is that of the `query`, which came from `prompt`. Only what is left after redaction is sent.
    pub(in crate::engine) fn start_remote_search(
        &self,
        project: String,
        prompt: &str,
        query: &Query,
        vector: Option<&Vector>,
    ) -> Result<Option<RemoteSearch>> {
        let (Some(login), Some(redacted)) = (self.store.login()?, self.redactor.message_start(prompt)) else {
            return Ok(None);
        };
        let text = self.redactor.hide(&essence(&redacted)).into_inner();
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

    pub(in crate::engine) fn finish_remote_search(
        &self,
        search: RemoteSearch,
        scope: &Scope,
        query: &Query,
        pool: &mut Pool,
    ) {
        let Ok(Ok(matches)) = search.answer.recv_timeout(DEADLINE.saturating_sub(search.started.elapsed())) else {
            let _at_worst_tried_again = platform::open_private_file(&self.folder.join(DOWN_FILE));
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
                &format!("{BY_TEAMMATE}{}", found.author),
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
            pool.candidates.push(Candidate { key, memory, position: None, term_count: held.len(), vectors });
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
    pub(super) fn search_problem(&self) -> Option<String> {
        let problem = "the last search of documents failed or took over 150 ms; none is tried until the next sync";
        self.folder.join(DOWN_FILE).exists().then(|| problem.into())
    }

    pub(super) fn trust_server_again(&self) {
        let _mostly_it_is_not_there = std::fs::remove_file(self.folder.join(DOWN_FILE));
    }

    /// The team's documents that a session has been given since its last brief.
    pub(in crate::engine) fn documents_in_context(&self, scope: &Scope, session: &str) -> Result<HashSet<Key>> {
        if self.documents_of(scope)?.is_none() {
            return Ok(HashSet::new());
        }
        let entries = self.store.log(scope, Some(session), RECENT_ENTRIES)?.into_iter();
        let given =
            entries.take_while(|entry| entry.event != LoggedEvent::SessionStart).flat_map(|entry| entry.memories);
        Ok(given.filter_map(|id| key_of(&id)).collect())
    }
}
