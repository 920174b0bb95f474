//! The numbers that are learnt from `training/`. `docs/recall.md` says how to fit them again.

use std::sync::LazyLock;

use crate::vector::{Vector, dot, minus, unit};

static SHIPPED: LazyLock<Fitted> = LazyLock::new(|| Fitted::from_bytes(include_bytes!("fitted.bin")));

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Fitted {
    pub space: Space,
    /// From a prompt's vector and phrasing: is it about the user's own affairs, rather than a chore or a general question?
    pub prompt_probe: Classifier,
    /// From a memory's vector: does it hold something, rather than chatter or a routine step?
    pub memory_probe: Classifier,
    /// From the gate's evidence: does one of the best memories bear on the prompt?
    pub gate: Classifier,
}

/// The space in which vectors are stored and compared. The model's vectors all point much the same way, which
/// this removes, and it turns them slightly so that a prompt lies nearer to the memory that it needs.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Space {
    pub centre: Vector,
    pub axes: Vec<Vector>,
}

impl Space {
    pub fn project(&self, raw: &[f32]) -> Vector {
        let centred = minus(raw, &self.centre);
        unit(self.axes.iter().map(|axis| dot(axis, &centred)).collect())
    }

    /// Vectors of two spaces must never be compared.
    pub fn fingerprint(&self) -> String {
        let samples =
            self.axes.iter().chain([&self.centre]).map(|axis| axis.first().map_or(0, |value| value.to_bits()));
        crate::id::derive(&[&samples.map(|bits| format!("{bits:08x}")).collect::<String>()])
    }
}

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
        let log_mass = |sorts: &[Vector]| {
            let scores = sorts
                .iter()
                .filter_map(|sort| sort.split_last())
                .map(|(intercept, weights)| intercept + dot(weights, inputs));
            scores.map(|score| f64::from(score).exp()).sum::<f64>().ln()
        };
        (log_mass(&self.yes) - log_mass(&self.no)) as f32
    }
}

impl Fitted {
    pub fn shipped() -> &'static Self {
        &SHIPPED
    }

    /// Matrices of little-endian f32, each led by its numbers of rows and of columns.
    pub fn to_bytes(&self) -> Vec<u8> {
        let classifiers = [&self.prompt_probe, &self.memory_probe, &self.gate]
            .into_iter()
            .flat_map(|model| [&model.yes[..], &model.no]);
        let matrices = [std::slice::from_ref(&self.space.centre), &self.space.axes].into_iter().chain(classifiers);
        let values = matrices.flat_map(|rows| {
            [vec![rows.len() as f32, rows.first().map_or(0, Vec::len) as f32], rows.concat()].concat()
        });
        values.flat_map(f32::to_le_bytes).collect()
    }

    fn from_bytes(bytes: &[u8]) -> Self {
        let mut values = bytes.as_chunks().0.iter().map(|value| f32::from_le_bytes(*value));
        let mut matrix = || -> Vec<Vector> {
            let [rows, columns] = [(); 2].map(|()| values.next().unwrap_or_default() as usize);
            (0..rows).map(|_| values.by_ref().take(columns).collect()).collect()
        };
        let space = Space { centre: matrix().concat(), axes: matrix() };
        let [prompt_probe, memory_probe, gate] = [(); 3].map(|()| Classifier { yes: matrix(), no: matrix() });
        Self { space, prompt_probe, memory_probe, gate }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_shipped_numbers_fit_the_gate_as_it_is() {
        assert_eq!(Fitted::shipped().gate.yes[0].len(), crate::recall::gate::EVIDENCE.len() + 1);
        assert_eq!(Fitted::shipped().to_bytes(), include_bytes!("fitted.bin"));
    }
}
