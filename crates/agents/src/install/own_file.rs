//! A file in an agent's folder that is all ours, and two sorts of entry that share a file.

use super::{Entries, Launch, Malformed, Part};

pub struct OwnFile(pub fn(&Launch) -> String);

impl Entries for OwnFile {
    fn part(&self) -> Part {
        Part::Hooks
    }

    fn are_in(&self, text: &str) -> Result<bool, Malformed> {
        Ok(text.contains("--agent"))
    }

    fn added_to(&self, text: &str, launch: &Launch) -> Result<String, Malformed> {
        (text.is_empty() || self.are_in(text)?).then(|| self.0(launch)).ok_or(Malformed::NameTaken)
    }

    fn removed_from(&self, _: &str) -> Result<String, Malformed> {
        Ok(String::new())
    }
}

/// They go in and out together, so that one copy of the file as it was serves both.
pub struct Both(pub &'static dyn Entries, pub &'static dyn Entries);

impl Entries for Both {
    fn part(&self) -> Part {
        self.0.part()
    }

    fn are_in(&self, text: &str) -> Result<bool, Malformed> {
        Ok(self.0.are_in(text)? || self.1.are_in(text)?)
    }

    fn added_to(&self, text: &str, launch: &Launch) -> Result<String, Malformed> {
        self.0.added_to(&self.1.added_to(text, launch)?, launch)
    }

    fn removed_from(&self, text: &str) -> Result<String, Malformed> {
        self.1.removed_from(&self.0.removed_from(text)?)
    }
}
