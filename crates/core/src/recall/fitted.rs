//! The numbers that are learnt from `training/`. `docs/recall.md` says how to fit them again.

use std::sync::LazyLock;

use crate::vector::{Vector, dot, minus, unit};

static SHIPPED: LazyLock<Fitted> = LazyLock::new(|| Fitted::from_bytes(include_bytes!("fitted.bin")));

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Fitted {
    pub space: Space,
    /// From a prompt's vector: is it about the user's own affairs, rather than a chore or a general question?
    pub prompt_probe: Linear,
    /// From a memory's vector: does it hold something, rather than chatter or a routine step?
    pub memory_probe: Linear,
    /// From the gate's evidence: does one of the best memories bear on the prompt?
    pub gate: Linear,
}

/// The space in which vectors are stored and compared. The model's vectors all point much the same way, and vary most
/// with language and phrasing; this removes the first and damps the second.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Space {
    pub centre: Vector,
    /// Orthogonal. The squared length of each is the share of its direction that is removed.
    pub damped: Vec<Vector>,
}

impl Space {
    pub fn project(&self, raw: &[f32]) -> Vector {
        let mut vector = minus(raw, &self.centre);
        for axis in &self.damped {
            let along = dot(axis, &vector);
            vector.iter_mut().zip(axis).for_each(|(value, axis)| *value -= along * axis);
        }
        unit(vector)
    }

    /// Vectors of two spaces must never be compared.
    pub fn fingerprint(&self) -> String {
        let samples =
            self.damped.iter().chain([&self.centre]).map(|axis| axis.first().map_or(0, |value| value.to_bits()));
        crate::id::derive(&[&samples.map(|bits| format!("{bits:08x}")).collect::<String>()])
    }
}

/// A logistic model. The last weight is the intercept.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Linear(pub Vec<f32>);

impl Linear {
    pub fn log_odds(&self, inputs: &[f32]) -> f32 {
        self.0.split_last().map_or(0.0, |(intercept, weights)| intercept + dot(weights, inputs))
    }
}

impl Fitted {
    pub fn shipped() -> &'static Self {
        &SHIPPED
    }

    /// Rows of little-endian f32, each led by its length.
    pub fn to_bytes(&self) -> Vec<u8> {
        let rows = [&self.prompt_probe.0, &self.memory_probe.0, &self.gate.0, &self.space.centre]
            .into_iter()
            .chain(&self.space.damped);
        rows.flat_map(|row| [row.len() as f32].into_iter().chain(row.iter().copied()))
            .flat_map(f32::to_le_bytes)
            .collect()
    }

    fn from_bytes(bytes: &[u8]) -> Self {
        let mut values = bytes.as_chunks().0.iter().map(|value| f32::from_le_bytes(*value));
        let mut rows =
            std::iter::from_fn(|| values.next().map(|length| values.by_ref().take(length as usize).collect()));
        let [prompt_probe, memory_probe, gate] = [(); 3].map(|()| Linear(rows.next().unwrap_or_default()));
        let space = Space { centre: rows.next().unwrap_or_default(), damped: rows.collect() };
        Self { space, prompt_probe, memory_probe, gate }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_shipped_numbers_fit_the_gate_as_it_is() {
        assert_eq!(Fitted::shipped().gate.0.len(), crate::recall::gate::EVIDENCE.len() + 1);
        assert_eq!(Fitted::shipped().to_bytes(), include_bytes!("fitted.bin"));
    }
}
