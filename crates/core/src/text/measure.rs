//! How much a text says and costs.

/// A Chinese character says as much as this many Latin ones: an excerpt is 150 of the one or 400 of the other.
const IDEOGRAPH_WIDTH: f32 = 400.0 / 150.0;

fn is_han(letter: char) -> bool {
    matches!(letter, '\u{3400}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{323af}')
}

/// Han, kana and hangul, which are indexed by characters and pairs instead of words.
pub fn is_cjk(letter: char) -> bool {
    is_han(letter) || matches!(letter, '\u{3041}'..='\u{30fa}' | '\u{30fc}' | '\u{ac00}'..='\u{d7af}')
}

fn letter_width(letter: char) -> f32 {
    if letter < '\u{2e80}' { 1.0 } else { IDEOGRAPH_WIDTH }
}

/// Length in Latin characters.
pub fn width(text: &str) -> usize {
    text.chars().map(|letter| f64::from(letter_width(letter))).sum::<f64>().round() as usize
}

/// The longest start of `text` that is at most `limit` wide.
pub fn start_within(text: &str, limit: usize) -> &str {
    let mut used = 0.0;
    let over = text.char_indices().find(|(_, letter)| {
        used += letter_width(*letter);
        used.round() > limit as f32
    });
    over.map_or(text, |(at, _)| &text[..at])
}

/// `text` on one line, ending in an ellipsis if it was wider than `limit`.
pub fn clip(text: &str, limit: usize) -> String {
    let line = one_line(text);
    if start_within(&line, limit).len() == line.len() {
        return line;
    }
    let start = start_within(&line, limit.saturating_sub(1));
    let whole_words = start.trim_end_matches(|letter: char| letter.is_ascii_alphanumeric());
    format!("{}…", if whole_words.len() * 4 >= start.len() * 3 { whole_words.trim_end() } else { start })
}

/// Without line breaks or control characters, which could forge a heading or drive a terminal.
pub fn one_line(text: &str) -> String {
    let words = text.split(|letter: char| letter.is_whitespace() || letter.is_control());
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

/// An estimate that errs on the high side, since Claude's tokenizer is not public. It adds up over parts.
pub fn tokens(text: &str) -> usize {
    let tenths = text.chars().map(|letter| match letter.len_utf8() {
        1 => 3,
        2 => 6,
        3 => 11,
        _ => 25,
    });
    tenths.sum::<usize>().div_ceil(10)
}

/// Whether Chinese carries the text. Chinese developers mix in many English terms, the reverse is rare.
pub fn is_chinese(text: &str) -> bool {
    let han = text.chars().filter(|letter| is_han(*letter)).count();
    let latin_words = text.split(|letter: char| !letter.is_ascii_alphabetic()).filter(|word| !word.is_empty());
    han > 0 && han >= latin_words.count()
}

pub fn counted(count: usize, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clipping_keeps_words_whole_and_weighs_chinese() {
        assert_eq!(clip("one two\nthree", 20), "one two three");
        assert_eq!(clip("alpha beta gamma delta", 20), "alpha beta gamma…");
        assert_eq!(clip(&"字".repeat(150), 400).chars().count(), 150);
        assert!(clip(&"字".repeat(151), 400).ends_with('…'));
    }

    #[test]
    fn mixed_text_takes_the_language_of_its_frame() {
        assert!(is_chinese("接口返回用 snake_case"));
        assert!(!is_chinese("The button is labelled 确定 in the dialog"));
    }
}
