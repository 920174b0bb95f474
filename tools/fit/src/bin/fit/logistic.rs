//! Multinomial logistic regression on inputs that are mostly zero.

use claude_mem_core::classifier::Classifier;
use claude_mem_core::vector::Vector;

/// Every model has this many sorts at most, which lets the compiler use vector instructions.
const MAX_SORTS: usize = 12;
const STEPS: i32 = 300;
const STEP_SIZE: f32 = 0.25;
/// Adam's two rates of decay.
const DECAY: [f32; 2] = [0.9, 0.99];

type BySort = [f32; MAX_SORTS];

/// The inputs that are not zero, with their places. The last stands for the intercept.
#[derive(Clone)]
pub struct Example(Vec<(usize, f32)>);

impl Example {
    pub fn of(inputs: &[f32]) -> Self {
        Self(inputs.iter().copied().chain([1.0]).enumerate().filter(|(_, value)| *value != 0.0).collect())
    }
}

/// Each of `yes` and `no` lists the examples of each of its sorts.
pub fn fit(yes: Vec<Vec<Example>>, no: Vec<Vec<Example>>, penalty: f32) -> Classifier {
    let (yes_sorts, sorts) = (yes.len(), [yes, no].concat());
    let size = sorts[0][0].0.last().map_or(0, |(intercept, _)| intercept + 1);
    let [mut weights, mut means, mut squares] = [(); 3].map(|()| vec![BySort::default(); size]);
    for step in 0..STEPS {
        let mut slopes: Vec<BySort> = weights.iter().map(|weights| weights.map(|weight| weight * penalty)).collect();
        for (sort, examples) in sorts.iter().enumerate() {
            for example in examples {
                let mut errors = chances(&weights, example, sorts.len());
                errors[sort] -= 1.0;
                example.0.iter().for_each(|(at, value)| add(&mut slopes[*at], &errors, *value));
            }
        }
        let step_size = STEP_SIZE * (1.0 - step as f32 / STEPS as f32);
        let [mean_scale, square_scale] = DECAY.map(|decay| 1.0 - decay.powi(step + 1));
        let moments = means.as_flattened_mut().iter_mut().zip(squares.as_flattened_mut());
        for ((weight, slope), (mean, square)) in
            weights.as_flattened_mut().iter_mut().zip(slopes.as_flattened()).zip(moments)
        {
            *mean = DECAY[0] * *mean + (1.0 - DECAY[0]) * slope;
            *square = DECAY[1] * *square + (1.0 - DECAY[1]) * slope * slope;
            *weight -= step_size * (*mean / mean_scale) / ((*square / square_scale).sqrt() + 1e-3);
        }
    }
    let mut yes: Vec<Vector> =
        (0..sorts.len()).map(|sort| weights.iter().map(|weights| weights[sort]).collect()).collect();
    Classifier { no: yes.split_off(yes_sorts), yes }
}

/// For few inputs of unlike sizes, which the penalty and the steps should treat alike.
pub fn fit_scaled(yes: &[Vector], no: &[Vector], penalty: f32) -> Classifier {
    let (all, size) = ([yes, no].concat(), yes[0].len());
    let average = |value: &dyn Fn(&Vector) -> f32| all.iter().map(value).sum::<f32>() / all.len() as f32;
    let means: Vector = (0..size).map(|at| average(&|inputs| inputs[at])).collect();
    let spreads: Vector =
        (0..size).map(|at| average(&|inputs| (inputs[at] - means[at]).powi(2)).sqrt().max(1e-3)).collect();
    let scaled =
        |inputs: &Vector| Example::of(&Vec::from_iter((0..size).map(|at| (inputs[at] - means[at]) / spreads[at])));
    let mut fitted = fit(vec![yes.iter().map(scaled).collect()], vec![no.iter().map(scaled).collect()], penalty);
    for weights in fitted.yes.iter_mut().chain(&mut fitted.no) {
        for at in 0..size {
            weights[at] /= spreads[at];
            weights[size] -= weights[at] * means[at];
        }
    }
    fitted
}

fn chances(weights: &[BySort], example: &Example, sorts: usize) -> BySort {
    let mut scores = BySort::default();
    example.0.iter().for_each(|(at, value)| add(&mut scores, &weights[*at], *value));
    scores[sorts..].fill(f32::NEG_INFINITY);
    let best = scores.into_iter().fold(f32::NEG_INFINITY, f32::max);
    let masses = scores.map(|score| (score - best).exp());
    let total: f32 = masses.iter().sum();
    masses.map(|mass| mass / total)
}

fn add(sums: &mut BySort, values: &BySort, factor: f32) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += value * factor);
}
