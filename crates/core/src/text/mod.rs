//! Measuring, cutting and indexing text, alike for Chinese and English.

pub mod claim;
pub mod cues;
pub mod measure;
pub mod phrasing;
pub mod split;
pub mod synonyms;
pub mod words;
