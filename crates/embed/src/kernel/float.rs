//! Products in f32, for attention. They are written so that the compiler keeps a tile of sums in any vector unit's registers.

use super::PANEL;

/// Rows that start `stride` values apart.
#[derive(Clone, Copy)]
pub struct Rows<'a> {
    pub data: &'a [f32],
    pub stride: usize,
}

pub struct RowsMut<'a> {
    pub data: &'a mut [f32],
    pub stride: usize,
}

/// `TILE` rows are summed at once: as many as fit in the registers. `FUSED` says that multiply-add is one instruction.
#[inline(always)]
pub fn add_product<const TILE: usize, const FUSED: bool>(
    mut out: RowsMut,
    input: Rows,
    rows: usize,
    panel: &[[f32; PANEL]],
) {
    let tiled = rows - rows % TILE;
    for first in (0..tiled).step_by(TILE) {
        add_tile::<TILE, FUSED>(&mut out, input, first, panel);
    }
    for row in tiled..rows {
        add_tile::<1, FUSED>(&mut out, input, row, panel);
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
