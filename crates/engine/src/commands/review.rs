//! `/mem:review`: what waits, and the user's answers. The hook reads them from the prompt itself, so no model can answer.

use claude_mem_core::memory::{Memory, Status};
use claude_mem_core::notes::standing::is_own_words;

use super::{Commands, Error, Result};
use crate::notes::Finding;
use crate::sessions::Session;

const MAX_LISTED: usize = 12;
const ACCEPT: [&str; 7] = ["accept", "keep", "yes", "confirm", "接受", "保留", "确认"];
const REJECT: [&str; 8] = ["reject", "drop", "no", "undo", "拒绝", "丢弃", "不要", "撤销"];

pub enum Reviewed {
    /// With how many more there are.
    Listed(Vec<Waiting>, usize),
    Settled(Vec<Settled>),
}

pub struct Waiting {
    pub note: Memory,
    /// The older notes that accepting it would replace.
    pub against: Vec<Memory>,
}

pub enum Settled {
    Accepted(Memory),
    /// With the notes that came back.
    Rejected(Memory, Vec<Memory>),
}

impl Commands<'_> {
    /// `answers` are verbs, each followed by numbers from the last list, or by ids. With none, it lists what waits.
    pub(super) fn review(&self, session: &Session, answers: &str) -> Result<Reviewed> {
        let mut waiting = self.waiting(session)?;
        if answers.is_empty() {
            let more = waiting.split_off(waiting.len().min(MAX_LISTED)).len();
            let ids: Vec<&String> = waiting.iter().map(|item| &item.note.id).collect();
            self.store.write(|| {
                self.sessions.touch(session).and_then(|()| self.store.sessions().set_under_review(&session.id, &ids))
            })?;
            return Ok(Reviewed::Listed(waiting, more));
        }
        let (scope, mut chosen) = (&session.scope, Vec::new());
        // Every answer is understood before any is acted on.
        for (is_accepted, id) in parse(answers, &self.store.sessions().under_review(&session.id)?)? {
            let note = self.lookup.get(scope, &id).map_err(crate::notes::Error::from)?;
            if !note.kind.is_note() || note.status == Status::Archived {
                return Err(Error::NotUnderReview(id));
            }
            chosen.push((is_accepted, note));
        }
        let settle = |(is_accepted, note): (bool, Memory)| {
            if !is_accepted {
                let (note, restored) = self.notes.reject(scope, &note.id)?;
                return Ok(Settled::Rejected(note, restored));
            }
            for older in waiting.iter().filter(|item| item.note.id == note.id).flat_map(|item| &item.against) {
                self.notes.keep_over(scope, &note.id, &older.id)?;
            }
            Ok(Settled::Accepted(self.notes.accept(scope, &note.id)?))
        };
        // Of two on one topic, the newer wins.
        chosen.sort_by_key(|(_, note)| note.created_at);
        Ok(Reviewed::Settled(self.store.write(|| chosen.into_iter().map(settle).collect::<Result<_>>())?))
    }

    /// Erasing and guards are left to the terminal. What Claude is already told comes first.
    fn waiting(&self, session: &Session) -> Result<Vec<Waiting>> {
        let mut waiting: Vec<Waiting> = Vec::new();
        for finding in self.notes.review_queue(&session.scope)? {
            match finding {
                Finding::Proposal { memory, would_replace, .. } => {
                    waiting.push(Waiting { note: memory, against: would_replace })
                }
                Finding::Clash { older, newer } => match waiting.iter_mut().find(|item| item.note.id == newer.id) {
                    Some(item) => item.against.push(*older),
                    None => waiting.push(Waiting { note: *newer, against: vec![*older] }),
                },
                _ => {}
            }
        }
        waiting.sort_by_key(|item| (item.against.is_empty(), !is_own_words(&item.note)));
        Ok(waiting)
    }
}

/// Whether each is accepted, and its id.
fn parse(answers: &str, listed: &[String]) -> Result<Vec<(bool, String)>> {
    let (mut verb, mut found) = (None, Vec::<(bool, String)>::new());
    for word in answers
        .split(|letter: char| letter.is_whitespace() || ",，、;；".contains(letter))
        .filter(|word| !["", "and"].contains(word))
    {
        let lower = word.to_lowercase();
        let ids = match lower.parse::<u16>().map(usize::from) {
            _ if ACCEPT.contains(&lower.as_str()) || REJECT.contains(&lower.as_str()) => {
                verb = Some(ACCEPT.contains(&lower.as_str()));
                continue;
            }
            _ if ["all", "全部"].contains(&lower.as_str()) => listed.to_vec(),
            Ok(number) => {
                vec![listed.get(number.wrapping_sub(1)).ok_or_else(|| Error::NotUnderReview(lower.clone()))?.clone()]
            }
            Err(_) => vec![word.to_owned()],
        };
        let is_accepted = verb.ok_or(Error::NoAnswer)?;
        // In "accept all reject 2", the later word holds.
        found.retain(|(_, id)| !ids.contains(id));
        found.extend(ids.into_iter().map(|id| (is_accepted, id)));
    }
    if found.is_empty() { Err(Error::NoAnswer) } else { Ok(found) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn answers_name_notes_by_number_or_id() {
        let listed = ["a", "b", "c"].map(String::from);
        let answers = parse("Accept all, reject 2 and x9", &listed).unwrap();
        assert_eq!(
            answers,
            [(true, "a"), (true, "c"), (false, "b"), (false, "x9")].map(|(verb, id)| (verb, id.to_owned()))
        );
        for unclear in ["1 2", "accept", "accept 0", "accept 4"] {
            assert!(parse(unclear, &listed).is_err(), "{unclear}");
        }
    }
}
