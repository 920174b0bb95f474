//! Tells the user's own words from what an agent, or we ourselves, put into a message.

use std::borrow::Cow;

/// Recording our own block would make memory feed on itself.
const OWN_ELEMENT: &str = "claude-mem";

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
        self.machine_openings.iter().any(|opening| prompt.trim_start().starts_with(opening))
    }

    /// `text` without injected elements. One that opens a line and is never closed runs to the end.
    pub fn without_injected<'a>(&self, text: &'a str) -> Cow<'a, str> {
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
    fn pastes_are_unwrapped_and_cut() {
        let prompt = "see <paste id=\"1\">abcdef</paste id=\"1\"> why?";
        assert_eq!(Markup::sample().with_pastes_cut(prompt, 3), "see abc… why?");
        assert_eq!(Markup::sample().with_pastes_cut(prompt, 0), "see  why?");
    }
}
