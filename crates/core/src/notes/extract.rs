//! Finds the rules and decisions that the user states in passing. Only one real rule in ten has a word such as
//! "always", and most sentences with "must" are tasks, so models that are fitted on real prompts decide.

use std::ops::Range;

use super::fitted::{Adapter, NoteModels, pooled};
use super::reversal::names_a_choice;
use crate::capture::clauses::{clauses, stands_alone, without_fillers};
use crate::capture::own_words::is_mostly_quoted;
use crate::capture::small_talk::is_small_talk;
use crate::memory::{Confidence, Kind};
use crate::text::cues::{has_any, is_question, starts_with_any};
use crate::text::measure::width;
use crate::text::phrasing::phrasing;
use crate::text::words::content_words;

// Each threshold is on the chance of a rule, and was chosen in cross-validation by author.
const PLAIN: f32 = 0.65;
const PLAIN_WITH_MARKER: f32 = 0.25;
const LIKELY: f32 = 0.28;
const POSSIBLE: f32 = 0.1;
/// By words alone.
const WORTH_A_REMINDER: f32 = 0.26;
const WORTH_THE_ADAPTER: f32 = 0.01;
const LIKELY_DECISION: f32 = 0.55;
const ADAPTER_SHARE: f32 = 0.55;
/// A clause beside a rule belongs to it if it has this share of its chance.
const NEIGHBOUR_SHARE: f32 = 0.35;

/// These bound the time that one prompt takes.
const MAX_SENTENCES: usize = 60;
const MAX_ADAPTER_CALLS: usize = 20;
const MAX_WIDTH: usize = 400;

const MARKERS: &str = "from now on|going forward|moving forward|in the future|in future|for future reference|ever|\
    every time|whenever|anymore|as a rule|we use|we don't use|we never|we always|i prefer|i want you to always|\
    以后|以後|今后|今後|往后|往後|从现在|從現在|别再|別再|不要再|不许再|一律|永远|永遠|每次都要|严禁|嚴禁|禁止|一概";
const OPENING_MARKERS: &str = "always|never|please always|please never|stop using|no more";
/// These speak of all code that is yet to be written, or of a habit. The models hear only a polite request.
const CONVENTIONS: &str = "all your|all of your|your functions|your classes|your methods|your variable names|your function names|\
    your method names|your attribute names|your class names|argument names|when naming|when declaring|when defining|\
    the habit of|a habit|accustomed to";
const CODE: &str =
    "name|names|function|functions|class|classes|method|methods|decorator|code|files|tests|commits|variables";
const PLAIN_AS_CONVENTION: f32 = 0.07;
const FOR_NOW: &str = "for now|for the moment|this time|this once|for today|right now|yet|temporarily|for this one|\
    for this task|in this case|let's try|try using|试试|試試|never mind|暂时|暫時|这次|這次|本次|先不|先别|先別|目前先";
const HEDGES: &str = "might|maybe|perhaps|probably|possibly|likely|not sure|undecided|not decided|tentative|\
    tentatively|provisional|provisionally|leaning|thinking of|thinking about|considering|not final|not settled|\
    i guess|may end up|may go|may use|may switch|may move|tbd|\
    可能|也许|或许|大概|估计|没定|未定|待定|暂定|还不确定|不一定|倾向|考虑|没想好|没拍板|再看|说不定|多半";
/// The models take these for rules, but said once they mostly are an opinion, or pace the job at hand.
const OF_THIS_JOB: &str = "we can|i like|i love|i think|i feel|let me know|ping me|keep going|in the end|after that|before that|\
    write code|write any code|edit files|change anything|改动代码|修改代码|不要做|不要实现|不要實現|修复|修復|后续|後續";
const PLEASANTRIES: &str =
    "i'm always here|i am always here|i'm here|we're here|hesitate to|feel free to reach|always available";
/// An unmarked clause that is longer is mostly a task with a rule in it.
const MAX_PLAIN_WIDTH: usize = 140;
/// As sentences of their own, these only stress the one before.
const AFTERWORDS: [&str; 5] = ["ever", "never", "always", "period", "no exceptions"];

/// The classes of the clause models, in order. The last class is "none of these".
pub const CLASSES: [&str; 4] = ["constraint", "preference", "decision", "instruction"];

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Strength {
    /// It counts only if it recurs, or plainly reverses a note.
    Possible,
    /// Worth a proposal.
    Likely,
    /// It stands at once.
    Plain,
}

#[derive(Debug, Clone)]
pub struct Statement {
    /// A part of a sentence, as it was typed.
    pub text: String,
    pub kind: Kind,
    pub strength: Strength,
    /// That it is a rule.
    pub chance: f32,
}

/// For each of the [`CLASSES`].
#[derive(Debug, Clone, Default)]
struct Chances(Vec<f32>);

impl Chances {
    fn by_words(text: &str) -> Self {
        Self(NoteModels::shipped().clause.chances(&phrasing(text)))
    }

    fn lasting(&self) -> f32 {
        self.0.iter().sum()
    }

    fn decision(&self) -> f32 {
        self.0[2]
    }

    fn rule(&self) -> f32 {
        self.lasting() - self.decision()
    }

    fn kind(&self) -> Kind {
        match () {
            () if self.decision() > self.rule() => Kind::Decision,
            () if self.0[0] > self.0[1] => Kind::Constraint,
            () => Kind::Preference,
        }
    }
}

/// The parts of a sentence that are judged: each clause and, if there are several, the whole.
pub fn candidates(sentence: &str) -> Vec<Range<usize>> {
    let mut parts = clauses(sentence);
    if let [first, .., last] = &parts[..] {
        parts.push(first.start..last.end);
    }
    parts.retain(|part| {
        let text = &sentence[part.clone()];
        let is_fragment = content_words(text) < 2 || is_small_talk(text) || text.ends_with([':', '：']);
        !(is_fragment
            || has_any(text, PLEASANTRIES)
            || width(text) > MAX_WIDTH
            || is_question(text)
            || is_mostly_quoted(text))
    });
    parts
}

