//! The models that judge notes. They are apart from recall's, which every prompt has to load.

use std::sync::LazyLock;

use crate::classifier::{self, Classifier};
use crate::vector::Vector;

static SHIPPED: LazyLock<NoteModels> = LazyLock::new(|| NoteModels::from_bytes(include_bytes!("fitted.bin")));

/// Each has a twin that stands in where there is no vector.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct NoteModels {
    /// Of the encoder's vectors of the extractor's examples.
    pub centre: Vector,
    pub extractor: Classifier,
    pub extractor_by_words: Classifier,
    pub relation: Classifier,
    pub relation_by_words: Classifier,
}

impl NoteModels {
    pub fn shipped() -> &'static Self {
        &SHIPPED
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let models = [&self.extractor, &self.extractor_by_words, &self.relation, &self.relation_by_words];
        classifier::write(
            [std::slice::from_ref(&self.centre)].into_iter().chain(models.into_iter().flat_map(Classifier::matrices)),
        )
    }

    fn from_bytes(bytes: &[u8]) -> Self {
        let mut matrix = classifier::reader(bytes);
        let centre = matrix().concat();
        let [extractor, extractor_by_words, relation, relation_by_words] =
            [(); 4].map(|()| Classifier { yes: matrix(), no: matrix() });
        Self { centre, extractor, extractor_by_words, relation, relation_by_words }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::notes::extract;
    use crate::notes::relation::Pair;

    #[test]
    fn the_shipped_numbers_fit_the_inputs_as_they_are() {
        let models = NoteModels::shipped();
        assert_eq!(models.extractor.yes[0].len(), extract::inputs("a", Some(&models.centre), &models.centre).len() + 1);
        assert_eq!(models.relation.yes[0].len(), Pair::new("a", "b", Some(0.5)).inputs().len() + 1);
    }
}
