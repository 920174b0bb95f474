//! Attention within one text, with rotary positions.

use crate::activation::softmax;
use crate::kernel::float::{Rows, RowsMut};
use crate::kernel::{Kernel, PANEL, Row};
use crate::model::{DIMENSION, HEAD_WIDTH};

const HALF_HEAD: usize = HEAD_WIDTH / 2;
const _: () = assert!(HEAD_WIDTH == PANEL, "attention treats a head's values as one panel");

pub struct Attention {
    /// For each position, the sines and the cosines of its angles.
    rotations: Vec<[[f32; HALF_HEAD]; 2]>,
    reach: usize,
    /// These three are of one head.
    keys: Vec<[f32; PANEL]>,
    values: Vec<[f32; PANEL]>,
    scores: Vec<f32>,
}

impl Attention {
    /// For texts of up to so many `tokens`, each of which sees `reach` tokens on each side.
    pub fn new(tokens: usize, theta: f32, reach: usize) -> Self {
        let speeds: [f32; HALF_HEAD] = std::array::from_fn(|at| theta.powf(-(at as f32) / HALF_HEAD as f32));
        let rotation = |token| [f32::sin, f32::cos].map(|wave| speeds.map(|speed| wave(token as f32 * speed)));
        let [keys, values] = [(); 2].map(|()| vec![[0.0; PANEL]; tokens.next_multiple_of(PANEL)]);
        Self { rotations: (0..tokens).map(rotation).collect(), reach, keys, values, scores: Vec::new() }
    }

    /// Fills `out` for the `queries`, which may be only the first tokens'.
    #[inline(always)]
    pub fn attend<K: Kernel>(&mut self, out: &mut [Row], queries: &mut [Row], keys: &mut [Row], values: &[Row]) {
        self.rotate(queries, (HEAD_WIDTH as f32).sqrt().recip());
        self.rotate(keys, 1.0);
        let (tokens, rows) = (keys.len(), queries.len());
        let padded = tokens.next_multiple_of(PANEL);
        out.as_flattened_mut().fill(0.0);
        for column in (0..DIMENSION).step_by(HEAD_WIDTH) {
            for (panel, keys) in self.keys.as_chunks_mut::<HEAD_WIDTH>().0.iter_mut().zip(keys.chunks(PANEL)) {
                for (token, key) in (0..PANEL).zip(keys) {
                    for (feature, value) in panel.iter_mut().zip(&key[column..][..HEAD_WIDTH]) {
                        feature[token] = *value;
                    }
                }
            }
            for (own, all) in self.values.iter_mut().zip(values) {
                own.copy_from_slice(&all[column..][..HEAD_WIDTH]);
            }
            self.scores.clear();
            self.scores.resize(rows * padded, 0.0);
            for (panel, keys) in self.keys[..padded].chunks_exact(HEAD_WIDTH).enumerate() {
                let scores = RowsMut { data: &mut self.scores[panel * PANEL..], stride: padded };
                K::add_product(scores, Rows { data: &queries.as_flattened()[column..], stride: DIMENSION }, rows, keys);
            }
            for (token, row) in self.scores.chunks_exact_mut(padded).enumerate() {
                let (from, to) = (token.saturating_sub(self.reach), tokens.min(token + self.reach + 1));
                row[..from].fill(f32::NEG_INFINITY);
                row[to..].fill(f32::NEG_INFINITY);
                softmax(row);
            }
            let out = RowsMut { data: &mut out.as_flattened_mut()[column..], stride: DIMENSION };
            K::add_product(out, Rows { data: &self.scores, stride: padded }, rows, &self.values[..tokens]);
        }
    }

    #[inline(always)]
    fn rotate(&self, rows: &mut [Row], scale: f32) {
        for (row, waves) in rows.iter_mut().zip(&self.rotations) {
            let [sines, cosines] = waves.map(|wave| wave.map(|value| value * scale));
            for head in row.as_chunks_mut::<HEAD_WIDTH>().0 {
                // Otherwise the compiler vectorises across the heads, with gathers.
                let head = std::hint::black_box(head);
                let [first, second]: [[f32; HALF_HEAD]; 2] = bytemuck::cast(*head);
                let turned: [[f32; HALF_HEAD]; 2] = [
                    std::array::from_fn(|at| first[at] * cosines[at] - second[at] * sines[at]),
                    std::array::from_fn(|at| second[at] * cosines[at] + first[at] * sines[at]),
                ];
                *head = bytemuck::cast(turned);
            }
        }
    }
}
