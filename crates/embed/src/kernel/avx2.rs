//! Products on AVX2. Its 16 registers cannot hold sums for a whole panel, so a tile spans half of one.

use std::arch::x86_64::{
    __m256i, _mm256_and_si256, _mm256_castsi256_ps, _mm256_fmadd_ps, _mm256_set1_epi32, _mm256_set1_ps,
    _mm256_setzero_ps, _mm256_slli_epi32,
};

use bytemuck::cast;

use super::float::Float;
use super::tiles::{Prefetch, even_tiles};
use super::{Kernel, PANEL, PairRow, Rows, RowsMut};

const TILE: usize = 6;
const HALF: usize = PANEL / 2;

pub struct Avx2 {
    /// The input by tile, then by pair of inputs, then by row.
    packed: Vec<[[f32; 2]; TILE]>,
}

impl Avx2 {
    /// Holding an `Avx2` proves that the processor has these features.
    #[target_feature(enable = "avx2,fma")]
    pub fn new() -> Self {
        Self { packed: Vec::new() }
    }

    #[target_feature(enable = "avx2,fma")]
    fn multiply(&mut self, out: &mut [f32], input: &[f32], width: usize, weights: &[PairRow]) {
        let (rows, pairs) = (input.len() / width, width / 2);
        let (stride, tiles) = (out.len() / rows, even_tiles(rows, TILE));
        self.packed.resize(self.packed.len().max(tiles.len() * pairs), [[0.0; 2]; TILE]);
        for (rows, packed) in tiles.clone().zip(self.packed.chunks_exact_mut(pairs)) {
            for (lane, row) in (0..TILE).zip(rows) {
                for (slots, pair) in packed.iter_mut().zip(input[row * width..][..width].as_chunks::<2>().0) {
                    slots[lane] = *pair;
                }
            }
        }
        for (index, panel) in weights.chunks_exact(pairs).enumerate() {
            let mut ahead = Prefetch::after(panel, 2 * tiles.len());
            for half in 0..2 {
                for (rows, input) in tiles.clone().zip(self.packed.chunks_exact(pairs)) {
                    let out = RowsMut { data: &mut out[rows.start * stride + index * PANEL + half * HALF..], stride };
                    let add_tile = match rows.len() {
                        1 => add_tile::<1>,
                        2 => add_tile::<2>,
                        3 => add_tile::<3>,
                        4 => add_tile::<4>,
                        5 => add_tile::<5>,
                        _ => add_tile::<TILE>,
                    };
                    ahead = add_tile(out, input, panel, half, ahead);
                }
            }
        }
    }
}

impl Kernel for Avx2 {
    #[inline(always)]
    fn add_linear(&mut self, out: &mut [f32], input: &[f32], width: usize, weights: &[PairRow]) {
        // SAFETY: `Avx2::new` cannot be called without the features that `multiply` needs.
        unsafe { self.multiply(out, input, width, weights) }
    }

    #[inline(always)]
    fn add_product(out: RowsMut, input: Rows, rows: usize, panel: &[[f32; PANEL]]) {
        Float::<2, true>::add_product(out, input, rows, panel);
    }
}

#[inline(never)]
#[target_feature(enable = "avx2,fma")]
fn add_tile<const ROWS: usize>(
    out: RowsMut,
    input: &[[[f32; 2]; TILE]],
    panel: &[PairRow],
    half: usize,
    mut ahead: Prefetch,
) -> Prefetch {
    let mut sums = [[_mm256_setzero_ps(); 2]; ROWS];
    for (inputs, weights) in input.iter().zip(panel) {
        ahead.advance();
        let pairs: [__m256i; 2] = cast(weights.as_chunks::<HALF>().0[half]);
        // A bf16 is the upper half of an f32, so a shift widens the first of a pair and a mask the second.
        let first = pairs.map(|pair| _mm256_slli_epi32::<16>(pair));
        let second = pairs.map(|pair| _mm256_and_si256(pair, _mm256_set1_epi32(!0xffff)));
        for (at, widened) in [first, second].into_iter().enumerate() {
            for row in 0..ROWS {
                let value = _mm256_set1_ps(inputs[row][at]);
                for (sum, weights) in sums[row].iter_mut().zip(widened) {
                    *sum = _mm256_fmadd_ps(value, _mm256_castsi256_ps(weights), *sum);
                }
            }
        }
    }
    for (row, sums) in sums.into_iter().enumerate() {
        for (out, sum) in out.data[row * out.stride..][..HALF].iter_mut().zip(cast::<_, [f32; HALF]>(sums)) {
            *out += sum;
        }
    }
    ahead
}
