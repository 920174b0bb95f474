//! How a newer note bears on an older one.
//!
//! "CI runs on Node 22" contradicts "CI runs on Node 18", while "macOS builds use clang" and "Linux builds use gcc" both
//! hold, and their vectors are about as close. What tells them apart is where the two differ: in the subject, or in what
//! is said of it. A fitted model weighs that.

use super::fitted::NoteModels;
use super::progress;
use crate::memory::{Kind, Memory, has_same_reach};
use crate::recall::pool::Candidate;
use crate::text::claim::{Claim, gist};
use crate::text::cues::{has_any, plain};
use crate::text::measure::{is_chinese, is_cjk, start_within};
use crate::text::phrasing;
use crate::text::words::single_terms;
use crate::vector::dot;

/// Against the chance that both hold. Where a rewording is in doubt, a question to the user is the smaller harm.
const CLASH_SHARE: f32 = 0.45;
const ALIKE_CHANCE: f32 = 0.8;
/// Notes that are further apart are not about one thing, and the model has seen too few such pairs to say so.
const MIN_COSINE: f32 = 0.3;
const MIN_ALIKE_COSINE: f32 = 0.5;
const COSINE_WEIGHT: f32 = 4.0;
const PRODUCT_WEIGHT: f32 = 0.15;
const MAX_WIDTH: usize = 800;
const CHANGES: &str = "now|no longer|anymore|any more|instead|switch|switched|switching|moved|moving|replace|replaced|\
    replaces|changed|migrated|dropped|rather than|raised|lowered|cut|stopped|改|换|不再|现在|迁|以后|起|调|升|降|而不|而非";
/// What follows one of these has been given up.
const GIVEN_UP: &str = "instead of |rather than |no longer use |not use |stopped using |dropped |dropping |replaces |\
    replaced |moved off |away from |switched from |migrated from |不用|不再用|不再使用|弃用|放弃|替代|取代|替换|而不是";

/// In each group, a project picks one for a given job.
const RIVALS: &str = "postgres postgresql mysql mariadb sqlite mongodb oracle|npm pnpm yarn bun|pip poetry uv conda|\
    react vue svelte angular|jest vitest mocha|pytest unittest|webpack vite rollup esbuild|maven gradle|gcc clang|\
    django flask fastapi|kafka rabbitmq nats|redis memcached|aws gcp azure|github gitlab|rest graphql grpc|tabs spaces|\
    json yaml toml xml|javascript typescript|rebase merge squash|nginx caddy apache|pytorch tensorflow jax";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Relation {
    /// A restatement for certain. It is not stored, so no model is trusted with this.
    Same,
    /// Probably a restatement.
    Alike,
    Clash,
    /// Both say where the same work stands.
    LaterProgress,
}

pub fn between(older: &Candidate, newer: &Candidate) -> Option<Relation> {
    let cosine = older.vectors.first().zip(newer.vectors.first()).map(|(older, newer)| dot(older, newer));
    let (older, newer) = (&older.memory, &newer.memory);
    let pair = Pair::new(&older.content, &newer.content, cosine);
    let are_progress = [older, newer].iter().all(|note| note.kind == Kind::Progress);
    match () {
        () if !has_same_reach(older, newer) || are_progress && older.branch != newer.branch => None,
        () if gist(&older.content) == gist(&newer.content) => Some(Relation::Same),
        () if are_progress => is_same_work(older, newer).then_some(Relation::LaterProgress),
        () => pair.relation(NoteModels::shipped()),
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
    cosine: Option<f32>,
}

impl<'a> Pair<'a> {
    pub fn new(older: &'a str, newer: &'a str, cosine: Option<f32>) -> Self {
        let texts = [older, newer].map(|text| start_within(text, MAX_WIDTH));
        Self { texts, claims: texts.map(Claim::of), cosine }
    }

    pub fn relation(&self, models: &NoteModels) -> Option<Relation> {
        let [older, newer] = &self.claims;
        let is_near = self.cosine.map_or_else(|| !self.shared(0).is_empty(), |cosine| cosine >= MIN_COSINE);
        let model = if self.cosine.is_some() { &models.relation } else { &models.relation_by_words };
        let [clash, same] = model.chances(&self.inputs())[..] else { return None };
        let may_be_same = older.agrees(newer)
            && !older.swaps_words(newer)
            && self.cosine.is_none_or(|cosine| cosine >= MIN_ALIKE_COSINE);
        match () {
            () if self.gives_up_a_name() || self.swaps_one_choice() => Some(Relation::Clash),
            () if !is_near => None,
            () if may_be_same && same >= ALIKE_CHANCE => Some(Relation::Alike),
            () => (clash >= CLASH_SHARE * (1.0 - same)).then_some(Relation::Clash),
        }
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
        measures.extend([size(self.shared(0)).ln_1p(), self.cosine.map_or(0.5, |cosine| COSINE_WEIGHT * cosine - 2.0)]);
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

    /// As in "We use npm" and "We use pnpm", which are too short for the model to read, or in a `<` that became a `>`.
    fn swaps_one_choice(&self) -> bool {
        let [older, newer] = &self.claims;
        let is_in = |group: &str, word: &String| single_terms(group).contains(word);
        let differing: Vec<_> =
            older.words.iter().zip(&newer.words).enumerate().filter(|(_, (old, new))| old != new).collect();
        let is_parallel = older.words.len() == newer.words.len() && !older.is_negated && !newer.is_negated;
        is_parallel
            && match differing[..] {
                [] => {
                    older.wording != newer.wording && older.wording.replace('<', ">") == newer.wording.replace('<', ">")
                }
                [(1.., (old, new))] => RIVALS.split('|').any(|group| is_in(group, old) && is_in(group, new)),
                _ => false,
            }
    }

    /// As in "Serving uses vLLM" and "推理改用 SGLang，不用 vLLM 了", which share nothing else.
    fn gives_up_a_name(&self) -> bool {
        let given_up = |text: &str, name: &String| {
            let text = plain(text);
            GIVEN_UP
                .split('|')
                .any(|cue| text.split(cue).skip(1).any(|rest| rest.trim_start().starts_with(name.as_str())))
        };
        let mut names = self.claims[0].specifics.iter().filter(|name| self.claims[1].specifics.contains(name));
        !self.claims[0].is_negated && names.any(|name| given_up(self.texts[1], name) && !given_up(self.texts[0], name))
    }
}

/// In words, of which a Chinese character is about half.
fn size<'a>(words: impl IntoIterator<Item = &'a String>) -> f32 {
    words.into_iter().map(|word| if word.starts_with(is_cjk) { 0.55 } else { 1.0 }).sum()
}