/// The highest chance of a rule, by words alone, which is quick enough while the user waits.
pub fn chance_by_words(sentences: &[String]) -> f32 {
    let of_sentence = |sentence: &'_ String| {
        candidates(sentence).into_iter().map(|part| Chances::by_words(&sentence[part]).rule()).fold(0.0, f32::max)
    };
    sentences.iter().take(MAX_SENTENCES).map(of_sentence).fold(0.0, f32::max)
}

pub fn is_worth_a_reminder(sentences: &[String]) -> bool {
    chance_by_words(sentences) >= WORTH_A_REMINDER || sentences.iter().any(|text| is_marked(text) && !is_question(text))
}

/// At most one for each sentence.
pub fn statements(sentences: &[String], adapter: Adapter) -> Vec<Statement> {
    let sentences = with_afterwords(&sentences[..sentences.len().min(MAX_SENTENCES)]);
    let mut parts: Vec<(usize, Range<usize>, Chances)> = Vec::new();
    for (at, sentence) in sentences.iter().enumerate() {
        parts.extend(
            candidates(sentence).into_iter().map(|part| (at, part.clone(), Chances::by_words(&sentence[part]))),
        );
    }
    parts.retain(|(_, _, chances)| chances.lasting() >= WORTH_THE_ADAPTER);
    parts.sort_by(|one, other| other.2.lasting().total_cmp(&one.2.lasting()));
    parts.truncate(MAX_ADAPTER_CALLS);
    for (at, part, chances) in &mut parts {
        if let Some(by_adapter) = adapter(&[&sentences[*at][part.clone()]]) {
            chances.0 = pooled(&chances.0, &by_adapter, ADAPTER_SHARE);
        }
    }
    parts.sort_by_key(|(at, part, _)| (*at, part.len()));
    parts.chunk_by(|one, next| one.0 == next.0).filter_map(|parts| statement(&sentences[parts[0].0], parts)).collect()
}

/// `parts` are those of one sentence, the shortest first.
fn statement(sentence: &str, parts: &[(usize, Range<usize>, Chances)]) -> Option<Statement> {
    let weight = |chances: &Chances| chances.rule().max(chances.decision() * LIKELY / LIKELY_DECISION);
    let (_, best, chances) = parts.iter().max_by(|one, other| weight(&one.2).total_cmp(&weight(&other.2)))?;
    let is_whole = |part: &Range<usize>| {
        parts.iter().any(|(_, inner, _)| inner != part && part.contains(&inner.start) && inner.end <= part.end)
    };
    let belongs = |(_, part, own): &&(usize, Range<usize>, Chances)| {
        !is_whole(part) && own.lasting() >= NEIGHBOUR_SHARE * chances.lasting()
    };
    let spans = parts.iter().filter(belongs).map(|(_, part, _)| part.clone());
    let span = spans.reduce(|one, other| one.start.min(other.start)..one.end.max(other.end));
    let text = &sentence[span.unwrap_or(best.clone())];
    // In "use bun, never pnpm", neither half says it all.
    let text = if !names_a_choice(text) && names_a_choice(sentence) { without_fillers(sentence) } else { text };

    let is_firm = confidence(text) == Confidence::High && !is_for_now(sentence) && stands_alone(text);
    let is_marked = is_marked(text);
    let is_plain = chances.rule() >= PLAIN && width(text) <= MAX_PLAIN_WIDTH && !has_any(text, OF_THIS_JOB);
    let is_convention = chances.lasting() >= PLAIN_AS_CONVENTION && has_any(text, CONVENTIONS) && has_any(text, CODE);
    let strength = match () {
        () if is_firm && (is_plain || is_convention || is_marked && chances.lasting() >= PLAIN_WITH_MARKER) => {
            Strength::Plain
        }
        () if weight(chances) >= LIKELY => Strength::Likely,
        () if (chances.lasting() >= POSSIBLE || lifts_a_ban(text)) && is_firm => Strength::Possible,
        () => return None,
    };
    Some(Statement { text: text.to_owned(), kind: chances.kind(), strength, chance: chances.rule() })
}

fn with_afterwords(sentences: &[String]) -> Vec<String> {
    let is_afterword = |text: &String| AFTERWORDS.contains(&text.trim_end_matches(['.', '!']).to_lowercase().as_str());
    sentences.chunk_by(|_, next| is_afterword(next)).map(|run| run.join(" ")).collect()
}

/// As in "You can push to main now", which is no rule, but may end one.
fn lifts_a_ban(text: &str) -> bool {
    has_any(text, "you can|you may|it's fine|is fine|ok to|okay to|allowed|可以")
        && has_any(text, "now|现在|現在|以后|以後")
}

/// Whether its wording says that it is meant to last.
fn is_marked(text: &str) -> bool {
    has_any(text, MARKERS) || starts_with_any(text, OPENING_MARKERS) || names_a_choice(text)
}

/// Neither hedged nor meant only for now.
pub fn is_firm(text: &str) -> bool {
    confidence(text) == Confidence::High && !is_for_now(text)
}

fn is_for_now(text: &str) -> bool {
    has_any(text, FOR_NOW)
}

pub fn confidence(sentence: &str) -> Confidence {
    let sentence =
        ["尽可能", "盡可能", "不可能"].into_iter().fold(sentence.to_owned(), |text, word| text.replace(word, ""));
    if has_any(&sentence, HEDGES) { Confidence::Low } else { Confidence::High }
}
