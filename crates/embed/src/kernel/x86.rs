//! The kernels of x86-64.

use std::arch::x86_64::{
    __m256i, __m512i, _MM_HINT_T1, _mm_prefetch, _mm256_add_epi32, _mm256_madd_epi16, _mm256_maddubs_epi16,
    _mm256_set1_epi16, _mm512_dpbusd_epi32,
};

use super::float::{Rows, RowsMut, add_product};
use super::{Dots, Kernel, PANEL, Row, Square, multiply};
use crate::quantise::Quantised;

/// Three instructions for 32 products. The weights are scaled so that the first cannot overflow.
#[derive(Clone, Copy)]
pub struct Avx2(());

impl Avx2 {
    #[target_feature(enable = "avx2,fma")]
    pub fn new() -> Self {
        Self(())
    }

    #[inline(never)]
    #[target_feature(enable = "avx2,fma")]
    fn multiply_tiles(self, out: &mut [Row], input: &[Quantised], weights: &Square, adds: bool) {
        multiply::<_, 4, 2>(self, out, input, weights, adds);
    }
}

impl Dots for Avx2 {
    type Lanes = __m256i;

    #[inline(always)]
    fn add_dots(self, sums: Self::Lanes, inputs: Self::Lanes, weights: Self::Lanes) -> Self::Lanes {
        // SAFETY: the value proves the features.
        unsafe {
            _mm256_add_epi32(sums, _mm256_madd_epi16(_mm256_maddubs_epi16(inputs, weights), _mm256_set1_epi16(1)))
        }
    }
}

impl Kernel for Avx2 {
    const ZERO_POINT: u8 = 128;

    #[inline(always)]
    fn multiply(self, out: &mut [Row], input: &[Quantised], weights: &Square, adds: bool) {
        // SAFETY: the value proves the features.
        unsafe { self.multiply_tiles(out, input, weights, adds) }
    }

    #[inline(always)]
    fn add_product(out: RowsMut, input: Rows, rows: usize, panel: &[[f32; PANEL]]) {
        add_product::<2, true>(out, input, rows, panel);
    }
}

/// One instruction of AVX-512 VNNI for 64 products.
#[derive(Clone, Copy)]
pub struct Vnni(());

impl Vnni {
    #[target_feature(enable = "avx512f,avx512bw,avx512vnni")]
    pub fn new() -> Self {
        Self(())
    }

    #[inline(never)]
    #[target_feature(enable = "avx512f,avx512bw,avx512vnni")]
    fn multiply_tiles(self, out: &mut [Row], input: &[Quantised], weights: &Square, adds: bool) {
        // A whole tile for the last few rows would waste a sixth of a short prompt's time.
        let (whole, rest) = out.split_at_mut(out.len() - out.len() % 12);
        multiply::<_, 12, 2>(self, whole, input, weights, adds);
        multiply::<_, 4, 2>(self, rest, &input[whole.len()..], weights, adds);
    }
}

impl Dots for Vnni {
    type Lanes = __m512i;

    #[inline(always)]
    fn add_dots(self, sums: Self::Lanes, inputs: Self::Lanes, weights: Self::Lanes) -> Self::Lanes {
        // SAFETY: the value proves the features.
        unsafe { _mm512_dpbusd_epi32(sums, inputs, weights) }
    }
}

impl Kernel for Vnni {
    const ZERO_POINT: u8 = 128;

    #[inline(always)]
    fn multiply(self, out: &mut [Row], input: &[Quantised], weights: &Square, adds: bool) {
        // SAFETY: the value proves the features.
        unsafe { self.multiply_tiles(out, input, weights, adds) }
    }

    #[inline(always)]
    fn add_product(out: RowsMut, input: Rows, rows: usize, panel: &[[f32; PANEL]]) {
        add_product::<6, true>(out, input, rows, panel);
    }
}

#[inline(always)]
pub(super) fn prefetch(address: *const u8) {
    // SAFETY: a hint reads nothing, whatever the address.
    unsafe { _mm_prefetch::<_MM_HINT_T1>(address.cast()) }
}
