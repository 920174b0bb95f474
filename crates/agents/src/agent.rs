//! What the rest of claude-mem needs from an agent.

use std::path::Path;

use claude_mem_core::conversation::{Cursor, Markup, Position};

use crate::hook::{Event, Reply, UnreadableEvent};
use crate::install::{self, Changed, ConfigFile, History, Launch, Wiring};
use crate::transcript::{self, Transcript};

pub trait Agent: Sync {
    /// As `--agent` takes it, and as the source of its memories has it.
    fn name(&self) -> &'static str;

    /// Its name in a sentence.
    fn title(&self) -> &'static str;

    /// How it marks the text that the user did not type.
    fn markup(&self) -> Markup {
        Markup::default()
    }

    /// Reads a hook's input. `None` is an event that is none of our business.
    fn read_event(&self, input: &[u8]) -> Result<Option<Event>, UnreadableEvent>;

    /// Whether it has no start of a session at which the brief could be given.
    fn briefs_on_first_prompt(&self) -> bool {
        false
    }

    /// What the hook of the event with this name and input prints, if anything.
    fn write_reply(&self, event: &str, input: &[u8], reply: &Reply) -> Option<String>;

    /// Whether the path that a stored session has is of its transcripts.
    fn is_own_transcript(&self, _path: &Path) -> bool {
        false
    }

    /// Reads on from `cursor`. `final_answer` is one that a hook reports, and that the transcript may not hold yet.
    /// `None` if there is no transcript.
    fn read_transcript(
        &self,
        path: &Path,
        cursor: Cursor,
        final_answer: Option<&str>,
    ) -> transcript::Result<Option<Transcript>>;

    /// Where the transcript ends now, which is where anything injected now will stand.
    fn end_of_transcript(&self, path: &Path) -> Position {
        crate::json_lines::end(path)
    }

    /// The texts that it gives its model by itself when it starts in `folder`, which is in `repository` or is it.
    fn instructions(&self, folder: &Path, repository: &Path) -> Vec<String>;

    /// Whether it seems to be on this machine.
    fn is_present(&self) -> bool;

    /// Those that get entries of ours.
    fn config_files(&self) -> Vec<install::Result<ConfigFile>>;

    /// One result for each part. A part that fails does not hold up the others.
    fn install(&self, launch: &Launch) -> Vec<install::Result<Changed>> {
        self.config_files().into_iter().map(|file| file?.install(launch)).collect()
    }

    /// One result for each part that was there or could not be removed.
    fn uninstall(&self) -> Vec<install::Result<Changed>> {
        self.config_files().into_iter().filter_map(|file| file.and_then(|file| file.uninstall()).transpose()).collect()
    }

    /// For `doctor`, in the folder `here`.
    fn check_wiring(&self, here: &Path) -> install::Result<Wiring>;

    /// Whether it has our hooks from an earlier version, which lack one that this version needs.
    fn has_outdated_hooks(&self) -> bool {
        false
    }

    /// What it has kept of past work, for `setup` to import.
    fn history(&self) -> install::Result<Vec<History>> {
        Ok(Vec::new())
    }
}
