//! The steps between the matrix products, written so that the compiler vectorises them.

use std::f32::consts::LOG2_E;

use crate::kernel::Row;
use crate::quantise::ROUNDING;

const LANES: usize = 16;
/// Beyond this power of two, nothing changes that counts, and smaller numbers would slow the processor down.
const MAX_POWER: f32 = 60.0;

/// `values = silu(values) × gates`
#[inline(always)]
pub fn gate(values: &mut [Row], gates: &[Row]) {
    for (value, gate) in values.as_flattened_mut().iter_mut().zip(gates.as_flattened()) {
        *value = *value * gate / (1.0 + exp(-*value));
    }
}

/// The length is a multiple of [`LANES`]. Negative infinity gets next to no weight.
#[inline(always)]
pub fn softmax(scores: &mut [f32]) {
    // As integers in the same order, they compare in vector registers.
    let ordered = |bits: i32| bits ^ (bits >> 31 & i32::MAX);
    let most = scores.iter().fold(i32::MIN, |most, score| most.max(ordered(score.to_bits().cast_signed())));
    let most = f32::from_bits(ordered(most).cast_unsigned());
    scores.iter_mut().for_each(|score| *score = exp(*score - most));
    let inverse = sum(scores, |score| score).recip();
    scores.iter_mut().for_each(|score| *score *= inverse);
}

/// Of a term for each value. The length is a multiple of [`LANES`].
#[inline(always)]
pub fn sum(values: &[f32], term: impl Fn(f32) -> f32) -> f32 {
    let mut sums = [0.0; LANES];
    for values in values.as_chunks::<LANES>().0 {
        for lane in 0..LANES {
            sums[lane] += term(values[lane]);
        }
    }
    sums.iter().sum()
}

/// Its results are rounded to 8 bits next, so a short polynomial serves.
#[inline(always)]
fn exp(value: f32) -> f32 {
    let power = (value * LOG2_E).clamp(-MAX_POWER, MAX_POWER);
    let whole = power + ROUNDING;
    let rest = power - (whole - ROUNDING);
    let of_rest = 1.0 + rest * (0.693_124_2 + rest * (0.240_241 + rest * (0.055_906_4 + rest * 0.009_582_8)));
    f32::from_bits(of_rest.to_bits().wrapping_add(whole.to_bits() << 23))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_exponential_is_within_a_hundred_thousandth() {
        for value in (-4000..4000).map(|at| at as f32 / 100.0) {
            assert!((exp(value) / value.exp() - 1.0).abs() < 1e-5, "{value}");
        }
    }

    #[test]
    fn a_masked_score_gets_no_weight() {
        let mut scores = [f32::NEG_INFINITY; 4 * LANES];
        (scores[3], scores[40]) = (-500.0, -500.0 + 3f32.ln());
        softmax(&mut scores);
        assert!((scores[3] - 0.25).abs() < 1e-4 && (scores[40] - 0.75).abs() < 1e-4 && scores[0] < 1e-15);
    }
}
