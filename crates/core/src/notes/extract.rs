//! Extracts constraints, decisions, preferences and progress that the user states in passing. Words such as "must" do
//! not tell a rule from a guess or a one-off order, so a model that is fitted on both decides.

use super::fitted::NoteModels;
use crate::capture::own_words::is_mostly_quoted;
use crate::capture::small_talk::is_small_talk;
use crate::memory::{Confidence, Kind};
use crate::text::cues::{has_any, is_question};
use crate::text::measure::width;
use crate::text::phrasing::phrasing;
use crate::text::words::content_words;
use crate::vector::{minus, unit};

/// The sorts of "yes", in order.
pub const KINDS: [Kind; 4] = [Kind::Constraint, Kind::Decision, Kind::Preference, Kind::Progress];
/// A prompt has several sentences, and each is a chance to err.
const THRESHOLD: f32 = 0.5;
const MEANING_WEIGHT: f32 = 0.7;
const MAX_WIDTH: usize = 400;
const HEDGES: &str = "might|maybe|perhaps|probably|possibly|likely|not sure|unsure|undecided|not decided|tentative|\
    tentatively|provisional|provisionally|leaning|thinking of|thinking about|considering|not final|not settled|i think|\
    i guess|may end up|may go|may use|may switch|may move|tbd|\
    可能|也许|或许|大概|估计|没定|未定|待定|暂定|不确定|不一定|倾向|考虑|没想好|没拍板|再看|说不定|多半";

/// Whether a sentence is worth the model's time.
pub fn is_candidate(sentence: &str) -> bool {
    let is_fragment = content_words(sentence) < 2 || is_small_talk(sentence) || sentence.ends_with([':', '：']);
    !(is_fragment || width(sentence) > MAX_WIDTH || is_question(sentence) || is_mostly_quoted(sentence))
}

/// `raw` is the encoder's own vector, since the space that is fitted for recall blurs how a thing was said.
pub fn inputs(sentence: &str, raw: Option<&[f32]>, centre: &[f32]) -> Vec<f32> {
    let meaning = raw.map(|raw| unit(minus(raw, centre))).unwrap_or_default();
    meaning.iter().map(|value| value * MEANING_WEIGHT).chain(phrasing(sentence)).collect()
}

/// `None` for a sentence that states nothing lasting.
pub fn kind(models: &NoteModels, sentence: &str, raw: Option<&[f32]>) -> Option<Kind> {
    let model = if raw.is_some() { &models.extractor } else { &models.extractor_by_words };
    let chances = model.chances(&inputs(sentence, raw, &models.centre));
    let likeliest = KINDS.into_iter().zip(&chances).max_by(|left, right| left.1.total_cmp(right.1));
    likeliest.filter(|_| chances.iter().sum::<f32>() >= THRESHOLD).map(|(kind, _)| kind)
}

pub fn confidence(sentence: &str) -> Confidence {
    if has_any(&sentence.replace("尽可能", "").replace("不可能", ""), HEDGES) {
        Confidence::Low
    } else {
        Confidence::High
    }
}
