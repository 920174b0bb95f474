//! Finds rewordings among ranked candidates, so that one fact takes one slot. Nothing stored is merged.
//!
//! Vectors barely see a changed number, a changed name or a "not", and those are what make two memories differ. So
//! similarity only proposes a duplicate, and the text can refuse it.

use std::cell::OnceCell;

use super::rank::{self, Ranked};
use crate::text::measure::is_cjk;
use crate::text::words::{essential_terms, wording};
use crate::vector::dot;

/// Chains of rewordings are followed, so these can be higher than the cosine of the two that differ most.
const NOTES_COSINE: f32 = 0.62;
const EXCERPTS_COSINE: f32 = 0.75;
/// Needed where the two are alike by construction: turns of one conversation, or one frame with a word swapped.
const NEAR_COPY_COSINE: f32 = 0.9;
const DEMOTION: f32 = 0.5;
/// A weaker candidate would not be shown, and is unlikely to reword one that is.
const CONTENDER_SHARE: f32 = 0.25;
const MAX_COMPARED: usize = 100;
const NEGATIONS: &[&str] = &["not", "no", "never", "cannot", "without", "avoid", "stop", "forbidden", "banned"];
const CHINESE_NEGATIONS: [char; 5] = ['不', '别', '没', '禁', '勿'];

/// Marks each rewording with the best candidate that says the same, and moves it down.
pub fn demote(ranked: &mut [Ranked]) {
    let floor = ranked.first().map_or(0.0, |best| best.score.total * CONTENDER_SHARE);
    let contenders = ranked.iter().take(MAX_COMPARED).take_while(|other| other.score.total >= floor);
    let claims: Vec<Claim> = contenders.map(|ranked| Claim { ranked: ranked.clone(), text: OnceCell::new() }).collect();
    for first in 0..claims.len() {
        let mut frontier = Vec::from_iter(ranked[first].original.is_none().then_some(first));
        while let Some(member) = frontier.pop() {
            for (other, claim) in claims.iter().enumerate().skip(first + 1) {
                if ranked[other].original.is_none()
                    && claim.rewords(&claims[member])
                    && claim.text().agrees(claims[first].text())
                {
                    ranked[other].original = Some(ranked[first].candidate);
                    ranked[other].score.duplicate = DEMOTION;
                    ranked[other].score.total *= DEMOTION;
                    frontier.push(other);
                }
            }
        }
    }
    rank::sort(ranked);
}

struct Claim<'a> {
    ranked: Ranked<'a>,
    /// Read only for the few pairs whose vectors are close.
    text: OnceCell<Text>,
}

impl Claim<'_> {
    fn text(&self) -> &Text {
        self.text.get_or_init(|| Text::of(&self.ranked.candidate.memory.content))
    }

    fn rewords(&self, other: &Self) -> bool {
        let Some((own_vector, other_vector)) = self.ranked.nearest.zip(other.ranked.nearest) else {
            return self.text().wording == other.text().wording;
        };
        let needed = match [self, other].map(|claim| claim.ranked.candidate) {
            [one, two] if one.memory.kind.is_note() && two.memory.kind.is_note() => NOTES_COSINE,
            [one, two] if one.memory.conversation.is_some() && one.memory.conversation == two.memory.conversation => {
                NEAR_COPY_COSINE
            }
            _ => EXCERPTS_COSINE,
        };
        let cosine = dot(own_vector, other_vector);
        cosine >= NEAR_COPY_COSINE || (cosine >= needed && !self.text().swaps_words(other.text()))
    }
}

struct Text {
    wording: String,
    words: Vec<String>,
    /// Numbers and names.
    specifics: Vec<String>,
    is_negated: bool,
}

impl Text {
    fn of(content: &str) -> Self {
        let lower = content.to_lowercase().replace('’', "'");
        let mut plain_words = lower.split(|letter: char| !letter.is_ascii_alphabetic() && letter != '\'');
        let is_negated = plain_words.any(|word| word.ends_with("n't") || NEGATIONS.contains(&word))
            || content.contains(CHINESE_NEGATIONS);
        let sentences = content.split(['.', '!', '?', ':', '\n']);
        let words = sentences.flat_map(|sentence| {
            sentence
                .split(|letter: char| !letter.is_alphanumeric() && letter != '_')
                .filter(|word| !word.is_empty())
                .enumerate()
        });
        let tokens = words
            .flat_map(|(at, word)| word.split(is_cjk).enumerate().map(move |(part, token)| (at + part == 0, token)));
        // The capital that opens a sentence makes no name.
        let is_specific = |(is_opening, token): &(bool, &str)| {
            let marked =
                token.chars().skip(usize::from(*is_opening)).any(|letter| letter.is_uppercase() || letter == '_');
            (marked && token.len() > 1) || token.contains(|letter: char| letter.is_ascii_digit())
        };
        let specifics = tokens.filter(is_specific).map(|(_, token)| token.to_lowercase()).collect();
        let words =
            essential_terms(content).into_iter().filter(|term| !term.starts_with(is_cjk) || term.chars().count() == 1);
        Self { wording: wording(content), words: words.collect(), specifics, is_negated }
    }

    fn agrees(&self, other: &Self) -> bool {
        self.is_negated == other.is_negated
            && (self.is_no_more_specific_than(other) || other.is_no_more_specific_than(self))
    }

    /// "Postgres" is "PostgreSQL", but 30 is not 300.
    fn is_no_more_specific_than(&self, other: &Self) -> bool {
        let abbreviates = |short: &str, long: &str| {
            short.len() >= 5 && long.starts_with(short) && !long.contains(|letter: char| letter.is_ascii_digit())
        };
        self.specifics.iter().all(|own| {
            other.specifics.iter().any(|theirs| own == theirs || abbreviates(own, theirs) || abbreviates(theirs, own))
        })
    }

    /// One frame with other words in it, as in "indent with tabs" and "indent with spaces".
    pub fn swaps_words(&self, other: &Self) -> bool {
        // A Chinese word is about two characters.
        let halves_missing = |from: &Self, other: &Self| -> usize {
            let missing = from.words.iter().filter(|word| !other.words.contains(word));
            missing.map(|word| if word.starts_with(is_cjk) { 1 } else { 2 }).sum()
        };
        let in_place = self.words.iter().zip(&other.words).filter(|(own, theirs)| own == theirs).count();
        let is_parallel = self.words.len() == other.words.len() && 2 * in_place >= self.words.len();
        let missing = [halves_missing(self, other), halves_missing(other, self)];
        missing.iter().all(|halves| *halves > 0 && (is_parallel || *halves <= 2))
    }
}
