//! Chooses the vector instructions at run time. The forward pass is compiled once for each set.

use crate::adapter::Adapter;
use crate::forward::forward;
use crate::kernel::float::Float;
#[cfg(target_arch = "x86_64")]
use crate::kernel::{avx2, bf16};
use crate::weights::Weights;

/// A set of vector instructions that this processor has.
#[derive(Debug, Clone, Copy)]
pub struct Instructions {
    name: &'static str,
    entry: unsafe fn(&Weights, Option<&Adapter>, Vec<f32>) -> Vec<f32>,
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

    pub(crate) fn forward(self, weights: &Weights, adapter: Option<&Adapter>, embedded: Vec<f32>) -> Vec<f32> {
        // SAFETY: only `available` makes this type, and it has seen the features that `entry` needs.
        unsafe { (self.entry)(weights, adapter, embedded) }
    }
}

/// NEON is part of every 64-bit Arm processor, so this is vectorised there too.
fn portable(weights: &Weights, adapter: Option<&Adapter>, embedded: Vec<f32>) -> Vec<f32> {
    #[cfg(target_arch = "aarch64")]
    let kernel = Float::<2, true>::default();
    #[cfg(not(target_arch = "aarch64"))]
    let kernel = Float::<1, false>::default();
    forward(kernel, weights, adapter, embedded)
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2,fma")]
fn avx2(weights: &Weights, adapter: Option<&Adapter>, embedded: Vec<f32>) -> Vec<f32> {
    forward(avx2::Avx2::new(), weights, adapter, embedded)
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx512f,avx512bw")]
fn avx512(weights: &Weights, adapter: Option<&Adapter>, embedded: Vec<f32>) -> Vec<f32> {
    forward(Float::<6, true>::default(), weights, adapter, embedded)
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx512f,avx512bw,avx512bf16")]
fn avx512_bf16(weights: &Weights, adapter: Option<&Adapter>, embedded: Vec<f32>) -> Vec<f32> {
    forward(bf16::Bf16::new(), weights, adapter, embedded)
}
