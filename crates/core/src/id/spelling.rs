//! How values are spelt inside the hashes that stores hold. If a byte of this changed, turns would be recorded twice
//! and forgotten ones would return. It is what `{:?}` gave in Rust 1.95, which later versions need not keep.

use std::fmt::Display;
use std::sync::LazyLock;

use jiff::Timestamp;

use super::Digest;

/// The ranges of code points that are written as `\u{…}`: combining marks, and what is unprintable or unassigned.
/// They are frozen, since they would grow and shrink with each version of Unicode.
static ESCAPED: LazyLock<Vec<(u32, u32)>> = LazyLock::new(|| {
    let number = |hex| u32::from_str_radix(hex, 16).ok();
    let range = |range: &'static str| range.split_once('-').and_then(|(first, last)| number(first).zip(number(last)));
    include_str!("escaped.txt").split_whitespace().filter_map(range).collect()
});

pub fn digest(digest: &Digest) -> String {
    format!("[{}]", digest.map(|byte| byte.to_string()).join(", "))
}

pub fn text(text: &str) -> String {
    let mut spelt = String::from('"');
    for letter in text.chars() {
        match letter {
            '"' | '\\' => spelt.extend(['\\', letter]),
            '\0' => spelt.push_str("\\0"),
            '\t' => spelt.push_str("\\t"),
            '\n' => spelt.push_str("\\n"),
            '\r' => spelt.push_str("\\r"),
            ' '..='~' => spelt.push(letter),
            _ if is_escaped(letter.into()) => spelt.push_str(&format!("\\u{{{:x}}}", u32::from(letter))),
            _ => spelt.push(letter),
        }
    }
    spelt + "\""
}

fn is_escaped(point: u32) -> bool {
    ESCAPED.get(ESCAPED.partition_point(|(_, last)| *last < point)).is_some_and(|(first, _)| *first <= point)
}

/// RFC 3339 in UTC, with no trailing zeros in the fraction.
pub fn time(time: Timestamp) -> String {
    time.to_string()
}

/// `value` is a number, or has been spelt already.
pub fn optional(value: Option<impl Display>) -> String {
    value.map_or_else(|| "None".to_owned(), |value| format!("Some({value})"))
}

pub fn optional_text(value: Option<&str>) -> String {
    optional(value.map(text))
}

/// Of two or more values that have been spelt already.
pub fn tuple(values: &[String]) -> String {
    format!("({})", values.join(", "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_spelt_as_in_the_first_release() {
        let at = |text: &str| optional(Some(time(text.parse().unwrap())));
        let owner = tuple(&[optional_text(Some("张\"三'\\ e\u{301}\n")), optional_text(None)]);
        assert_eq!(owner, r#"(Some("张\"三'\\ e\u{301}\n"), None)"#);
        assert_eq!(
            digest(&std::array::from_fn(|at| at as u8 * 17)),
            "[0, 17, 34, 51, 68, 85, 102, 119, 136, 153, 170, 187, 204, 221, 238, 255]"
        );
        assert_eq!(at("2026-02-10T20:00:00+08:00"), "Some(2026-02-10T12:00:00Z)");
        assert_eq!(at("2026-02-10T12:00:00.120000Z"), "Some(2026-02-10T12:00:00.12Z)");
        assert_eq!(optional(Some(-7)), "Some(-7)");
    }

    #[test]
    fn every_character_is_spelt_as_in_the_first_release() {
        let all: String = ('\0'..=char::MAX).map(|letter| text(&letter.to_string())).collect();
        assert_eq!(crate::id::derive(&[&all]), "vkh4vbxmnd");
    }
}
