//! Picks the sentences of a turn that answer a query. The passage that matches best is mostly about the subject, while
//! the outcome stands a few lines away, or in another part of the answer.

use std::collections::HashSet;

use super::passage::{EXCERPT_WIDTH, Passage, passages};
use super::pool::Candidate;
use super::rank::Ranker;
use crate::capture::chunk::THEN;
use crate::capture::exchange::{self, Side};
use crate::capture::own_words::in_line;
use crate::text::cues::{has_any, is_question};
use crate::text::measure::{clip, width};
use crate::text::split::list_item;
use crate::text::words::terms;

const QUESTION_WIDTH: usize = 64;
const SENTENCE_WIDTH: usize = 220;
const POINTER_WIDTH: usize = 56;
const MAX_SENTENCES: usize = 120;
const GAP: &str = " … ";
const REASONS: &str = "because|since|caused|root cause|the issue is|the issue was|the problem is|the problem was|the bug was|\
    原因|因为|因為|导致";
const CHANGES: &str = "→|->|instead of|rather than|改为|改成|而不是";
const PATTER: &str = "successfully|summary|here's|let me|i'll|i can see|i see|i found|i understand|perfect|great|excellent|\
    you're right|让我|我看到|我发现|我来|成功|总结|现在我";
const SHORT_WIDTH: usize = 25;

// What each trait adds to the log odds that a sentence holds the answer, rounded from a fit on labelled questions.
const WORDS: f32 = 1.2;
/// For the words of the heading above it.
const HEADING_WORDS: f32 = 1.4;
/// For words that few of the turn's other sentences have.
const OWN_WORDS: f32 = 3.2;
const MEANING: f32 = 0.6;
const TYPED: f32 = -1.0;
const PASTED: f32 = -2.8;
const LATENESS: f32 = -0.4;
const HEADING: f32 = 0.5;
const CODE: f32 = -0.2;
const QUESTION: f32 = -1.5;
const LEAD_IN: f32 = -0.7;
const NUMBER: f32 = 0.25;
const NAME: f32 = 0.45;
const REASON: f32 = 0.6;
const CHANGE: f32 = 0.2;
const IS_PATTER: f32 = -0.4;
const SHORT: f32 = -1.1;
/// Less than the fit gave, since a long sentence also takes the room of two.
const LENGTH: f32 = 0.3;

struct Sentence {
    side: Side,
    text: String,
    is_heading: bool,
    merit: f32,
}

/// `parts` are the exchanges of one turn, in their order. `subject` is the question with which its thread began.
pub fn of_turn(ranker: &Ranker, parts: &[Candidate], subject: Option<&str>, limit: usize) -> Option<Passage> {
    let sides = |part: &Candidate| exchange::sides(&part.memory.content);
    if let [only] = parts
        && (width(&only.memory.content) <= EXCERPT_WIDTH || sides(only).is_empty())
    {
        return ranker.excerpt(only).map(|passage| passage.under(subject));
    }
    let (question, sentences) = (question(parts, subject, QUESTION_WIDTH), sentences(ranker, parts));
    let mut order: Vec<usize> = (0..sentences.len()).filter(|at| !question.contains(&sentences[*at].text)).collect();
    order.sort_by(|one, other| sentences[*other].merit.total_cmp(&sentences[*one].merit));
    let mut room = limit.saturating_sub(width(&question));
    order.retain(|at| {
        room.checked_sub(width(&sentences[*at].text) + GAP.len() / 2).inspect(|left| room = *left).is_some()
    });
    order.sort_unstable();

    let (mut pieces, mut last) = (vec![(Some(Side::User), question)], None);
    for at in order {
        let Sentence { side, text, .. } = &sentences[at];
        let follows = last.replace(at).is_some_and(|last| last + 1 == at);
        match pieces.last_mut().filter(|(own, _)| *own == Some(*side)) {
            Some((_, said)) => said.extend([if follows { " " } else { GAP }, text]),
            None => pieces.push((Some(*side), text.clone())),
        }
    }
    Some(Passage { pieces, is_whole: false })
}

/// Just enough for the model to tell whether to fetch the turn.
pub fn pointer(ranker: &Ranker, parts: &[Candidate], subject: Option<&str>) -> Passage {
    let answers = sentences(ranker, parts).into_iter().filter(|sentence| sentence.side == Side::Claude);
    let best =
        answers.max_by(|one, other| one.merit.total_cmp(&other.merit)).map(|best| clip(&best.text, POINTER_WIDTH));
    let question = question(parts, subject, QUESTION_WIDTH / 2);
    let text = [question].into_iter().filter(|text| !text.is_empty()).chain(best).collect::<Vec<_>>().join(THEN);
    let whole = || clip(&parts[0].memory.content, 2 * POINTER_WIDTH);
    Passage { pieces: vec![(None, if text.is_empty() { whole() } else { text })], is_whole: false }
}

fn question(parts: &[Candidate], subject: Option<&str>, limit: usize) -> String {
    clip(subject.or(parts.first().and_then(|part| exchange::question(&part.memory.content))).unwrap_or_default(), limit)
}

