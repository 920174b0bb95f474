//! The models that judge notes by their words alone. They are quick enough for every prompt, they stand in where there
//! is no encoder, and they err in other places than its adapters do, so the two are pooled.

use std::sync::LazyLock;

use crate::classifier::{self, Classifier};

static SHIPPED: LazyLock<NoteModels> = LazyLock::new(|| NoteModels::from_bytes(include_bytes!("fitted.bin")));

/// Asks an adapter of the encoder for the chance of each class. `None` without the encoder.
pub type Adapter<'a> = &'a dyn Fn(&[&str]) -> Option<Vec<f32>>;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct NoteModels {
    pub clause: Classifier,
    pub instruction: Classifier,
    pub relation: Classifier,
}

impl NoteModels {
    pub fn shipped() -> &'static Self {
        &SHIPPED
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        classifier::write([&self.clause, &self.instruction, &self.relation].into_iter().flat_map(Classifier::matrices))
    }

    fn from_bytes(bytes: &[u8]) -> Self {
        let mut matrix = classifier::reader(bytes);
        let [clause, instruction, relation] = [(); 3].map(|()| Classifier { yes: matrix(), no: matrix() });
        Self { clause, instruction, relation }
    }
}

/// A weighted geometric mean. `by_words` leaves out the last class, which is "none of these", and so does the result.
pub(super) fn pooled(by_words: &[f32], by_adapter: &[f32], adapter_share: f32) -> Vec<f32> {
    let none = (1.0 - by_words.iter().sum::<f32>()).max(f32::EPSILON);
    let pairs = by_words.iter().chain([&none]).zip(by_adapter);
    let masses: Vec<f32> =
        pairs.map(|(words, adapter)| words.powf(1.0 - adapter_share) * adapter.powf(adapter_share)).collect();
    masses.iter().take(by_words.len()).map(|mass| mass / masses.iter().sum::<f32>()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::notes::relation::Pair;
    use crate::text::phrasing::phrasing;

    #[test]
    fn the_shipped_numbers_fit_the_inputs_as_they_are() {
        let NoteModels { clause, instruction, relation } = NoteModels::shipped();
        assert_eq!([clause, instruction].map(|model| model.yes[0].len()), [phrasing("a").len() + 1; 2]);
        assert_eq!(relation.yes[0].len(), Pair::new("a", "b").inputs().len() + 1);
    }
}
