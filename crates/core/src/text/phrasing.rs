//! How a text is put, as numbers. The model's vector says what a text is about, but barely whether it is a rule, a
//! guess or a chore; the small words, which the index leaves out, do.

use std::collections::BTreeSet;

use unicode_normalization::UnicodeNormalization;

use super::cues::plain;
use super::measure::is_cjk;

pub const DIMENSION: usize = 8192;

/// Each word, Chinese character and neighbouring pair of them, hashed into a vector of about unit length.
pub fn phrasing(text: &str) -> Vec<f32> {
    spread(features(text))
}

/// As [`phrasing`], for what only one of two texts has. What the newer one adds is counted apart as well.
pub fn difference(older: &str, newer: &str) -> Vec<f32> {
    let (older, newer) = (features(older), features(newer));
    let added = newer.difference(&older).map(|feature| feature.rotate_left(16));
    spread(older.symmetric_difference(&newer).copied().chain(added).collect())
}

/// The word `at` with those around it, each by its place.
pub fn in_context(words: &[String], at: usize) -> Vec<f32> {
    let word = |offset: isize| at.checked_add_signed(offset).and_then(|at| words.get(at)).map_or("$", String::as_str);
    let singles = (-3..=3).map(|offset| hash(&[&offset.to_string(), word(offset)]));
    let pairs = (-2..2).map(|offset| hash(&[&offset.to_string(), word(offset), word(offset + 1)]));
    spread(singles.chain(pairs).collect())
}

fn features(text: &str) -> BTreeSet<u32> {
    let text = plain(&text.nfkc().collect::<String>());
    let words: Vec<&str> = ["^"].into_iter().chain(words(&text)).chain(["$"]).collect();
    words.windows(1).chain(words.windows(2)).map(hash).collect()
}

fn spread(features: BTreeSet<u32>) -> Vec<f32> {
    let (mut vector, weight) = (vec![0.0; DIMENSION], (features.len() as f32).sqrt().recip());
    for feature in features {
        // With a sign, features that share a place cancel out as often as they add up.
        vector[feature as usize % DIMENSION] += if feature >> 31 == 0 { weight } else { -weight };
    }
    vector
}

/// Every number is the same word.
fn words(text: &str) -> impl Iterator<Item = &str> {
    let runs = text.split(|letter: char| !letter.is_alphanumeric() && letter != '\'');
    let pieces = runs.flat_map(|run| run.split_inclusive(is_cjk)).flat_map(|piece| {
        let (latin, last) = piece.split_at(piece.trim_end_matches(is_cjk).len());
        [latin, last]
    });
    pieces
        .filter(|word| !word.is_empty())
        .map(|word| if word.starts_with(|letter: char| letter.is_ascii_digit()) { "0" } else { word })
}

/// It must stay the same for as long as the fitted weights do.
fn hash(words: &[&str]) -> u32 {
    crc32fast::hash(words.join(" ").as_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn form_does_not_count_but_order_does() {
        assert_eq!(words("别用redis 7了, don't").collect::<Vec<_>>(), ["别", "用", "redis", "0", "了", "don't"]);
        assert_eq!(phrasing("Don’t wait 5 s!"), phrasing("don't wait 30 s"));
        assert_ne!(phrasing("we should"), phrasing("should we"));
    }
}
