//! Products in f32, written so that the compiler keeps a tile of sums in the registers of any vector unit.

use super::{Kernel, PANEL, PairRow, Rows, RowsMut, widen};

/// `TILE` rows are summed at once: as many as fit in the registers. `FUSED` says that multiply-add is one instruction.
#[derive(Default)]
pub struct Float<const TILE: usize, const FUSED: bool> {
    widened: Vec<[f32; PANEL]>,
}

impl<const TILE: usize, const FUSED: bool> Kernel for Float<TILE, FUSED> {
    #[inline(always)]
    fn add_linear(&mut self, out: &mut [f32], input: &[f32], width: usize, weights: &[PairRow]) {
        let rows = input.len() / width;
        let stride = out.len() / rows;
        self.widened.resize(width, [0.0; PANEL]);
        for (index, panel) in weights.chunks_exact(width / 2).enumerate() {
            for ([even, odd], pairs) in self.widened.as_chunks_mut::<2>().0.iter_mut().zip(panel) {
                for output in 0..PANEL {
                    (even[output], odd[output]) = (widen(pairs[output][0]), widen(pairs[output][1]));
                }
            }
            let out = RowsMut { data: &mut out[index * PANEL..], stride };
            Self::add_product(out, Rows { data: input, stride: width }, rows, &self.widened);
        }
    }

    #[inline(always)]
    fn add_product(mut out: RowsMut, input: Rows, rows: usize, panel: &[[f32; PANEL]]) {
        let tiled = rows - rows % TILE;
        for first in (0..tiled).step_by(TILE) {
            add_tile::<TILE, FUSED>(&mut out, input, first, panel);
        }
        for row in tiled..rows {
            add_tile::<1, FUSED>(&mut out, input, row, panel);
        }
    }
}

#[inline(always)]
fn add_tile<const TILE: usize, const FUSED: bool>(
    out: &mut RowsMut,
    input: Rows,
    first: usize,
    panel: &[[f32; PANEL]],
) {
    let mut inputs: [&[f32]; TILE] = [&[]; TILE];
    for (row, slot) in inputs.iter_mut().enumerate() {
        *slot = &input.data[(first + row) * input.stride..][..panel.len()];
    }
    let mut sums = [[0.0f32; PANEL]; TILE];
    for (at, weights) in panel.iter().enumerate() {
        for row in 0..TILE {
            let value = inputs[row][at];
            for (sum, weight) in sums[row].iter_mut().zip(weights) {
                *sum = if FUSED { value.mul_add(*weight, *sum) } else { value * weight + *sum };
            }
        }
    }
    for (row, sums) in sums.into_iter().enumerate() {
        for (out, sum) in out.data[(first + row) * out.stride..][..PANEL].iter_mut().zip(sums) {
            *out += sum;
        }
    }
}
