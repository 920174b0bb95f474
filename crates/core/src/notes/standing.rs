//! How far a note that the user has not confirmed counts, and for how long.

use jiff::{SignedDuration, Timestamp};

use crate::memory::{Memory, Provenance, Status};
use crate::settings::NoteSettings;

/// A rule that was said in several conversations lasts so many times as long.
const REPEATED_FACTOR: i64 = 3;

/// Whether it is a proposal that the user stated plainly or repeatedly. Claude is told it as their dated words.
pub fn is_own_words(note: &Memory) -> bool {
    note.status == Status::Proposed && was_said_as_a_rule(note)
}

/// Whether it is any other proposal: one that was said in passing, or that a model wrote.
pub fn is_guess(note: &Memory) -> bool {
    note.status == Status::Proposed && !was_said_as_a_rule(note)
}

pub fn was_said_as_a_rule(note: &Memory) -> bool {
    [Provenance::STATED, Provenance::REPEATED].contains(&Provenance::of(note))
}

/// When a proposal stops being told and queued, unless it is repeated or confirmed first.
pub fn lapses_at(note: &Memory, settings: &NoteSettings) -> Option<Timestamp> {
    let factor = if Provenance::of(note) == Provenance::REPEATED { REPEATED_FACTOR } else { 1 };
    let life = SignedDuration::from_hours(24 * factor * i64::from(settings.unconfirmed_days));
    note.updated_at.checked_add(life).ok().filter(|_| note.status == Status::Proposed && !life.is_zero())
}

pub fn has_lapsed(note: &Memory, settings: &NoteSettings, now: Timestamp) -> bool {
    lapses_at(note, settings).is_some_and(|end| end <= now)
}