fn sentences(ranker: &Ranker, parts: &[Candidate]) -> Vec<Sentence> {
    let (mut found, mut seen, mut answered) = (Vec::new(), HashSet::new(), 0.0f32);
    // A prompt that fills parts of its own is mostly a paste.
    let is_typed =
        parts.first().is_some_and(|first| exchange::last_answer(&first.memory.content).is_some() || parts.len() == 1);
    for part in parts {
        let (content, passages) = (&part.memory.content, passages(&part.memory));
        let (texts, closeness) =
            (Vec::from_iter(passages.iter().map(Passage::text)), ranker.closeness(part, &passages));
        let meaning = |line: &str| {
            let start = &line[..line.floor_char_boundary(SHORT_WIDTH)];
            let own =
                texts.iter().zip(&closeness).filter(|(text, _)| text.contains(start)).map(|(_, closeness)| *closeness);
            own.reduce(f32::max).or(closeness.first().copied()).unwrap_or_default()
        };
        for (side, range) in exchange::sides(content) {
            let (mut is_in_code, by_user) = (false, if is_typed { TYPED } else { PASTED });
            for line in content[range].lines().map(str::trim) {
                is_in_code ^= line.starts_with("```");
                let is_heading = !is_in_code && line.starts_with('#');
                let plain = if is_in_code {
                    line.to_owned()
                } else {
                    list_item(line).unwrap_or(line).trim_start_matches(['#', ' ']).to_owned()
                };
                let is_worth_reading = |text: &&str| {
                    // Each part repeats the start of the question.
                    text.chars().filter(|letter| letter.is_alphanumeric()).count() > 1
                        && !text.starts_with("```")
                        && !(side == Side::User && text.ends_with('…'))
                };
                for text in
                    if is_in_code { vec![plain.as_str()] } else { in_line(&plain) }.into_iter().filter(is_worth_reading)
                {
                    let meaning = meaning(text);
                    let text = clip(&text.replace("**", "").replace(is_decoration, ""), SENTENCE_WIDTH);
                    if found.len() < MAX_SENTENCES && seen.insert(text.clone()) {
                        answered += f32::from(side == Side::Claude);
                        let traits = [(side == Side::User, by_user), (is_heading, HEADING), (is_in_code, CODE)];
                        let merit = MEANING * meaning + LATENESS * answered.ln_1p() + sum(traits) + by_form(&text);
                        found.push(Sentence { side, text, is_heading, merit });
                    }
                }
            }
        }
    }
    add_words(ranker, &mut found);
    found
}

/// Emoji say nothing here, and cost several tokens each. Ticks and crosses do say something.
fn is_decoration(letter: char) -> bool {
    matches!(letter, '\u{1f300}'..='\u{1faff}' | '\u{fe0f}')
}

fn by_form(text: &str) -> f32 {
    let traits = [
        (is_question(text), QUESTION),
        (text.ends_with([':', '：']), LEAD_IN),
        (text.contains(|letter: char| letter.is_ascii_digit()), NUMBER),
        (text.contains('`'), NAME),
        (has_any(text, REASONS), REASON),
        (has_any(text, CHANGES), CHANGE),
        (has_any(text, PATTER), IS_PATTER),
        (width(text) < SHORT_WIDTH, SHORT),
    ];
    sum(traits) + LENGTH * (width(text) as f32).ln()
}

fn sum<const N: usize>(traits: [(bool, f32); N]) -> f32 {
    traits.into_iter().filter(|(holds, _)| *holds).map(|(_, weight)| weight).sum()
}

fn add_words(ranker: &Ranker, sentences: &mut [Sentence]) {
    let held: Vec<Vec<String>> = sentences.iter().map(|sentence| terms(&sentence.text)).collect();
    for (term, weight) in ranker.weighted_terms() {
        let holders: Vec<usize> = (0..held.len()).filter(|at| term.is_among(&held[*at])).collect();
        for at in &holders {
            sentences[*at].merit += weight * (WORDS + OWN_WORDS / holders.len() as f32);
            let is_heading = sentences[*at].is_heading;
            for below in sentences[at + 1..].iter_mut().take_while(|below| is_heading && !below.is_heading) {
                below.merit += weight * HEADING_WORDS;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::memory::{Kind, sample};
    use crate::recall::pool::{Corpus, Hits};
    use crate::recall::query::Query;

    #[test]
    fn the_outcome_is_shown_from_whichever_part_has_it() {
        let filler: String = (0..9)
            .map(|at| format!("Then I looked through folder {} as well, with care. ", char::from(b'a' + at)))
            .collect();
        let parts =
            [format!("{filler}Should I proceed?"), "## Result\nThe upload timeout is now **120 s**.".to_owned()].map(
                |answer| {
                    let memory = sample(Kind::Exchange, &exchange::write("Uploads hang", &answer));
                    Candidate { key: 0, memory, position: None, term_count: 0, vectors: Vec::new() }
                },
            );
        let query = Query::new("what is the upload timeout?".into(), &[], &"2026-06-18T09:00[+00:00]".parse().unwrap());
        let corpus = Corpus { size: 2, hits: vec![Hits::default(); query.terms.len()], ..Corpus::default() };
        let ranker = Ranker::new(&query, &corpus, None);
        let text = of_turn(&ranker, &parts, None, EXCERPT_WIDTH).unwrap().text();
        assert!(
            text.contains("The upload timeout is now 120 s.")
                && !text.contains("proceed")
                && width(&text) <= EXCERPT_WIDTH,
            "{text}"
        );
        assert_eq!(pointer(&ranker, &parts, None).text(), "Uploads hang → The upload timeout is now 120 s.");
    }
}
