//! Recognises a secret that was hidden before, when it comes again with no label.

use std::collections::HashSet;
use std::ops::Range;

use super::nearby::is_made_up;
use super::value::{Look, Value};
use crate::id;
use crate::text::cues::is_among;

const MIN_BYTES: usize = 6;

const MAX_BYTES: usize = 255;
/// A secret may hold signs, so it is tried up to so many of them.
const MAX_PIECES: usize = 12;
/// Passwords of local services, which mostly mean something else.
const DEFAULTS: &str = "postgres postgresql password localhost rabbitmq changeme changeit minioadmin development production \
    keycloak wordpress database administrator 123456 12345678 123456789";

/// A secret's length, and only 32 bits of its hash, which countless other texts share.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Fingerprint(pub i64);

impl Fingerprint {
    fn of(text: &str) -> Self {
        Self(id::digest(&["secret", text])[..4].iter().fold(text.len() as i64, |sum, byte| sum << 8 | i64::from(*byte)))
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Secret {
    pub fingerprint: Fingerprint,
    /// In another conversation it may well mean something else.
    pub is_word: bool,
}

impl Secret {
    /// `None` if hiding it would hide ordinary text. It stands in `text`.
    pub(super) fn of(secret: &str, text: &str) -> Option<Self> {
        let is_one_piece =
            (MIN_BYTES..=MAX_BYTES).contains(&secret.len()) && secret.bytes().all(|byte| byte.is_ascii_graphic());
        let value = Value::new(secret, 0, true);
        let is_word =
            value.look() < Look::Random && !is_made_up(secret) && secret.bytes().filter(u8::is_ascii_digit).count() < 2;
        // A word that also names the user or the database is the project's name.
        let is_telling = value.look() > Look::Harmless && (!is_word || text.matches(secret).nth(1).is_none());
        let is_default = is_among(&secret.to_ascii_lowercase(), DEFAULTS);
        (is_one_piece && is_telling && !is_default).then(|| Self { fingerprint: Fingerprint::of(secret), is_word })
    }
}

#[derive(Default)]
pub struct Known {
    fingerprints: HashSet<Fingerprint>,
    lengths: HashSet<usize>,
}

impl Known {
    pub fn of(fingerprints: impl IntoIterator<Item = Fingerprint>) -> Self {
        let fingerprints = HashSet::from_iter(fingerprints);
        Self { lengths: fingerprints.iter().map(|fingerprint| (fingerprint.0 >> 32) as usize).collect(), fingerprints }
    }

    pub fn find(&self, text: &str) -> Vec<Range<usize>> {
        let (bytes, mut found) = (text.as_bytes(), Vec::new());
        let is_edge = |at: usize| {
            at == 0
                || at == bytes.len()
                || !(bytes[at - 1].is_ascii_alphanumeric() && bytes[at].is_ascii_alphanumeric())
        };
        if self.fingerprints.is_empty() {
            return found;
        }
        for start in (0..bytes.len()).filter(|at| bytes[*at].is_ascii_graphic() && is_edge(*at)) {
            let ends =
                (start + 1..=bytes.len().min(start + MAX_BYTES)).take_while(|end| bytes[end - 1].is_ascii_graphic());
            let tried = ends.filter(|end| is_edge(*end)).take(2 * MAX_PIECES).map(|end| start..end);
            found.extend(tried.filter(|at| {
                at.len() >= MIN_BYTES
                    && self.lengths.contains(&at.len())
                    && self.fingerprints.contains(&Fingerprint::of(&text[at.clone()]))
            }));
        }
        found
    }
}
