//! The space and the logistic models, each in closed form or by Newton's method.

use claude_mem_core::recall::fitted::{Fitted, Linear, Space};
use claude_mem_core::vector::{self, Vector, minus};
use claude_mem_embed::DIMENSION;
use nalgebra::{DMatrix, DVector};

use crate::data::{Data, Item, Vectors, in_fold};

const DAMPED_AXES: usize = 96;
/// In units of the mean variance. The larger it is, the less is damped.
const RESTRAINT: f64 = 3.0;
const PROBE_PENALTY: f64 = 0.3;
const NEWTON_STEPS: usize = 10;

/// Fitted on everything outside the fold `left_out`. The gate is left empty.
pub fn space_and_probes(data: &Data, vectors: &Vectors, left_out: Option<usize>) -> Fitted {
    let items: Vec<&Item> = in_fold(&data.groups, left_out, false).flatten().collect();
    let [silent, background] =
        [&data.silent, &data.background].map(|lines| in_fold(lines, left_out, false).flatten().collect::<Vec<_>>());
    let prompts: Vec<&String> = items.iter().flat_map(|item| &item.prompts).collect();
    let memories: Vec<&String> = items.iter().flat_map(|item| &item.memory).collect();

    let everything = [&prompts[..], &memories, &silent, &background].concat();
    let centre = vector::mean(everything.iter().map(|text| &vectors.0[*text]), DIMENSION, everything.len());
    let space = Space { centre, damped: damped_axes(&items, vectors) };
    let probe = |yes: &[&String], no: &[&String]| {
        let labelled = yes.iter().map(|text| (text, true)).chain(no.iter().map(|text| (text, false)));
        logistic(labelled.map(|(text, label)| (space.project(&vectors.0[*text]), label)).collect(), PROBE_PENALTY)
    };
    Fitted {
        prompt_probe: probe(&prompts, &silent),
        memory_probe: probe(&memories, &background),
        gate: Linear::default(),
        space,
    }
}

/// The directions in which a memory differs most from its own translation and its own prompts.
fn damped_axes(items: &[&Item], vectors: &Vectors) -> Vec<Vector> {
    let mut differences = Vec::new();
    for item in items {
        let [english, chinese] = item.memory.each_ref().map(|text| &vectors.0[text]);
        differences.push(minus(english, chinese));
        differences.extend(
            item.prompts.iter().flat_map(|prompt| [english, chinese].map(|memory| minus(memory, &vectors.0[prompt]))),
        );
    }
    let differences = matrix(&differences);
    let scatter = (differences.transpose() * &differences).symmetric_eigen();
    let mut order: Vec<usize> = (0..DIMENSION).collect();
    order.sort_by(|left, right| scatter.eigenvalues[*right].total_cmp(&scatter.eigenvalues[*left]));
    let spread = |axis: usize| (scatter.eigenvalues[axis] + RESTRAINT * scatter.eigenvalues.mean()).sqrt();
    let scaled = |axis: &usize| {
        let removed = 1.0 - spread(order[DAMPED_AXES]) / spread(*axis);
        scatter.eigenvectors.column(*axis).iter().map(|value| (value * removed.sqrt()) as f32).collect()
    };
    order[..DAMPED_AXES].iter().map(scaled).collect()
}

pub fn logistic(examples: Vec<(Vector, bool)>, penalty: f64) -> Linear {
    let labels = DVector::from_iterator(examples.len(), examples.iter().map(|(_, label)| f64::from(*label)));
    let inputs = matrix(&examples.into_iter().map(|(inputs, _)| [inputs, vec![1.0]].concat()).collect::<Vec<_>>());
    let mut weights = DVector::zeros(inputs.ncols());
    for _ in 0..NEWTON_STEPS {
        let chances = (&inputs * &weights).map(|log_odds: f64| 1.0 / (1.0 + (-log_odds).exp()));
        let gradient = inputs.tr_mul(&(&chances - &labels)) + &weights * penalty;
        let weighted = inputs.map_with_location(|row, _, value| value * chances[row] * (1.0 - chances[row]));
        let curvature = inputs.transpose() * weighted + DMatrix::identity(weights.len(), weights.len()) * penalty;
        weights -= curvature.cholesky().expect("the penalty makes it positive definite").solve(&gradient);
    }
    Linear(weights.iter().map(|weight| *weight as f32).collect())
}

fn matrix(rows: &[Vector]) -> DMatrix<f64> {
    DMatrix::from_fn(rows.len(), rows[0].len(), |row, column| f64::from(rows[row][column]))
}
