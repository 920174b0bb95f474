//! How the x86-64 kernels walk a product: a few rows at a time, over one panel of weights.

use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
use std::ops::Range;

use super::PairRow;

/// The rows of each tile. They are of even height, because a low one cannot keep the multipliers busy.
pub fn even_tiles(rows: usize, highest: usize) -> impl ExactSizeIterator<Item = Range<usize>> + Clone {
    let tiles = rows.div_ceil(highest);
    (0..tiles).map(move |tile| rows * tile / tiles..rows * (tile + 1) / tiles)
}

/// The weights come from main memory, so each pass over a panel asks for its share of the next one.
#[derive(Clone, Copy)]
pub struct Prefetch {
    /// Only hinted at, never read.
    from: *const i8,
    step: usize,
}

impl Prefetch {
    pub fn after(panel: &[PairRow], passes: usize) -> Self {
        Self { from: panel.as_ptr_range().end.cast(), step: size_of::<PairRow>().div_ceil(passes) }
    }

    #[inline]
    #[target_feature(enable = "sse")]
    pub fn advance(&mut self) {
        _mm_prefetch::<_MM_HINT_T1>(self.from);
        self.from = self.from.wrapping_add(self.step);
    }
}
