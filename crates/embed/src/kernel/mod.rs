//! Matrix products.
//!
//! A general matrix library would first copy the weights into its own layout, which for one short text costs as much
//! as the arithmetic. These kernels read the mapped file as it is.

#[cfg(target_arch = "x86_64")]
pub mod avx2;
#[cfg(target_arch = "x86_64")]
pub mod bf16;
pub mod float;
#[cfg(target_arch = "x86_64")]
mod tiles;

/// How many output features are computed together.
pub const PANEL: usize = 32;
/// For each output of a panel, its bf16 weights for two neighbouring inputs.
pub type PairRow = [[u16; 2]; PANEL];

#[inline(always)]
pub fn widen(bf16: u16) -> f32 {
    f32::from_bits(u32::from(bf16) << 16)
}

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

pub trait Kernel {
    /// `out += input × weights`, where each row of `input` is `width` long.
    fn add_linear(&mut self, out: &mut [f32], input: &[f32], width: usize, weights: &[PairRow]);

    /// `out += input × panel`, over the first `rows` rows.
    fn add_product(out: RowsMut, input: Rows, rows: usize, panel: &[[f32; PANEL]]);
}
