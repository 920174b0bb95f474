//! Matrix products.
//!
//! A general matrix library would first copy the weights into its own layout, which for one short text costs as much
//! as the arithmetic. These kernels read the mapped file as it is. All of them give the same sums.

pub mod float;
#[cfg(target_arch = "aarch64")]
pub mod neon;
pub mod portable;
#[cfg(target_arch = "x86_64")]
pub mod x86;

#[cfg(target_arch = "aarch64")]
use neon::prefetch;
#[cfg(target_arch = "x86_64")]
use x86::prefetch;

use crate::quantise::{BLOCK, Quantised};

/// How many outputs are stored together.
pub const PANEL: usize = 32;
const QUADS: usize = BLOCK / 4;
/// For each output, a row for each four of its weights. Then a row of their sums times -128, and one of their scales.
pub type Panel = [[i32; PANEL]; QUADS + 2];
/// The weights from `BLOCK` inputs to as many outputs.
pub type Square = [Panel; BLOCK / PANEL];
pub type Row = [f32; BLOCK];
/// Inputs are padded to a multiple of this, which the height of every tile divides.
pub const ROW_MULTIPLE: usize = 12;

#[inline(always)]
pub fn widen(bf16: u16) -> f32 {
    f32::from_bits(u32::from(bf16) << 16)
}

/// What one set of instructions has to offer. Holding a value proves that the processor has them.
pub trait Kernel: Copy {
    /// 128 if it multiplies unsigned inputs by signed weights, and 0 if both are signed.
    const ZERO_POINT: u8;

    /// `out = input × weights`, or `out += …`.
    fn multiply(self, out: &mut [Row], input: &[Quantised], weights: &Square, adds: bool);

    /// `out += input × panel` in f32, over the first `rows` rows.
    fn add_product(out: float::RowsMut, input: float::Rows, rows: usize, panel: &[[f32; PANEL]]);
}

/// A kernel that multiplies bytes in its registers, and so calls [`multiply`] with the tile that fits them.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
trait Dots: Kernel {
    /// A register of 32-bit lanes.
    type Lanes: bytemuck::Pod;

    /// Adds to each lane the four products of its bytes.
    fn add_dots(self, sums: Self::Lanes, inputs: Self::Lanes, weights: Self::Lanes) -> Self::Lanes;
}

/// Sums a tile of `ROWS` rows and `VECTORS` registers at a time.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
#[inline(always)]
fn multiply<K: Dots, const ROWS: usize, const VECTORS: usize>(
    kernel: K,
    out: &mut [Row],
    input: &[Quantised],
    weights: &Square,
    adds: bool,
) {
    if out.is_empty() {
        return;
    }
    let columns = VECTORS * size_of::<K::Lanes>() / 4;
    let step = size_of::<Panel>().div_ceil(out.len().div_ceil(ROWS) * PANEL / columns * QUADS);
    for (index, panel) in weights.iter().enumerate() {
        // The weights come from main memory, so each pass over a panel asks for its share of the next one.
        let mut ahead = panel.as_ptr_range().end.cast::<u8>();
        for first in (0..PANEL).step_by(columns) {
            let lanes = |row: usize| -> [K::Lanes; VECTORS] {
                bytemuck::pod_read_unaligned(bytemuck::cast_slice(&panel[row][first..first + columns]))
            };
            for (out, input) in out.chunks_mut(ROWS).zip(input.as_chunks::<ROWS>().0) {
                let mut sums = [if K::ZERO_POINT == 0 { bytemuck::Zeroable::zeroed() } else { lanes(QUADS) }; ROWS];
                for quad in 0..QUADS {
                    prefetch(ahead);
                    ahead = ahead.wrapping_add(step);
                    let weights = lanes(quad);
                    for (sums, input) in sums.iter_mut().zip(input) {
                        let inputs = splat(input.bytes[quad]);
                        for (sum, weights) in sums.iter_mut().zip(weights) {
                            *sum = kernel.add_dots(*sum, inputs, weights);
                        }
                    }
                }
                let scales: &[f32] = bytemuck::cast_slice(&panel[QUADS + 1][first..first + columns]);
                for (at, (sums, input)) in sums.into_iter().zip(input).enumerate() {
                    let Some(out) = out.get_mut(at) else { break };
                    let (out, sums) =
                        (&mut out[index * PANEL + first..][..columns], bytemuck::cast_slice::<_, i32>(&sums));
                    for column in 0..columns {
                        let value = sums[column] as f32 * (scales[column] * input.scale);
                        out[column] = if adds { out[column] + value } else { value };
                    }
                }
            }
        }
    }
}

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
#[inline(always)]
fn splat<Lanes: bytemuck::Pod>(quad: [u8; 4]) -> Lanes {
    bytemuck::pod_read_unaligned(&bytemuck::bytes_of(&[i32::from_ne_bytes(quad); 16])[..size_of::<Lanes>()])
}

/// `outputs` has the weights of each, and their scale.
pub fn panel(outputs: &[([i8; BLOCK], f32)]) -> Panel {
    let mut panel = [[0; PANEL]; QUADS + 2];
    for (column, (weights, scale)) in outputs.iter().enumerate() {
        for (row, quad) in panel.iter_mut().zip(weights.as_chunks::<4>().0) {
            row[column] = bytemuck::cast(*quad);
        }
        panel[QUADS][column] = -128 * weights.iter().map(|weight| i32::from(*weight)).sum::<i32>();
        panel[QUADS + 1][column] = bytemuck::cast(*scale);
    }
    panel
}
