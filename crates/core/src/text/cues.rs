//! Looks for telling phrases, in either language.

/// In lower case, with plain apostrophes.
pub fn plain(text: &str) -> String {
    text.to_lowercase().replace('’', "'")
}

/// Whether `text` holds one of `phrases`, which are in lower case and divided by bars. English ones match whole words.
pub fn has_any(text: &str, phrases: &str) -> bool {
    let text = plain(text);
    // `contains` needs no tables, and so rules most phrases out far sooner.
    phrases.split('|').filter(|phrase| text.contains(phrase)).any(|phrase| {
        text.match_indices(phrase).any(|(at, _)| {
            let (before, after) = (&text[..at], &text[at + phrase.len()..]);
            // 要不要 and 能不能 ask; they forbid nothing.
            let is_question = phrase.strip_prefix('不').is_some_and(|verb| !verb.is_empty() && before.ends_with(verb));
            if phrase.is_ascii() { !before.ends_with(is_letter) && !after.starts_with(is_letter) } else { !is_question }
        })
    })
}

/// As [`has_any`], at the start of `text`.
pub fn starts_with_any(text: &str, phrases: &str) -> bool {
    opening(text, phrases).is_some()
}

/// The first of `phrases` that `text` starts with.
pub fn opening<'a>(text: &str, phrases: &'a str) -> Option<&'a str> {
    let text = plain(text);
    let is_whole = |phrase: &str, rest: &str| !(phrase.is_ascii() && rest.starts_with(is_letter));
    phrases.split('|').find(|phrase| text.strip_prefix(phrase).is_some_and(|rest| is_whole(phrase, rest)))
}

/// As [`has_any`], at the end of `text`.
pub fn ends_with_any(text: &str, phrases: &str) -> bool {
    let text = plain(text);
    let is_whole = |phrase: &str, rest: &str| !(phrase.is_ascii() && rest.ends_with(is_letter));
    phrases.split('|').any(|phrase| text.strip_suffix(phrase).is_some_and(|rest| is_whole(phrase, rest)))
}

/// Whether `word` is one of `list`, which is divided by single spaces. Letter case counts.
pub fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|known| known == word)
}

fn is_letter(letter: char) -> bool {
    letter.is_ascii_alphanumeric()
}

pub fn is_question(sentence: &str) -> bool {
    sentence.trim_end_matches(['。', '!', '！', ' ', '*', ')', '）']).ends_with(['?', '？', '吗', '呢'])
}
