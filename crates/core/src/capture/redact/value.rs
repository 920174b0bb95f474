//! Reads a value, and judges how much it looks like a secret.

use std::ops::Range;

use super::HIDDEN;
use super::name::{names_a_secret, words};
use crate::text::cues::is_among;

/// Only so much of a value is judged, which keeps the time linear.
const MAX_BYTES: usize = 400;
const MIN_RANDOM_BYTES: usize = 16;
const QUOTES: [(&str, &str); 10] = [
    ("\\\\\\\"", "\\\\\\\""),
    ("\\\"", "\\\""),
    ("&quot;", "&quot;"),
    ("\"", "\""),
    ("'", "'"),
    ("`", "`"),
    ("“", "”"),
    ("‘", "’"),
    ("「", "」"),
    ("『", "』"),
];
const PLACEHOLDERS: &str =
    "your yours here placeholder redacted filtered masked removed omitted todo tbd replace insert xxx";
const FILE_ENDINGS: &str = "pem key crt cer pub jks p12 pfx json txt yaml yml toml env ini conf cfg xml properties md js ts tsx \
    jsx py rb rs go java kt php sh html vue sql db log gpg enc zip csv com org net io local internal";
/// Without their digits.
const TERMS: &str = "argon argonid argoni sha shas md pbkdf pbkdfsha aes aesgcm aescbc rsa rs hs es ps ed utf utfmb base oauth \
    pkcs x tls tlsv http fa v int uint u i float sqlite log logj chacha blake blakeb wpa wpapsk ec s ks pc win python iso rfc \
    hmacsha scramsha scramshaplus baseencoded baseurl webauth bit bits char chars character characters digit digits varchar nvarchar";
/// What follows "password is" or "password:" when the talk is about passwords.
const PROSE: &str = "a an the not no in on at it its too so very also only still now just being always never be that this what \
    same different wrong right correct incorrect invalid valid empty blank missing optional mandatory weak strong long short old \
    new secure insecure safe unknown visible hidden sent set reset kept shown given fine ok ready required must should least \
    minimum min max string str text varchar null none nil true false undefined yes plain plaintext bcrypt scrypt jwt hash login \
    log access unlock connect continue default necessary available any bool boolean bytes number int object value input await \
    async function lambda if use see ask enter please via from for with to is and or off include omit prompt file files env \
    stdin auto random unset sensitive write read var let const data params args body user raw current good bad there here status version";

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Look {
    /// Code, a placeholder, a path or a technical term.
    Harmless,
    /// Only words, or only digits.
    Plain,
    /// Letters with digits or signs, as in a password that a person made up.
    Mixed,
    Random,
}

#[derive(Debug, Clone)]
pub struct Value<'t> {
    pub text: &'t str,
    pub start: usize,
    /// After the closing quote.
    pub end: usize,
    pub is_quoted: bool,
}

impl<'t> Value<'t> {
    /// The one that starts at `at`: in quotes, or up to the next space or delimiter.
    pub fn at(text: &'t str, at: usize) -> Option<Self> {
        let near = within(text, at, MAX_BYTES);
        let prefix = ["b\"", "b'", "r\"", "r'", "u'", "N'", "@\""].iter().any(|prefix| near.starts_with(prefix));
        let (at, near) = (at + usize::from(prefix), &near[usize::from(prefix)..]);
        let Some((open, close)) = QUOTES.iter().find(|(open, _)| near.starts_with(open)) else {
            let bare = bare(near);
            return (!bare.is_empty()).then(|| Self::new(bare, at, false));
        };
        let inner = &near[open.len()..];
        let is_end = |(at, _): &(usize, &str)| open.len() > 1 || !inner[..*at].ends_with('\\');
        match inner.match_indices(close).find(is_end).map(|(length, _)| &inner[..length]) {
            Some(inner) if !inner.contains('\n') => {
                let value = Self::new(inner, at + open.len(), true);
                Some(Self { end: value.end + close.len(), ..value })
            }
            _ => Some(Self::new(bare(inner), at + open.len(), false)),
        }
    }

    pub fn new(text: &'t str, start: usize, is_quoted: bool) -> Self {
        Self { text, start, end: start + text.len(), is_quoted }
    }

    pub fn without(&self, bytes: usize) -> Self {
        Self { text: &self.text[bytes..], start: self.start + bytes, ..*self }
    }

    /// All of it, where it is longer than what was judged.
    pub fn range(&self, text: &str) -> Range<usize> {
        let end = self.start + self.text.len();
        let is_cut = !self.is_quoted && self.text.len() + 16 >= MAX_BYTES;
        self.start..end + text[end..].bytes().take_while(|byte| is_cut && is_of_a_key(*byte)).count()
    }

