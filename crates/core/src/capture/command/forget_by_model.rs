//! Requests to forget that none of the fixed forms knows. One small model says whether a prompt is one, and another which
//! of its words are the subject.

use std::ops::Range;
use std::sync::LazyLock;

use crate::classifier::{self, Classifier};
use crate::text::cues::has_any;
use crate::text::measure::{is_cjk, width};
use crate::text::phrasing::{in_context, phrasing};

static SHIPPED: LazyLock<ForgetModels> = LazyLock::new(|| {
    let mut matrix = classifier::reader(include_bytes!("fitted.bin"));
    let [request, subject] = [(); 2].map(|()| Classifier { yes: matrix(), no: matrix() });
    ForgetModels { request, subject }
});

/// A missed request costs far less than a false deletion.
const MIN_CHANCE: f32 = 0.95;
/// Below that, the agent's model is asked to judge.
const WORTH_A_REMINDER: f32 = 0.5;
/// A bag of words does not see that these ask the opposite, or only ask.
const OPPOSITES: &str = "don't delete|do not delete|don't forget|do not forget|never forget|don't erase|don't remove|don't lose|\
    what's|what is|what do|did you|have you|别忘|不要忘|别删|不要删|不会|是不是|有没有|还记得";
const MIN_SUBJECT_LOG_ODDS: f32 = 2.0;
/// People who mean it are brief.
const MAX_WIDTH: usize = 240;
const VERBS: &str = "forget|forgotten|delete|erase|wipe|scrub|purge|drop|remove|clear|rid|unlearn|remember|remembering|keep|\
    memory|memories|pretend|忘|删|刪|清|抹|记|記|存|别留|当我没";

pub struct ForgetModels {
    pub request: Classifier,
    pub subject: Classifier,
}

impl ForgetModels {
    pub fn to_bytes(&self) -> Vec<u8> {
        classifier::write([&self.request, &self.subject].into_iter().flat_map(Classifier::matrices))
    }
}

/// Each word, Chinese character and mark of `text`, with the inputs that say whether it is a part of the subject.
pub fn tokens(text: &str) -> Vec<(Range<usize>, Vec<f32>)> {
    let is_in_word = |letter: char| !is_cjk(letter) && (letter.is_alphanumeric() || "'_-".contains(letter));
    let letters: Vec<(usize, char)> = text.char_indices().collect();
    let runs =
        letters.chunk_by(|one, next| is_in_word(one.1) && is_in_word(next.1)).filter(|run| !run[0].1.is_whitespace());
    let ranges: Vec<Range<usize>> =
        runs.map(|run| run[0].0..run[run.len() - 1].0 + run[run.len() - 1].1.len_utf8()).collect();
    let words: Vec<String> = ranges.iter().map(|range| text[range.clone()].to_lowercase()).collect();
    ranges.into_iter().enumerate().map(|(at, range)| (range, in_context(&words, at))).collect()
}

fn chance(text: &str) -> f32 {
    let may_be_one = width(text) <= MAX_WIDTH && has_any(text, VERBS) && !has_any(text, OPPOSITES);
    if may_be_one { SHIPPED.request.chance(&phrasing(text)) } else { 0.0 }
}

pub fn is_worth_a_reminder(sentences: &[String]) -> bool {
    chance(&sentences.join(" ")) >= WORTH_A_REMINDER
}

/// The run of words that is likeliest to be the subject, if `text` asks to forget one.
pub(super) fn subject(text: &str) -> Option<&str> {
    if chance(text) < MIN_CHANCE {
        return None;
    }
    let (mut best, mut sum, mut start) = ((0.0, 0..0), 0.0, 0);
    for (range, inputs) in tokens(text) {
        if sum <= 0.0 {
            (sum, start) = (0.0, range.start);
        }
        sum += SHIPPED.subject.log_odds(&inputs);
        if sum > best.0 {
            best = (sum, start..range.end);
        }
    }
    // A run that is hardly sure of itself mostly cuts a word in two.
    (best.0 >= MIN_SUBJECT_LOG_ODDS).then(|| &text[best.1])
}
