//! Products on AVX-512's bf16 dot instruction: twice the arithmetic of f32 in a step, and no widening.

use std::arch::x86_64::{
    __m512, __m512bh, __m512i, _mm512_cvtne2ps_pbh, _mm512_dpbf16_ps, _mm512_set1_epi32, _mm512_setzero_ps,
};

use bytemuck::cast;

use super::float::Float;
use super::tiles::{Prefetch, even_tiles};
use super::{Kernel, PANEL, PairRow, Rows, RowsMut};

const TILE: usize = 8;

pub struct Bf16 {
    /// The input, rounded to bf16, by tile, then by pair of inputs, then by row.
    narrowed: Vec<[i32; TILE]>,
}

impl Bf16 {
    /// Holding a `Bf16` proves that the processor has these features.
    #[target_feature(enable = "avx512f,avx512bf16")]
    pub fn new() -> Self {
        Self { narrowed: Vec::new() }
    }

    #[target_feature(enable = "avx512f,avx512bf16")]
    fn multiply(&mut self, out: &mut [f32], input: &[f32], width: usize, weights: &[PairRow]) {
        let (rows, pairs) = (input.len() / width, width / 2);
        let (stride, tiles) = (out.len() / rows, even_tiles(rows, TILE));
        self.narrowed.resize(self.narrowed.len().max(tiles.len() * pairs), [0; TILE]);
        for (rows, narrowed) in tiles.clone().zip(self.narrowed.chunks_exact_mut(pairs)) {
            for (lane, row) in (0..TILE).zip(rows) {
                let values = input[row * width..][..width].as_chunks::<32>().0;
                for (values, slots) in values.iter().zip(narrowed.as_chunks_mut::<16>().0) {
                    let [low, high]: [__m512; 2] = cast(*values);
                    let rounded = cast::<__m512bh, [i32; 16]>(_mm512_cvtne2ps_pbh(high, low));
                    for at in 0..16 {
                        slots[at][lane] = rounded[at];
                    }
                }
            }
        }
        for (index, panel) in weights.chunks_exact(pairs).enumerate() {
            let mut ahead = Prefetch::after(panel, tiles.len());
            for (rows, input) in tiles.clone().zip(self.narrowed.chunks_exact(pairs)) {
                let out = RowsMut { data: &mut out[rows.start * stride + index * PANEL..], stride };
                ahead = match rows.len() {
                    1 => add_tile::<1>(out, input, panel, ahead),
                    2 => add_tile::<2>(out, input, panel, ahead),
                    3 => add_tile::<3>(out, input, panel, ahead),
                    4 => add_tile::<4>(out, input, panel, ahead),
                    5 => add_tile::<5>(out, input, panel, ahead),
                    6 => add_tile::<6>(out, input, panel, ahead),
                    7 => add_tile::<7>(out, input, panel, ahead),
                    _ => add_tile::<TILE>(out, input, panel, ahead),
                };
            }
        }
    }
}

impl Kernel for Bf16 {
    #[inline(always)]
    fn add_linear(&mut self, out: &mut [f32], input: &[f32], width: usize, weights: &[PairRow]) {
        // SAFETY: `Bf16::new` cannot be called without the features that `multiply` needs.
        unsafe { self.multiply(out, input, width, weights) }
    }

    #[inline(always)]
    fn add_product(out: RowsMut, input: Rows, rows: usize, panel: &[[f32; PANEL]]) {
        Float::<6, true>::add_product(out, input, rows, panel);
    }
}

#[inline(never)]
#[target_feature(enable = "avx512f,avx512bf16")]
fn add_tile<const ROWS: usize>(
    out: RowsMut,
    input: &[[i32; TILE]],
    panel: &[PairRow],
    mut ahead: Prefetch,
) -> Prefetch {
    let mut sums = [[_mm512_setzero_ps(); 2]; ROWS];
    for (inputs, weights) in input.iter().zip(panel) {
        ahead.advance();
        let [left, right]: [__m512bh; 2] = cast(*weights);
        for row in 0..ROWS {
            let pair = cast::<__m512i, __m512bh>(_mm512_set1_epi32(inputs[row]));
            sums[row] = [_mm512_dpbf16_ps(sums[row][0], pair, left), _mm512_dpbf16_ps(sums[row][1], pair, right)];
        }
    }
    for (row, sums) in sums.into_iter().enumerate() {
        for (out, sum) in out.data[row * out.stride..][..PANEL].iter_mut().zip(cast::<_, [f32; PANEL]>(sums)) {
            *out += sum;
        }
    }
    ahead
}
