//! Chooses what to search for.

use jiff::ZonedDateTime;

use super::period::{self, Period};
use crate::conversation::Markup;
use crate::memory::Memory;
use crate::text::synonyms::{self, Phrase};
use crate::text::words::{content_words, is_identifier, terms};

/// People put the point of a long prompt at its start or its end, so this much of each is kept.
const END_BYTES: usize = 600;
/// With fewer words of its own ("why?"), a prompt is about what was pasted into it.
const MIN_TYPED_WORDS: usize = 3;
/// Ranking keeps a bit for each.
const MAX_TERMS: usize = u128::BITS as usize;
const MAIN_BRANCHES: [&str; 5] = ["main", "master", "develop", "dev", "trunk"];
/// An agent puts these around a plan that the user approved.
const PLAN_OPENING: &str = "Implement the following plan:";
const PLAN_CLOSING: &str = "If you need specific details from before exiting plan mode";

#[derive(Debug, Clone)]
pub struct Term {
    pub text: String,
    pub synonyms: Vec<Phrase>,
}

#[derive(Debug, Clone)]
pub struct Query {
    pub text: String,
    pub terms: Vec<Term>,
    /// The readings of the time that it names, the likeliest first: "May 4" can be any year's.
    pub periods: Vec<Period>,
    /// It names a time and no subject: "what did we do yesterday?"
    pub asks_only_for_a_time: bool,
    pub situation: Situation,
}

/// What is known of the conversation that a prompt is in.
#[derive(Debug, Clone, Default)]
pub struct Situation {
    pub has_earlier_prompt: bool,
    /// Those that it has edited.
    pub files: Vec<String>,
    pub branch: Option<String>,
}

impl Situation {
    pub fn has_in_play(&self, memory: &Memory) -> bool {
        memory.paths.iter().any(|path| self.files.contains(path))
    }

    /// A main branch has work on every subject.
    pub fn shares_branch_with(&self, memory: &Memory) -> bool {
        self.branch.as_deref().is_some_and(|own| !MAIN_BRANCHES.contains(&own)) && self.branch == memory.branch
    }
}

impl Term {
    /// Whether `held`, the terms of some text, has it or a synonym.
    pub fn is_among(&self, held: &[String]) -> bool {
        held.contains(&self.text) || self.synonyms.iter().any(|phrase| phrase.iter().all(|part| held.contains(part)))
    }
}

impl Query {
    /// `text` is what [`essence`] kept.
    pub fn new(text: String, own_synonyms: &[Vec<String>], now: &ZonedDateTime) -> Self {
        let mut terms = terms(&text);
        if terms.len() > MAX_TERMS {
            terms.sort_by_key(|term| (!is_identifier(term), term.chars().count() == 1));
            terms.truncate(MAX_TERMS);
        }
        let synonyms = synonyms::for_terms(&terms, own_synonyms);
        let terms = terms.into_iter().zip(synonyms).map(|(text, synonyms)| Term { text, synonyms }).collect();
        let named = period::named_in(&text, now);
        let asks_only_for_a_time = named.as_ref().is_some_and(|named| named.stands_alone);
        Self {
            text,
            terms,
            periods: named.map(|named| named.readings).unwrap_or_default(),
            asks_only_for_a_time,
            situation: Situation::default(),
        }
    }
}

/// The part of a prompt that says what it is about.
pub fn essence(prompt: &str, markup: &Markup) -> String {
    let prompt = markup.without_injected(prompt);
    let prompt =
        prompt.strip_prefix(PLAN_OPENING).map_or(&*prompt, |plan| plan.split(PLAN_CLOSING).next().unwrap_or(plan));
    let typed = markup.with_pastes_cut(prompt, 0);
    let prose = ends(&typed.split("```").step_by(2).collect::<Vec<_>>().join(" "));
    let has_own_words =
        typed.len() == prompt.len() && !typed.contains("```") || content_words(&prose) >= MIN_TYPED_WORDS;
    if has_own_words { without_folders(&prose) } else { ends(&markup.with_pastes_cut(prompt, END_BYTES)) }
}

/// The folders of an `@a/b/c.rs` are in many prompts, and would outweigh the subject.
fn without_folders(text: &str) -> String {
    let short = |word| match str::strip_prefix(word, '@') {
        Some(path) if path.matches('/').count() > 1 => {
            path.rsplit_once('/').map(|(_, name)| name).filter(|name| name.contains('.')).unwrap_or(word)
        }
        _ => word,
    };
    text.split_inclusive(char::is_whitespace).map(short).collect()
}

fn ends(text: &str) -> String {
    let text = text.trim();
    if text.len() <= 2 * END_BYTES {
        return text.to_owned();
    }
    let (head, tail) = (text.floor_char_boundary(END_BYTES), text.ceil_char_boundary(text.len() - END_BYTES));
    format!("{}\n{}", &text[..head], &text[tail..])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn essence(prompt: &str) -> String {
        super::essence(prompt, &Markup::sample())
    }

    #[test]
    fn typed_words_come_before_pasted_ones() {
        let paste = "<paste id=\"1\">E0502 in main</paste id=\"1\">";
        assert_eq!(essence(&format!("the uploader crashes on retry {paste}")), "the uploader crashes on retry");
        assert_eq!(essence(&format!("why? {paste}")), "why? E0502 in main");
    }

    #[test]
    fn stock_words_and_folders_are_left_out() {
        assert_eq!(essence("Implement the following plan:\nSplit @app/src/pay/cart.ts up"), "Split cart.ts up");
    }

    #[test]
    fn a_long_prompt_keeps_both_ends() {
        let kept = essence(&format!("first {} last", "中间".repeat(100_000)));
        assert!(kept.starts_with("first") && kept.ends_with("last") && kept.len() <= 2 * END_BYTES + 1);
    }
}
