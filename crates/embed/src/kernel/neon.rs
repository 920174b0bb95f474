//! The kernel of 64-bit Arm processors that have dot products, as all of Apple's do.

use std::arch::aarch64::int32x4_t;
use std::arch::asm;

use super::float::{Rows, RowsMut, add_product};
use super::{Dots, Kernel, PANEL, Row, Square, multiply};
use crate::quantise::Quantised;

/// One instruction for 16 products.
#[derive(Clone, Copy)]
pub struct Neon(());

impl Neon {
    #[target_feature(enable = "dotprod")]
    pub fn new() -> Self {
        Self(())
    }

    #[inline(never)]
    #[target_feature(enable = "dotprod")]
    fn multiply_tiles(self, out: &mut [Row], input: &[Quantised], weights: &Square, adds: bool) {
        multiply::<_, 6, 4>(self, out, input, weights, adds);
    }
}

impl Dots for Neon {
    type Lanes = int32x4_t;

    #[inline(always)]
    fn add_dots(self, sums: Self::Lanes, inputs: Self::Lanes, weights: Self::Lanes) -> Self::Lanes {
        // SAFETY: the value proves the features.
        unsafe { sdot(sums, inputs, weights) }
    }
}

impl Kernel for Neon {
    const ZERO_POINT: u8 = 0;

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

/// Its intrinsic is not stable yet.
#[inline]
#[target_feature(enable = "dotprod")]
fn sdot(mut sums: int32x4_t, inputs: int32x4_t, weights: int32x4_t) -> int32x4_t {
    // SAFETY: it only reads and writes these registers.
    unsafe {
        asm!("sdot {:v}.4s, {:v}.16b, {:v}.16b", inout(vreg) sums, in(vreg) inputs, in(vreg) weights, options(pure, nomem, nostack, preserves_flags));
    }
    sums
}

#[inline(always)]
pub(super) fn prefetch(address: *const u8) {
    // SAFETY: a hint reads nothing, whatever the address.
    unsafe { asm!("prfm pldl2keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags)) }
}
