//! The kernel for any processor: plain sums of 16-bit products, which the compiler vectorises.

use bytemuck::cast;

use super::float::{Rows, RowsMut, add_product};
use super::{Kernel, PANEL, QUADS, Row, Square};
use crate::quantise::{BLOCK, Quantised};

#[derive(Clone, Copy)]
pub struct Portable;

impl Kernel for Portable {
    const ZERO_POINT: u8 = 0;

    fn multiply(self, out: &mut [Row], input: &[Quantised], weights: &Square, adds: bool) {
        let wide: Vec<[i16; BLOCK]> = input[..out.len()].iter().map(|input| widened(cast(input.bytes))).collect();
        for (index, panel) in weights.iter().enumerate() {
            let columns: [[i16; BLOCK]; PANEL] = std::array::from_fn(|column| {
                widened(cast::<[i32; QUADS], _>(std::array::from_fn(|quad| panel[quad][column])))
            });
            for ((out, input), wide) in out.iter_mut().zip(input).zip(&wide) {
                for ((out, weights), scale) in out[index * PANEL..].iter_mut().zip(&columns).zip(panel[QUADS + 1]) {
                    let sum: i32 = (0..BLOCK).map(|at| i32::from(wide[at]) * i32::from(weights[at])).sum();
                    let value = sum as f32 * (cast::<_, f32>(scale) * input.scale);
                    *out = if adds { *out + value } else { value };
                }
            }
        }
    }

    #[inline(always)]
    fn add_product(out: RowsMut, input: Rows, rows: usize, panel: &[[f32; PANEL]]) {
        add_product::<1, { cfg!(target_arch = "aarch64") }>(out, input, rows, panel);
    }
}

fn widened(bytes: [i8; BLOCK]) -> [i16; BLOCK] {
    bytes.map(i16::from)
}