    pub fn look(&self) -> Look {
        let text = self.text;
        let has = |class: fn(&u8) -> bool| text.as_bytes().iter().any(class);
        if text.is_empty() || is_placeholder(text) || !self.is_quoted && is_code(text) {
            Look::Harmless
        } else if is_random(text) && !has_file_ending(text) {
            Look::Random
        } else if is_place(text)
            || is_term(text)
            || is_constant(text)
            || words(text).iter().any(|word| is_among(word, PLACEHOLDERS))
        {
            Look::Harmless
        } else if text.is_ascii()
            && !text.contains(' ')
            && has(u8::is_ascii_alphabetic)
            && (has(u8::is_ascii_digit)
                || text.trim_end_matches(['!', '?']).contains(|sign| "!@#$%^&*+=~".contains(sign)))
        {
            Look::Mixed
        } else {
            Look::Plain
        }
    }
}

/// At most `bytes` of the text from `at` on.
pub fn within(text: &str, at: usize, bytes: usize) -> &str {
    &text[at..text.floor_char_boundary(at + bytes)]
}

pub fn is_of_a_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_.-".contains(&byte)
}

fn is_of_a_key(byte: u8) -> bool {
    is_of_a_name(byte) || b"+/=~%".contains(&byte)
}

/// Up to the next field, and without the punctuation of the text around it.
fn bare(text: &str) -> &str {
    let bytes = text.as_bytes();
    let is_end = |at: usize| {
        let rest = &bytes[at + 1..];
        let name = rest.iter().take_while(|byte| byte.is_ascii_alphabetic() || **byte == b'_').count();
        match bytes[at] {
            b'&' | b';' | b',' => name > 1 && matches!(rest.get(name), Some(b'=' | b' ')),
            b'"' | b'\'' | b'`' => {
                rest.first().is_none_or(|next| !next.is_ascii_alphanumeric()) && !text[..at].ends_with(['(', '['])
            }
            b'\\' => matches!(rest.first(), Some(b'n' | b'r' | b'"')),
            b'<' => rest.first() == Some(&b'/'),
            byte => !byte.is_ascii_graphic(),
        }
    };
    let mut value = &text[..(0..bytes.len()).find(|at| is_end(*at)).unwrap_or(bytes.len())];
    loop {
        value = value.strip_suffix("**").filter(|rest| !rest.ends_with('*')).unwrap_or(value);
        let is_stop = value.ends_with([',', ';', ':', '\\']) || value.ends_with('.') && !value.ends_with("..");
        let is_unopened = |(open, close): (char, char)| value.ends_with(close) && !value.contains(open);
        if !is_stop && ![('(', ')'), ('[', ']'), ('{', '}'), ('<', '>')].into_iter().any(is_unopened) {
            return value;
        }
        value = &value[..value.len() - 1];
    }
}

/// Keys are cut into many short runs of letters and digits, and names into few that can be pronounced.
pub fn is_random(text: &str) -> bool {
    let is_readable = |word: &&String| {
        let mut consonants = word.split(['a', 'e', 'i', 'o', 'u', 'y']);
        word.len() >= 4 && consonants.clone().count() > 1 + word.len() / 5 && consonants.all(|run| run.len() <= 4)
    };
    if text.len() < MIN_RANDOM_BYTES || !text.bytes().all(is_of_a_key) {
        return false;
    }
    let (words, signs) = (words(text), text.bytes().filter(|byte| b"_.-/".contains(byte)).count());
    let readable: usize = words.iter().filter(is_readable).map(String::len).sum();
    let has_digits = text.bytes().any(|byte| byte.is_ascii_digit());
    words.len() >= 3 && signs * 6 <= text.len() && readable * if has_digits { 2 } else { 3 } < text.len()
}

pub fn is_prose(text: &str) -> bool {
    let word = text.trim_end_matches(['!', '?']).to_ascii_lowercase().replace('-', "");
    let is_participle =
        word.bytes().all(|byte| byte.is_ascii_lowercase()) && (word.ends_with("ed") || word.ends_with("ing"));
    is_participle || is_among(&word, PROSE)
}

fn is_identifier(text: &str) -> bool {
    let digits = text.bytes().filter(u8::is_ascii_digit).count();
    text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.:?$->".contains(&byte))
        && !text.starts_with(|letter: char| letter.is_ascii_digit())
        && (digits <= 1 || ["32", "64", "256"].iter().any(|bits| digits == bits.len() && text.contains(bits)))
        && !is_random(text)
}

fn is_constant(text: &str) -> bool {
    text.contains('_') && is_identifier(text) && text == text.to_ascii_uppercase()
}

