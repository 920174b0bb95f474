//! Turns a block of weights or of activations into bytes with one scale.
//!
//! A few activations are far larger than the rest, which would round the rest to nothing. Both sides are therefore first
//! turned by the same Hadamard matrix, which spreads each value over 128 places and leaves their product as it is.

use crate::model::DIMENSION;

/// So many inputs share a scale.
pub const BLOCK: usize = DIMENSION;
const RUN: usize = 128;
/// Adding this leaves a rounded value in the lowest bits of an f32.
pub const ROUNDING: f32 = 12_582_912.0;
const MAX: f32 = 127.0;

/// One token's activations.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Quantised {
    pub bytes: [[u8; 4]; BLOCK / 4],
    pub scale: f32,
}

impl Quantised {
    pub const ZERO: Self = Self { bytes: [[0; 4]; BLOCK / 4], scale: 0.0 };

    /// Each byte is its value plus `zero_point`, modulo 256.
    #[inline(always)]
    pub fn set(&mut self, values: &[f32; BLOCK], zero_point: u8) {
        self.scale = to_bytes(self.bytes.as_flattened_mut(), &turned(values), zero_point);
    }

    /// What rounding took from the `values` that this was set to.
    #[inline(always)]
    pub fn remainder(&self, values: &[f32; BLOCK], zero_point: u8) -> Self {
        let (mut lost, mut rest) = (turned(values), Self::ZERO);
        for (value, byte) in lost.iter_mut().zip(self.bytes.as_flattened()) {
            *value -= f32::from(byte.wrapping_sub(zero_point) as i8) * self.scale;
        }
        rest.scale = to_bytes(rest.bytes.as_flattened_mut(), &lost, zero_point);
        rest
    }
}

/// Returns their scale.
#[inline(always)]
pub fn to_bytes(bytes: &mut [u8], values: &[f32; BLOCK], zero_point: u8) -> f32 {
    // As integers, the magnitudes compare in vector registers.
    let largest = f32::from_bits(values.iter().fold(0, |most, value| most.max(value.abs().to_bits())));
    let scale = largest.max(f32::MIN_POSITIVE * MAX) / MAX;
    let (inverse, shift) = (scale.recip(), ROUNDING + f32::from(zero_point));
    for (byte, value) in bytes.iter_mut().zip(values) {
        *byte = (value * inverse + shift).to_bits() as u8;
    }
    scale
}

/// One output's weights and their scale, and then the same for what rounding took from them.
pub fn weights(values: &[f32; BLOCK]) -> [([i8; BLOCK], f32); 2] {
    let turned = turned(values);
    let (bytes, scale) = round_weights(&turned);
    let lost = std::array::from_fn(|at| turned[at] - f32::from(bytes[at]) * scale * RUN as f32);
    [(bytes, scale), round_weights(&lost)]
}

fn round_weights(turned: &[f32; BLOCK]) -> ([i8; BLOCK], f32) {
    // AVX2 adds two neighbouring products in 16 bits, which hold them only if the two weights add up to at most 128.
    let reach = |[one, next]: &[f32; 2]| one.abs().max(next.abs()).max((one + next).abs());
    let scale = turned.as_chunks().0.iter().map(reach).fold(f32::MIN_POSITIVE * MAX, f32::max) / MAX;
    // Each turning makes the values larger by the root of `RUN`.
    (turned.map(|value| (value / scale + ROUNDING).to_bits() as i8), scale / RUN as f32)
}

#[inline(always)]
fn turned(values: &[f32; BLOCK]) -> [f32; BLOCK] {
    let mut all = *values;
    for run in all.as_chunks_mut::<RUN>().0 {
        *run = stage(&stage(&stage(&stage(&stage(&stage(&stage(run)))))));
    }
    all
}

/// Every stage has the same shape, and one that vector instructions have.
#[inline(always)]
fn stage(values: &[f32; RUN]) -> [f32; RUN] {
    let mut next = [[0.0; 2]; RUN / 2];
    for at in 0..RUN / 2 {
        next[at] = [values[at] + values[at + RUN / 2], values[at] - values[at + RUN / 2]];
    }
    bytemuck::cast(next)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    #[test]
    fn a_product_survives_an_outlier_and_fits_16_bits() {
        let block =
            || prop::collection::vec(-1.0f32..1.0, BLOCK).prop_map(|values| <[f32; BLOCK]>::try_from(values).unwrap());
        let config = Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
        proptest!(config, |(mut inputs in block(), row in block(), at in 0..BLOCK)| {
            inputs[at] = 50.0;
            let ([(bytes, scale), _], mut quantised) = (weights(&row), Quantised::ZERO);
            quantised.set(&inputs, 0);
            let sum: i32 = quantised.bytes.as_flattened().iter().zip(bytes).map(|(input, weight)| i32::from(*input as i8) * i32::from(weight)).sum();
            let exact: f32 = inputs.iter().zip(row).map(|(input, weight)| input * weight).sum();
            prop_assert!((sum as f32 * scale * quantised.scale - exact).abs() < 1.5);
            prop_assert!(bytes.as_chunks().0.iter().all(|[one, next]| (i32::from(*one) + i32::from(*next)).abs() <= 128));
        });
    }
}
