//! The last resort for a syntax that no rule knows: a value near a telling word, which could hardly be anything else.

use super::HIDDEN;
use super::name::{Label, words};
use super::value::{Look, Value, within};
use crate::text::cues::is_among;

const REACH_BYTES: usize = 64;
const MAX_VALUE_BYTES: usize = 200;
const MIN_BYTES: usize = 8;
/// After these, a value belongs to something else.
pub const OTHER_SUBJECTS: &str = "id ids commit sha hash hashed hashing fingerprint public file branch version issue ticket request \
    length policy field column table page name named called stored kept test function method class user username";
const TERMS: [&str; 30] = [
    "auth2", "auth0", "web3", "base64", "base32", "base58", "sha1", "sha2", "sha3", "sha5", "md5", "pbkdf2", "argon2",
    "aes1", "aes2", "utf8", "utf16", "x509", "25519", "pkcs", "i18n", "e2e", "k8s", "2fa", "int8", "int32", "int64",
    "secp", "ec2", "ipv",
];

/// The first such value after `at`, on its line.
pub fn find(text: &str, at: usize, label: Label) -> Option<Value<'_>> {
    let line = within(text, at, REACH_BYTES + MAX_VALUE_BYTES).split(['\n', '。']).next()?;
    let line = line.split(HIDDEN).next()?.split(". ").next()?;
    let is_apart = |letter: char| !letter.is_ascii_graphic() || "\"'`()[]{}<>,;:=|\\".contains(letter);
    for piece in line.split(is_apart).flat_map(|piece| piece.split("..")).map(|piece| piece.trim_matches(['.', '*'])) {
        let offset = piece.as_ptr() as usize - line.as_ptr() as usize;
        let value = Value::new(piece, at + offset, false);
        if offset > REACH_BYTES || !piece.is_empty() && is_among(&piece.to_ascii_lowercase(), OTHER_SUBJECTS) {
            return None;
        }
        let is_secret = piece.len() >= MIN_BYTES
            && match value.look() {
                Look::Random => {
                    is_unlike_an_id(piece)
                        || offset < MIN_BYTES && label > Label::Vague && !piece.contains(['-', '/', '.'])
                }
                Look::Mixed => {
                    label == Label::Password
                        && is_made_up(piece)
                        && !line[offset + piece.len()..].starts_with(['(', '='])
                }
                _ => false,
            };
        if is_secret {
            return Some(value);
        }
    }
    None
}

/// Commits are in hex, and the ids of services have a prefix such as `req_`.
pub fn is_unlike_an_id(text: &str) -> bool {
    let has_prefix =
        text.split_once('_').is_some_and(|(prefix, _)| prefix.bytes().all(|byte| byte.is_ascii_lowercase()));
    text.len() >= 20 && has_both_cases(text) && !has_prefix && !text.contains(['/', '.', '='])
}

pub fn has_both_cases(text: &str) -> bool {
    text.contains(char::is_uppercase) && text.contains(char::is_lowercase)
}

/// As people make passwords: with a digit for a letter, or with capitals or signs beside a number.
pub fn is_made_up(text: &str) -> bool {
    let lower = text.to_ascii_lowercase();
    let is_versioned = words(text).iter().any(|word| word == "v");
    let is_hex = text.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-');
    let has_inner_digit = text
        .as_bytes()
        .windows(3)
        .any(|three| three[0].is_ascii_alphabetic() && three[1].is_ascii_digit() && three[2].is_ascii_lowercase());
    text.contains(char::is_numeric)
        && text.starts_with(char::is_alphanumeric)
        && !(is_versioned || is_hex || text.contains(['/', '.']) || TERMS.iter().any(|term| lower.contains(term)))
        && (has_inner_digit
            || has_both_cases(text) && !text.contains('-')
            || text.contains(['!', '@', '#', '$', '%', '&', '*']))
}
