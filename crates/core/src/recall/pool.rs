//! What a store hands over for ranking.

use super::period::Period;
use crate::memory::{Key, StoredMemory};
use crate::vector::Vector;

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
}

#[derive(Debug, Clone, Default)]
pub struct Pool {
    pub corpus: Corpus,
    /// `None` without the model.
    pub query_vector: Option<Vector>,
    pub candidates: Vec<Candidate>,
}
