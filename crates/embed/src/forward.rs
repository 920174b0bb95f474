//! ModernBERT's forward pass for one text. Activations are row-major, one row a token.
//!
//! Everything here is inlined into an entry point of `instructions.rs`, and so compiled once for each instruction set.

use rten_simd::{SimdOp, SimdUnaryOp};
use rten_vecmath::{Silu, Softmax, Sum, SumSquare, SumSquareSub};

use crate::adapter::Adapter;
use crate::kernel::{Kernel, PANEL, Rows, RowsMut, widen};
use crate::model::{
    DIMENSION, GLOBAL_EVERY, GLOBAL_ROPE_THETA, HEAD_WIDTH, LAYERS, LOCAL_REACH, LOCAL_ROPE_THETA, MLP_WIDTH,
    NORM_EPSILON,
};
use crate::weights::Weights;

const HALF_HEAD: usize = HEAD_WIDTH / 2;
const QKV_WIDTH: usize = 3 * DIMENSION;
const _: () = assert!(HEAD_WIDTH == PANEL, "attention treats a head's values as one panel");

/// The first token's final state, at unit length. With an adapter, the mean of all tokens' final states.
#[inline(always)]
pub fn forward<K: Kernel>(
    mut kernel: K,
    weights: &Weights,
    adapter: Option<&Adapter>,
    mut state: Vec<f32>,
) -> Vec<f32> {
    let tokens = state.len() / DIMENSION;
    let global = Attention::new(tokens, GLOBAL_ROPE_THETA, tokens);
    let local = Attention::new(tokens, LOCAL_ROPE_THETA, LOCAL_REACH);
    let [mut normed, mut qkv, mut mixed, mut expanded, mut gated] = [const { Vec::new() }; 5];
    normalise(&mut normed, &state, weights.embedding_gain());
    state.copy_from_slice(&normed);

    for index in 0..LAYERS {
        let layer = weights.layer(index);
        let updates = adapter.map(|adapter| &adapter.layers[index]);
        if index > 0 {
            normalise(&mut normed, &state, layer.attention_gain);
        }
        kernel.add_linear(zeroed(&mut qkv, tokens * QKV_WIDTH), &normed, DIMENSION, layer.query_key_value);
        if let Some(updates) = updates {
            updates[0].add_to(&mut qkv, &normed);
        }
        // An embedding needs only the first token's state from the last layer.
        let rows = if index + 1 == LAYERS && adapter.is_none() { 1 } else { tokens };
        state.truncate(rows * DIMENSION);
        let attention = if index % GLOBAL_EVERY == 0 { &global } else { &local };
        attention.attend::<K>(zeroed(&mut mixed, rows * DIMENSION), &mut qkv);
        kernel.add_linear(&mut state, &mixed, DIMENSION, layer.attention_out);
        if let Some(updates) = updates {
            updates[1].add_to(&mut state, &mixed);
        }

        normalise(&mut normed, &state, layer.mlp_gain);
        kernel.add_linear(zeroed(&mut expanded, rows * 2 * MLP_WIDTH), &normed, DIMENSION, layer.mlp_in);
        if let Some(updates) = updates {
            updates[2].add_to(&mut expanded, &normed);
        }
        zeroed(&mut gated, rows * MLP_WIDTH);
        for (row, out) in expanded.chunks_exact_mut(2 * MLP_WIDTH).zip(gated.chunks_exact_mut(MLP_WIDTH)) {
            let (input, gate) = row.split_at_mut(MLP_WIDTH);
            Silu {}.map_mut(input);
            for ((out, input), gate) in out.iter_mut().zip(&*input).zip(&*gate) {
                *out = input * gate;
            }
        }
        kernel.add_linear(&mut state, &gated, MLP_WIDTH, layer.mlp_out);
        if let Some(updates) = updates {
            updates[3].add_to(&mut state, &gated);
        }
    }

    normalise(&mut normed, &state, weights.final_gain());
    if adapter.is_some() {
        let mean = |column| normed.iter().skip(column).step_by(DIMENSION).sum::<f32>() / tokens as f32;
        return (0..DIMENSION).map(mean).collect();
    }
    let length = SumSquare::new(&normed).dispatch().sqrt();
    normed.iter().map(|value| value / length).collect()
}

