//! JSON as JavaScript writes it.

use std::borrow::Cow;

/// The text of a JSON value that a client wrote. One bad byte or escape costs a character, not the record.
pub fn lenient_text(bytes: &[u8]) -> Cow<'_, str> {
    match String::from_utf8_lossy(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)) {
        Cow::Borrowed(text) => mend_surrogates(text),
        Cow::Owned(text) => Cow::Owned(mend_surrogates(&text).into_owned()),
    }
}

/// What is wrong with one line of JSON, without serde's "line 1" and without quoting any value.
pub fn describe(error: &serde_json::Error) -> String {
    if error.is_data() {
        return format!("a field is missing or has an unexpected type at column {}", error.column());
    }
    let message = error.to_string();
    format!("not valid JSON: {} at column {}", message.split(" at line ").next().unwrap_or_default(), error.column())
}

/// JavaScript can cut an emoji in two and write the half as an escape such as `\udcaf`. That is valid JSON but not
/// valid Unicode, and would cost the whole record, so it becomes the replacement character.
fn mend_surrogates(json: &str) -> Cow<'_, str> {
    if !json.contains("\\ud") && !json.contains("\\uD") {
        return Cow::Borrowed(json);
    }
    let unit_at = |at: usize| u16::from_str_radix(json.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    let (mut mended, mut at) = (json.to_owned(), 0);
    while let Some(found) = json.as_bytes().get(at..).and_then(|rest| rest.iter().position(|byte| *byte == b'\\')) {
        at += found;
        at += match (unit_at(at), unit_at(at + 6)) {
            (Some(0xd800..0xdc00), Some(0xdc00..0xe000)) => 12,
            (Some(0xd800..0xe000), _) => {
                mended.replace_range(at..at + 6, "\\ufffd");
                6
            }
            _ => 2,
        };
    }
    Cow::Owned(mended)
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_lone_halves_are_replaced() {
        let mended = super::mend_surrogates(r#""a\udcaf \ud83d\udcaf \\udcaf \ud83d""#);
        assert_eq!(serde_json::from_str::<String>(&mended).unwrap(), "a\u{fffd} 💯 \\udcaf \u{fffd}");
    }
}
