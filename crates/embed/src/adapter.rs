//! Low-rank adapters (LoRA), which turn the encoder into a classifier with no second download.
//! `tools/fit/adapters.py` trains them and describes their files.

use std::sync::LazyLock;

use crate::kernel::{Row, widen};
use crate::model::{DIMENSION, LAYERS};
use crate::weights::{MATRICES, Part};

const RANK: usize = 8;
const LANES: usize = 16;

/// What the encoder can judge. `claude-mem-core` names the classes of each.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Task {
    /// What sort of statement a clause is.
    Clause,
    /// How the second of two notes bears on the first.
    Pair,
}

impl Task {
    pub(crate) fn adapter(self) -> &'static Adapter {
        static CLAUSE: LazyLock<Adapter> = LazyLock::new(|| Adapter::read(include_bytes!("../adapters/clauses.bin")));
        static PAIR: LazyLock<Adapter> = LazyLock::new(|| Adapter::read(include_bytes!("../adapters/pairs.bin")));
        match self {
            Self::Clause => &CLAUSE,
            Self::Pair => &PAIR,
        }
    }
}

pub struct Adapter {
    /// For each layer, one for each of its [`MATRICES`].
    layers: Vec<[Update; MATRICES.len()]>,
    /// For each class, its weights and then its intercept.
    head: Vec<f32>,
}

/// What is added to a matrix, as the product of two thin ones. Each has a row for each rank.
struct Update {
    down: Vec<f32>,
    up: Vec<f32>,
}

impl Adapter {
    fn read(bytes: &[u8]) -> Self {
        let mut values = bytes.as_chunks().0.iter().map(|value| widen(u16::from_le_bytes(*value)));
        let mut update = |(_, outputs, inputs): (&str, usize, usize)| {
            let [down, up] = [inputs, outputs].map(|width| values.by_ref().take(RANK * width).collect());
            Update { down, up }
        };
        Self { layers: (0..LAYERS).map(|_| MATRICES.map(&mut update)).collect(), head: values.collect() }
    }

    /// Adds the update of one square of a matrix.
    #[inline(always)]
    pub fn add_update(&self, layer: usize, part: Part, out: &mut [Row], input: &[Row]) {
        let (matrix, first_output, first_input) = part.place();
        let (Update { down, up }, (_, outputs, inputs)) = (&self.layers[layer][matrix], MATRICES[matrix]);
        for (out, input) in out.iter_mut().zip(input) {
            for (down, up) in down.chunks_exact(inputs).zip(up.chunks_exact(outputs)) {
                let amount = dot(&down[first_input..][..DIMENSION], input);
                for (out, up) in out.iter_mut().zip(&up[first_output..][..DIMENSION]) {
                    *out += amount * up;
                }
            }
        }
    }

    /// The chance of each class, given the mean of the tokens' final states.
    pub fn chances(&self, mean: &[f32]) -> Vec<f32> {
        let score = |class: &[f32]| f64::from(dot(&class[..DIMENSION], mean) + class[DIMENSION]).exp();
        let masses: Vec<f64> = self.head.chunks_exact(DIMENSION + 1).map(score).collect();
        masses.iter().map(|mass| (mass / masses.iter().sum::<f64>()) as f32).collect()
    }
}

/// Every width is a multiple of the lanes.
#[inline(always)]
fn dot(left: &[f32], right: &[f32]) -> f32 {
    let mut sums = [0.0; LANES];
    for (left, right) in left.as_chunks::<LANES>().0.iter().zip(right.as_chunks::<LANES>().0) {
        for lane in 0..LANES {
            sums[lane] += left[lane] * right[lane];
        }
    }
    sums.iter().sum()
}