#[inline(always)]
fn zeroed(buffer: &mut Vec<f32>, length: usize) -> &mut [f32] {
    buffer.clear();
    buffer.resize(length, 0.0);
    buffer
}

#[inline(always)]
fn normalise(out: &mut Vec<f32>, rows: &[f32], gain: &[u16]) {
    out.resize(rows.len(), 0.0);
    for (out, row) in out.chunks_exact_mut(DIMENSION).zip(rows.chunks_exact(DIMENSION)) {
        let mean = Sum::new(row).dispatch() / DIMENSION as f32;
        let scale = (SumSquareSub::new(row, mean).dispatch() / DIMENSION as f32 + NORM_EPSILON).sqrt().recip();
        for ((out, value), gain) in out.iter_mut().zip(row).zip(gain) {
            *out = (value - mean) * scale * widen(*gain);
        }
    }
}

struct Attention {
    /// For each token, the sines and the cosines of its rotary angles.
    rotations: Vec<[[f32; HALF_HEAD]; 2]>,
    reach: usize,
}

impl Attention {
    fn new(tokens: usize, theta: f32, reach: usize) -> Self {
        let speeds: [f32; HALF_HEAD] = std::array::from_fn(|at| theta.powf(-(at as f32) / HALF_HEAD as f32));
        let rotation = |token| [f32::sin, f32::cos].map(|wave| speeds.map(|speed| wave(token as f32 * speed)));
        Self { rotations: (0..tokens).map(rotation).collect(), reach }
    }

    /// Fills `out`, which may have fewer rows than there are tokens.
    #[inline(always)]
    fn attend<K: Kernel>(&self, out: &mut [f32], qkv: &mut [f32]) {
        self.rotate(qkv);
        let (tokens, rows) = (self.rotations.len(), out.len() / DIMENSION);
        let padded = tokens.next_multiple_of(PANEL);
        let (mut keys, mut values, mut scores) = (vec![[0.0; PANEL]; padded], vec![[0.0; PANEL]; tokens], Vec::new());
        let scale = (HEAD_WIDTH as f32).sqrt().recip();
        for column in (0..DIMENSION).step_by(HEAD_WIDTH) {
            for (token, row) in qkv.chunks_exact(QKV_WIDTH).enumerate() {
                for (feature, key) in row[DIMENSION + column..][..HEAD_WIDTH].iter().enumerate() {
                    keys[token / PANEL * HEAD_WIDTH + feature][token % PANEL] = key * scale;
                }
                values[token].copy_from_slice(&row[2 * DIMENSION + column..][..HEAD_WIDTH]);
            }
            zeroed(&mut scores, rows * padded);
            for (panel, keys) in keys.chunks_exact(HEAD_WIDTH).enumerate() {
                let scores = RowsMut { data: &mut scores[panel * PANEL..], stride: padded };
                K::add_product(scores, Rows { data: &qkv[column..], stride: QKV_WIDTH }, rows, keys);
            }
            for (token, row) in scores.chunks_exact_mut(padded).enumerate() {
                let (from, to) = (token.saturating_sub(self.reach), tokens.min(token + self.reach + 1));
                Softmax::new_mut(&mut row[from..to]).dispatch();
                row[..from].fill(0.0);
                row[to..].fill(0.0);
            }
            let out = RowsMut { data: &mut out[column..], stride: DIMENSION };
            K::add_product(out, Rows { data: &scores, stride: padded }, rows, &values);
        }
    }

    #[inline(always)]
    fn rotate(&self, qkv: &mut [f32]) {
        for (row, [sines, cosines]) in qkv.chunks_exact_mut(QKV_WIDTH).zip(&self.rotations) {
            for head in row[..2 * DIMENSION].as_chunks_mut::<HEAD_WIDTH>().0 {
                let before = *head;
                for at in 0..HALF_HEAD {
                    let (first, second) = (before[at], before[at + HALF_HEAD]);
                    head[at] = first * cosines[at] - second * sines[at];
                    head[at + HALF_HEAD] = second * cosines[at] + first * sines[at];
                }
            }
        }
    }
}
