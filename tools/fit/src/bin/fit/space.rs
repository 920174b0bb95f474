//! Learns a linear map under which each prompt is nearer to its own memory, in either language, than to the other
//! memories of its project.

use claude_mem_core::recall::fitted::Space;
use claude_mem_core::vector::{DIMENSION, Vector, minus};
use nalgebra::DMatrix;

use crate::data::{Item, Vectors};

/// Pulls the map towards the identity: the model knows far more than our few projects do.
const RESTRAINT: f64 = 0.2;
const SHARPNESS: f64 = 14.0;
const STEPS: usize = 30;
const STEP_SIZE: f64 = 0.15;
const MOMENTUM: f64 = 0.8;

/// The rows of `targets` say which memories each prompt is after.
struct Group {
    prompts: DMatrix<f64>,
    memories: DMatrix<f64>,
    targets: DMatrix<f64>,
}

pub fn fit(centre: Vector, groups: &[&Vec<Item>], vectors: &Vectors) -> Space {
    let group = |items: &&Vec<Item>| {
        let side = |texts: fn(&Item) -> &[String]| -> (Vec<usize>, Vec<Vector>) {
            let owned = items.iter().enumerate().flat_map(|(at, item)| texts(item).iter().map(move |text| (at, text)));
            owned.map(|(at, text)| (at, minus(&vectors.0[text], &centre))).unzip()
        };
        let [(askers, prompts), (owners, memories)] = [side(|item| &item.prompts), side(|item| &item.memory)];
        let targets =
            DMatrix::from_fn(askers.len(), owners.len(), |row, column| f64::from(askers[row] == owners[column]) / 2.0);
        Group { prompts: matrix(&prompts), memories: matrix(&memories), targets }
    };
    let groups: Vec<Group> = groups.iter().map(group).collect();
    let identity = DMatrix::<f64>::identity(DIMENSION, DIMENSION);
    let (mut map, mut velocity) = (identity.clone(), DMatrix::zeros(DIMENSION, DIMENSION));
    for _ in 0..STEPS {
        let of_groups = groups.iter().map(|group| gradient(group, &map)).sum::<DMatrix<f64>>() / groups.len() as f64;
        velocity = velocity * MOMENTUM + of_groups + (&map - &identity) * RESTRAINT;
        map -= &velocity * STEP_SIZE;
    }
    Space { centre, axes: map.column_iter().map(|axis| axis.iter().map(|value| *value as f32).collect()).collect() }
}

/// Of the cross-entropy of a softmax over cosines.
fn gradient(group: &Group, map: &DMatrix<f64>) -> DMatrix<f64> {
    let [(prompts, prompt_lengths), (memories, memory_lengths)] = [&group.prompts, &group.memories].map(|inputs| {
        let mut mapped = inputs * map;
        let lengths: Vec<f64> = mapped.row_iter_mut().map(|mut row| row.normalize_mut()).collect();
        (mapped, lengths)
    });
    let mut chances = (&prompts * memories.transpose() * SHARPNESS).map(f64::exp);
    chances.row_iter_mut().for_each(|mut row| row /= row.sum());
    let errors = (chances - &group.targets) * (SHARPNESS / prompts.nrows() as f64);
    let before_normalising = |pull: DMatrix<f64>, units: &DMatrix<f64>, lengths: &[f64]| {
        let along = pull.component_mul(units).column_sum();
        pull.map_with_location(|row, column, value| (value - units[(row, column)] * along[row]) / lengths[row])
    };
    group.prompts.transpose() * before_normalising(&errors * &memories, &prompts, &prompt_lengths)
        + group.memories.transpose() * before_normalising(errors.transpose() * &prompts, &memories, &memory_lengths)
}

fn matrix(rows: &[Vector]) -> DMatrix<f64> {
    DMatrix::from_fn(rows.len(), rows[0].len(), |row, column| f64::from(rows[row][column]))
}
