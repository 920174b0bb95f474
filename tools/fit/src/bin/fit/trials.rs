//! Puts the written prompts to stores of many sizes.

use std::collections::HashMap;

use claude_mem_core::capture::small_talk::is_small_talk;
use claude_mem_core::memory::{Key, Kind, Provenance, Scope};
use claude_mem_core::recall::fitted::Fitted;
use claude_mem_core::recall::gate::{EVIDENCE, Gate};

use claude_mem_core::recall::query::Query;
use claude_mem_core::vector::Vector;
use fastrand::Rng;
use jiff::Timestamp;
use jiff::tz::TimeZone;

use crate::data::{Data, Item, Vectors, in_fold};
use crate::store::Store;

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
            let mut store = Stocked { fitted, projected: &projected, store: Store::default() };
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

struct Stocked<'a> {
    fitted: &'a Fitted,
    projected: &'a HashMap<&'a String, Vector>,
    store: Store,
}

impl Stocked<'_> {
    fn add(&mut self, kind: Kind, text: &String, is_in_conversation: bool) {
        let scope = Scope { project: String::new(), user: None, role: None };
        let mut memory = scope.memory(String::new(), kind, text.clone(), Provenance::IMPORTED, Timestamp::UNIX_EPOCH);
        memory.conversation =
            is_in_conversation.then(|| (self.store.candidates.len() / TURNS_A_CONVERSATION).to_string());
        self.store.add(memory, vec![self.projected[text].clone()]);
    }

    fn ask(&self, prompt: &String, need: Need, wanted: Option<Key>) -> Option<Trial> {
        let query = Query::new(prompt.clone(), &[], &Timestamp::UNIX_EPOCH.to_zoned_datetime(TimeZone::UTC));
        self.store.ask(&query, &self.projected[prompt], Timestamp::UNIX_EPOCH, |pool, ranked| {
            let evidence = Gate::new(self.fitted, &query, pool, ranked).evidence(ranked.first()?)?;
            let is_found = ranked.iter().take(3).any(|ranked| Some(ranked.candidate.key) == wanted);
            Some(Trial { need, is_found, store_size: pool.corpus.size, evidence })
        })
    }
}
