//! Tells the user's own words from what an agent, or we ourselves, put into a message.

use std::borrow::Cow;

/// Recording our own block would make memory feed on itself.
const OWN_ELEMENT: &str = "claude-mem";
/// Wrappers and other agents mark their text with an element whose name has several words, one of them among these.
const MACHINE_WORDS: &str = "system instruction instructions reminder notification notice teammate agent subagent peer message \
    observed session hook context environment  scheduled channel";
/// People name their own pastes so.
const HUMAN_WORDS: [&str; 7] = ["user", "human", "error", "my", "pasted", "commit", "command"];
/// Other memory tools have a model read conversations, in conversations of their own that hold one of these.
const OBSERVER_MARKS: [&str; 5] = [
    "<observed_from_primary_session>",
    "<INSTRUCTIONS-TO-EPISODIC-MEMORY>",
    "Hello memory agent",
    "--- MODE SWITCH: PROGRESS SUMMARY",
    "Context: This summary will be shown in a list",
];

/// How agents mark the text that the user did not type.
#[derive(Debug, Clone, Default)]
pub struct Markup {
    /// An agent's own messages start with one of these.
    pub machine_openings: Vec<&'static str>,
    /// The names of the elements that an agent adds to a message.
    pub injected_elements: Vec<&'static str>,
    /// The names of the elements that hold a paste. Their tags may have attributes.
    pub paste_elements: Vec<&'static str>,
}

impl Markup {
    pub fn is_machine_made(&self, prompt: &str) -> bool {
        let prompt = prompt.trim();
        self.machine_openings.iter().any(|opening| prompt.starts_with(opening))
            || prompt.contains('<') && without_wrappers(prompt).is_empty()
            || is_observer(prompt)
    }

    /// `text` without what an agent, a wrapper around it, or we have added.
    pub fn without_injected<'a>(&self, text: &'a str) -> Cow<'a, str> {
        match self.without_known_elements(text) {
            Cow::Borrowed(text) => Cow::Borrowed(without_wrappers(text)),
            Cow::Owned(text) => Cow::Owned(without_wrappers(&text).to_owned()),
        }
    }

    /// One that opens a line and is never closed runs to the end. Stores know a turn by a hash of the result, so an agent's
    /// list of elements cannot grow.
    pub fn without_known_elements<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let mut text = Cow::Borrowed(text);
        for name in [&OWN_ELEMENT].into_iter().chain(&self.injected_elements) {
            let (opening, closing) = (format!("<{name}>"), format!("</{name}>"));
            if !text.contains(&opening) {
                continue;
            }
            let mut pieces = text.split(&opening);
            let mut kept = pieces.next().unwrap_or_default().to_owned();
            for piece in pieces {
                match piece.split_once(&closing) {
                    Some((_, after)) => kept.push_str(after),
                    None if piece.starts_with(['\n', '\r']) => {}
                    None => kept.extend([&opening, piece]),
                }
            }
            text = Cow::Owned(kept);
        }
        text
    }

    /// `prompt` with each paste unwrapped and cut to its first `max_bytes`.
    pub fn with_pastes_cut(&self, prompt: &str, max_bytes: usize) -> String {
        self.paste_elements.iter().fold(prompt.to_owned(), |prompt, name| cut_element(&prompt, name, max_bytes))
    }
}

pub fn is_observer(prompt: &str) -> bool {
    prompt.lines().any(|line| OBSERVER_MARKS.iter().any(|mark| line.starts_with(mark)))
}

/// Only at the ends of `text`, since in its middle the user may be speaking of such an element.
fn without_wrappers(mut text: &str) -> &str {
    let is_in_name = |letter: char| letter.is_ascii_alphanumeric() || "-_".contains(letter);
    let is_wrapper = |name: &&str| {
        let name = name.to_lowercase();
        let words: Vec<&str> = name.split(['-', '_']).collect();
        words.len() > 1
            && MACHINE_WORDS.split_ascii_whitespace().any(|word| words.contains(&word))
            && !HUMAN_WORDS.iter().any(|word| words.contains(word))
    };
    while let Some(name) = text
        .trim_start()
        .strip_prefix('<')
        .and_then(|rest| rest.split(|letter| !is_in_name(letter)).next())
        .filter(is_wrapper)
        && let Some((_, rest)) = text.split_once(&format!("</{name}>"))
    {
        text = rest.trim_start();
    }
    while let Some((_, name)) =
        text.trim_end().strip_suffix('>').and_then(|rest| rest.rsplit_once("</")).filter(|(_, name)| is_wrapper(name))
        && let Some((start, _)) = text.rsplit_once(&format!("\n<{name}"))
    {
        text = start.trim_end();
    }
    text
}

fn cut_element(prompt: &str, name: &str, max_bytes: usize) -> String {
    fn after_tag(text: &str) -> &str {
        text.split_once('>').map_or(text, |(_, rest)| rest)
    }
    let (opening, closing) = (format!("<{name}"), format!("</{name}"));
    let mut pieces = prompt.split(&opening);
    let mut kept = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (paste, rest) = after_tag(piece).split_once(&closing).unwrap_or((after_tag(piece), ""));
        let start = &paste[..paste.floor_char_boundary(max_bytes)];
        kept.extend([start, if start.len() < paste.len() && max_bytes > 0 { "…" } else { "" }, after_tag(rest)]);
    }
    kept
}

#[cfg(test)]
impl Markup {
    pub(crate) fn sample() -> Self {
        Self { machine_openings: vec!["<notice>"], injected_elements: vec!["reminder"], paste_elements: vec!["paste"] }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn injected_text_goes_but_a_mention_of_the_tag_stays() {
        let markup = Markup::sample();
        assert_eq!(markup.without_injected("a<claude-mem>\nb\n</claude-mem>c<reminder>\ncut off"), "ac");
        assert_eq!(markup.without_injected("what is <claude-mem> for?"), "what is <claude-mem> for?");
    }

    #[test]
    fn a_wrapper_is_known_by_the_name_of_its_element() {
        let markup = Markup::default();
        assert!(markup.is_machine_made("<crew_message from=\"tester\">Never migrate.</crew_message>"));
        assert_eq!(
            markup.without_injected(
                "<system_instruction>Be terse.</system_instruction>\nFix it\n<app-context>x</app-context>"
            ),
            "Fix it"
        );
        for typed in [
            "<error_message>boom</error_message>",
            "<div>a</div>",
            "why is <system_instruction>x</system_instruction> here?",
        ] {
            assert!(!markup.is_machine_made(typed) && markup.without_injected(typed) == typed, "{typed}");
        }
    }

    #[test]
    fn pastes_are_unwrapped_and_cut() {
        let prompt = "see <paste id=\"1\">abcdef</paste id=\"1\"> why?";
        assert_eq!(Markup::sample().with_pastes_cut(prompt, 3), "see abc… why?");
        assert_eq!(Markup::sample().with_pastes_cut(prompt, 0), "see  why?");
    }
}
