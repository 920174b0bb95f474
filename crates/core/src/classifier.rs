//! The small models that are fitted on `training/`, and the form in which their numbers are shipped.

use crate::vector::{Vector, dot};

/// A logistic model in which "yes" and "no" may each come in several sorts. Chores, textbook questions and chatter
/// lie in different directions, and one boundary for all of them would be much worse.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Classifier {
    /// The weights of each sort. The last is the intercept.
    pub yes: Vec<Vector>,
    pub no: Vec<Vector>,
}

impl Classifier {
    pub fn log_odds(&self, inputs: &[f32]) -> f32 {
        let log_mass = |sorts| scores(sorts, inputs).map(|score| f64::from(score).exp()).sum::<f64>().ln();
        (log_mass(&self.yes) - log_mass(&self.no)) as f32
    }

    pub fn chance(&self, inputs: &[f32]) -> f32 {
        1.0 / (1.0 + (-self.log_odds(inputs)).exp())
    }

    /// For each sort of "yes".
    pub fn chances(&self, inputs: &[f32]) -> Vec<f32> {
        let masses = |sorts| scores(sorts, inputs).map(|score| f64::from(score).exp());
        let total: f64 = masses(&self.yes).chain(masses(&self.no)).sum();
        masses(&self.yes).map(|mass| (mass / total) as f32).collect()
    }

    pub fn matrices(&self) -> [&[Vector]; 2] {
        [&self.yes, &self.no]
    }
}

/// The last number of each row is its intercept.
fn scores<'a>(rows: &'a [Vector], inputs: &'a [f32]) -> impl Iterator<Item = f32> {
    rows.iter().filter_map(|row| row.split_last()).map(|(intercept, weights)| intercept + dot(weights, inputs))
}

/// As little-endian f32, each matrix led by its numbers of rows and of columns.
pub fn write<'a>(matrices: impl IntoIterator<Item = &'a [Vector]>) -> Vec<u8> {
    let with_shape =
        |rows: &[Vector]| [vec![rows.len() as f32, rows.first().map_or(0, Vec::len) as f32], rows.concat()];
    matrices.into_iter().flat_map(with_shape).flatten().flat_map(f32::to_le_bytes).collect()
}

/// Each call returns the next matrix that [`write`] wrote.
pub fn reader(bytes: &[u8]) -> impl FnMut() -> Vec<Vector> {
    let mut values = bytes.as_chunks().0.iter().map(|value| f32::from_le_bytes(*value));
    move || {
        let [rows, columns] = [(); 2].map(|()| values.next().unwrap_or_default() as usize);
        (0..rows).map(|_| values.by_ref().take(columns).collect()).collect()
    }
}