fn is_placeholder(text: &str) -> bool {
    const STARTS: [&str; 13] =
        ["${", "$(", "{{", "#{", "%(", "%{", "<%", "<|", "$env:", "$2a$", "$2b$", "$2y$", "$argon2"];
    const PARTS: [&str; 10] = [HIDDEN, "...", "…", "***", "xxxx", "XXXX", "••", "${", "{{", "#{"];
    let is_wrapped = |(open, close): (char, char)| {
        let inner = text.strip_prefix(open).map(|inner| inner.trim_end_matches(close));
        inner.is_some_and(|inner| {
            !inner.is_ascii() || is_identifier(&inner.replace([' ', '/', '(', ')', '[', ']', '"', '\''], ""))
        })
    };
    STARTS.iter().any(|start| text.starts_with(start))
        || PARTS.iter().any(|part| text.contains(part))
        || [('<', '>'), ('{', '}'), ('[', ']'), ('(', ')'), ('%', '%')].into_iter().any(is_wrapped)
        || text.strip_prefix('$').is_some_and(|name| {
            name.split(['[', '/', '(']).next().is_some_and(|name| {
                name.len() <= 2
                    || is_identifier(name) && (name == name.to_ascii_uppercase() || !name.contains(char::is_numeric))
            })
        })
        || text.chars().all(|letter| !letter.is_alphanumeric())
}

/// A call, an index, a field or an operator.
fn is_code(text: &str) -> bool {
    let is_borrowed =
        text.strip_prefix('&').is_some_and(|name| is_identifier(name) && !name.contains(char::is_numeric));
    if is_borrowed || ["!secret", "!vault", "!Ref", "!Sub", "!env"].contains(&text) {
        return true;
    }
    let text = text.trim_start_matches(['&', '*', '!', '@', ':']);
    let (head, rest) = text.split_at(text.find(['(', '[', '<', '{']).unwrap_or(text.len()));
    let head = head.trim_end_matches('!');
    if rest.is_empty() {
        let is_field = ["::", "->", "."].iter().any(|link| head.contains(link));
        return is_identifier(head)
            && (is_field || names_a_secret(head) && head.contains(char::is_numeric) && head.ends_with(['1', '2']));
    }
    let argument =
        rest[1..].split(|sign: char| !sign.is_ascii_alphanumeric() && sign != '_').next().unwrap_or_default();
    let goes_on = rest.split([')', ']']).skip(1).any(|after| after.starts_with(char::is_alphanumeric));
    is_identifier(head) && !goes_on && (is_identifier(argument) || argument.parse::<u16>().is_ok())
}

fn has_file_ending(text: &str) -> bool {
    text.rsplit_once('.')
        .is_some_and(|(_, ending)| is_among(ending.split([':', '/']).next().unwrap_or(ending), FILE_ENDINGS))
}

fn is_place(text: &str) -> bool {
    const STARTS: [&str; 11] = ["/", "./", "../", "~/", "--", "^", "(?", "arn:", "ENC[", "vault:", "projects/"];
    let is_path =
        text.contains('/') && text.split('/').all(|part| part == part.to_ascii_lowercase() && is_identifier(part));
    STARTS.iter().any(|start| text.starts_with(start))
        || text.contains("://")
        || text.contains(":\\")
        || is_path
        || has_file_ending(text)
}

/// Such as `argon2id`, `8-64`, `1.2.3` or `30m`.
fn is_term(text: &str) -> bool {
    let letters = words(text).concat();
    let is_amount = text.starts_with(char::is_numeric) && is_among(&letters, "s ms m h d k kb mb gb px min th");
    let is_version = letters.is_empty() && text.is_ascii() && text.contains(['.', '-', ':', '/', '+']);
    let is_validation =
        text.contains('|') && text.split('|').all(|rule| is_identifier(rule.trim_end_matches(char::is_numeric)));
    let is_qualified = text.rsplit_once('-').is_some_and(|(term, word)| is_prose(word) && is_term(term));
    is_qualified
        || is_validation
        || is_amount
        || is_version
        || text.contains(char::is_numeric)
            && is_among(&letters, TERMS)
            && (letters.len() > 2 || text.len() <= letters.len() + 5)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_ends_where_the_next_field_or_the_text_around_it_starts() {
        for (text, value) in [
            ("ab'c1 x", "ab'c1"),
            ("a&b3&user=x", "a&b3"),
            ("a1\" -v", "a1"),
            ("a1).", "a1"),
            (r#"\"a b\","#, "a b"),
            ("a1</x>", "a1"),
        ] {
            assert_eq!(Value::at(text, 0).unwrap().text, value);
        }
    }
}
