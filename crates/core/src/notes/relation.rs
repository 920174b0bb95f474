//! How a newer note bears on an older one.
//!
//! "CI runs on Node 22" contradicts "CI runs on Node 18", while "macOS builds use clang" and "Linux builds use gcc" both
//! hold, and their vectors are about as close. What tells them apart is where the two differ: in the subject, or in what
//! is said of it. An adapter of the encoder reads the two together, and a model of their words is pooled with it.

use super::fitted::{Adapter, NoteModels, pooled};
use super::{progress, reversal};
use crate::memory::{Kind, Memory, Provenance, StoredMemory, has_same_reach};

use crate::text::claim::{Claim, is_same};
use crate::text::cues::has_any;
use crate::text::measure::{is_chinese, is_cjk, start_within};
use crate::text::phrasing;

use crate::vector::dot;

const CLASH_CHANCE: f32 = 0.203;
/// For a note that was said in passing, since nobody is asked about it, and where there are no vectors to go by.
const PROBABLE_CLASH_CHANCE: f32 = 0.55;
/// A pair that is so many times as likely to say the same is no clash.
const MAX_ODDS_OF_SAME: f32 = 2.4;
/// For two notes that seem to be about different things.
const CLASH_CHANCE_APART: f32 = 0.5;
const REVERSAL_CHANCE: f32 = 0.8;
const ALIKE_CHANCE: f32 = 0.8;
/// Where a mistake only counts one repeat too many.
const PROBABLY_ALIKE_CHANCE: f32 = 0.6;
const ADAPTER_SHARE: f32 = 0.5;
/// Notes that are further apart are not about one thing, and are not worth the adapter's time.
const MIN_COSINE: f32 = 0.25;
const FAR_COSINE: f32 = 0.28;
const NEAR_COSINE: f32 = 0.33;
const PRODUCT_WEIGHT: f32 = 0.15;
const MAX_WIDTH: usize = 800;
const CHANGES: &str = "now|no longer|anymore|any more|instead|switch|switched|switching|moved|moving|replace|replaced|\
    replaces|changed|migrated|dropped|rather than|raised|lowered|cut|stopped|改|换|不再|现在|迁|以后|起|调|升|降|而不|而非";

/// Two notes that name different values after these need no more proof than usual.
const BEFORE_A_VALUE: &str = "with|prefix|suffix|前缀|后缀|开头|结尾";
const SMALL_WORDS: [&str; 6] = ["each", "every", "all", "your", "my", "any"];

