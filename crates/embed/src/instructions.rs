//! Chooses the vector instructions at run time. The forward pass is compiled once for each set.

use crate::forward::{Batch, forward};
use crate::kernel::portable::Portable;

/// A set of vector instructions that this processor has.
#[derive(Debug, Clone, Copy)]
pub struct Instructions {
    name: &'static str,
    entry: unsafe fn(Batch) -> Vec<Vec<f32>>,
}

impl Instructions {
    /// Those that this processor can run, the fastest last.
    pub fn available() -> Vec<Self> {
        #[allow(unused_mut, reason = "other processors have no choice")]
        let mut sets = vec![Self { name: "portable", entry: |batch| forward(Portable, batch) }];
        #[cfg(target_arch = "x86_64")]
        {
            let has_avx2 = is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma");
            let has_avx512 = has_avx2 && is_x86_feature_detected!("avx512f") && is_x86_feature_detected!("avx512bw");
            let has_vnni = has_avx512 && is_x86_feature_detected!("avx512vnni");
            sets.extend(has_avx2.then_some(Self { name: "AVX2", entry: avx2 }));
            sets.extend(has_vnni.then_some(Self { name: "AVX-512 VNNI", entry: vnni }));
        }
        #[cfg(target_arch = "aarch64")]
        sets.extend(std::arch::is_aarch64_feature_detected!("dotprod").then_some(Self { name: "NEON", entry: neon }));
        sets
    }

    pub fn best() -> Self {
        Self::available().pop().expect("the portable set is always there")
    }

    pub fn name(self) -> &'static str {
        self.name
    }

    pub(crate) fn forward(self, batch: Batch) -> Vec<Vec<f32>> {
        // SAFETY: only `available` makes this type, and it has seen the features that `entry` needs.
        unsafe { (self.entry)(batch) }
    }
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2,fma")]
fn avx2(batch: Batch) -> Vec<Vec<f32>> {
    forward(crate::kernel::x86::Avx2::new(), batch)
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx512f,avx512bw,avx512vnni")]
fn vnni(batch: Batch) -> Vec<Vec<f32>> {
    forward(crate::kernel::x86::Vnni::new(), batch)
}

#[cfg(target_arch = "aarch64")]
#[target_feature(enable = "dotprod")]
fn neon(batch: Batch) -> Vec<Vec<f32>> {
    forward(crate::kernel::neon::Neon::new(), batch)
}
