//! Builds stores of many sizes in memory, and puts prompts to them through the product's own ranking.

use std::collections::HashMap;

use claude_mem_core::capture::small_talk::is_small_talk;
use claude_mem_core::memory::{Key, Kind, Provenance, Scope};
use claude_mem_core::recall::fitted::Fitted;
use claude_mem_core::recall::gate::{EVIDENCE, Gate};
use claude_mem_core::recall::passage::index_terms;
use claude_mem_core::recall::pool::{Candidate, Corpus, Hits, Pool};
use claude_mem_core::recall::query::{Query, Term};
use claude_mem_core::recall::rank::Ranker;
use claude_mem_core::vector::{Vector, dot};
use fastrand::Rng;
use jiff::Timestamp;
use jiff::tz::TimeZone;

use crate::data::{Data, Item, Vectors, in_fold};

/// How many of a group's memories a store holds, how many background turns, and how many memories of other groups.
const STORES: [(usize, usize, usize); 12] = [
    (1, 0, 0),
    (1, 0, 0),
    (2, 0, 0),
    (4, 0, 0),
    (8, 0, 0),
    (16, 0, 0),
    (26, 0, 0),
    (26, 0, 0),
    (26, 150, 0),
    (26, 0, 150),
    (26, 1300, 0),
    (26, 1300, 100),
];
const TURNS_A_CONVERSATION: usize = 12;
const BURIED_SHARE: f32 = 0.15;
const SAMPLE: usize = 192;
const CANDIDATES: usize = 100;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Need {
    Stored,
    /// The prompt is about the project, but its memory is not in the store.
    NotStored,
    Nothing,
}

pub struct Trial {
    pub need: Need,
    /// The wanted memory is among the first three.
    pub is_found: bool,
    pub store_size: usize,
    pub evidence: [f32; EVIDENCE.len()],
}

pub fn run(data: &Data, vectors: &Vectors, fitted: &Fitted, fold: usize, random: &mut Rng) -> Vec<Trial> {
    let projected: HashMap<&String, Vector> =
        vectors.0.iter().map(|(text, raw)| (text, fitted.space.project(raw))).collect();
    let silent: Vec<&String> = data
        .silent
        .iter()
        .flat_map(|lines| in_fold(lines, Some(fold), true))
        .flatten()
        .filter(|prompt| !is_small_talk(prompt))
        .collect();
    let mut trials = Vec::new();
    for group in data.groups.iter().flat_map(|groups| in_fold(groups, Some(fold), true)) {
        for (size, turns, strangers) in STORES {
            let (language, mut items) = (random.usize(..2), group.iter().collect::<Vec<&Item>>());
            random.shuffle(&mut items);
            let (stored, absent) = items.split_at(size);
            let mut store = Store { fitted, projected: &projected, candidates: Vec::new(), index: HashMap::new() };
            for item in stored {
                let is_buried = random.f32() < BURIED_SHARE;
                store.add(
                    if is_buried { Kind::Exchange } else { item.kind },
                    if is_buried { &item.buried[language] } else { &item.memory[language] },
                    false,
                );
            }
            let others = data.groups.iter().flatten().filter(|other| !std::ptr::eq(*other, group)).flatten();
            random
                .choose_multiple(others, strangers)
                .iter()
                .for_each(|item| store.add(item.kind, &item.memory[language], false));
            random
                .choose_multiple(data.background.iter().flatten().flatten(), turns)
                .iter()
                .for_each(|turn| store.add(Kind::Exchange, turn, true));

            for (key, item) in (0..).zip(stored) {
                trials.extend(
                    item.prompts
                        .iter()
                        .chain([&item.echo[language]])
                        .filter_map(|prompt| store.ask(prompt, Need::Stored, Some(key))),
                );
            }
            let unanswerable = random.choose_multiple(absent.iter().flat_map(|item| &item.prompts), 16);
            trials.extend(unanswerable.iter().filter_map(|prompt| store.ask(prompt, Need::NotStored, None)));
            trials.extend(
                random
                    .choose_multiple(&silent, 16 + 4 * size)
                    .iter()
                    .filter_map(|prompt| store.ask(prompt, Need::Nothing, None)),
            );
        }
    }
    trials
}

struct Store<'a> {
    fitted: &'a Fitted,
    projected: &'a HashMap<&'a String, Vector>,
    candidates: Vec<Candidate>,
    index: HashMap<String, Vec<Key>>,
}

impl Store<'_> {
    fn add(&mut self, kind: Kind, text: &String, is_in_conversation: bool) {
        let (at, scope) = (self.candidates.len(), Scope { project: String::new(), user: None, role: None });
        let mut memory = scope.memory(String::new(), kind, text.clone(), Provenance::IMPORTED, Timestamp::UNIX_EPOCH);
        memory.conversation = is_in_conversation.then(|| (at / TURNS_A_CONVERSATION).to_string());
        let (key, terms) = (at as Key, index_terms(&memory));
        let vectors = vec![self.projected[text].clone()];
        self.candidates.push(Candidate { key, memory, position: Some(key), term_count: terms.len(), vectors });
        terms.into_iter().for_each(|term| self.index.entry(term).or_default().push(key));
    }

    fn hits(&self, term: &Term) -> Hits {
        let holding = |term: &String| self.index.get(term).map_or(&[][..], Vec::as_slice);
        let of_phrase = |phrase: &Vec<String>| {
            holding(&phrase[0])
                .iter()
                .copied()
                .filter(|key| phrase.iter().all(|part| holding(part).contains(key)))
                .collect::<Vec<_>>()
        };
        let mut by_synonym: Vec<Key> = term.synonyms.iter().flat_map(of_phrase).collect();
        by_synonym.sort_unstable();
        Hits {
            frequency: holding(&term.text).len().max(by_synonym.len()),
            exact: holding(&term.text).to_vec(),
            by_synonym,
        }
    }

    fn ask(&self, prompt: &String, need: Need, wanted: Option<Key>) -> Option<Trial> {
        let now = Timestamp::UNIX_EPOCH.to_zoned_datetime(TimeZone::UTC);
        let (query, vector, size) =
            (Query::new(prompt.clone(), &[], &now), &self.projected[prompt], self.candidates.len());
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
            period: None,
        };
        let by_words = Ranker::new(&query, &corpus, None).best_by_words(CANDIDATES / 2);
        let mut nearest: Vec<(f32, &Candidate)> =
            self.candidates.iter().map(|candidate| (dot(vector, &candidate.vectors[0]), candidate)).collect();
        nearest.sort_unstable_by(|left, right| right.0.total_cmp(&left.0));
        let chosen = nearest
            .iter()
            .enumerate()
            .filter(|(place, (_, candidate))| *place < CANDIDATES || by_words.contains(&candidate.key));
        let pool = Pool {
            corpus,
            query_vector: Some(vector.clone()),
            candidates: chosen.map(|(_, (_, candidate))| (*candidate).clone()).collect(),
        };

        let ranked = Ranker::of(&query, &pool).rank(&pool.candidates, &Default::default(), now.timestamp());
        let evidence = Gate::new(self.fitted, &query, &pool, &ranked).evidence(ranked.first()?)?;
        let is_found = ranked.iter().take(3).any(|ranked| Some(ranked.candidate.key) == wanted);
        Some(Trial { need, is_found, store_size: size, evidence })
    }
}
