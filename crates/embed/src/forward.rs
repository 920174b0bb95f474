//! ModernBERT's forward pass for a few texts at once. Activations have one row a token.
//!
//! Every matrix is cut into squares, so no row is wider than the model's state and a batch stays in the cache.
//! Everything here is inlined into an entry point of `instructions.rs`, and so compiled once for each instruction set.

use crate::activation::{gate, sum};
use crate::adapter::Adapter;
use crate::attention::Attention;
use crate::kernel::{Kernel, ROW_MULTIPLE, Row, widen};
use crate::model::{DIMENSION, GLOBAL_EVERY, GLOBAL_ROPE_THETA, LAYERS, LOCAL_REACH, LOCAL_ROPE_THETA, NORM_EPSILON};
use crate::quantise::Quantised;
use crate::weights::{MLP_PARTS, Part, Weights};

pub struct Batch<'a> {
    pub weights: &'a Weights,
    pub adapter: Option<&'a Adapter>,
    /// The embedded tokens of all the texts.
    pub state: Vec<Row>,
    /// How many tokens each text has.
    pub lengths: &'a [usize],
}

/// For each text, its first token's final state, at unit length. With an adapter, the mean of all its tokens' states.
#[inline(always)]
pub fn forward<K: Kernel>(kernel: K, Batch { weights, adapter, mut state, lengths }: Batch) -> Vec<Vec<f32>> {
    let longest = lengths.iter().copied().max().unwrap_or(0);
    let mut attention =
        [Attention::new(longest, GLOBAL_ROPE_THETA, longest), Attention::new(longest, LOCAL_ROPE_THETA, LOCAL_REACH)];
    let [mut normed, mut one, mut other, mut values] = [(); 4].map(|()| vec![[0.0; DIMENSION]; state.len()]);
    let [mut bytes, mut inner_bytes] =
        [(); 2].map(|()| vec![Quantised::ZERO; state.len().next_multiple_of(ROW_MULTIPLE)]);
    normalise(&mut normed, &state, weights.embedding_gain());
    state.copy_from_slice(&normed);

    let (mut kept, should_release) = (lengths.to_vec(), weights.begin_pass());
    for layer in 0..LAYERS {
        let linear = Linear { kernel, weights, adapter, layer };
        if layer > 0 {
            normalise(&mut normed, &state, weights.attention_gain(layer));
        }
        quantise::<K>(&mut bytes, &normed);
        linear.apply(Part::Key, &mut other, &normed, &bytes);
        linear.apply(Part::Value, &mut values, &normed, &bytes);
        // An embedding needs only the first token's state from the last layer.
        if layer + 1 == LAYERS && adapter.is_none() {
            for (text, start) in starts(lengths).enumerate() {
                (state[text], bytes[text], kept[text]) = (state[start], bytes[start], 1);
            }
            [&mut state, &mut normed, &mut one].into_iter().for_each(|rows| rows.truncate(lengths.len()));
        }
        linear.apply(Part::Query, &mut one, &normed, &bytes);
        for ((start, length), (first, rows)) in starts(lengths).zip(lengths).zip(starts(&kept).zip(&kept)) {
            let (queried, all) = (first..first + rows, start..start + length);
            attention[usize::from(layer % GLOBAL_EVERY != 0)].attend::<K>(
                &mut normed[queried.clone()],
                &mut one[queried],
                &mut other[all.clone()],
                &values[all],
            );
        }
        quantise::<K>(&mut bytes, &normed);
        linear.apply(Part::AttentionOut, &mut state, &normed, &bytes);

        other.truncate(state.len());
        normalise(&mut normed, &state, weights.mlp_gain(layer));
        quantise::<K>(&mut bytes, &normed);
        for part in 0..MLP_PARTS {
            linear.apply(Part::MlpIn(part), &mut one, &normed, &bytes);
            linear.apply(Part::Gate(part), &mut other, &normed, &bytes);
            gate(&mut one, &other);
            quantise::<K>(&mut inner_bytes, &one);
            linear.apply(Part::MlpOut(part), &mut state, &one, &inner_bytes);
        }
        if should_release {
            weights.release_through(layer);
        }
    }

    normalise(&mut normed, &state, weights.final_gain());
    let pooled = |(first, count): (usize, &usize)| {
        let rows = &normed[first..first + count];
        let length = || sum(&rows[0], |value| value * value).sqrt();
        let divisor = if adapter.is_some() { *count as f32 } else { length() };
        (0..DIMENSION).map(|column| rows.iter().map(|row| row[column]).sum::<f32>() / divisor).collect()
    };
    starts(&kept).zip(&kept).map(pooled).collect()
}

fn starts(lengths: &[usize]) -> impl Iterator<Item = usize> {
    lengths.iter().scan(0, |next, length| Some(std::mem::replace(next, *next + length)))
}

struct Linear<'a, K> {
    kernel: K,
    weights: &'a Weights,
    adapter: Option<&'a Adapter>,
    layer: usize,
}

impl<K: Kernel> Linear<'_, K> {
    /// `bytes` is `input`, quantised. A part that leads back to the state adds to `out`.
    #[inline(always)]
    fn apply(&self, part: Part, out: &mut [Row], input: &[Row], bytes: &[Quantised]) {
        let adds = matches!(part, Part::AttentionOut | Part::MlpOut(_));
        self.kernel.multiply(out, bytes, self.weights.square(self.layer, part), adds);
        if let Some(adapter) = self.adapter {
            // The adapters were trained without rounding, and their chances feel it more than a vector does.
            let mut rest = bytes.to_vec();
            for (rest, row) in rest.iter_mut().zip(input) {
                *rest = rest.remainder(row, K::ZERO_POINT);
            }
            self.kernel.multiply(out, &rest, self.weights.square(self.layer, part), true);
            self.kernel.multiply(out, bytes, self.weights.remainder(self.layer, part), true);
            adapter.add_update(self.layer, part, out, input);
        }
    }
}

#[inline(always)]
fn quantise<K: Kernel>(out: &mut [Quantised], rows: &[Row]) {
    for (out, row) in out.iter_mut().zip(rows) {
        out.set(row, K::ZERO_POINT);
    }
}

#[inline(always)]
fn normalise(out: &mut [Row], rows: &[Row], gain: &[u16; DIMENSION]) {
    for (out, row) in out.iter_mut().zip(rows) {
        let mean = sum(row, |value| value) / DIMENSION as f32;
        let scale =
            (sum(row, |value| (value - mean) * (value - mean)) / DIMENSION as f32 + NORM_EPSILON).sqrt().recip();
        for at in 0..DIMENSION {
            out[at] = (row[at] - mean) * scale * widen(gain[at]);
        }
    }
}
