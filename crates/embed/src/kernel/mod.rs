//! Matrix products, and the choice of vector instructions at run time.
//!
//! A general matrix library would first copy the weights into its own layout, which for one short text costs as much
//! as the arithmetic. These kernels read the mapped file as it is.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod bf16;
mod float;
#[cfg(target_arch = "x86_64")]
mod tiles;

use crate::forward::forward;
use crate::weights::Weights;
use float::Float;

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

/// A set of vector instructions that this processor has.
#[derive(Debug, Clone, Copy)]
pub struct Instructions {
    name: &'static str,
    entry: unsafe fn(&Weights, Vec<f32>) -> Vec<f32>,
}

impl Instructions {
    /// Those that this processor can run, the fastest last.
    pub fn available() -> Vec<Self> {
        #[allow(unused_mut, reason = "only x86-64 has a choice")]
        let mut sets = vec![Self { name: "portable", entry: portable }];
        #[cfg(target_arch = "x86_64")]
        {
            let has_avx2 = is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma");
            let has_avx512 = has_avx2 && is_x86_feature_detected!("avx512f") && is_x86_feature_detected!("avx512bw");
            let has_bf16 = has_avx512 && is_x86_feature_detected!("avx512bf16");
            sets.extend(has_avx2.then_some(Self { name: "AVX2", entry: avx2 }));
            sets.extend(has_avx512.then_some(Self { name: "AVX-512", entry: avx512 }));
            sets.extend(has_bf16.then_some(Self { name: "AVX-512 BF16", entry: avx512_bf16 }));
        }
        sets
    }

    pub fn best() -> Self {
        Self::available().pop().expect("the portable set is always there")
    }

    pub fn name(self) -> &'static str {
        self.name
    }

    pub(crate) fn forward(self, weights: &Weights, embedded: Vec<f32>) -> Vec<f32> {
        // SAFETY: only `available` makes this type, and it has seen the features that `entry` needs.
        unsafe { (self.entry)(weights, embedded) }
    }
}

/// NEON is part of every 64-bit Arm processor, so this is vectorised there too.
fn portable(weights: &Weights, embedded: Vec<f32>) -> Vec<f32> {
    #[cfg(target_arch = "aarch64")]
    let kernel = Float::<2, true>::default();
    #[cfg(not(target_arch = "aarch64"))]
    let kernel = Float::<1, false>::default();
    forward(kernel, weights, embedded)
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2,fma")]
fn avx2(weights: &Weights, embedded: Vec<f32>) -> Vec<f32> {
    forward(avx2::Avx2::new(), weights, embedded)
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx512f,avx512bw")]
fn avx512(weights: &Weights, embedded: Vec<f32>) -> Vec<f32> {
    forward(Float::<6, true>::default(), weights, embedded)
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx512f,avx512bw,avx512bf16")]
fn avx512_bf16(weights: &Weights, embedded: Vec<f32>) -> Vec<f32> {
    forward(bf16::Bf16::new(), weights, embedded)
}
