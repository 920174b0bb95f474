//! The numbers that are learnt from `training/`. `docs/recall.md` says how to fit them again.

use std::sync::LazyLock;

use crate::classifier::{self, Classifier};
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
    /// From a prompt's phrasing: does it ask about the past, rather than set a task?
    pub question_probe: Classifier,
    /// As `gate`, for turns of coding conversations and each sort of prompt.
    pub task_gate: Classifier,
    pub question_gate: Classifier,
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

impl Fitted {
    pub fn shipped() -> &'static Self {
        &SHIPPED
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let classifiers = [
            &self.prompt_probe,
            &self.memory_probe,
            &self.gate,
            &self.question_probe,
            &self.task_gate,
            &self.question_gate,
        ]
        .map(Classifier::matrices);
        let space = [std::slice::from_ref(&self.space.centre), &self.space.axes];
        classifier::write(space.into_iter().chain(classifiers.into_iter().flatten()))
    }

    fn from_bytes(bytes: &[u8]) -> Self {
        let mut matrix = classifier::reader(bytes);
        let space = Space { centre: matrix().concat(), axes: matrix() };
        let [prompt_probe, memory_probe, gate, question_probe, task_gate, question_gate] =
            [(); 6].map(|()| Classifier { yes: matrix(), no: matrix() });
        Self { space, prompt_probe, memory_probe, gate, question_probe, task_gate, question_gate }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_shipped_numbers_fit_the_gate_as_it_is() {
        assert_eq!(Fitted::shipped().gate.yes[0].len(), crate::recall::gate::EVIDENCE.len() + 1);
        assert_eq!(Fitted::shipped().task_gate.yes[0].len(), crate::recall::turn_gate::EVIDENCE.len() + 1);
        assert_eq!(Fitted::shipped().to_bytes(), include_bytes!("fitted.bin"));
    }
}
