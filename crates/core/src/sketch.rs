//! One bit a dimension for a block of vectors: a thirtieth of their size, and enough to shortlist the nearest.
//!
//! The bits are the signs of each vector's offset from the block's own centre. So no block depends on any other,
//! and none needs redoing as the store's centre drifts.
//!
//! Layout: the centre, as a stored vector; then for each vector its slot in the block (u8), its offset's scale and
//! length (u8 each), and its bits.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::memory::Key;
use crate::recall::rank::Meaning;
use crate::vector::{self, DIMENSION, Vector, dot, minus};

/// A block is the keys that agree in all but this many low bits.
pub const SLOT_BITS: u32 = 8;
const BYTES: usize = DIMENSION / 8;
const HEAD: usize = 3;
/// Offsets between unit vectors are at most 2 long, and their scale at most about 2 / √DIMENSION × 1.25.
const LENGTH_STEP: f32 = 2.0 / 255.0;
const SCALE_STEP: f32 = 0.13 / 255.0;
/// The query's sums are rounded to this, so that their table fits the processor's nearest cache.
const SUM_STEP: f32 = 1.0 / 8192.0;

/// How many to shortlist from `size` memories. The more there are, the more only seem near.
pub fn shortlist(size: usize) -> usize {
    200 + size.isqrt() / 3
}

pub fn build(members: &[(Key, Vector)]) -> Vec<u8> {
    let mut data = vector::to_bytes(&vector::mean(members.iter().map(|(_, vector)| vector), members.len()));
    let centre = vector::from_bytes(&data).remove(0);
    for (key, vector) in members {
        let offset = minus(vector, &centre);
        let squared = dot(&offset, &offset);
        // With this scale, the signs stand in for the offset without bias.
        let scale = squared / offset.iter().map(|value| value.abs()).sum::<f32>().max(f32::EPSILON);
        data.extend([*key as u8, (scale / SCALE_STEP).round() as u8, (squared.sqrt() / LENGTH_STEP).round() as u8]);
        data.extend(
            offset.chunks(8).map(|eight| eight.iter().rev().fold(0, |byte, value| byte << 1 | u8::from(*value > 0.0))),
        );
    }
    data
}

/// Keeps the keys that seem nearest to a query, over any number of blocks.
pub struct Scan<'a> {
    meaning: &'a Meaning,
    /// For each byte of a sketch and each value that it can have, the query's sum under those signs.
    sums: Box<[[i16; 256]; BYTES]>,
    limit: usize,
    best: BinaryHeap<Reverse<(i32, Key)>>,
}

impl<'a> Scan<'a> {
    pub fn new(meaning: &'a Meaning, limit: usize) -> Self {
        let mut sums = Box::new([[0; 256]; BYTES]);
        for (table, eight) in sums.iter_mut().zip(meaning.direction.chunks(8)) {
            let steps: Vec<i16> = eight.iter().map(|value| (value / SUM_STEP).round() as i16).collect();
            table[0] = -steps.iter().sum::<i16>();
            for signs in 1..256_usize {
                table[signs] = table[signs & (signs - 1)] + 2 * steps[signs.trailing_zeros() as usize];
            }
        }
        Self { meaning, sums, limit, best: BinaryHeap::new() }
    }

    pub fn add(&mut self, block: i64, data: &[u8]) {
        let Some((centre, members)) = data.split_at_checked(vector::STORED_BYTES) else { return };
        let shift = minus(&vector::from_bytes(centre)[0], &self.meaning.centre);
        let (shift_along, shift_squared) = (dot(&shift, &self.meaning.direction), dot(&shift, &shift));
        for [slot, scale, length, bits @ ..] in members.as_chunks::<{ HEAD + BYTES }>().0 {
            let signed: i32 =
                self.sums.iter().zip(bits).map(|(table, byte)| i32::from(table[usize::from(*byte)])).sum();
            let along = shift_along + signed as f32 * f32::from(*scale) * (SUM_STEP * SCALE_STEP);
            let distance = (shift_squared + (f32::from(*length) * LENGTH_STEP).powi(2)).sqrt();
            let found = Reverse(((along / distance * 1e6) as i32, block << SLOT_BITS | i64::from(*slot)));
            if self.best.len() < self.limit {
                self.best.push(found);
            } else if let Some(mut worst) = self.best.peek_mut().filter(|worst| found < **worst) {
                *worst = found;
            }
        }
    }

    pub fn finish(self) -> Vec<Key> {
        self.best.into_iter().map(|Reverse((_, key))| key).collect()
    }
}