/// The classes of the pair models, in order. The last class is "both hold".
pub const CLASSES: [&str; 2] = ["clash", "same"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Relation {
    /// A restatement for certain. It is not stored, so no model is trusted with this.
    Same,
    /// Probably a restatement.
    Alike,
    Clash,
    /// A clash beyond doubt, which leaves nothing of the older note.
    Reversal,
    /// Both say where the same work stands.
    LaterProgress,
}

impl Relation {
    pub fn is_clash(self) -> bool {
        matches!(self, Self::Clash | Self::Reversal)
    }
}

pub fn between(older: &StoredMemory, newer: &StoredMemory, adapter: Adapter) -> Option<Relation> {
    let cosine = older.vectors.first().zip(newer.vectors.first()).map(|(older, newer)| dot(older, newer));
    let (older, newer) = (&older.memory, &newer.memory);
    let mut pair = Pair::new(&older.content, &newer.content);
    let are_values = pair.differ_in_a_name() && pair.texts.iter().all(|text| has_any(text, BEFORE_A_VALUE));
    if matches!(Provenance::of(newer), Provenance::Inferred(_)) && !are_values {
        pair.clash_chance = PROBABLE_CLASH_CHANCE;
    }
    let are_progress = [older, newer].iter().all(|note| note.kind == Kind::Progress);
    match () {
        () if !has_same_reach(older, newer) || are_progress && older.branch != newer.branch => None,
        () if is_same(&older.content, &newer.content) => Some(Relation::Same),
        () if are_progress => is_same_work(older, newer).then_some(Relation::LaterProgress),
        () => pair.relation(cosine, adapter),
    }
}

fn is_same_work(older: &Memory, newer: &Memory) -> bool {
    match (&older.topic, &newer.topic) {
        (Some(older), Some(newer)) => older == newer,
        _ => progress::has_same_subject(&older.content, &newer.content),
    }
}

pub struct Pair<'a> {
    /// The older, then the newer.
    texts: [&'a str; 2],
    claims: [Claim; 2],
    clash_chance: f32,
}

impl<'a> Pair<'a> {
    pub fn new(older: &'a str, newer: &'a str) -> Self {
        let texts = [older, newer].map(|text| start_within(text, MAX_WIDTH));
        Self { texts, claims: texts.map(Claim::of), clash_chance: CLASH_CHANCE }
    }

    pub fn relation(&self, cosine: Option<f32>, adapter: Adapter) -> Option<Relation> {
        let ([older, newer], [older_text, newer_text]) = (&self.claims, self.texts);
        if reversal::reverses(older_text, newer_text) || reversal::set_two_values(older_text, newer_text) {
            return Some(Relation::Reversal);
        } else if self.turns_a_comparison() || reversal::takes_up_again(older_text, newer_text) {
            return Some(Relation::Clash);
        } else if self.differ_only_in_small_words() {
            return Some(Relation::Alike);
        } else if !cosine.map_or_else(|| !self.shared(0).is_empty(), |cosine| cosine >= MIN_COSINE) {
            return None;
        }
        let is_far = cosine.is_some_and(|cosine| cosine < FAR_COSINE);
        let needed = if cosine.is_some() { self.clash_chance } else { PROBABLE_CLASH_CHANCE };
        let [clash, same] = self.chances(adapter)[..] else { return None };
        match () {
            () if same >= ALIKE_CHANCE
                && older.agrees(newer)
                && !older.swaps_words(newer)
                && !self.differ_in_a_name() =>
            {
                Some(Relation::Alike)
            }
            () if clash >= REVERSAL_CHANCE && reversal::differ_in_one_word(older_text, newer_text) => {
                Some(Relation::Reversal)
            }
            () if self.seem_apart(cosine) && (clash < CLASH_CHANCE_APART || is_far) => None,
            () => (clash >= needed && (same < MAX_ODDS_OF_SAME * clash || self.differ_in_a_name()))
                .then_some(Relation::Clash),
        }
    }

    pub fn may_say_the_same(&self, adapter: Adapter) -> bool {
        let [older, newer] = self.texts;
        is_same(older, newer)
            || !self.differ_in_a_name()
                && !reversal::reverses(older, newer)
                && self.chances(adapter)[1] >= PROBABLY_ALIKE_CHANCE
    }

    pub fn may_clash(&self, cosine: Option<f32>, adapter: Adapter) -> bool {
        self.relation(cosine, adapter).is_some_and(Relation::is_clash)
    }

    /// For each of the [`CLASSES`].
    fn chances(&self, adapter: Adapter) -> Vec<f32> {
        let by_words = NoteModels::shipped().relation.chances(&self.inputs());
        adapter(&self.texts).map(|by_adapter| pooled(&by_words, &by_adapter, ADAPTER_SHARE)).unwrap_or(by_words)
    }

    /// Measures of the pair, the product of each two of them, and the words that differ.
    pub fn inputs(&self) -> Vec<f32> {
        let ([older, newer], [older_text, newer_text]) = (&self.claims, self.texts);
        let [old_numbers, new_numbers] = [older, newer].map(|claim| {
            let is_number = |word: &&String| {
                word.contains(|letter: char| letter.is_ascii_digit() || "两三四五六七八九十".contains(letter))
            };
            claim.words.iter().filter(is_number).collect::<Vec<_>>()
        });
        let flags = [
            !old_numbers.is_empty() && !new_numbers.is_empty() && old_numbers != new_numbers,
            !old_numbers.is_empty() && old_numbers == new_numbers,
            old_numbers.is_empty() != new_numbers.is_empty(),
            older.is_negated != newer.is_negated,
            older.is_negated && newer.is_negated,
            newer.is_negated,
            !older.agrees(newer),
            has_any(newer_text, CHANGES) && !has_any(older_text, CHANGES),
            self.shared(0) != self.shared(1),
            is_chinese(older_text),
            is_chinese(older_text) != is_chinese(newer_text),
        ];
        let mut measures = [self.overlap(0), self.overlap(1), flags.map(f32::from)].concat();
        measures.push(size(self.shared(0)).ln_1p());
        let products = measures
            .iter()
            .enumerate()
            .flat_map(|(at, one)| measures[at..].iter().map(move |other| PRODUCT_WEIGHT * (one - 0.5) * (other - 0.5)));
        measures.iter().copied().chain(products).chain(phrasing::difference(older_text, newer_text)).collect()
    }

    /// The words of one side that the other has too.
    fn shared(&self, side: usize) -> Vec<&String> {
        self.claims[side].words.iter().filter(|word| self.claims[1 - side].words.contains(word)).collect()
    }

    /// Where in one side the shared words stand. In both languages the subject tends to come first.
    fn overlap(&self, side: usize) -> [f32; 11] {
        let (words, shared) = (&self.claims[side].words, self.shared(side));
        let held: Vec<bool> = words.iter().map(|word| shared.contains(&word)).collect();
        let share = |part: &[bool]| part.iter().filter(|held| **held).count() as f32 / part.len().max(1) as f32;
        let (count, half, one) = (held.len(), held.len().div_ceil(2), held.len().min(1));
        let opening: Vec<&String> = words.iter().take_while(|word| shared.contains(word)).collect();
        let ending = words.iter().rev().take_while(|word| shared.contains(word));
        let gaps = held.chunk_by(|one, next| one == next).filter(|run| !run[0]).count();
        [
            share(&held),
            share(&held[..one]),
            share(&held[count - one..]),
            share(&held[..half]),
            share(&held[count - half..]),
            opening.len() as f32 / count.max(1) as f32,
            size(opening).min(4.0) / 2.0,
            size(ending).min(4.0) / 2.0,
            gaps.min(4) as f32 / 2.0,
            size(words.iter().filter(|word| !shared.contains(word))).ln_1p(),
            f32::from(gaps == 0),
        ]
    }

    /// They are far apart and share no word, or give a number each for two subjects, as "web is on port 3000" and "api is on port 8080" do.
    fn seem_apart(&self, cosine: Option<f32>) -> bool {
        let has_own_subject_and_number = |side: usize| {
            let (words, shared) = (&self.claims[side].words, self.shared(side));
            let is_own_number =
                |word: &String| word.starts_with(|letter: char| letter.is_ascii_digit()) && !shared.contains(&word);
            words.first().is_some_and(|subject| !shared.contains(&subject)) && words.iter().any(is_own_number)
        };
        self.shared(0).is_empty() && cosine.is_none_or(|cosine| cosine < NEAR_COSINE)
            || has_own_subject_and_number(0) && has_own_subject_and_number(1)
    }

    /// Whether one has a name from code, a number or a quoted word that the other lacks. The models hardly see that.
    pub fn differ_in_a_name(&self) -> bool {
        let [older, newer] = self.texts.map(|text| {
            let words = text.split(|letter: char| letter.is_whitespace() || is_cjk(letter));
            let is_name = |word: &&str| {
                word.starts_with(['\'', '"', '`', '“'])
                    || word.contains(|letter: char| letter.is_ascii_digit() || "_@/".contains(letter))
            };
            let bare =
                |word: &str| word.trim_matches(|letter: char| !letter.is_alphanumeric() && letter != '_').to_owned();
            words.filter(is_name).map(bare).collect::<Vec<_>>()
        });
        let is_missing = |names: &[String], text: &str| names.iter().any(|name| !text.contains(name));
        is_missing(&older, self.texts[1]) || is_missing(&newer, self.texts[0])
    }

    /// As "keep the diff small" and "Keep each diff small." do.
    fn differ_only_in_small_words(&self) -> bool {
        let [older, newer] = self.texts.map(|text| {
            let words = text.split_whitespace().map(|word| word.trim_end_matches(['.', ',', '!']));
            words.filter(|word| !SMALL_WORDS.contains(&word.to_lowercase().as_str())).collect::<Vec<_>>().join(" ")
        });
        is_same(&older, &newer)
    }

    /// A `<` that became a `>`, which no model sees.
    fn turns_a_comparison(&self) -> bool {
        let [older, newer] = self.claims.each_ref().map(|claim| &claim.wording);
        older != newer && older.replace('<', ">") == newer.replace('<', ">")
    }
}

/// In words, of which a Chinese character is about half.
fn size<'a>(words: impl IntoIterator<Item = &'a String>) -> f32 {
    words.into_iter().map(|word| if word.starts_with(is_cjk) { 0.55 } else { 1.0 }).sum()
}
