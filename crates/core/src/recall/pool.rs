//! What a store hands over for ranking.

use std::collections::HashMap;

use super::period::Period;
use crate::memory::{Key, StoredMemory};
use crate::vector::Vector;

/// A small store says little about what is ordinary, so its statistics start from this many unrelated memories.
pub const PRIOR_MEMORIES: usize = 8;

/// A stored memory that is being ranked.
pub type Candidate = StoredMemory;

/// Where one term of the query occurs.
#[derive(Debug, Clone, Default)]
pub struct Hits {
    /// In how many memories; an estimate when the lists below are cut short.
    pub frequency: usize,
    /// Sorted.
    pub exact: Vec<Key>,
    /// Sorted.
    pub by_synonym: Vec<Key>,
}

/// What is known of all the memories in scope.
#[derive(Debug, Clone, Default)]
pub struct Corpus {
    pub size: usize,
    pub mean_term_count: f32,
    /// One for each term of the query.
    pub hits: Vec<Hits>,
    /// An even sample of the vectors, which shows what an ordinary similarity is.
    pub sample: Vec<Vector>,
    /// The time that the query names.
    pub period: Option<Period>,
    /// For the few memories that have any.
    pub feedback: HashMap<Key, Feedback>,
}

impl Corpus {
    /// The inverse document frequency of a term that so many memories hold.
    pub fn rarity(&self, frequency: usize) -> f32 {
        (1.0 + ((self.size + PRIOR_MEMORIES) as f32 - frequency as f32 + 0.5).max(0.0) / (frequency as f32 + 0.5)).ln()
    }
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Feedback {
    /// How often the model has asked for all of it.
    pub fetches: u32,
    /// The user marked it as outdated, or archived another part of its turn.
    pub was_wrong: bool,
}

#[derive(Debug, Clone, Default)]
pub struct Pool {
    pub corpus: Corpus,
    /// `None` without the model.
    pub query_vector: Option<Vector>,
    pub candidates: Vec<Candidate>,
}
