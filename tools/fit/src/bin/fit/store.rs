//! A store in memory, which puts prompts through the product's own ranking.

use std::collections::HashMap;

use claude_mem_core::memory::{Key, Memory};
use claude_mem_core::recall::duplicate;
use claude_mem_core::recall::passage::index_terms;
use claude_mem_core::recall::pool::{Candidate, Corpus, Hits, Pool};
use claude_mem_core::recall::query::{Query, Term};
use claude_mem_core::recall::rank::{Ranked, Ranker};
use claude_mem_core::vector::{Vector, dot};
use jiff::Timestamp;

const SAMPLE: usize = 192;
const CANDIDATES: usize = 100;

#[derive(Default)]
pub struct Store {
    pub candidates: Vec<Candidate>,
    index: HashMap<String, Vec<Key>>,
    positions: HashMap<Option<String>, i64>,
}

impl Store {
    pub fn add(&mut self, memory: Memory, vectors: Vec<Vector>) {
        let (key, terms) = (self.candidates.len() as Key, index_terms(&memory));
        let position = *self.positions.entry(memory.conversation.clone()).and_modify(|last| *last += 1).or_default();
        self.candidates.push(Candidate { key, memory, position: Some(position), term_count: terms.len(), vectors });
        terms.into_iter().for_each(|term| self.index.entry(term).or_default().push(key));
    }

    fn hits(&self, term: &Term) -> Hits {
        let holding = |term: &String| self.index.get(term).map_or(&[][..], Vec::as_slice);
        let of_phrase = |phrase: &Vec<String>| {
            let has_all = |key: &Key| phrase.iter().all(|part| holding(part).contains(key));
            holding(&phrase[0]).iter().copied().filter(has_all).collect::<Vec<_>>()
        };
        let mut by_synonym: Vec<Key> = term.synonyms.iter().flat_map(of_phrase).collect();
        by_synonym.sort_unstable();
        Hits {
            frequency: holding(&term.text).len().max(by_synonym.len()),
            exact: holding(&term.text).to_vec(),
            by_synonym,
        }
    }

    pub fn ask<T>(
        &self,
        query: &Query,
        vector: &Vector,
        now: Timestamp,
        read: impl FnOnce(&Pool, &[Ranked]) -> T,
    ) -> T {
        let size = self.candidates.len();
        let corpus = Corpus {
            size,
            mean_term_count: self.candidates.iter().map(|candidate| candidate.term_count as f32).sum::<f32>()
                / size as f32,
            hits: query.terms.iter().map(|term| self.hits(term)).collect(),
            sample: self
                .candidates
                .iter()
                .step_by((size / SAMPLE).max(1))
                .map(|candidate| candidate.vectors[0].clone())
                .collect(),
            ..Corpus::default()
        };
        let by_words = Ranker::new(query, &corpus, None).best_by_words(CANDIDATES / 2);
        let closeness =
            |candidate: &Candidate| candidate.vectors.iter().map(|own| dot(vector, own)).fold(f32::MIN, f32::max);
        let mut nearest: Vec<(f32, &Candidate)> =
            self.candidates.iter().map(|candidate| (closeness(candidate), candidate)).collect();
        nearest.sort_unstable_by(|left, right| right.0.total_cmp(&left.0));
        let chosen = nearest
            .iter()
            .enumerate()
            .filter(|(place, (_, candidate))| *place < CANDIDATES || by_words.contains(&candidate.key));
        let candidates = chosen.map(|(_, (_, candidate))| (*candidate).clone()).collect();
        let pool = Pool { corpus, query_vector: Some(vector.clone()), candidates };
        let mut ranked = Ranker::of(query, &pool).rank(&pool.candidates, &Default::default(), now);
        duplicate::demote_parts(&mut ranked);
        read(&pool, &ranked)
    }
}
